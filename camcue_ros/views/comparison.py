"""How points in the world compare with the depth that a view recorded."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.views.view import View

# The error of depth: metres, and more for each metre of range.
_MEASURED_ERROR = (0.03, 0.015)
_ESTIMATED_ERROR = (0.04, 0.03)
_HIDING = 2.0  # errors
_GRAZING = 0.35  # the least cosine between a ray and a normal that is believed
_FROM_BEHIND = 0.25  # the cosine from which a ray meets the back of a surface


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each array has an entry for each of the points that fall within the view's image."""

    view: View
    indices: Array  # of those points, among all that were given
    where: Array  # (2, n) fractions of the image
    depth: Array
    pixels: Array  # flat indices into the view's coarse arrays
    rays: Array  # (3, n) from the camera to each point, along the world's axes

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

    def against(self, normals: Array) -> tuple[Array, Array]:
        """Compare a surface that has these (3, all) unit normals with the one that the view recorded.

        Return how many errors behind each point the recorded surface lies, which is NaN where the view has
        no depth or sees the point from behind; and how many metres along its normal the point is from it.
        """
        recorded = self.view.coarse_depth.take(self.pixels)
        along = (self.rays * normals.take(self.indices, 1)).sum(0)
        ranges = np.sqrt((self.rays * self.rays).sum(0))
        beyond = (recorded - self.depth) / self.depth
        excess = beyond * np.maximum(np.abs(along), _GRAZING * ranges) / self.error
        return np.where((recorded > 0) & (along < _FROM_BEHIND * ranges), excess, np.nan), beyond * along


def compare(view: View, offsets: Array, origin: Array) -> Comparison:
    """`offsets` are (3, n) and float32. They are from `origin`, so that a map far from zero stays exact."""
    camera, pose = view.coarse_intrinsics, view.camera_pose
    projection = camera.matrix @ pose[:3, :3].T
    projection[:2] += projection[2] / 2  # so that pixels begin at whole numbers
    eye = (pose[:3, 3] - origin)[:, None]
    u, v, z = projection.astype(np.float32) @ offsets - (projection @ eye).astype(np.float32)
    shown = np.flatnonzero((u > 0) & (u < camera.width * z) & (v > 0) & (v < camera.height * z))
    z = z[shown]
    u, v = u[shown] / z, v[shown] / z
    columns = np.minimum(u.astype(np.int32), camera.width - 1)
    rows = np.minimum(v.astype(np.int32), camera.height - 1)
    rays = offsets.take(shown, 1) - eye.astype(np.float32)
    where = np.array([u / camera.width, v / camera.height])
    return Comparison(view, shown, where, z, rows * camera.width + columns, rays)


def compare_points(view: View, points: Array) -> Comparison:
    """For (n, 3) points in the world frame."""
    eye = view.camera_pose[:3, 3]
    return compare(view, np.ascontiguousarray((points - eye).T, np.float32), eye)
