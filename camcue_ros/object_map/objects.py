"""One entry of the map: an upright box in the world frame, and what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.query import LandmarkUsed

ROOM, WALL, FLOOR, ROBOT = "room", "wall", "floor", "robot"
LISTED = 0.5  # the confidence from which an object is listed, counted and said to be there
PRESUMED = 0.35  # and from which it is the one meant by someone who takes it for granted
POINT_SPACING = 0.06  # metres between points on a surface
_POINTS_ACROSS = 40  # at most, along one side of a box
_WIDEST_PLACE = 1.0  # metres

FrameKey = tuple[str, int]  # a keyframe's camera and stamp, which outlast saving and loop closure


class Kind(str, Enum):
    THING = "thing"
    WALL = "wall"
    OPENING = "opening"  # a gap in a wall
    AREA = "area"  # a stretch of floor


@dataclass(frozen=True, eq=False)
class Sighting:
    """Where one keyframe shows an object."""

    frame: FrameKey
    box: Array  # (4,) left, top, right, bottom, as fractions of the image
    score: float


@dataclass(frozen=True, eq=False)
class MapObject:
    name: str
    confidence: float  # that it is there, and is what its name says
    centre: Array  # (3,)
    size: Array  # (3,) along `yaw` (the longer side), across it, and up
    yaw: float
    front: Array  # (2,) the way it faces; its length, at most 1, is how sure that is
    kind: Kind = Kind.THING
    id: int = 0  # 0 for what is worked out from entries, such as a corner or the kitchen
    level: int = 0  # index into the map's levels
    other_names: Mapping[str, float] = field(default_factory=dict)  # each with its confidence
    own_names: tuple[str, ...] = ()  # the user's, as typed
    rgb: tuple[int, int, int] | None = None
    colours: Array | None = None  # how much of it each of `colours.NAMES` fits
    embedding: Array | None = None  # its product with one of the map's `phrases` is that phrase's logit
    rests_on: int | None = None  # an id
    first_seen_ns: int | None = None
    last_seen_ns: int | None = None
    sightings: tuple[Sighting, ...] = ()  # best first
    seen_points: Array | None = None  # (n, 3) on its surface, where a sensor saw it

    @property
    def is_solid(self) -> bool:
        """Whether it has a body to stand before, unlike a doorway, an area or the robot's own place."""
        return self.kind is Kind.THING

    @property
    def is_place(self) -> bool:
        """Whether it is a spot that the user named, with its heading in `yaw`, and not a whole area."""
        return self.kind is Kind.AREA and bool(self.own_names) and bool(self.size[0] <= _WIDEST_PLACE)

    @property
    def bottom(self) -> float:
        return float(self.centre[2] - self.size[2] / 2)

    @property
    def top(self) -> float:
        return float(self.centre[2] + self.size[2] / 2)

    @cached_property
    def axes(self) -> Array:
        """(2, 2) unit vectors along the box and across it."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def corners(self) -> Array:
        """(4, 2) of its footprint, in order."""
        signs = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
        return self.centre[:2] + (signs * self.size[:2] / 2) @ self.axes

    @cached_property
    def points(self) -> Array:
        """(n, 3) on its surface: those that were seen, or else its box's."""
        if self.seen_points is not None:
            return self.seen_points
        counts = (self.size / POINT_SPACING + 1).astype(int).clip(2, _POINTS_ACROSS)
        grid = np.stack(np.meshgrid(*(np.linspace(-1, 1, count) for count in counts)), -1).reshape(-1, 3)
        local = grid[(np.abs(grid) == 1).any(1)] * self.size / 2
        return self.centre + np.column_stack([local[:, :2] @ self.axes, local[:, 2]])

    def nearest(self, places: Array) -> Array:
        """The point of its footprint that is nearest each of the (..., 2) places."""
        local = (places - self.centre[:2]) @ self.axes.T
        return self.centre[:2] + local.clip(-self.size[:2] / 2, self.size[:2] / 2) @ self.axes

    def distance(self, places: Array) -> Array:
        """Over the floor, from its footprint to each of the (..., 2) places."""
        return np.linalg.norm(places - self.nearest(places), axis=-1)

    def summary(self) -> LandmarkUsed:
        centre, size = tuple(self.centre.tolist()), tuple(self.size.tolist())
        return LandmarkUsed((*self.own_names, self.name)[0], self.confidence, centre, size, self.yaw)


def box(
    name: str, confidence: float, centre: Array, size: Array, yaw: float, front: Array, kind: Kind
) -> MapObject:
    """With its longer side first, whichever way `size` gives them."""
    if size[1] > size[0]:
        size, yaw = size[[1, 0, 2]], yaw + np.pi / 2
    return MapObject(name, confidence, centre, size, yaw, front, kind)
