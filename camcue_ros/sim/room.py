"""A furnished room or flat, made from a seed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.poses import transform
from camcue_ros.sim.fittings import DOOR_HEIGHT, DOORWAY_WIDTH, doorway
from camcue_ros.sim.layout import Area, CrowdedError, arrange
from camcue_ros.sim.solids import Item, box, planar_pose
from camcue_ros.sim.surfaces import finish

CEILING = 2.6
CELL = 0.1
ROBOT_RADIUS = 0.25
_WALL = 0.06  # each area has its own walls, so a partition is twice as thick
KINDS = ("living room", "bedroom", "kitchen")
_PAINTS = ((226, 218, 200), (206, 216, 222), (212, 220, 204), (228, 212, 204), (220, 220, 218))
_BOARDS = ((190, 156, 116), (206, 182, 146), (160, 140, 120))


@dataclass(frozen=True, eq=False)
class Room:
    """Items are posed in the world; areas are in the building's frame, which `pose` places there."""

    pose: Pose
    areas: tuple[Area, ...]
    items: tuple[Item, ...]
    structure: tuple[Item, ...]  # walls, floors and ceilings

    @property
    def floor_z(self) -> float:
        return float(self.pose[2, 3])

    def named(self, name: str) -> list[Item]:
        return [item for item in self.items if item.name == name]

    def moved(self, item: Item, position: Array, yaw: float) -> "Room":
        """This room with one item at another (2,) world position. It keeps its instance id."""
        moved = item.at(position[0], position[1], yaw, item.pose[2, 3])
        return replace(self, items=tuple(moved if other is item else other for other in self.items))

    def clearance(self, places: Array) -> Array:
        """Distance from (..., 2) world positions to the nearest wall or thing in a robot's way."""
        walls = [part for part in self.structure if part.name == "wall"]
        obstacles = [item for item in self.items if item.name not in ("rug", "doorway")]
        gaps = np.min([item.gap(places) for item in walls + obstacles], axis=0)
        indoors = np.any([part.gap(places) < 1e-6 for part in self.structure if part.name == "floor"], axis=0)
        return gaps * indoors

    def grid(self, cell: float = CELL) -> Array:
        """(rows, columns, 2) world positions that cover the floor, along the building's axes."""
        low, high = np.min([a.low for a in self.areas], 0), np.max([a.high for a in self.areas], 0)
        x, y = np.meshgrid(*(np.arange(low[axis], high[axis] + cell, cell) for axis in (0, 1)))
        return transform(self.pose, np.stack([x, y, np.zeros_like(x)], -1))[..., :2]

    def within(self, area: Area, places: Array) -> Mask:
        local = (places - self.pose[:2, 3]) @ self.pose[:2, :2]
        return ((local >= area.low) & (local <= area.high)).all(-1)

    def area_at(self, position: Array) -> Area:
        """The area that holds a world position; its walls count as part of it."""
        x = (position[:2] - self.pose[:2, 3]) @ self.pose[:2, 0]
        return self.areas[np.digitize(x, [area.low[0] - _WALL for area in self.areas[1:]])]

    def drivable(self) -> Mask:
        """The largest connected part of `grid()` where a robot fits, with a little to spare."""
        regions, _ = ndimage.label(self.clearance(self.grid()) > ROBOT_RADIUS + 0.05)
        return regions == 1 + np.bincount(regions.ravel())[1:].argmax()


