"""Inpainting a sensor's depth: stray pixels go, and holes are filled."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.packed import Packed
from camcue_ros.perception.depth.pixels import reciprocal, spread

# The attachments, as saved memories name them: a whole depth map, or its changes from the readings.
_WHOLE, _CHANGES = "mended-depth/1", "mended-depth/2"


@dataclass(frozen=True)
class Inpainting:
    same_surface: float = 0.03  # share of nearness
    crack: float = 2.0  # pixels; a hole this near a measurement takes its value


_INPAINT = Inpainting()


def within_range(depth: Depth, max_range: float) -> Depth:
    return np.where((depth > 0) & (depth <= max_range), depth, 0).astype(np.float32, copy=False)


def inpaint(depth: Depth, max_range: float, estimate: Callable[[], Array]) -> Depth:
    """Measurements stay as they are, but for those out of range or afloat between two surfaces.

    `estimate` gives the nearness of every pixel. It is called only if there are holes wider than cracks.
    """
    kept = within_range(depth, max_range)
    nearness = reciprocal(kept)
    known = (nearness > 0) & ~_flying(nearness)
    if known.all() or not known.any():
        return kept * known
    filled, distance = spread(kept, known)
    too_far = np.isfinite(depth) & (depth > max_range)  # not a hole: nothing nearer is there
    holes = (distance > _INPAINT.crack) & ~too_far
    if holes.any():
        filled[holes] = within_range(reciprocal(estimate()[holes]), max_range)
    return filled * ~too_far


def keep_inpainted(keyframe: Keyframe, max_range: float, inpainted: Depth | Packed) -> None:
    """Attach it to the keyframe, so that a saved memory opens with this work done."""
    readings = keyframe.stored_depth
    if isinstance(readings, Packed) and isinstance(inpainted, Packed):
        name, other = (_CHANGES, _WHOLE) if inpainted.base else (_WHOLE, _CHANGES)
        keyframe.attachments.pop(other, None)
        keyframe.attachments[name] = {
            "inputs": _inputs(readings, max_range),
            "data": np.empty(0, np.uint8) if inpainted is readings else inpainted.data,
            "step": np.array(inpainted.step),
        }


def inpainted_before(keyframe: Keyframe, max_range: float) -> Packed | None:
    """What `keep_inpainted` attached, if that was for the same readings and range."""
    readings, changes = keyframe.stored_depth, keyframe.attachments.get(_CHANGES)
    kept = changes or keyframe.attachments.get(_WHOLE)
    if not (
        kept and isinstance(readings, Packed) and np.array_equal(kept["inputs"], _inputs(readings, max_range))
    ):
        return None
    if not len(kept["data"]):
        return readings
    return Packed(kept["data"], readings.shape, float(kept["step"]), readings if changes else None)


def _inputs(readings: Packed, max_range: float) -> Array:
    return np.array([zlib.crc32(readings.data.data), readings.step, max_range])


def _flying(nearness: Array) -> Mask:
    """Pixels on a short, steep ramp from a nearer surface to a farther one."""
    flying = np.zeros(nearness.shape, bool)
    for values, marks in ((nearness, flying), (nearness.T, flying.T)):
        steps = np.diff(values, axis=0)
        large = np.abs(steps) > _INPAINT.same_surface * values[1:]
        rows, columns = np.nonzero(large[2:-3] & large[3:-2])
        around = steps[rows + np.arange(6)[:, None], columns]  # the pixel lies between the middle two
        between = (
            (around[2] * around[3] > 0) & (values[rows + 2, columns] > 0) & (values[rows + 4, columns] > 0)
        )
        # A floor seen at a grazing angle takes large steps too, but goes on taking them.
        sizes = np.abs(around)
        levels_off = (sizes[2] > 2 * sizes[:2].min(0)) & (sizes[3] > 2 * sizes[4:].min(0))
        marks[rows + 3, columns] |= between & levels_off
    return flying
