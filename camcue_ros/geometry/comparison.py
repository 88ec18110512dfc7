"""How points in the world compare with the depth that a camera recorded.

Tolerances are in errors of depth. Only the renderer, which works in torch, has a test of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import transform

# The error of depth: metres, and more for each metre of range.
_MEASURED_ERROR = (0.03, 0.015)
_ESTIMATED_ERROR = (0.04, 0.03)
_HIDING = 2.0  # errors
_GRAZING = 0.35  # the least cosine between a ray and a normal that is believed
_FROM_BEHIND = 0.25  # the cosine from which a ray meets the back of a surface
_FAR = np.float32(1e6)


@dataclass(frozen=True, eq=False)
class PosedDepth:
    camera: Intrinsics
    depth: Depth  # 0 where it is unknown
    pose: Pose
    sure: Mask | None = None  # where the depth is more than a guess, if it is not so everywhere
    measured: bool = True  # by a sensor, and not estimated

    @property
    def sure_depth(self) -> Depth:
        return self.depth if self.sure is None else self.depth * self.sure

    def points(self) -> Array:
        """Return each pixel's (height, width, 3) place in the world. One without depth is at the camera."""
        return transform(self.pose, self.camera.unproject(self.depth).astype(np.float64))

    def compare(self, points: Array) -> "Comparison":
        """For (n, 3) points in the world frame."""
        eye = self.pose[:3, 3]
        return self.compare_offsets(np.ascontiguousarray((points - eye).T, np.float32), eye)

    def compare_offsets(self, offsets: Array, origin: Array) -> "Comparison":
        """For (3, n) float32 offsets from `origin`, which keep a map that is far from zero exact."""
        camera = self.camera
        projection = camera.matrix @ self.pose[:3, :3].T
        projection[:2] += projection[2] / 2  # so that pixels begin at whole numbers
        eye = (self.pose[:3, 3] - origin)[:, None]
        u, v, z = projection.astype(np.float32) @ offsets - (projection @ eye).astype(np.float32)
        shown = np.flatnonzero((u > 0) & (u < camera.width * z) & (v > 0) & (v < camera.height * z))
        z = z[shown]
        return Comparison(self, shown, u[shown] / z, v[shown] / z, z, offsets, eye.astype(np.float32))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each array has an entry for each of the points that fall within the image."""

    frame: PosedDepth
    indices: Array  # of those points, among all that were given
    u: Array  # pixels from the image's left edge
    v: Array
    depth: Array
    _offsets: Array
    _eye: Array

    @property
    def where(self) -> Array:
        """(2, n) fractions of the image."""
        return np.array([self.u / self.frame.camera.width, self.v / self.frame.camera.height])

    @cached_property
    def pixels(self) -> Array:
        """Flat indices into the frame's arrays."""
        camera = self.frame.camera
        columns = np.minimum(self.u.astype(np.int32), camera.width - 1)
        return np.minimum(self.v.astype(np.int32), camera.height - 1) * camera.width + columns

    @cached_property
    def recorded(self) -> Array:
        return self.frame.depth.take(self.pixels)

    @cached_property
    def is_sure(self) -> Mask:
        return self.recorded > 0 if self.frame.sure is None else self.frame.sure.take(self.pixels)

    @property
    def is_measured(self) -> Mask:
        """Whether a sensor gave the depth there, which is otherwise estimated or filled in."""
        return self.is_sure & self.frame.measured

    @cached_property
    def error(self) -> Array:
        """How far the frame's depth may be off there, in metres."""
        measured, estimated = (
            least + share * self.depth for least, share in (_MEASURED_ERROR, _ESTIMATED_ERROR)
        )
        return np.where(self.is_measured, measured, estimated)

    @cached_property
    def excess(self) -> Array:
        """How many errors behind each point the recorded surface lies. It is NaN where there is none."""
        return np.where(self.recorded > 0, (self.recorded - self.depth) / self.error, np.nan)

    @property
    def is_hidden(self) -> Mask:
        """Whether the frame recorded something in front of each point, or nothing at all."""
        return self.recorded < self.depth - _HIDING * self.error

    def clearance(self, reach: int = 1, ignoring_holes: bool = False) -> Array:
        """Return how many errors beyond each point the frame saw empty space. A hidden point's is negative.

        The nearest depth within `reach` pixels counts, so that an edge or an error of pose empties nothing.
        A hole that near does the same, unless they are ignored.
        """
        depth = self.frame.sure_depth
        if ignoring_holes:
            depth = np.where(depth > 0, depth, _FAR)
        nearest = cv2.erode(depth, _window(reach)).take(self.pixels) * self.is_sure
        return (nearest - self.depth) / self.error

    def cover(self, reach: int) -> Array:
        """Return how many errors each point lies behind all the depth within `reach` pixels of it.

        A hole that near covers nothing.
        """
        depth = np.where(self.frame.depth > 0, self.frame.depth, _FAR)
        return (self.depth - cv2.dilate(depth, _window(reach)).take(self.pixels)) / self.error

    def against(self, normals: Array) -> tuple[Array, Array]:
        """Compare a surface that has these (3, all) unit normals with the one that the frame recorded.

        Return how many errors behind each point the recorded surface lies, which is NaN where the frame has
        no depth or sees the point from behind; and how many metres along its normal the point is from it.
        """
        rays = self._offsets.take(self.indices, 1) - self._eye
        along = (rays * normals.take(self.indices, 1)).sum(0)
        ranges = np.sqrt((rays * rays).sum(0))
        beyond = (self.recorded - self.depth) / self.depth
        excess = beyond * np.maximum(np.abs(along), _GRAZING * ranges) / self.error
        return np.where((self.recorded > 0) & (along < _FROM_BEHIND * ranges), excess, np.nan), beyond * along


def _window(reach: int) -> Array:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
