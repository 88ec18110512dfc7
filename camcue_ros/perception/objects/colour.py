"""The colours of an object, by name, from its own pixels in the real frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.object_map.colours import name_pixels, with_lookalikes
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Colouring:
    detections: int = 5
    central: float = 0.7  # the share of a box's points, nearest its middle, that count
    white_from: float = 0.7  # the quantile of brightness above which a frame shows its lamps' colour
    well_lit: float = 0.7  # the level of that white
    most_gain: float = 1.5
    balance: float = 0.7  # how far the lamps' colour is taken out


COLOURING = Colouring()
_GAINS: WeakKeyDictionary[View, Array] = WeakKeyDictionary()


def colours_of(detections: Sequence[Detection]) -> tuple[tuple[int, int, int] | None, Array | None]:
    """The object's usual RGB, and how much of it each colour's name fits. Several may fit one pixel.

    Neither is known of an object that only a greyscale camera saw.
    """
    best = [seen for seen in detections if not _is_grey(seen.view)][: COLOURING.detections]
    if not best:
        return None, None
    pixels = [pixels_of(seen) if seen.pixels is None else seen.pixels for seen in best]
    weights = np.concatenate(
        [np.full(len(each), seen.score / len(each)) for seen, each in zip(best, pixels, strict=True)]
    )
    levels = np.concatenate(pixels)
    red, green, blue = np.rint(np.median(levels, 0)).astype(int).tolist()
    return (red, green, blue), with_lookalikes(weights @ name_pixels(levels / 255) / weights.sum())


def pixels_of(seen: Detection) -> Array:
    """(n, 3) uint8 RGB, from the middle of the box and as if well lit by white lamps."""
    view = seen.view
    size = np.array([view.intrinsics.width, view.intrinsics.height])
    at = view.intrinsics.project(transform(invert(view.camera_pose), seen.points)).clip(0, size - 1)
    off_centre = np.linalg.norm((at / size - seen.box[:2]) / (seen.box[2:] - seen.box[:2]) - 0.5, axis=1)
    column, row = np.rint(at[np.argsort(off_centre)[: int(COLOURING.central * len(at)) + 1]]).astype(int).T
    if view not in _GAINS:
        _GAINS[view] = _white_balance(view)
    return (view.image[row, column] * _GAINS[view]).clip(0, 255).astype(np.uint8)


def _is_grey(view: View) -> bool:
    return bool((view.coarse_image == view.coarse_image[..., :1]).all())


def _white_balance(view: View) -> Array:
    frame = view.coarse_image.reshape(-1, 3) / 255
    brightness = frame.sum(1)
    white = frame[brightness >= np.quantile(brightness, COLOURING.white_from)].mean(0) + 1e-3
    gain = np.clip(COLOURING.well_lit / white.mean(), 1, COLOURING.most_gain)
    return gain * (white.mean() / white) ** COLOURING.balance
