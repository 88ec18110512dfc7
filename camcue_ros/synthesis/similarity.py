"""How like a real photograph a reprojected view is expected to be, as SSIM."""

from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Mask


@dataclass(frozen=True)
class Errors:
    """docs/results.md says how well these rank real views."""

    window: float = 1.5  # pixels, as in SSIM,
    stabiliser: float = 58.5  # and its constant for contrast, in grey levels squared
    of_variance: float = 0.2  # the share of the views' disagreement that is left in their blend
    # Texture stops matching as the views' angle grows. Radians at no angle, and where half is lost.
    least_angle: float = 0.03
    half_angle: float = 0.4


ERRORS = Errors()


def expected_similarity(image: Image, variance: Array, angle: Array, seen: Mask) -> float:
    """`variance` is among the blended views, `angle` between their rays and ours. What is unseen scores 0."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    mean, squares = (cv2.GaussianBlur(each, (0, 0), ERRORS.window) for each in (grey, grey * grey))
    texture = cv2.resize(squares - mean**2, seen.shape[::-1], interpolation=cv2.INTER_AREA).clip(0)
    lost = (angle + ERRORS.least_angle) / (angle + ERRORS.half_angle)
    error = ERRORS.of_variance * variance + 2 * texture * lost
    return float((seen * ERRORS.stabiliser / (ERRORS.stabiliser + error)).mean())
