"""The colours of an object, by name, from its own pixels in the real frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.object_map.colours import name_pixels, with_lookalikes
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Colouring:
    side: int = 16  # pixels kept along each side of a box
    central: float = 0.7  # the share of an object's pixels, nearest its box's middle, that count
    white_from: float = 0.7  # the quantile of brightness above which a frame shows its lamps' colour
    well_lit: float = 0.7  # the level of that white
    most_gain: float = 1.5
    balance: float = 0.7  # how far the lamps' colour is taken out


COLOURING = Colouring()
_STEPS = (np.arange(COLOURING.side) + 0.5) / COLOURING.side
_GAINS: WeakKeyDictionary[View, Array] = WeakKeyDictionary()


def pixels_in(view: View, box: Array) -> Image:
    """Return a grid of pixels from the box, as if they were well lit by white lamps."""
    height, width = view.image.shape[:2]
    columns = ((box[0] + _STEPS * (box[2] - box[0])) * width).astype(int).clip(0, width - 1)
    rows = ((box[1] + _STEPS * (box[3] - box[1])) * height).astype(int).clip(0, height - 1)
    if view not in _GAINS:
        _GAINS[view] = _white_balance(view)
    return (view.image[rows[:, None], columns] * _GAINS[view]).clip(0, 255).astype(np.uint8)


def pixels_at(grid: Image, box: Array, where: Array) -> Array:
    """Return the (n, 3) pixels of a box's grid on which any of the (2, n) fractions of the image fall."""
    cells = np.floor((where.T - box[:2]) / (box[2:] - box[:2] + 1e-9) * COLOURING.side).astype(int)
    is_hit = np.zeros(grid.shape[:2], bool)
    is_hit[tuple(cells[((cells >= 0) & (cells < COLOURING.side)).all(1)].T[::-1])] = True
    rows, columns = np.nonzero(is_hit)
    order = np.argsort(np.hypot(_STEPS[rows] - 0.5, _STEPS[columns] - 0.5), kind="stable")
    return grid[rows, columns][order[: int(COLOURING.central * len(order)) + 1]]


def colours_of(
    pixels: Sequence[Array], scores: Sequence[float]
) -> tuple[tuple[int, int, int] | None, Array | None]:
    """Return the usual RGB of an object's pixels from several frames, and how much each colour's name fits.

    Several names may fit one pixel. With no pixels, neither is known.
    """
    if not sum(map(len, pixels)):
        return None, None
    weights = np.concatenate(
        [np.full(len(each), score / max(1, len(each))) for score, each in zip(scores, pixels, strict=True)]
    )
    levels = np.concatenate(pixels)
    red, green, blue = np.rint(np.median(levels, 0)).astype(int).tolist()
    return (red, green, blue), with_lookalikes(weights @ name_pixels(levels / 255) / weights.sum())


def is_grey(view: View) -> bool:
    return bool((view.coarse_image == view.coarse_image[..., :1]).all())


def _white_balance(view: View) -> Array:
    frame = view.coarse_image.reshape(-1, 3) / 255
    brightness = frame.sum(1)
    white = frame[brightness >= np.quantile(brightness, COLOURING.white_from)].mean(0) + 1e-3
    gain = np.clip(COLOURING.well_lit / white.mean(), 1, COLOURING.most_gain)
    return gain * (white.mean() / white) ** COLOURING.balance
