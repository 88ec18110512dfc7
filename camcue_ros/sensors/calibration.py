"""Camera calibration, and the pinhole images that it makes of raw ones."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.camera import Intrinsics

_COEFFICIENT_COUNTS = {"plumb_bob": (4, 5, 8), "rational_polynomial": (5, 8, 12, 14), "equidistant": (4,)}
_ALIASES = {"": "plumb_bob", "radtan": "plumb_bob", "fisheye": "equidistant"}
_ASPECT_SLACK = 0.02  # rounding, as between 1280x720 and 424x240
_MAX_ZOOM = 3.0
_OFF_CENTRE = 1.3


@dataclass(frozen=True)
class Calibration:
    """What a CameraInfo says, for the images that it is published with."""

    raw: Intrinsics  # K
    rectified: Intrinsics  # P
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()  # empty: none

    @classmethod
    def from_values(cls, width: int, height: int, k: Any, p: Any, model: str, d: Any) -> "Calibration":
        """From CameraInfo's flat, row-major fields. Either of `k` and `p` may be zero."""
        from_k, from_p = _intrinsics(width, height, k, columns=3), _intrinsics(width, height, p, columns=4)
        if from_k and width and height:
            from_k = _of_stated_size(from_k)
            from_p = from_p if from_p and not _is_far_off_centre(from_p) else from_k
        elif from_p and width and height:
            from_p = _of_stated_size(from_p)
        raw = from_k or from_p
        if raw is None:
            raise SensorError(
                "The calibration has no positive focal length in K or P. "
                "Calibrate the camera, for example with the camera_calibration package."
            )
        distortion = tuple(map(float, d))
        model = _ALIASES.get(model.lower(), model.lower())
        # With zero coefficients, the equidistant model is still a fisheye.
        if from_k is None or (not any(distortion) and (model != "equidistant" or not distortion)):
            return cls(raw, from_p or raw)
        if model == "equidistant" and not any(distortion[4:]):
            distortion = distortion[:4]
        if len(distortion) not in _COEFFICIENT_COUNTS.get(model, ()) or not np.isfinite(distortion).all():
            raise SensorError(
                f"The distortion model {model!r} with the coefficients {list(distortion)} is not supported. "
                f"Calibrate with one of {', '.join(_COEFFICIENT_COUNTS)}."
            )
        return cls(raw, from_p or raw, model, distortion)

    @classmethod
    def from_message(cls, info: Any, rectified: bool = False) -> "Calibration":
        """From a sensor_msgs/CameraInfo of ROS 2, or of ROS 1, whose matrices have capital names."""
        k, p, d = (info.k, info.p, info.d) if hasattr(info, "k") else (info.K, info.P, info.D)
        k, p, d = (tuple(np.asarray(values, float).ravel().tolist()) for values in (k, p, d))
        size, roi = (info.width, info.height), info.roi
        region = (
            (roi.x_offset, roi.y_offset, roi.width, roi.height) if roi.width and roi.height else (0, 0, *size)
        )
        binning = (info.binning_x, info.binning_y)
        return _published(
            (*size, k, p, info.distortion_model, () if rectified else d), rectified, region, binning
        )

    def already_rectified(self) -> "Calibration":
        """For images that were undistorted before they reached us."""
        return Calibration(self.rectified, self.rectified)

    def undistort(self, pixels: Array, is_depth: bool = False) -> tuple[Array, Intrinsics]:
        """The image as a pinhole camera would have taken it, with every pixel valid; and that camera."""
        fitted = self._fitted(pixels.shape[1], pixels.shape[0])
        if not fitted.distortion:
            return pixels, fitted.raw
        intrinsics, source = _undistortion(fitted)
        interpolation = cv2.INTER_NEAREST if is_depth else cv2.INTER_LINEAR
        return cv2.remap(pixels, source, None, interpolation, borderMode=cv2.BORDER_REPLICATE), intrinsics

    def _fitted(self, width: int, height: int) -> "Calibration":
        """Drivers publish the calibration of another resolution, or of none, with scaled images."""
        raw = self.raw
        if not (raw.width and raw.height):
            return replace(self, raw=_of_stated_size(raw.cropped(0, 0, width, height)))
        if abs(width * raw.height / (height * raw.width) - 1) > _ASPECT_SLACK:
            raise SensorError(
                f"The image is {width}x{height} but its calibration is for {raw.width}x{raw.height}, which "
                "has another shape. Publish the calibration of this resolution."
            )
        return self._resized(width, height)

    def _resized(self, width: int, height: int) -> "Calibration":
        if (width, height) == (self.raw.width, self.raw.height):
            return self
        return replace(
            self, raw=self.raw.resized(width, height), rectified=self.rectified.resized(width, height)
        )


