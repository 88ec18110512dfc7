"""How sharp an image is, whatever it shows."""

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image

_WIDTH = 320
_REACH = 6  # pixels over which a blurred edge has made all of its step
_MIN_CONTRAST = 16.0  # grey levels; weaker edges cannot be told from noise
_STRONGEST = 0.004  # the share of pixels taken as edges
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def sharpness(image: Image) -> float | None:
    """The share of their step that the strongest edges make in one pixel, in the most blurred direction.

    It is a ratio, so light and the amount of texture cancel. None: there is no edge to judge by.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    if width > _WIDTH:
        grey = cv2.resize(grey, (_WIDTH, max(1, height * _WIDTH // width)), interpolation=cv2.INTER_AREA)
    if min(grey.shape) <= 4 * _REACH:
        return None
    ratios = []
    for down, right in _DIRECTIONS:
        contrast = _strongest_step(grey, down * _REACH, right * _REACH)
        if contrast >= _MIN_CONTRAST:
            ratios.append(_strongest_step(grey, down, right) / contrast)
    return min(ratios, default=None)


def _strongest_step(grey: Array, down: int, right: int) -> float:
    height, width = grey.shape
    here = grey[:-_REACH, _REACH:-_REACH]
    there = grey[down : height - _REACH + down, _REACH + right : width - _REACH + right]
    counts = cv2.calcHist([cv2.absdiff(here, there)], [0], None, [256], [0, 256]).ravel()
    return float(255 - np.searchsorted(np.cumsum(counts[::-1]), _STRONGEST * here.size))
