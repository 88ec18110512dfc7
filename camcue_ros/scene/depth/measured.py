"""Mending a sensor's depth: stray pixels go, and holes take the surface that surrounds them."""

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Image, Mask
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.scene.depth.pixels import reciprocal, resample, shrink_image, spread, with_area
from camcue_ros.scene.depth.planes import find_planes
from camcue_ros.scene.depth.smoothing import aggregate

_GRID_PIXELS = 80 * 60
_SAME_SURFACE = 0.03  # share of nearness
_CRACK = 2.0  # pixels; a hole this near a measurement takes its value
_PLANES = 8
_PLANE_REACH = 0.3  # how far into a hole a plane is trusted, as a share of the image's diagonal
_VALUE_REACH = 0.08  # and a surface of no known shape


def within_range(depth: Depth, max_range: float) -> Depth:
    return np.where((depth > 0) & (depth <= max_range), depth, 0).astype(np.float32, copy=False)


def mend(depth: Depth, image: Image, camera: Intrinsics, max_range: float) -> Depth:
    """Measurements stay as they are, but for those out of range or afloat between two surfaces."""
    kept = within_range(depth, max_range)
    nearness = reciprocal(kept)
    known = (nearness > 0) & ~_flying(nearness)
    if known.all() or not known.any():
        return kept * known
    filled = within_range(reciprocal(_fill(nearness, known, image, camera)), max_range)
    too_far = np.isfinite(depth) & (depth > max_range)  # not a hole: nothing nearer is there
    return np.where(known, kept, filled * ~too_far)


def _flying(nearness: Array) -> Mask:
    """Pixels on a short, steep ramp from a nearer surface to a farther one."""
    flying = np.zeros(nearness.shape, bool)
    for values, marks in ((nearness, flying), (nearness.T, flying.T)):
        steps = np.diff(values, axis=0)
        large = np.abs(steps) > _SAME_SURFACE * values[1:]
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


def _fill(nearness: Array, known: Mask, image: Image, camera: Intrinsics) -> Array:
    filled, distance = spread(nearness, known)
    rows, columns = np.nonzero(distance > _CRACK)
    if not len(rows):
        return filled
    grid = with_area(camera, _GRID_PIXELS)
    planes, labels = _surfaces(resample(filled * (distance <= _CRACK), grid), shrink_image(image, grid), grid)
    label = resample(labels, camera)[rows, columns]
    a, b, c = np.vstack([planes, np.zeros(3, np.float32)])[label].T
    on_plane = a * (columns - camera.cx) / camera.fx + b * (rows - camera.cy) / camera.fy + c
    reach = distance[rows, columns] / np.hypot(camera.width, camera.height)
    shapeless = filled[rows, columns] * (reach < _VALUE_REACH)
    filled[rows, columns] = np.where(label < len(planes), on_plane * (reach < _PLANE_REACH), shapeless)
    return filled


def _surfaces(nearness: Array, image: Image, grid: Intrinsics) -> tuple[Array, Array]:
    """The planes around the holes, and the index of each pixel's plane; one past the last means none."""
    known, rays = nearness > 0, grid.directions()
    rim = known & (cv2.dilate((~known).astype(np.uint8), np.ones((13, 13), np.uint8)) > 0)
    planes = find_planes(rays[rim], nearness[rim], _SAME_SURFACE / 2, _PLANES)
    proposed = rays @ planes.T
    misfit = np.abs(proposed * reciprocal(nearness)[..., None] - 1) / _SAME_SURFACE
    # A plane that swings toward the camera would put a wall in free space.
    impossible = (proposed <= 0) | (proposed > 1.2 * nearness.max())
    costs = np.where(known[..., None], np.minimum(misfit, 1), impossible)
    costs = np.dstack([costs, np.where(known, 0.8, 0.01)]).astype(np.float32)
    return planes, aggregate(costs, image, jump=4.0).argmin(-1).astype(np.uint8)
