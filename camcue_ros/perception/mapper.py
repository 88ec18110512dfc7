"""From views to the perceived map: its levels, their structure, and their objects."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace

from camcue_ros.object_map.identity import coincidence, with_ids
from camcue_ros.object_map.kinds import CLASSES, COMMON_NAMES
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import FrameKey, Kind, MapObject
from camcue_ros.perception.objects.catalogue import Catalogue
from camcue_ros.perception.objects.change import has_gone, is_seen_through
from camcue_ros.perception.objects.proposals import Proposal
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.search import NounSearch
from camcue_ros.perception.scheduler import Stage, resumable
from camcue_ros.perception.structure.layout import LevelLayout, lay_out
from camcue_ros.perception.structure.levels import split_into_levels
from camcue_ros.perception.structure.mirrors import Mirror, mirrors_among, without_reflections
from camcue_ros.views.view import Frusta, View

_DETECTIONS_PER_ROUND = 12  # so that the map grows even when the detector never catches up
_VIEWS_PER_DETECTION = 20
_SEARCHED = frozenset(COMMON_NAMES).union(*(kind.names for kind in CLASSES))


class Mapper:
    """It does work only when told to, a short step at a time: the indexer decides when."""

    def __init__(
        self, recogniser: Recogniser, corrected: Callable[[list[MapObject]], list[MapObject]] = list
    ) -> None:
        """`corrected` gives what is believed of some entries, once edits and a saved map have had a say."""
        self._corrected = corrected
        self.views: Sequence[View] = ()
        self.layouts: list[LevelLayout] = []
        self.catalogue = Catalogue(recogniser)
        self._laid_out: Sequence[View] = self.views
        self._by_frame: dict[FrameKey, View] = {}
        self._frusta = Frusta(())
        self._mirrors: tuple[Mirror, ...] = ()
        self._unreflected: dict[LevelLayout, LevelLayout] = {}  # each layout, without what those added to it
        self._unreflected_at: tuple[object, ...] = ()
        self._ids: dict[Proposal, int] = {}  # as the last map had them
        self._behind_doors: list[MapObject] = []  # gaps in walls, left out but keeping their ids
        catalogue = self.catalogue
        self._laying_out = resumable(
            "Mapping the room", lambda: self._laid_out is not self.views, self._lay_out
        )
        self._loading = Stage("Loading models", lambda: not recogniser.is_loaded, recogniser.load_some, False)
        self._detecting = Stage(
            "Detecting objects",
            lambda: -(-catalogue.unexamined // recogniser.batch_size),
            catalogue.examine,
            may_wait=lambda: True,
        )
        self._placing = resumable(
            "Placing objects",
            lambda: not catalogue.is_placed_on(self.layouts),
            lambda: catalogue.place(self.layouts),
            may_wait=lambda: any(level.examined for level in catalogue.levels) and not self.have_places_moved,
        )
        self._checking = Stage(
            "Checking objects",
            lambda: -(-catalogue.unverified // recogniser.batch_size),
            catalogue.verify,
            may_wait=lambda: True,
            quota=0,
        )
        self._unreflecting = resumable(
            "Removing reflections", lambda: self._unreflected_at != self._inputs, self._remove_reflections
        )

    def stages(self, with_objects: bool) -> list[Stage]:
        """Return the stages in order. Objects that were placed always follow a loop closure."""
        if with_objects:
            # Placing takes longer in a larger place, so there it is done less often.
            quota = max(_DETECTIONS_PER_ROUND, len(self.views) // _VIEWS_PER_DETECTION)
            return [
                self._laying_out,
                self._loading,
                replace(self._detecting, quota=quota),
                self._placing,
                self._checking,
                self._unreflecting,
            ]
        return [self._laying_out, *([self._placing] if self.have_places_moved else []), self._unreflecting]

    @property
    def is_checked(self) -> bool:
        """Whether the objects follow from all the views and the detections so far, and are verified."""
        stages = (self._laying_out, self._placing, self._checking, self._unreflecting)
        return not any(stage.pending() for stage in stages)

    @property
    def state(self) -> tuple[object, ...]:
        """It differs whenever `object_map` would."""
        return (*self._inputs, *self._unreflected.values())

    @property
    def _inputs(self) -> tuple[object, ...]:
        return (*self.layouts, *self.catalogue.levels, *(level.verified for level in self.catalogue.levels))

    def follow(self, views: Sequence[View]) -> None:
        self.views, self._frusta = views, Frusta(views)
        self._by_frame = {view.frame_key: view for view in views}
        self.catalogue.follow(views)

    def _lay_out(self) -> Iterator[None]:
        """Bring the structure up to date. What was made of the same views is not made again."""
        views, layouts = self.views, []
        for members in split_into_levels(views):
            earlier = max(self.layouts, key=lambda each: len({*each.views} & {*members}), default=None)
            is_same = earlier is not None and earlier.views == members
            layouts.append(earlier if earlier and is_same else (yield from lay_out(members, earlier)))
        self.layouts, self._laid_out = layouts, views

    def _remove_reflections(self) -> Iterator[None]:
        """Objects stay on the surface with its reflections, since it is by those that a mirror is known."""
        inputs, mirrors, layouts = self._inputs, self._believed_mirrors(), {}
        for layout in self.layouts:
            earlier = self._unreflected.get(layout) if mirrors == self._mirrors else None
            layouts[layout] = earlier or (yield from without_reflections(layout, mirrors))
        self._unreflected, self._unreflected_at, self._mirrors = layouts, inputs, mirrors

    def _believed_mirrors(self) -> tuple[Mirror, ...]:
        entries = [item for level in self.catalogue.levels for item in level.entries.values()]
        return mirrors_among(self._corrected(entries))

    def follow_edits(self) -> None:
        if self._unreflected_at != self._inputs or self._believed_mirrors() != self._mirrors:
            self._unreflected_at = ()

    @property
    def have_places_moved(self) -> bool:
        """Whether any of the keyframes that placed the objects has been moved since."""
        examined = (view for level in self.catalogue.levels for view in level.examined)
        return any(
            self._by_frame.get(view.frame_key, view).keyframe is not view.keyframe for view in examined
        )

    def object_map(
        self, before: Sequence[MapObject], ids: Iterator[int], favour: Mapping[int, int]
    ) -> ObjectMap:
        """Each entry takes the id of what it was `before`, or a new one."""
        levels = self.catalogue.levels
        entries = {proposal: entry for level in levels for proposal, entry in level.entries.items()}
        # The structure is numbered first, so that ids do not depend on whether it was asked for alone.
        layouts = [self._unreflected.get(layout, layout) for layout in self.layouts]
        fixtures = [each for layout in layouts for each in layout.fixtures]
        numbered = with_ids([*fixtures, *entries.values()], [*before, *self._behind_doors], ids, favour)
        fixtures, things = numbered[: len(fixtures)], numbered[len(fixtures) :]
        self._ids = {proposal: item.id for proposal, item in zip(entries, things, strict=True)}
        doors = [item for item in things if "door" in item.name]
        self._behind_doors = [item for item in fixtures if _is_detected(item, doors)]
        objects = (*things, *(item for item in fixtures if item not in self._behind_doors))
        return ObjectMap(objects, tuple(layout.level for layout in layouts), _SEARCHED)

    def search(self, noun: str, has_time: Callable[[], bool]) -> Generator[None, None, list[MapObject]]:
        """Return the entries that the noun may mean. One that the last map lacks has the id 0."""
        catalogue, entries = self.catalogue, []
        for level in catalogue.levels:
            found = yield from NounSearch(
                noun, level, catalogue.vocabulary, catalogue.recogniser, has_time
            ).run()
            entries += [
                replace(item, id=self._ids.get(proposal, 0) if proposal else 0) for proposal, item in found
            ]
        return entries

    def is_gone(self, item: MapObject, since_ns: int) -> bool:
        """Whether its place has been seen without it since then."""
        later = [view for view in self._frusta.facing(item.centre[None]) if view.keyframe.stamp_ns > since_ns]
        sightings = [(self._by_frame[s.frame], s.box) for s in item.sightings if s.frame in self._by_frame]
        return has_gone(sightings, later) or is_seen_through(item.points, later)


def _is_detected(item: MapObject, doors: Sequence[MapObject]) -> bool:
    """A gap in a wall may be a door that the detector saw as well."""
    as_thing = replace(item, kind=Kind.THING)
    return item.kind is Kind.OPENING and any(
        door.confidence > item.confidence and coincidence(as_thing, door) for door in doors
    )
