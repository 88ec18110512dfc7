"""How near a picture is to the true one."""

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.geometry.camera import Intrinsics

_ROUNDING = 1 / 12  # the mean squared error of 8-bit values, which keeps the PSNR of equal pictures finite
_WINDOW, _SIGMA = 11, 1.5
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


def psnr(image: Image, truth: Image) -> float:
    error = np.square(image.astype(np.float64) - truth).mean()
    return float(10 * np.log10(255**2 / max(error, _ROUNDING)))


def ssim(image: Image, truth: Image) -> float:
    """As Wang et al. (2004) define it, for each colour and averaged, over the windows that fit whole."""
    x, y = image.astype(np.float64), truth.astype(np.float64)
    mean_x, mean_y = _windowed(x), _windowed(y)
    squares, product = mean_x**2 + mean_y**2, mean_x * mean_y
    variances, covariance = _windowed(x**2 + y**2) - squares, _windowed(x * y) - product
    return float(np.mean((2 * product + _C1) * (2 * covariance + _C2) / (squares + _C1) / (variances + _C2)))


def in_common(image: Image, camera: Intrinsics, truth: Image, true_camera: Intrinsics) -> tuple[Image, Image]:
    """The field of view that both cover, at `image`'s scale."""
    extents = np.array([_extent(camera), _extent(true_camera)])
    shared = np.array([extents[:, 0].max(0), extents[:, 1].min(0)])
    image, truth = _crop(image, camera, shared), _crop(truth, true_camera, shared)
    return image, cv2.resize(truth, image.shape[1::-1], interpolation=cv2.INTER_AREA)


def _windowed(values: Array) -> Array:
    edge = _WINDOW // 2
    return cv2.GaussianBlur(values, (_WINDOW, _WINDOW), _SIGMA)[edge:-edge, edge:-edge]


def _extent(camera: Intrinsics) -> Array:
    """The image's top left and bottom right corners, on the plane z = 1."""
    corners = np.array([[0, 0], [camera.width, camera.height]]) - 0.5
    return (corners - (camera.cx, camera.cy)) / (camera.fx, camera.fy)


def _crop(image: Image, camera: Intrinsics, extent: Array) -> Image:
    corners = extent * (camera.fx, camera.fy) + (camera.cx, camera.cy) + 0.5
    (left, top), (right, bottom) = np.round(corners).astype(int)
    return image[top:bottom, left:right]
