"""The map between seeing and reasoning. It holds no pixels and calls no model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.object_map import areas
from camcue_ros.object_map.colours import is_monochrome
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.kinds import CORRIDORS, OPENINGS, contents_of, seen_as
from camcue_ros.object_map.names import FIT, name_fit, plain_name
from camcue_ros.object_map.objects import FLOOR, LISTED, ROBOT, ROOM, Kind, MapObject
from camcue_ros.object_map.support import with_supports

_GREY = (170, 170, 170)
_AREA_MARKS = 3  # objects of each name that may mark out an area


class Surfaces:
    """Points on whatever may block a line of sight on one level, found by the cell that they are over."""

    def __init__(self, plan: FloorPlan, points: Array) -> None:
        self.plan, self.points = plan, points
        cells = np.ravel_multi_index(plan.cells(points[:, :2]), plan.inside.shape)
        filled, numbers = np.unique(cells, return_inverse=True)
        self._places, self._numbers = plan.centres().reshape(-1, 2)[filled], numbers.astype(np.int32)

    def where(self, is_wanted: Callable[[Array], Mask]) -> Array:
        """Return the points over those (n, 2) places that are wanted."""
        return self.points.compress(is_wanted(self._places).take(self._numbers), 0)


@dataclass(frozen=True, eq=False)
class Level:
    """A storey, or a place that lies far from the rest."""

    floor_plan: FloorPlan
    points: Array | None = None  # (n, 3) on every surface that was seen; None in a map of boxes
    colours: Array | None = None  # (n, 3) uint8, theirs

    @cached_property
    def is_colourless(self) -> bool:
        """Whether it was seen only by a camera that tells no colours apart."""
        return self.colours is not None and is_monochrome(self.colours)

    @cached_property
    def surfaces(self) -> Surfaces | None:
        return None if self.points is None else Surfaces(self.floor_plan, self.points)


@dataclass(frozen=True, eq=False)
class ObjectMap:
    objects: tuple[MapObject, ...]
    levels: tuple[Level, ...]
    searched: frozenset[str] | None = None  # the nouns looked for; None where the list is all there is
    phrases: Mapping[str, Array] = field(default_factory=dict)  # text vectors, for objects' embeddings
    robot_camera_pose: Pose | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)  # nouns that stand for the user's own names
    fixed_ids: frozenset[int] = frozenset()  # those that a map's author gave, which last when objects move

    @property
    def floor_plan(self) -> FloorPlan:
        """Of a map with one level, such as `on_level` gives."""
        (level,) = self.levels
        return level.floor_plan

    @property
    def is_colourless(self) -> bool:
        """Whether all of it was seen in greyscale or infrared, so that no colour is known."""
        return bool(self.levels) and all(level.is_colourless for level in self.levels)

    @cached_property
    def surfaces(self) -> Surfaces:
        """Of a map with one level. Where nothing was seen, they are those of its boxes."""
        (level,) = self.levels
        return level.surfaces or Surfaces(level.floor_plan, self.coloured_points()[0])

    def coloured_points(self, up_to: float = np.inf) -> tuple[Array, Array]:
        """(n, 3) points on every surface that was seen, or else on the boxes; and their uint8 colours.

        Surfaces more than `up_to` metres above their floor are left out.
        """
        parts = []
        for level in self.levels:
            if level.points is not None and level.colours is not None:
                is_low = level.points[:, 2] < level.floor_plan.floor_z + up_to
                parts.append((level.points[is_low], level.colours[is_low]))
        if not parts:
            solid = [item for item in self.objects if item.kind in (Kind.THING, Kind.WALL)]
            parts = [(item.points, np.full(item.points.shape, item.rgb or _GREY, np.uint8)) for item in solid]
        points, colours = zip(*parts, strict=True)
        return np.concatenate(points), np.concatenate(colours)

    def listed(self) -> list[MapObject]:
        """The entries that the robot believes in, by id."""
        return sorted((item for item in self.objects if item.confidence >= LISTED), key=lambda item: item.id)

    def things(self) -> list[MapObject]:
        """The listed objects that are no part of the building, surest first."""
        return _likeliest_first([item for item in self.listed() if item.kind is Kind.THING])

    def find(self, noun: str) -> list[MapObject]:
        """Every entry that may be a `noun`, likeliest first, each with the confidence that it is one."""
        if noun not in self._found:
            self._found[noun] = _likeliest_first(self._search(noun))
        return self._found[noun]

    def presence(self, noun: str) -> float:
        """How likely it is that there is such a thing at all."""
        return max((item.confidence for item in self.find(noun)), default=0.0)

    def by_id(self, identity: int | None) -> MapObject | None:
        return next((item for item in self.objects if item.id == identity), None)

    def level_at(self, position: Array) -> int:
        """The index of the level that a (3,) world position belongs to, or is nearest."""
        return int(np.argmin([level.floor_plan.distance_outside(position) for level in self.levels]))

    def with_objects(self, objects: Sequence[MapObject]) -> "ObjectMap":
        """With other entries, each put on its level and on what bears it."""
        if len(self.levels) > 1:
            objects = [replace(item, level=self.level_at(item.centre)) for item in objects]
        else:
            objects = [replace(item, level=0) if item.level else item for item in objects]
        if self.is_colourless:
            objects = [replace(item, rgb=None, colours=None) for item in objects]
        ids = {item.id for item in objects}
        standing = [item if item.rests_on in ids else replace(item, rests_on=None) for item in objects]
        return replace(self, objects=with_supports(standing))

    def on_level(self, index: int) -> "ObjectMap":
        """That level alone. The robot is in it only if it is there."""
        if len(self.levels) == 1:
            return self
        robot = self.robot_camera_pose
        return replace(
            self,
            objects=tuple(item for item in self.objects if item.level == index),
            levels=(self.levels[index],),
            robot_camera_pose=robot if robot is not None and self.level_at(robot[:3, 3]) == index else None,
        )

    @cached_property
    def _found(self) -> dict[str, list[MapObject]]:
        return {}

    def _search(self, noun: str) -> list[MapObject]:
        if noun in self.aliases:
            return [item for item in self.objects if self.aliases[noun] in item.own_names]
        found = self._of_kind(plain_name(noun))
        # A place that the user called "door" is not what "Is the door open?" means, where there is a door.
        has_any = any(item.confidence >= LISTED for item in found)
        named = [item for item in self.objects if is_called(item, noun) and (item.is_solid or not has_any)]
        ids = {item.id for item in named}
        return [*named, *(item for item in found if item.id not in ids)]

    def _of_kind(self, plain: str) -> list[MapObject]:
        if plain == ROBOT:
            return [] if self.robot_camera_pose is None else [areas.robot(self.robot_camera_pose)]
        contents = contents_of(plain) if plain else None
        if plain != ROOM and contents is None:
            return self._matches(plain)
        if supplied := [item for item in self.objects if plain_name(item.name) == plain != FLOOR]:
            return supplied
        plans = [level.floor_plan for level in self.levels]
        if plain == ROOM:
            return [room for plan in plans for room in areas.rooms(plan)]
        if not contents:
            is_corridor = plain.split()[-1] in CORRIDORS
            return [found for plan in plans if is_corridor for found in areas.corridors(plan, plain)]
        parts = map(self.on_level, range(len(plans)))
        marks = ([item for name in contents for item in part.find(name)[:_AREA_MARKS]] for part in parts)
        return [found for pair in zip(marks, plans, strict=True) for found in areas.area(plain, *pair)]

    def _matches(self, noun: str) -> list[MapObject]:
        # Perception has said which tables are pool tables. A mere list has not, so any may be one.
        noun = noun if self.searched is None else seen_as(noun)
        least = FIT.general if noun in (self.searched or ()) else 0.0
        fits = []
        for item in self.objects:
            each = [(name_fit(noun, name), confidence) for name, confidence in item.other_names.items()]
            if self.searched is not None:
                # That a curtain may be a "glass door" does not make it "the door", unless it likely is one.
                each = [
                    pair
                    for pair, name in zip(each, item.other_names, strict=True)
                    if name_fit(name, noun) in (FIT.same, FIT.broad) or pair[0] * pair[1] >= LISTED
                ]
            each.append((name_fit(noun, item.name), item.confidence))
            if item.kind is Kind.OPENING and noun in OPENINGS:  # "the door" is seldom a bare gap
                each = [(1.0, item.confidence * OPENINGS[noun])]
            fits.append(max((pair for pair in each if pair[0] >= least), key=np.prod, default=(0.0, 0.0)))
        # Where there is a coffee table, the other tables are not meant by that name.
        best = max((fit for fit, confidence in fits if confidence >= LISTED), default=0.0)
        confidences = [fit * confidence * (1 if fit >= best else FIT.sibling) for fit, confidence in fits]
        return [
            item if confidence == item.confidence else replace(item, confidence=confidence)
            for item, confidence in zip(self.objects, confidences, strict=True)
            if confidence > 0
        ]


def is_called(item: MapObject, noun: str) -> bool:
    """Whether the user gave it just that word as a name, with or without "the"."""
    return any(name.casefold().removeprefix("the ") == noun.casefold() for name in item.own_names)


def _likeliest_first(objects: list[MapObject]) -> list[MapObject]:
    return sorted(objects, key=lambda item: -item.confidence)
