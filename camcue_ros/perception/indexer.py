"""Keeps the map of a memory: which stages there are, and which of them a query waits for."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

from camcue_ros.config import Settings
from camcue_ros.errors import NoFramesError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory, Snapshot
from camcue_ros.object_map.history import History
from camcue_ros.object_map.kinds import nouns_to_detect
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.perception.depth.source import DepthSource
from camcue_ros.perception.diagnosis import CHECKING, diagnose, no_depth_error
from camcue_ros.perception.knowledge import Knowledge
from camcue_ros.perception.mapper import Mapper
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.scheduler import Stage, resumable, run
from camcue_ros.perception.searches import Searches
from camcue_ros.perception.upright import Upright
from camcue_ros.progress import Progress, silent
from camcue_ros.views.scene import Scene, Wanted
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Pace:
    ignored: int = 2  # keyframes that a query does without, if it finds what it names,
    ignored_share: float = 0.05  # and they are no more than this share of them all


PACE = Pace()


class Indexer:
    """Keeps a map of a memory. One thread calls it; others may add to the memory meanwhile."""

    def __init__(self, settings: Settings, memory: Memory, cache: AttachmentCache) -> None:
        self._settings, self._memory = settings, memory
        self._depth, self._recogniser = DepthSource(settings, cache), Recogniser(settings, cache)
        self._revision: int | None = None  # of the memory, when the views were last brought up to date
        self._map: ObjectMap | None = None  # with the edits
        self._checked = 0  # keyframes
        self._last_checked: Keyframe | None = None
        self._round: Iterator[Stage] = iter(())  # of idle work, on one snapshot
        self.fault = ""  # why the frames cannot be believed, and the remedy
        self._begin(memory.snapshot())

    @property
    def history(self) -> History:
        self._snapshot()
        return self._knowledge.history

    def edit(self, history: History) -> None:
        self._knowledge.edit(history, self._snapshot().keyframes)
        self._mapper.follow_edits()
        self._map = None

    def entry(self, identity: int) -> MapObject | None:
        """Return the entry of the map that has this id, or else the one that a search has listed under it."""
        return self._searches.entry(identity, self._object_map())

    @property
    def own_names(self) -> list[str]:
        return self.history.edits.own_names

    @property
    def is_current(self) -> bool:
        """Whether `scene` would cost nothing."""
        return self._map is not None and self._revision == self._memory.snapshot().revision

    @property
    def indexed(self) -> int:
        """The keyframes that were searched for objects, or that add nothing to those that were.

        The last counts only once the objects are placed and checked, when the map is ready.
        """
        is_checking = bool(self._views) and not (self._depth.is_finished and self._mapper.is_checked)
        return len(self._views) - (0 if self._is_stored else max(self._unexamined, int(is_checking)))

    @property
    def from_world(self) -> Pose | None:
        return self._upright.from_world

    def scene(self, wanted: Wanted | None = None, progress: Progress = silent) -> Scene:
        """As the memory holds it now. With nothing `wanted`, no object is looked for.

        While frames keep arriving, it gives up the search after `detector.query_seconds`.
        """
        snapshot, start, newest = self._snapshot(), time.monotonic(), self._memory.newest_id
        if not snapshot.keyframes:
            raise NoFramesError("No frames are remembered yet. Let the robot look around first.")
        if self.fault:
            raise NoFramesError(self.fault)

        def is_late() -> bool:
            is_exploring = self._memory.newest_id != newest
            return is_exploring and time.monotonic() > start + self._settings.detector.query_seconds

        nouns = sorted({each for noun in (wanted.nouns if wanted else ()) for each in nouns_to_detect(noun)})
        if not self._will_do(snapshot, nouns):
            stages = self._stages(snapshot, nouns if wanted else None, is_late, settling=False)
            deque(run(stages, lambda stage, _: stage.may_wait() and is_late(), progress), maxlen=0)
            if not any(view.has_depth for view in self._depth.made):
                raise no_depth_error(snapshot.keyframes)
        known = self._map_for(nouns)
        object_map = replace(
            known,
            searched=(known.searched or frozenset()).union(nouns),
            robot_camera_pose=snapshot.camera_pose,
            phrases=self._recogniser.phrase_vectors(wanted.phrases) if wanted else {},
        )
        unfollowed = max(0, len(snapshot.keyframes) - len(self._views))
        left_out = unfollowed + (self._unexamined if wanted else 0)
        return Scene(
            object_map,
            self._camera(),
            self._views_by_level(object_map),
            left_out,
            len(snapshot.keyframes),
            self._upright.from_world,
        )

    def finish(self, progress: Progress = silent) -> None:
        """Do all the work that does not depend on the words."""
        snapshot = self._snapshot()
        if not self.fault:
            deque(run(self._stages(snapshot), progress=progress), maxlen=0)
            self._object_map()

    def step(self) -> bool:
        """One short step of `finish`. False when none was left."""
        snapshot = self._snapshot()
        if self.fault:
            return False

        def has_had_its_turn(stage: Stage, steps: int) -> bool:
            is_over = stage.quota is not None and steps >= stage.quota
            return is_over and self._memory.snapshot().revision != snapshot.revision

        begun, self._round = self._round, iter(())  # one that fails is begun again
        stages = self._stages(snapshot, settling=self._revision == snapshot.revision)  # once the robot pauses
        for steps in (begun, run(stages, has_had_its_turn)):
            if next(steps, None):
                self._round = steps
                return True
        known = self._map
        return bool(self._views) and self._object_map() is not known

    def warm_up(self) -> None:
        self._recogniser.warm_up()

    def _snapshot(self) -> Snapshot:
        snapshot = self._memory.snapshot()
        if snapshot.lineage != self._knowledge.lineage:  # it was loaded or cleared
            self._begin(snapshot, self._knowledge.last_id)
        is_due = (
            not self._checked / CHECKING.growth <= len(snapshot.keyframes) <= CHECKING.growth * self._checked
        )
        # Corrected poses may have cured the fault.
        if is_due or (self.fault and self._last_checked not in snapshot.keyframes):
            self._checked, self.fault = len(snapshot.keyframes), diagnose(snapshot.keyframes)
            self._last_checked = next(reversed(snapshot.keyframes), None)
        return snapshot if self.fault else self._upright.of(snapshot)

    def _begin(self, snapshot: Snapshot, last_id: int = 0) -> None:
        self._knowledge = Knowledge(self._settings, self._memory, snapshot, last_id)
        self._mapper = Mapper(self._recogniser, self._knowledge.corrected)
        self._searches = Searches(self._knowledge, self._mapper.is_gone)
        self._revision, self._map = None, None
        self._upright, self._checked = Upright(), 0
        self.fault = ""
        self._keyframes: Sequence[Keyframe] = ()
        self._round = iter(())
        self._perceived_at: tuple[object, ...] = ()
        self._is_stored = False  # the saved map serves, until the keyframes change
        self._grouped: tuple[ObjectMap, Sequence[View], tuple[tuple[View, ...], ...]] | None = None

    @property
    def _views(self) -> Sequence[View]:
        return self._mapper.views

    def _stages(
        self,
        snapshot: Snapshot,
        nouns: Sequence[str] | None = (),
        is_late: Callable[[], bool] = lambda: False,
        settling: bool = True,
    ) -> Iterator[Stage]:
        """Yield each stage once those before it have run. With None for `nouns`, no object is looked for."""
        self._keyframes, self._revision = snapshot.keyframes, None
        yield from self._depth.stages(snapshot.keyframes, settling)
        if not any(view.has_depth for view in self._depth.made):
            return
        self._follow(self._depth.made)
        self._revision = snapshot.revision if self._keyframes is snapshot.keyframes else self._revision
        if self._is_stored and not self._unsearched(nouns or ()):
            return
        yield from self._mapper.stages(with_objects=nouns is not None)
        for noun in self._unsearched(nouns or ()):
            yield self._search(noun, is_late)

    def _will_do(self, snapshot: Snapshot, nouns: Sequence[str]) -> bool:
        """Whether the map as it stands holds what is named, and lacks only the very newest keyframes."""
        if self._map is None or not (self._is_stored or self._mapper.is_checked):
            return False
        known = {view.keyframe for view in self._views}
        arrived = sum(keyframe not in known for keyframe in snapshot.keyframes)
        departed = len(known) + arrived - len(snapshot.keyframes)
        behind = max(arrived, departed) + self._unexamined
        if self._unsearched(nouns):
            return False
        is_nearly_all = behind <= min(PACE.ignored, PACE.ignored_share * len(known))
        known_map = self._map_for(nouns)
        return not behind or (is_nearly_all and all(known_map.presence(noun) >= LISTED for noun in nouns))

    def _follow(self, views: list[View]) -> None:
        if views != self._views:
            self._is_stored = not self._views and self._knowledge.is_of(self._keyframes)
            self._knowledge.edit(self._knowledge.history, self._keyframes)
            self._mapper.follow(views)
            self._map = None

    def _search(self, noun: str, is_late: Callable[[], bool]) -> Stage:
        def search() -> Iterator[None]:
            if self._is_stored:  # the objects take the saved map's ids, and give out no new ones
                self._mapper.object_map(self._knowledge.perceived.objects, repeat(0), {})
            entries = yield from self._mapper.search(noun, lambda: not (self._unexamined or is_late()))
            self._searches.record(noun, entries)

        return resumable("Looking again", lambda: bool(self._unsearched([noun])), search)

    def _unsearched(self, nouns: Sequence[str]) -> list[str]:
        return self._searches.lacking(nouns, self._object_map()) if nouns else []

    def _map_for(self, nouns: Sequence[str]) -> ObjectMap:
        return self._searches.map_for(nouns, self._object_map())

    def _object_map(self) -> ObjectMap:
        knowledge, mapper = self._knowledge, self._mapper
        state = (*mapper.state, self._depth.is_finished)
        if (
            mapper.layouts
            and self._perceived_at != state
            and not self._is_stored
            and not mapper.have_places_moved
        ):
            before = knowledge.perceived.objects
            perceived = mapper.object_map(before, knowledge.ids, knowledge.history.edits.favour)
            is_busy = not mapper.is_checked or self._unexamined or not self._depth.is_finished
            if is_busy:  # what a saved map held and the search has yet to find again stays as it was
                fresh = {item.id for item in perceived.objects}
                kept = [item for item in before if item.id not in fresh and item.id in knowledge.saved_ids]
                perceived = replace(perceived, objects=(*perceived.objects, *kept))
            knowledge.perceive(perceived, None if is_busy else [view.keyframe for view in self._views])
            self._perceived_at, self._map = state, None
        if self._map is None:
            self._map = knowledge.edited(mapper.is_gone)
        return self._map

    @property
    def _unexamined(self) -> int:
        return 0 if self._is_stored else self._mapper.catalogue.unexamined

    def _views_by_level(self, object_map: ObjectMap) -> tuple[tuple[View, ...], ...]:
        if len(object_map.levels) == 1:
            return (tuple(self._views),)
        if (
            not self._grouped
            or self._grouped[0].levels is not object_map.levels
            or self._grouped[1] is not self._views
        ):
            levels = {view: object_map.level_at(view.camera_pose[:3, 3]) for view in self._views}
            groups = (
                tuple(view for view in levels if levels[view] == n) for n in range(len(object_map.levels))
            )
            self._grouped = object_map, self._views, tuple(groups)
        return self._grouped[2]

    def _camera(self) -> Intrinsics:
        """The robot's own, unless `camera.field_of_view` is set."""
        own, degrees = self._views[-1].intrinsics, self._settings.camera.field_of_view
        return Intrinsics.from_field_of_view(own.width, own.height, math.radians(degrees)) if degrees else own
