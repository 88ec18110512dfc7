"""One level from above."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.object_map.objects import MapObject

STEP_HEIGHT = 0.15  # anything lower is floor
HEAD_HEIGHT = 1.7  # anything higher is in nobody's way
STOREY = 2.4  # from a floor to its ceiling, where that is not known
RESOLUTION = 0.1
_BORDER = 0.5
_MAX_SIDE = 1000  # cells; a larger place gets coarser ones


@dataclass(frozen=True, eq=False)
class Wall:
    centre: Array  # (2,)
    normal: Array  # (2,) into the room
    length: float
    area: float  # seen, in square metres

    @property
    def along(self) -> Array:
        return np.array([-self.normal[1], self.normal[0]])

    def distance(self, places: Array) -> Array:
        """From each of the (..., 2) places."""
        offset = places - self.centre
        return np.hypot(offset @ self.normal, np.maximum(np.abs(offset @ self.along) - self.length / 2, 0))


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Grids indexed [row, column], with columns along the world's x and rows along its y."""

    origin: Array  # (2,) world position of the centre of cell [0, 0]
    resolution: float
    floor_z: float
    inside: Mask  # within the room, as far as it was seen
    free: Mask  # floor that was seen or driven over, with nothing standing there
    wall: Mask
    height: Array  # of whatever stands in each cell, above the floor
    walls: tuple[Wall, ...] = ()

    @classmethod
    def blank(cls, places: Array, floor_z: float, walls: tuple[Wall, ...] = ()) -> "FloorPlan":
        """With empty grids that cover the (n, 2) places."""
        low, high = places.min(0) - _BORDER, places.max(0) + _BORDER
        resolution = max(RESOLUTION, float((high - low).max()) / _MAX_SIDE)
        shape = tuple(np.ceil((high - low)[::-1] / resolution).astype(int) + 1)
        inside, free, wall = np.zeros((3, *shape), bool)
        return cls(low, resolution, floor_z, inside, free, wall, np.zeros(shape), walls)

    def centres(self) -> Array:
        """(rows, columns, 2) world position of every cell."""
        rows, columns = np.indices(self.inside.shape)
        return self.origin + self.resolution * np.stack([columns, rows], -1)

    def cells(self, places: Array) -> tuple[Array, Array]:
        """The row and column nearest each of the (..., 2) world positions."""
        index = np.round((places - self.origin) / self.resolution).astype(int)
        rows, columns = self.inside.shape
        return index[..., 1].clip(0, rows - 1), index[..., 0].clip(0, columns - 1)

    def under(self, item: MapObject) -> tuple[tuple[slice, slice], Mask]:
        """Return the window of cells around the item's box, and which of those it covers."""
        rows, columns = self.cells(item.corners)
        window = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        rows, columns = np.mgrid[window]
        places = self.origin + self.resolution * np.stack([columns, rows], -1)
        return window, item.distance(places) <= self.resolution / 2

    @cached_property
    def wall_lines(self) -> tuple[Array, Array, Array]:
        """The walls' centres, normals and lengths, as arrays."""
        rows = np.reshape([[*wall.centre, *wall.normal, wall.length] for wall in self.walls], (-1, 5))
        return rows[:, :2], rows[:, 2:4], rows[:, 4]

    def distance_outside(self, position: Array) -> float:
        """From a (3,) world position to the space between this floor and its ceiling; 0 within it."""
        low = np.append(self.origin, self.floor_z)
        high = low + np.append(self.resolution * np.array(self.inside.shape[::-1]), STOREY)
        return float(np.linalg.norm(position - position.clip(low, high)))


def main_direction(walls: Sequence[Wall]) -> float:
    """The yaw, modulo a right angle, that most walls follow."""
    turns = sum(wall.area * complex(*wall.normal) ** 4 for wall in walls)
    return float(np.angle(turns) / 4)