def furnish(seed: int, rooms: int = 1, first: str = KINDS[0]) -> Room:
    """A living room; with more `rooms`, a flat that adds bedrooms and kitchens through doorways.

    `first` puts another of KINDS in its place. The living room always has one each of sofa, television,
    armchair, coffee table, dining table, bookshelf, floor lamp, door and window. Seed 0 lies along the
    world's axes with its floor at z = 0.
    """
    if rooms < 1:
        raise ValueError(f"rooms is {rooms}; give 1 or more")
    rng = np.random.default_rng(seed)
    x, y, yaw, z = rng.uniform([-4, -4, -np.pi, -0.6], [4, 4, np.pi, 0.6]) * (seed != 0)
    pose = planar_pose(x, y, yaw, z)
    areas = _lay_out_areas(rng, rooms, KINDS.index(first))
    doorways = [_doorway_between(rng, *pair) for pair in pairwise(areas)]
    items, structure = list(doorways), []
    for index, area in enumerate(areas):
        openings = doorways[max(index - 1, 0) : index + 1]
        enclosure = _enclosure(rng, area, openings)
        items += _passable_furniture(rng, area, openings, enclosure)
        structure += enclosure
    return Room(pose, areas, *(tuple(item.carried(pose) for item in group) for group in (items, structure)))


def _lay_out_areas(rng: Generator, count: int, first: int) -> tuple[Area, ...]:
    """A row along x, each area a little out of line with the last."""
    areas, x = [], 0.0
    for index in range(count):
        kind = KINDS[(first + index) % len(KINDS)]
        size = (
            rng.uniform((6.2, 4.4), (7.2, 5.0)) if kind == KINDS[0] else rng.uniform((4.2, 4.0), (4.8, 4.8))
        )
        low = np.array([x, rng.uniform(-0.8, 0.8) * (index > 0)])
        areas.append(Area(kind, low, low + size))
        x += size[0] + 2 * _WALL
    return tuple(areas)


def _doorway_between(rng: Generator, first: Area, second: Area) -> Item:
    y = rng.uniform(max(first.low[1], second.low[1]) + 0.8, min(first.high[1], second.high[1]) - 0.8)
    return doorway().at(first.high[0] + _WALL, y)


def _enclosure(rng: Generator, area: Area, doorways: list[Item]) -> list[Item]:
    paint, white = finish(_PAINTS[rng.integers(len(_PAINTS))]), finish("white")
    boards = finish(_BOARDS[rng.integers(len(_BOARDS))], "planks")
    flooring = finish((196, 192, 184), "tiles") if area.kind == "kitchen" else boards
    (x, y), (width, depth) = area.centre, area.size + 2 * _WALL
    enclosure = [
        Item("floor", None, [box((width, depth, 0.1), (x, y, -0.1), flooring)]),
        Item("ceiling", None, [box((width, depth, 0.1), (x, y, CEILING), white)]),
    ]

    def add_wall(x: float, y: float, width: float, depth: float) -> None:
        skirting = box((width + 0.02, depth + 0.02, 0.09), (x, y, 0), white)
        enclosure.append(Item("wall", None, [box((width, depth, CEILING), (x, y, 0), paint), skirting]))

    for side in (-1, 1):
        add_wall(x, y + side * (depth - _WALL) / 2, width, _WALL)
        end_x, edges = x + side * (width - _WALL) / 2, [y - depth / 2, y + depth / 2]
        for opening in (item.centre[1] for item in doorways if abs(item.centre[0] - end_x) < 2 * _WALL):
            edges[1:1] = [opening - DOORWAY_WIDTH / 2, opening + DOORWAY_WIDTH / 2]
            size = (_WALL, DOORWAY_WIDTH, CEILING - DOOR_HEIGHT)
            enclosure.append(Item("lintel", None, [box(size, (end_x, opening, DOOR_HEIGHT), paint)]))
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            add_wall(end_x, (start + stop) / 2, _WALL, stop - start)
    return enclosure


def _passable_furniture(
    rng: Generator, area: Area, doorways: list[Item], enclosure: list[Item]
) -> list[Item]:
    """Arrange the area until a robot can reach its doorways and nearly all of its open floor."""
    while True:
        with suppress(CrowdedError):
            room = Room(np.eye(4), (area,), tuple(arrange(area, doorways, rng)), tuple(enclosure))
            grid = room.grid()
            reached = grid[room.drivable()]
            open_cells = np.count_nonzero(room.clearance(grid) > ROBOT_RADIUS + 0.05)
            if len(reached) > 0.9 * open_cells and all(way.gap(reached).min() < 0.2 for way in doorways):
                return list(room.items)
