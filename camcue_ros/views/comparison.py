"""How points in the world compare with the depth that a view recorded."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.views.view import View

# The error of depth: metres, and more for each metre of range.
_MEASURED_ERROR = (0.03, 0.015)
_ESTIMATED_ERROR = (0.04, 0.03)
_HIDING = 2.0  # errors


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each array has an entry for each of the points that fall within the view's image."""

    view: View
    indices: Array  # of those points, among all that were given
    where: Array  # (2, n) fractions of the image
    depth: Array
    pixels: Array  # flat indices into the view's coarse arrays

    @cached_property
    def is_measured(self) -> Mask:
        """Whether a sensor gave the depth there, which is otherwise estimated or filled in."""
        return self.view.coarse_sure.take(self.pixels) & self.view.measured

    @cached_property
    def error(self) -> Array:
        """How far the view's depth may be off there, in metres."""
        measured, estimated = (
            least + share * self.depth for least, share in (_MEASURED_ERROR, _ESTIMATED_ERROR)
        )
        return np.where(self.is_measured, measured, estimated)

    @property
    def clearance(self) -> Array:
        """How many errors beyond each point the view saw empty space. It is negative for a hidden point."""
        # The nearest depth around each pixel, so that an edge or a small error of pose empties nothing.
        nearest = cv2.erode(self.view.coarse_depth * self.view.coarse_sure, None).take(self.pixels)
        return (nearest - self.depth) / self.error

    @property
    def is_hidden(self) -> Mask:
        """Whether the view recorded something in front of each point, or nothing at all."""
        return self.view.coarse_depth.take(self.pixels) < self.depth - _HIDING * self.error


def compare_points(view: View, points: Array) -> Comparison:
    """Compare (n, 3) points in the world frame."""
    camera = view.coarse_intrinsics
    local = transform(invert(view.camera_pose), points)
    shown = np.flatnonzero(camera.contains(local))
    where = (camera.project(local[shown]) + 0.5).T
    columns, rows = where.astype(int)
    where /= [[camera.width], [camera.height]]
    return Comparison(view, shown, where, local[shown, 2], rows * camera.width + columns)
