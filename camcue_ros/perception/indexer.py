"""All scheduling: which work on the keyframes is done now, and which can wait for idle time."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from camcue_ros.perception.backlog import Backlog
from camcue_ros.perception.depth.source import DepthSource
from camcue_ros.perception.diagnosis import CHECKING, diagnose, no_depth_error
from camcue_ros.perception.knowledge import Knowledge
from camcue_ros.perception.mapper import Mapper
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.search import search
from camcue_ros.perception.searches import Searches
from camcue_ros.perception.upright import Upright
from camcue_ros.progress import Progress, silent
from camcue_ros.views.scene import Scene, Wanted
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Pace:
    ignored: int = 2  # keyframes that a query does without, if it finds what it names,
    ignored_share: float = 0.05  # and they are no more than this share of them all
    relayout_share: float = 0.1  # of the views, that change before detection waits for the structure
    frames_per_settling: int = 12  # so that the map grows even when the detector never catches up


PACE = Pace()


class Indexer:
    """Keeps a map of a memory. One thread calls it; others may add to the memory meanwhile."""

    def __init__(self, settings: Settings, memory: Memory, cache: AttachmentCache) -> None:
        self._settings, self._memory = settings, memory
        self._depth, self._recogniser = DepthSource(settings, cache), Recogniser(settings, cache)
        self._revision: int | None = None  # of the memory, when the views were last brought up to date
        self._map: ObjectMap | None = None  # with the edits
        self._is_changed = False  # the mapper knows more than the perceived map
        self._checked = self._examined_since_settling = 0  # keyframes
        self._last_checked: Keyframe | None = None
        self.fault = ""  # why the frames cannot be believed, and the remedy
        self._begin(memory.snapshot())

    @property
    def history(self) -> History:
        self._snapshot()
        return self._knowledge.history

    def edit(self, history: History) -> None:
        self._knowledge.edit(history, self._snapshot().keyframes)
        self._map, self._mapper.catalogue.tracker.favour = None, history.edits.favour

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
        catalogue = self._mapper.catalogue
        is_checking = bool(self._views and (catalogue.tracker.stale or catalogue.unverified))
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
            self._follow(snapshot, self._depth.views_for_query(snapshot.keyframes, progress))
            self._catch_up(nouns if wanted else None, is_late, progress)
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
        views = [] if self.fault else self._depth.views(snapshot.keyframes, progress)
        if any(view.has_depth for view in views):  # or else a query will say so
            self._follow(snapshot, views)
            self._catch_up([], lambda: False, progress)
            self._object_map()

    def step(self) -> bool:
        """One short step of `finish`. False when none was left."""
        snapshot = self._snapshot()
        if self.fault:
            return False
        if self._depth.prepare_one(snapshot.keyframes):
            self._revision = None
            return True
        if self._revision != snapshot.revision:
            views = self._depth.views(snapshot.keyframes)
            if not any(view.has_depth for view in views):
                return False
            self._follow(snapshot, views)
            return True
        if self._advance_layout(eagerly=False) or self._recogniser.load_some():
            return True
        is_due = self._examined_since_settling >= PACE.frames_per_settling or not self._backlog
        if (
            (is_due and self._settle())
            or self._examine()
            or self._advance_layout(eagerly=True)
            or self._mapper.verify()
        ):
            return True
        was_changed = (self._is_changed and not self._is_stored) or self._map is None
        self._object_map()
        return was_changed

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
        self._mapper, self._backlog = Mapper(self._recogniser), Backlog((), ())
        self._searches = Searches(self._knowledge, self._mapper.catalogue.is_gone)
        self._revision, self._map, self._is_changed = None, None, False
        self._upright, self._checked = Upright(), 0
        self.fault = ""
        self._keyframes: Sequence[Keyframe] = ()
        self._views: dict[int, View] = {}  # by keyframe id
        self._laying_out: Iterator[None] | None = None
        self._examined_since_settling = 0
        self._is_stored = False  # the saved map serves, until the keyframes change
        self._grouped: tuple[ObjectMap, dict[int, View], tuple[tuple[View, ...], ...]] | None = None

    def _will_do(self, snapshot: Snapshot, nouns: Sequence[str]) -> bool:
        """Whether the map as it stands holds what is named, and lacks only the very newest keyframes."""
        if self._map is None or self._mapper.catalogue.tracker.stale or self._mapper.catalogue.unverified:
            return False
        known = set(self._keyframes)
        arrived = sum(keyframe not in known for keyframe in snapshot.keyframes)
        departed = len(known) + arrived - len(snapshot.keyframes)
        behind = max(arrived, departed) + self._depth.lacking + self._unexamined
        if self._unsearched(nouns):
            return False
        is_nearly_all = behind <= min(PACE.ignored, PACE.ignored_share * len(known))
        known_map = self._map_for(nouns)
        return not behind or (is_nearly_all and all(known_map.presence(noun) >= LISTED for noun in nouns))

    def _follow(self, snapshot: Snapshot, views: list[View]) -> None:
        if not any(view.has_depth for view in views):
            raise no_depth_error(snapshot.keyframes)
        self._revision, self._keyframes = snapshot.revision, snapshot.keyframes
        if views == list(self._views.values()):
            return
        self._is_stored = not self._views and self._knowledge.is_of(snapshot.keyframes)
        self._views, self._map = {view.keyframe.id: view for view in views}, None
        self._knowledge.edit(self._knowledge.history, snapshot.keyframes)
        self._mapper.catalogue.tracker.favour = self._knowledge.history.edits.favour
        self._mapper.catalogue.follow(self._views)
        self._backlog = Backlog([view.keyframe for view in views], self._mapper.examined)
        self._is_changed = not self._is_stored

    def _catch_up(self, nouns: Sequence[str] | None, is_late: Callable[[], bool], progress: Progress) -> None:
        """With no `nouns`, only the structure."""

        def run(label: str, step: Callable[[], bool], total: int | None, may_stop: bool = True) -> None:
            for _ in progress(iter(step, False), label, total) if total != 0 else ():
                if may_stop and is_late():
                    break

        if self._is_stored and not self._unsearched(nouns or ()):
            return
        is_laid_out = not (self._laying_out or self._mapper.not_laid_out(list(self._views.values())))
        run(
            "Mapping the room",
            partial(self._advance_layout, True),
            0 if is_laid_out else None,
            may_stop=False,
        )
        if nouns is None:
            return
        run(
            "Loading models",
            self._recogniser.load_some,
            0 if self._recogniser.is_loaded else None,
            may_stop=False,
        )
        run("Detecting objects", self._examine, len(self._backlog))
        catalogue = self._mapper.catalogue
        while catalogue.tracker.stale or (catalogue.unverified and not is_late()):
            run("Placing objects", self._settle, None if catalogue.tracker.stale else 0, may_stop=False)
            run("Checking objects", self._mapper.verify, 0 if is_late() else len(catalogue.unverified))
        for noun in self._unsearched(nouns):
            steps = self._search(noun, lambda: not (self._backlog or is_late()))
            run("Looking again", partial(_advance, steps), None, may_stop=False)

    def _search(self, noun: str, has_time: Callable[[], bool]) -> Iterator[None]:
        if self._is_stored:  # the tracks take the saved map's ids, and give out no new ones
            self._mapper.object_map(self._knowledge.perceived.objects, repeat(0))
        entries = yield from search(noun, self._mapper.catalogue, self._recogniser, has_time)
        self._searches.record(noun, entries)

    def _unsearched(self, nouns: Sequence[str]) -> list[str]:
        return self._searches.lacking(nouns, self._object_map()) if nouns else []

    def _map_for(self, nouns: Sequence[str]) -> ObjectMap:
        return self._searches.map_for(nouns, self._object_map())

    def _advance_layout(self, eagerly: bool) -> bool:
        """Unless `eagerly`, a few new views are no reason to begin."""
        if self._laying_out is None:
            views = list(self._views.values())
            if self._mapper.not_laid_out(views) <= (0 if eagerly else PACE.relayout_share * len(views)):
                return False
            self._laying_out = self._mapper.lay_out(views)
        laying_out, self._laying_out = self._laying_out, None  # one that fails is begun again
        if _advance(laying_out):
            self._laying_out = laying_out
        self._is_changed = True
        return True

    def _examine(self) -> bool:
        keyframes = self._backlog.take(self._recogniser.batch_size)
        try:
            self._recogniser.detect(keyframes)
        except BaseException:
            self._backlog = Backlog([view.keyframe for view in self._views.values()], self._mapper.examined)
            raise
        for keyframe in keyframes:
            self._mapper.catalogue.examine(self._views[keyframe.id])
        self._examined_since_settling += len(keyframes)
        self._is_changed |= bool(keyframes)
        return bool(keyframes)

    def _settle(self) -> bool:
        if not self._mapper.catalogue.settle():
            self._examined_since_settling = 0
            return False
        self._is_changed = True
        return True

    def _object_map(self) -> ObjectMap:
        knowledge, catalogue = self._knowledge, self._mapper.catalogue
        if self._is_changed and not self._is_stored:
            before = knowledge.perceived.objects
            perceived = self._mapper.object_map(before, knowledge.ids)
            is_busy = (
                catalogue.tracker.stale or catalogue.unverified or self._unexamined or self._depth.lacking
            )
            if is_busy:  # what a saved map held and the search has yet to find again stays as it was
                fresh = {item.id for item in perceived.objects}
                kept = [item for item in before if item.id not in fresh and item.id in knowledge.saved_ids]
                perceived = replace(perceived, objects=(*perceived.objects, *kept))
            knowledge.perceive(perceived, None if is_busy else self._keyframes)
            self._is_changed, self._map = False, None
        if self._map is None:
            self._map = knowledge.edited(catalogue.is_gone)
        return self._map

    @property
    def _unexamined(self) -> int:
        return 0 if self._is_stored else len(self._backlog)

    def _views_by_level(self, object_map: ObjectMap) -> tuple[tuple[View, ...], ...]:
        if len(object_map.levels) == 1:
            return (tuple(self._views.values()),)
        if (
            not self._grouped
            or self._grouped[0].levels is not object_map.levels
            or self._grouped[1] is not self._views
        ):
            levels = {view: object_map.level_at(view.camera_pose[:3, 3]) for view in self._views.values()}
            groups = (
                tuple(view for view in levels if levels[view] == n) for n in range(len(object_map.levels))
            )
            self._grouped = object_map, self._views, tuple(groups)
        return self._grouped[2]

    def _camera(self) -> Intrinsics:
        """The robot's own, unless `camera.field_of_view` is set."""
        own, degrees = next(reversed(self._views.values())).intrinsics, self._settings.camera.field_of_view
        return Intrinsics.from_field_of_view(own.width, own.height, math.radians(degrees)) if degrees else own


def _advance(steps: Iterator[None]) -> bool:
    return next(steps, True) is None
