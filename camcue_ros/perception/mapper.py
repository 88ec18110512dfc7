"""From views to the perceived map: its levels, their structure, and their objects."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.identity import coincidence, with_ids
from camcue_ros.object_map.kinds import CLASSES, COMMON_NAMES, classes_of
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import Kind, MapObject
from camcue_ros.perception.objects.catalogue import Catalogue
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.vocabulary import Vocabulary
from camcue_ros.perception.structure.layout import LevelLayout, lay_out
from camcue_ros.perception.structure.levels import split_into_levels
from camcue_ros.views.view import View

_TRACKS_PER_STEP = 16


class Mapper:
    """It does work only when told to, a short step at a time: the indexer decides when."""

    def __init__(self, recogniser: Recogniser) -> None:
        self.layouts: list[LevelLayout] = []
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

    def settle(self) -> bool:
        """Bring a few entries up to date. False when none needed it."""
        stale = self.catalogue.tracker.stale
        # The heaviest first, so that the lesser tracks have something to merge with.
        batch = list(islice(sorted(stale, key=lambda track: -track.weight), _TRACKS_PER_STEP))
        for track in batch:
            if track in stale:
                self.catalogue.update(track)
        return bool(batch)

    def verify(self) -> bool:
        """Have the verifier look at one object. False when none needed it."""
        if track := next(iter(self.catalogue.unverified), None):
            self.catalogue.verify(track)
        return track is not None

    def unknown(self, nouns: Sequence[str]) -> list[str]:
        """Those that do not yet compete for the objects."""
        return [
            n for n in dict.fromkeys(nouns) if not classes_of(n) and n not in self.catalogue.vocabulary.names
        ]

    def object_map(self, before: Sequence[MapObject], ids: Iterator[int]) -> ObjectMap:
        """Whatever has no id yet takes that of what it was `before`, or a new one."""
        tracks = [track for track in self.catalogue.tracker if track.entry]
        things = [replace(track.entry, id=track.id) for track in tracks if track.entry and track.id]
        fresh = [track for track in tracks if not track.id]
        unnumbered = [track.entry for track in fresh if track.entry]
        doors = [item for item in (*things, *unnumbered) if "door" in item.name]
        fixtures = [
            each for layout in self.layouts for each in layout.fixtures if not _is_detected(each, doors)
        ]
        held = {item.id for item in things}
        numbered = with_ids([*unnumbered, *fixtures], [item for item in before if item.id not in held], ids)
        for track, item in zip(fresh, numbered, strict=False):
            track.id, track.first_seen_ns, track.entry = item.id, item.first_seen_ns, item
        searched = frozenset(self.catalogue.vocabulary.names).union(*(kind.names for kind in CLASSES))
        return ObjectMap((*things, *numbered), tuple(layout.level for layout in self.layouts), searched)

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
