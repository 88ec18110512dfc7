"""Lines of sight: whether anything stands between one place and others."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.map import Surfaces
from camcue_ros.object_map.objects import POINT_SPACING

_RAYS = 720
_AZIMUTHS = (np.arange(_RAYS) + 0.5) * 2 * np.pi / _RAYS - np.pi
_DIRECTIONS = np.column_stack([np.cos(_AZIMUTHS), np.sin(_AZIMUTHS)])
_WALL_SLACK = 0.15  # metres: what is this far behind a wall's face may be set into it
_IN_WALL = 0.3  # metres: a thing this far behind a wall's face belongs to the side that it faces
_FINEST_CELL = np.radians(2.0)
_LEVELS = 3


class Horizon:
    """The range to the nearest wall in every direction from one place on a plan. A doorway is no wall."""

    def __init__(
        self, plan: FloorPlan, eye: Array, front: Array | None = None, slack: float = _WALL_SLACK
    ) -> None:
        """A viewer within `slack` of a wall sees both its sides. A thing shows on that of its `front`."""
        self._eye, self._ranges = eye, np.full(_RAYS, np.inf)
        centres, normals, lengths = plan.wall_lines
        alongs = normals[:, ::-1] * (-1, 1)
        sides = ((eye - centres) * normals).sum(1)
        if front is None:
            sides = np.where(np.abs(sides) < slack, 0, sides)
        else:
            # With no clear front, it belongs to the side that it is on, or else to the room.
            leanings = normals @ front + _IN_WALL + 2 * sides
            is_in_wall = (sides > -_IN_WALL) & (sides < plan.resolution)
            sides = np.where(is_in_wall & (leanings * sides <= 0), 1e-6 * leanings, sides)
        approaches = _DIRECTIONS @ normals.T  # (rays, walls)
        ranges = -sides / np.where(approaches == 0, 1e-9, approaches)
        along = ((eye - centres) * alongs).sum(1) + ranges * (_DIRECTIONS @ alongs.T)
        rays, walls = np.nonzero((ranges > 0) & (np.abs(along) < lengths / 2 + plan.resolution))
        crossings = eye + ranges[rays, walls, None] * _DIRECTIONS[rays]
        crossings -= ((crossings - centres[walls]) * normals[walls]).sum(1, keepdims=True) * normals[walls]
        through = crossings + plan.resolution * np.array([-1, 0, 1])[:, None, None] * normals[walls]
        is_solid = plan.wall[plan.cells(through)].any(0)
        ends = ranges[rays, walls] + slack * (sides[walls] > 0) / np.abs(approaches[rays, walls])
        np.minimum.at(self._ranges, rays[is_solid], ends[is_solid])

    def reaches(self, places: Array) -> Mask:
        """Return which of the (..., 2) places have no wall in front of them."""
        x, y = places[..., 0] - self._eye[0], places[..., 1] - self._eye[1]
        rays = ((np.arctan2(y, x) + np.pi) * (_RAYS / 2 / np.pi)).astype(int) % _RAYS
        return x * x + y * y <= self._ranges[rays] ** 2


class Panorama:
    """The range to the nearest surface in every direction from one place."""

    def __init__(self, surfaces: Surfaces, eye: Array, front: Array | None = None) -> None:
        """Near points are far apart in angle, so they fill coarser cells.

        The very nearest are left out: they are what the viewer sits on or leans against.
        """
        self._eye, self._horizon = eye, Horizon(surfaces.plan, eye[:2], front)
        offsets = surfaces.where(self._horizon.reaches) - eye  # so that other rooms cost little
        ranges = np.linalg.norm(offsets, axis=1)
        levels = np.ceil(np.log2(POINT_SPACING / _FINEST_CELL / np.maximum(ranges, 1e-6))).clip(min=0)
        self._ranges = []
        for level in range(_LEVELS):
            cells, count = _cells(offsets[levels == level], level)
            nearest = np.full(count, np.inf)
            np.minimum.at(nearest, cells, ranges[levels == level])
            self._ranges.append(nearest)

    def reaches(self, points: Array, is_in_recess: Mask | bool = False) -> Mask:
        """Return which of the (n, 3) world points have nothing in front of them.

        The slack for surfaces would let sight through a wall, so walls count too, except for a recess in one.
        """
        is_clear = self._horizon.reaches(points[:, :2]) | is_in_recess
        offsets = points[is_clear] - self._eye
        nearest = np.min([ranges[_cells(offsets, level)[0]] for level, ranges in enumerate(self._ranges)], 0)
        is_clear[is_clear] = is_front(np.linalg.norm(offsets, axis=1), nearest)
        return is_clear


def is_front(distance: Array, surface: Array) -> Mask:
    """The slack covers errors of depth, and an object's own near side."""
    return 0.85 * distance - 0.2 < surface


def _cells(offsets: Array, level: int) -> tuple[Array, int]:
    """Return each direction's cell in a grid of azimuth and elevation, and how many cells there are."""
    size = _FINEST_CELL * 2**level
    columns = round(2 * np.pi / size)
    azimuth = np.arctan2(offsets[:, 1], offsets[:, 0]) + np.pi
    elevation = np.arctan2(offsets[:, 2], np.hypot(offsets[:, 0], offsets[:, 1])) + np.pi / 2
    cells = (elevation / size).astype(int) * columns + (azimuth / size).astype(int) % columns
    return cells, columns * (columns // 2 + 1)
