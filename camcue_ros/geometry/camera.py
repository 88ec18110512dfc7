"""The pinhole camera."""

import math
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth


@dataclass(frozen=True)
class Intrinsics:
    """An undistorted pinhole camera. As in ROS and OpenCV, pixel centres lie at whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_field_of_view(cls, width: int, height: int, horizontal_fov: float) -> "Intrinsics":
        """A centred camera with square pixels; `horizontal_fov` is in radians."""
        focal = width / 2 / math.tan(horizontal_fov / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], dtype=np.float64)

    @property
    def horizontal_fov(self) -> float:
        return 2 * math.atan(self.width / 2 / self.fx)

    @property
    def vertical_fov(self) -> float:
        return 2 * math.atan(self.height / 2 / self.fy)

    def resized(self, width: int, height: int) -> "Intrinsics":
        """The camera whose image is this one's, stretched to a new size."""
        x, y = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return Intrinsics(width, height, self.fx * x, self.fy * y, cx, cy)

    def with_width(self, width: int) -> "Intrinsics":
        """`resized`, keeping the aspect ratio."""
        return self.resized(width, max(1, round(self.height * width / self.width)))

    def cropped(self, left: int, top: int, width: int, height: int) -> "Intrinsics":
        return replace(self, width=width, height=height, cx=self.cx - left, cy=self.cy - top)

    def project(self, points: Array) -> Array:
        """(..., 3) camera-frame points to (..., 2) pixels (u, v). Meaningless behind the camera."""
        z = np.maximum(points[..., 2], 1e-6)
        return np.stack([points[..., 0] / z * self.fx + self.cx, points[..., 1] / z * self.fy + self.cy], -1)

    def contains(self, points: Array) -> Array:
        """Which of the (..., 3) camera-frame points lie inside the frustum."""
        pixels = self.project(points) + 0.5
        u, v = pixels[..., 0], pixels[..., 1]
        return (points[..., 2] > 1e-6) & (u >= 0) & (u < self.width) & (v >= 0) & (v < self.height)

    def directions(self) -> Array:
        """(height, width, 3) camera-frame ray through each pixel, scaled so that z is 1."""
        rays = np.ones((self.height, self.width, 3), np.float32)
        rays[..., 0] = (np.arange(self.width) - self.cx) / self.fx
        rays[..., 1] = ((np.arange(self.height) - self.cy) / self.fy)[:, None]
        return rays

    def from_ranges(self, ranges: Depth) -> Depth:
        """Distances along each pixel's ray, as depths along the optical axis."""
        return ranges / np.linalg.norm(self.directions(), axis=-1)

    def unproject(self, depth: Depth) -> Array:
        """A depth map to (height, width, 3) camera-frame points."""
        return self.directions() * depth[..., None]
