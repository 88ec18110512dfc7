"""Small operations on maps of pixels."""

import math

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Mask
from camcue_ros.geometry.camera import Intrinsics


def reciprocal(values: Array) -> Array:
    """Depth to nearness, or back. What is not positive becomes 0."""
    return np.divide(1, values, out=np.zeros(values.shape, np.float32), where=values > 1e-6)


def with_area(camera: Intrinsics, pixels: int) -> Intrinsics:
    """The camera shrunk to about that many pixels, so that work costs the same for any shape of image."""
    scale = min(1.0, math.sqrt(pixels / (camera.width * camera.height)))
    return camera.with_width(max(1, round(camera.width * scale)))


def shrink_image(image: Image, camera: Intrinsics) -> Image:
    return cv2.resize(image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)


def resample(values: Array, camera: Intrinsics) -> Array:
    """To the camera's size, without mixing values."""
    return cv2.resize(values, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT)


def spread(values: Array, known: Mask) -> tuple[Array, Array]:
    """Each pixel's nearest known value, and its distance in pixels. Something must be known."""
    distance, nearest = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[known][nearest - 1], distance


def enlarge(nearness: Array, camera: Intrinsics) -> Array:
    """To the camera's size: smoothly along a surface, and without mixing across its edge."""
    smooth = cv2.resize(nearness, (camera.width, camera.height), interpolation=cv2.INTER_LINEAR)
    blocky = resample(nearness, camera)
    return np.where(np.abs(smooth - blocky) < 0.03 * blocky, smooth, blocky)
