"""Lines of sight: whether anything stands between a camera and some points."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, transform

_FINEST_CELL = np.radians(2.0)
_LEVELS = 3


class Panorama:
    """The range to the nearest surface in every direction from one place."""

    def __init__(self, eye: Array, surfaces: Array, spacing: float) -> None:
        """`surfaces` are (n, 3) world points about `spacing` apart.

        Near points are far apart in angle, so they fill coarser cells. The very nearest are left out: they
        are what the viewer sits on or leans against.
        """
        self._eye = eye
        offsets = surfaces - eye
        ranges = np.linalg.norm(offsets, axis=1)
        levels = np.ceil(np.log2(spacing / _FINEST_CELL / np.maximum(ranges, 1e-6))).clip(min=0)
        self._ranges = []
        for level in range(_LEVELS):
            cells, count = _cells(offsets[levels == level], level)
            nearest = np.full(count, np.inf)
            np.minimum.at(nearest, cells, ranges[levels == level])
            self._ranges.append(nearest)

    def reaches(self, points: Array) -> Mask:
        """Which of the (n, 3) world points have nothing in front of them."""
        offsets = points - self._eye
        nearest = np.min([ranges[_cells(offsets, level)[0]] for level, ranges in enumerate(self._ranges)], 0)
        return _is_front(np.linalg.norm(offsets, axis=1), nearest)


def against_depth(
    points: Array, camera_pose: Pose, intrinsics: Intrinsics, depth: Depth
) -> tuple[Mask, Mask]:
    """Which of the (n, 3) world points fall on known depth, and which of those are not behind it."""
    local = transform(invert(camera_pose), points)
    inside = intrinsics.contains(local)
    column, row = np.floor(intrinsics.project(local[inside]) + 0.5).astype(int).T
    surface = np.zeros(len(points))
    surface[inside] = depth[row, column]
    known = surface > 0
    return known, known & _is_front(local[:, 2], surface)


def _is_front(distance: Array, surface: Array) -> Mask:
    """The slack covers errors of depth, and an object's own near side."""
    return 0.85 * distance - 0.2 < surface


def _cells(offsets: Array, level: int) -> tuple[Array, int]:
    """Each direction's cell in a grid of azimuth and elevation, and how many cells there are."""
    size = _FINEST_CELL * 2**level
    columns = int(2 * np.pi / size) + 2
    azimuth = np.arctan2(offsets[:, 1], offsets[:, 0]) + np.pi
    elevation = np.arctan2(offsets[:, 2], np.hypot(offsets[:, 0], offsets[:, 1])) + np.pi / 2
    return (elevation / size).astype(int) * columns + (azimuth / size).astype(int), columns * (
        columns // 2 + 1
    )
