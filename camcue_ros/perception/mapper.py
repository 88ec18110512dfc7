"""From views to the perceived map: its levels, their structure, and their objects."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.identity import coincidence, with_ids
from camcue_ros.object_map.kinds import CLASSES, COMMON_NAMES
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import Kind, MapObject
from camcue_ros.perception.objects.catalogue import Catalogue
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.vocabulary import Vocabulary
from camcue_ros.perception.structure.layout import LevelLayout, lay_out
from camcue_ros.perception.structure.levels import split_into_levels
from camcue_ros.views.view import View

_SEARCHED = frozenset(COMMON_NAMES).union(*(kind.names for kind in CLASSES))


class Mapper:
    """It does work only when told to, a short step at a time: the indexer decides when."""

    def __init__(self, recogniser: Recogniser) -> None:
        self.layouts: list[LevelLayout] = []
        self._behind_doors: list[MapObject] = []  # gaps in walls, left out but keeping their ids
        self.catalogue = Catalogue(recogniser, Vocabulary.of(COMMON_NAMES), self._layout_at)

    @property
    def examined(self) -> Collection[int]:
        """The ids of the keyframes whose detections are in the map."""
        return self.catalogue.tracker.examined.keys()

    def not_laid_out(self, views: Sequence[View]) -> int:
        """How many views have come, gone or moved since the structure was worked out."""
        laid_out = frozenset().union(*(layout.views for layout in self.layouts))
        return max(len(laid_out.difference(views)), len(set(views) - laid_out))

    def lay_out(self, views: Sequence[View]) -> Iterator[None]:
        """Bring the structure up to date. What was made of the same views is not made again."""
        layouts = []
        for members in split_into_levels(views):
            earlier = max(self.layouts, key=lambda each: len(each.views.intersection(members)), default=None)
            is_same = earlier is not None and earlier.views == frozenset(members)
            layouts.append(earlier if earlier and is_same else (yield from lay_out(members, earlier)))
        self.layouts = layouts

    def verify(self) -> bool:
        """Have the verifier look at one object. False when none needed it."""
        if track := next(iter(self.catalogue.unverified), None):
            self.catalogue.verify(track)
        return track is not None

    def object_map(self, before: Sequence[MapObject], ids: Iterator[int]) -> ObjectMap:
        """Whatever has no id yet takes that of what it was `before`, or a new one."""
        tracks = [track for track in self.catalogue.tracker if track.entry]
        things = [replace(track.entry, id=track.id) for track in tracks if track.entry and track.id]
        fresh = [track for track in tracks if not track.id]
        held = {item.id for item in things}
        free = [item for item in (*before, *self._behind_doors) if item.id not in held]
        # The structure is numbered first, so that ids do not depend on whether it was asked for alone.
        fixtures = [each for layout in self.layouts for each in layout.fixtures]
        numbered = with_ids([*fixtures, *(track.entry for track in fresh if track.entry)], free, ids)
        fixtures, found = numbered[: len(fixtures)], numbered[len(fixtures) :]
        for track, item in zip(fresh, found, strict=True):
            track.id, track.first_seen_ns, track.entry = item.id, item.first_seen_ns, item
        doors = [item for item in (*things, *found) if "door" in item.name]
        self._behind_doors = [item for item in fixtures if _is_detected(item, doors)]
        objects = (*things, *found, *(item for item in fixtures if item not in self._behind_doors))
        return ObjectMap(objects, tuple(layout.level for layout in self.layouts), _SEARCHED)

    def _layout_at(self, position: Array) -> LevelLayout:
        if len(self.layouts) == 1:
            return self.layouts[0]
        return self.layouts[
            np.argmin([each.level.floor_plan.distance_outside(position) for each in self.layouts])
        ]


def _is_detected(item: MapObject, doors: Sequence[MapObject]) -> bool:
    """A gap in a wall may be a door that the detector saw as well."""
    as_thing = replace(item, kind=Kind.THING)
    return item.kind is Kind.OPENING and any(
        door.confidence > item.confidence and coincidence(as_thing, door) for door in doors
    )
