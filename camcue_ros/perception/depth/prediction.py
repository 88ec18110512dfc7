"""Giving a depth model's map the scale of the triangulated depth."""

from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.perception.depth.pixels import reciprocal


@dataclass(frozen=True)
class Scaling:
    min_pixels: int = 100
    tolerance: float = 0.06  # share of nearness
    min_fit: float = 0.5  # share of the triangulated pixels; a map that fits fewer is not used
    reweightings: int = 8


_SCALE = Scaling()


def scale_prediction(prediction: Array | None, triangulated: Array, camera: Intrinsics) -> Array:
    """The prediction as nearness at the camera's size; all 0 if no scale and shift make it fit."""
    best, best_fit = np.zeros((camera.height, camera.width), np.float32), _SCALE.min_fit
    known = triangulated > 0
    if prediction is None or known.sum() < _SCALE.min_pixels:
        return best
    for values in (prediction, reciprocal(prediction)):  # some models give inverse depth, and some depth
        samples = cv2.resize(values, known.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)[known]
        # Scaled by the nearness, so that errors are relative and the target is 1.
        terms = np.column_stack([samples, np.ones(len(samples))]) / triangulated[known, None]
        weights = np.ones(len(terms))
        for _ in range(_SCALE.reweightings):
            scale, shift = np.linalg.lstsq(terms * weights[:, None], weights, rcond=None)[0]
            errors = np.abs(terms @ (scale, shift) - 1)
            weights = 1 / np.hypot(_SCALE.tolerance, errors)
        fit = (errors < 2 * _SCALE.tolerance).mean()
        if scale > 0 and fit > best_fit:
            resized = cv2.resize(values, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT)
            best, best_fit = np.maximum(scale * resized + shift, 0).astype(np.float32), fit
    return best
