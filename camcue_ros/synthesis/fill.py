"""Filling holes with a smooth blur of their surroundings."""

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array


def fill_smoothly(values: Array, weights: Array, default: float) -> Array:
    """(height, width[, channels]) float32 `values`, kept as far as their `weights` (0 to 1) say.

    The rest comes from ever coarser averages, so a hole is as blurred as it is wide.
    """
    if not weights.any():
        return np.full_like(values, default)
    if values.ndim == 3:
        weights = cv2.merge([weights] * values.shape[2])
    return _pull(values * weights, weights)


def _pull(weighted: Array, weights: Array) -> Array:
    height, width = weights.shape[:2]
    if max(height, width) == 1:
        return weighted / np.maximum(weights, 1e-20)
    coarse, coarse_weights = cv2.pyrDown(weighted), cv2.pyrDown(weights)
    boost = 1 / np.maximum(coarse_weights, 0.5)  # half-known cells count as known, which keeps fills local
    filled = _pull(coarse * boost, coarse_weights * boost)
    return weighted + (1 - weights) * cv2.pyrUp(filled, dstsize=(width, height))
