"""From views to the perceived map: its levels, their structure, and their objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from camcue_ros.object_map import areas
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.identity import coincidence, with_ids
from camcue_ros.object_map.map import Level, ObjectMap
from camcue_ros.object_map.objects import Kind, MapObject
from camcue_ros.perception.objects.finder import ObjectFinder
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.structure.cloud import Cloud
from camcue_ros.perception.structure.floor_plan import map_floor
from camcue_ros.perception.structure.levels import split_into_levels
from camcue_ros.views.view import View

_MOSTLY_GONE = 0.5  # share of an object's surface


@dataclass(eq=False)
class _Level:
    views: tuple[View, ...]
    cloud: Cloud
    plan: FloorPlan
    finder: ObjectFinder | None = None

    @cached_property
    def structure(self) -> list[MapObject]:
        return [*areas.walls(self.plan), *areas.floors(self.plan), *areas.openings(self.plan)]


class Mapper:
    """It does work only when told to: the indexer decides when."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._levels: list[_Level] = []

    @property
    def views_by_level(self) -> tuple[tuple[View, ...], ...]:
        return tuple(level.views for level in self._levels)

    def follow(self, views: Sequence[View]) -> None:
        """Bring the structure up to date. What was made of the same views is not made again."""
        levels = []
        for members in split_into_levels(views):
            earlier = max(self._levels, key=lambda each: len({*each.views} & {*members}), default=None)
            if earlier and earlier.views == members:
                levels.append(earlier)
            else:
                cloud = Cloud(members, earlier.cloud if earlier else None)
                levels.append(_Level(members, cloud, map_floor(cloud, members)))
        self._levels = levels

    def begin_search(self) -> None:
        """Objects are looked for in the views that the detector has seen by now."""
        for level in self._levels:
            detected = [view for view in level.views if self._recogniser.has_encoded(view.keyframe)]
            level.finder = ObjectFinder(detected, level.cloud, level.plan, self._recogniser)

    def unsearched(self, nouns: Sequence[str]) -> list[str]:
        """Those of `nouns`, and of the common ones that were seen, that are still to be looked for."""
        finders = [level.finder for level in self._levels if level.finder]
        wanted = dict.fromkeys([*nouns, *(noun for finder in finders for noun in finder.common_nouns)])
        return [noun for noun in wanted if any(noun not in finder.searched for finder in finders)]

    def look_for(self, noun: str) -> None:
        for level in self._levels:
            if level.finder:
                level.finder.look_for(noun)

    def object_map(self, before: Sequence[MapObject], ids: Iterator[int]) -> ObjectMap:
        objects, searched = [], set()
        for index, level in enumerate(self._levels):
            things = level.finder.objects() if level.finder else []
            searched |= level.finder.searched if level.finder else set()
            built = [item for item in level.structure if not _is_detected(item, things)]
            objects += [replace(item, level=index) for item in (*things, *built)]
        levels = tuple(Level(level.plan, level.cloud.points, level.cloud.colours) for level in self._levels)
        return ObjectMap(tuple(with_ids(objects, before, ids)), levels, frozenset(searched))

    def is_gone(self, item: MapObject) -> bool:
        return any(level.cloud.is_gone(item.points).mean() > _MOSTLY_GONE for level in self._levels)


def _is_detected(item: MapObject, things: Sequence[MapObject]) -> bool:
    """A gap in a wall may be a door that the detector saw as well."""
    as_thing = replace(item, kind=Kind.THING)
    doors = (
        thing for thing in things if thing.name in item.other_names and thing.confidence > item.confidence
    )
    return any(coincidence(as_thing, door) for door in doors)
