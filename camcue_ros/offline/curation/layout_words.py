"""A camera's place and heading in terms of a rectangular room's walls and corners."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.sim.naming import Names, pick
from camcue_ros.sim.outlook import Outlook
from camcue_ros.sim.solids import Item

_BY_A_WALL = 1.1  # metres
_AGAINST_A_WALL = 0.6
_SQUARELY = np.cos(np.radians(25))


class LayoutWords:
    """Walls and corners are named after `items`. Places here are measured from the room's centre."""

    def __init__(self, outlook: Outlook, items: Sequence[Item], names: Names, rng: Generator) -> None:
        area, to_building = outlook.room.area_at(outlook.position), invert(outlook.room.pose)
        camera = to_building @ outlook.camera_pose
        self._names, self._rng, self._half = names, rng, area.size / 2
        self._place, self._forward = camera[:2, 3] - area.centre, camera[:2, 2] / np.hypot(*camera[:2, 2])
        self._items = {item: transform(to_building, item.centre)[:2] - area.centre for item in items}

    def place(self) -> str:
        gaps, signs = self._half - np.abs(self._place), np.where(self._place < 0, -1, 1)
        if (gaps < _BY_A_WALL).all():
            return f"in {self._corner(signs)}"
        if gaps.min() < _BY_A_WALL:
            axis = int(gaps.argmin())
            wall = f"{pick(self._rng, ('close to', 'by', 'near'))} {self._wall(axis, signs[axis])}"
            if abs(self._place[1 - axis]) < 0.25 * self._half[1 - axis]:
                return f"{wall}, about halfway along it"
            return f"{wall}, toward {self._corner(signs)}"
        if np.hypot(*self._place) < 0.6:
            return pick(self._rng, ("in the middle of the room", "at the centre of the room"))
        outward = self._place / np.abs(self._place / self._half).max()
        return f"between the middle of the room and {self._names(self._nearest(outward))}"

    def heading(self) -> str:
        signs, axis = np.where(self._forward < 0, -1, 1), int(np.abs(self._forward).argmax())
        reaches = (self._half - signs * self._place) / np.maximum(np.abs(self._forward), 1e-6)
        if abs(self._forward[axis]) > _SQUARELY and axis == reaches.argmin():
            return self._wall(axis, signs[axis])
        if np.linalg.norm(self._place + reaches.min() * self._forward - signs * self._half) < _BY_A_WALL:
            return self._corner(signs)
        axis = int(reaches.argmin())
        return f"{self._wall(axis, signs[axis])} at an angle"

    def _wall(self, axis: int, sign: int) -> str:
        gaps = {item: self._half - np.abs(at) for item, at in self._items.items() if at[axis] * sign > 0}
        along = [item for item, gap in gaps.items() if gap[axis] < min(_AGAINST_A_WALL, gap[1 - axis])]
        if along:
            largest = sorted(along, key=lambda item: -item.size.max())[:2]
            return f"the wall with {self._names(pick(self._rng, largest))}"
        return f"the wall nearest {self._names(self._nearest(sign * self._half * np.eye(2)[axis]))}"

    def _corner(self, signs: Array) -> str:
        anchor = self._names(self._nearest(signs * self._half))
        return f"the corner {pick(self._rng, ('nearest', 'by'))} {anchor}"

    def _nearest(self, place: Array) -> Item:
        return min(self._items, key=lambda item: float(np.linalg.norm(self._items[item] - place)))