@lru_cache(maxsize=16)  # drivers repeat it with every frame
def _published(
    values: tuple[Any, ...], rectified: bool, region: tuple[int, ...], binning: tuple[int, int]
) -> Calibration:
    full = Calibration.from_values(*values)
    full = full.already_rectified() if rectified else full
    raw = full.raw.cropped(*region)
    cropped = replace(full, raw=raw, rectified=full.rectified.cropped(*region))
    if not (raw.width and raw.height):
        return cropped
    return cropped._resized(raw.width // max(binning[0], 1) or 1, raw.height // max(binning[1], 1) or 1)


def _intrinsics(width: int, height: int, values: Any, columns: int) -> Intrinsics | None:
    matrix = np.asarray(values, np.float64)
    if matrix.size != 3 * columns or not np.isfinite(matrix).all():
        return None
    (fx, _, cx), (_, fy, cy) = matrix.reshape(3, columns)[:2, :3].tolist()
    return Intrinsics(int(width), int(height), fx, fy, cx, cy) if fx > 0 and fy > 0 else None


def _centre_ratios(camera: Intrinsics) -> tuple[float, float]:
    return (2 * camera.cx + 1) / camera.width, (2 * camera.cy + 1) / camera.height


def _is_far_off_centre(camera: Intrinsics) -> bool:
    ratios = _centre_ratios(camera)
    return max(ratios) < 1 / _OFF_CENTRE or min(ratios) > _OFF_CENTRE


def _of_stated_size(camera: Intrinsics) -> Intrinsics:
    """Some drivers state the image's size beside the matrix of another, which its principal point betrays."""
    if not _is_far_off_centre(camera):
        return camera
    across, down = _centre_ratios(camera)
    scale = (across + down) / 2
    if scale < 0.1 or abs(across - down) > 0.1 * scale:
        raise SensorError(
            f"The calibration's principal point ({camera.cx:g}, {camera.cy:g}) is far from the centre of a "
            f"{camera.width}x{camera.height} image. Publish the calibration of this resolution."
        )
    calibrated = replace(camera, width=round(camera.width * scale), height=round(camera.height * scale))
    return calibrated.resized(camera.width, camera.height)


@lru_cache(maxsize=8)
def _undistortion(calibration: Calibration) -> tuple[Intrinsics, Array]:
    """The pinhole camera, zoomed in until no border shows, and where its pixels are in the raw image."""
    raw = calibration.raw
    model = cv2.fisheye if calibration.model == "equidistant" else cv2
    zoom = 1.0
    while zoom < _MAX_ZOOM:
        pinhole = replace(raw, fx=raw.fx * zoom, fy=raw.fy * zoom)
        size, distortion = (raw.width, raw.height), np.array(calibration.distortion)
        u, v = model.initUndistortRectifyMap(
            raw.matrix, distortion, np.eye(3), pinhole.matrix, size, cv2.CV_32FC1
        )
        if u.min() > -1 and v.min() > -1 and u.max() < raw.width and v.max() < raw.height:
            return pinhole, np.dstack([u, v])
        zoom *= 1.02
    raise SensorError("The distortion coefficients bend the image beyond use. Calibrate the camera again.")
