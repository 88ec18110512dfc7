"""All scheduling: which work on the keyframes is done now, and which can wait for idle time."""

import math
from collections.abc import Sequence
from dataclasses import replace

from camcue_ros.config import Settings
from camcue_ros.errors import NoFramesError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory, Snapshot
from camcue_ros.object_map.edits import Edits
from camcue_ros.object_map.kinds import nouns_to_detect
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.perception.backlog import due, urgent
from camcue_ros.perception.depth.source import DepthSource
from camcue_ros.perception.knowledge import Knowledge
from camcue_ros.perception.mapper import Mapper
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.structure.levels import split_into_levels
from camcue_ros.progress import Progress, silent
from camcue_ros.views.scene import Scene, Wanted
from camcue_ros.views.view import View

_MAX_NOUNS = 300  # that queries brought; a parked robot may be asked about anything, for ever


class Indexer:
    """Keeps a map of a memory. One thread calls it; others may add to the memory meanwhile."""

    def __init__(self, settings: Settings, memory: Memory, cache: AttachmentCache) -> None:
        self._settings, self._memory = settings, memory
        self._depth, self._recogniser = DepthSource(settings, cache), Recogniser(settings, cache)
        self._begin(memory.snapshot())

    @property
    def edits(self) -> Edits:
        self._snapshot()
        return self._knowledge.edits

    def edit(self, edits: Edits) -> None:
        self._knowledge.edit(edits, self._snapshot().keyframes)
        self._map = None

    def new_id(self) -> int:
        return next(self._knowledge.ids)

    @property
    def own_names(self) -> list[str]:
        return self.edits.own_names

    @property
    def is_current(self) -> bool:
        """Whether `scene` would cost nothing."""
        return self._map is not None and self._revision == self._memory.snapshot().revision

    def scene(self, wanted: Wanted | None = None, progress: Progress = silent) -> Scene:
        """As the memory holds it now. With nothing `wanted`, no object is looked for."""
        snapshot = self._snapshot()
        if not snapshot.keyframes:
            raise NoFramesError("No frames are remembered yet. Let the robot look around first.")
        if self._revision != snapshot.revision or self._depth.lacking:
            self._follow(snapshot, self._depth.views_for_query(snapshot.keyframes, progress))
        if wanted is not None:
            self._look_up(wanted, snapshot.keyframes, progress)
        object_map = replace(
            self._object_map(),
            robot_camera_pose=snapshot.camera_pose,
            phrases=self._recogniser.phrase_vectors(wanted.phrases) if wanted else {},
        )
        left_out = self._depth.lacking + (self._undetected if wanted else 0)
        not_indexed = f"{left_out} of {len(snapshot.keyframes)} keyframes" if left_out else ""
        return Scene(object_map, self._camera(), self._views_by_level, not_indexed)

    def finish(self, progress: Progress = silent) -> None:
        """Do all the work that does not depend on the words."""
        snapshot = self._snapshot()
        views = self._depth.views(snapshot.keyframes, progress)
        for keyframe in progress(self._waiting(snapshot.keyframes), "Detecting objects"):
            self._recogniser.encode(keyframe)
        if any(view.has_depth for view in views):  # or else a query will say so
            self._follow(snapshot, views)
            self._look_up(Wanted(), snapshot.keyframes, progress)
            self._object_map()

    def step(self) -> bool:
        """One short step of `finish`. False when none was left."""
        snapshot = self._snapshot()
        keyframes = snapshot.keyframes
        if waiting := self._waiting(keyframes):
            self._recogniser.encode(next(urgent(keyframes, self._recogniser.has_encoded), waiting[0]))
        elif self._depth.prepare_one(keyframes):
            self._revision = None
        elif self._revision != snapshot.revision:
            views = self._depth.views(keyframes)
            if not any(view.has_depth for view in views):
                return False
            self._follow(snapshot, views)
        elif self._is_stored:
            return False
        elif self._searching != self._detected(keyframes):
            self._begin_search(keyframes)
        elif nouns := self._mapper.unsearched(list(self._nouns)):
            self._mapper.look_for(nouns[0])
            self._is_changed = True
        else:
            was_changed = self._is_changed or self._map is None
            self._object_map()
            return was_changed
        return True

    def warm_up(self) -> None:
        self._recogniser.warm_up()

    def _snapshot(self) -> Snapshot:
        snapshot = self._memory.snapshot()
        if snapshot.lineage != self._knowledge.lineage:  # it was loaded or cleared
            self._begin(snapshot)
        return snapshot

    def _begin(self, snapshot: Snapshot) -> None:
        self._knowledge = Knowledge(self._settings, self._memory, snapshot)
        self._mapper = Mapper(self._recogniser)
        self._revision: int | None = None  # of the memory, when the views were last brought up to date
        self._keyframes: Sequence[Keyframe] = ()
        self._views: list[View] = []
        self._views_by_level: tuple[tuple[View, ...], ...] = ()
        self._searching: list[Keyframe] | None = None  # those that objects are being looked for in
        self._nouns: dict[str, None] = {}
        self._is_stored = False  # the saved map serves, and the mapper has done nothing
        self._is_changed = False  # the mapper knows more than the perceived map
        self._map: ObjectMap | None = None  # with the edits

    def _follow(self, snapshot: Snapshot, views: list[View]) -> None:
        if not any(view.has_depth for view in views):
            raise _no_depth(snapshot.keyframes)
        self._revision, self._keyframes = snapshot.revision, snapshot.keyframes
        if views == self._views:
            return
        self._is_stored = not self._views and self._knowledge.is_of(snapshot.keyframes)
        self._views, self._searching, self._map = views, None, None
        self._knowledge.edit(self._knowledge.edits, snapshot.keyframes)
        if self._is_stored:
            self._views_by_level = tuple(split_into_levels(views))
            self._nouns = dict.fromkeys(sorted(self._knowledge.perceived.searched or ()))
        else:
            self._mapper.follow(views)
            self._views_by_level, self._is_changed = self._mapper.views_by_level, True

    def _look_up(self, wanted: Wanted, keyframes: Sequence[Keyframe], progress: Progress) -> None:
        nouns = [each for noun in wanted.nouns for each in nouns_to_detect(noun)]
        if self._is_stored and self._nouns.keys() >= set(nouns):
            return
        if self._is_stored:
            self._mapper.follow(self._views)
            self._is_stored = False
        self._nouns = dict.fromkeys([*self._nouns, *nouns][-_MAX_NOUNS:])
        for keyframe in progress(due(keyframes, self._recogniser.has_encoded), "Detecting objects"):
            self._recogniser.encode(keyframe)
        if self._searching != self._detected(keyframes):
            self._begin_search(keyframes)
        if unsearched := self._mapper.unsearched(list(self._nouns)):
            for noun in progress(unsearched, "Finding objects"):
                self._mapper.look_for(noun)
            self._is_changed = True

    def _begin_search(self, keyframes: Sequence[Keyframe]) -> None:
        self._mapper.begin_search()
        self._searching, self._is_changed = self._detected(keyframes), True

    def _object_map(self) -> ObjectMap:
        knowledge = self._knowledge
        if self._is_changed:
            before = knowledge.perceived.objects
            perceived = self._mapper.object_map(before, knowledge.ids)
            if self._searching is not None and not self._mapper.unsearched(list(self._nouns)):
                is_complete = not self._undetected and not self._depth.lacking
                knowledge.perceive(perceived, self._keyframes if is_complete else None)
            else:  # what the search has yet to find again stays as it was
                fresh = {item.id for item in perceived.objects}
                kept = [item for item in before if item.id not in fresh and item.sightings]
                knowledge.perceive(replace(perceived, objects=(*perceived.objects, *kept)), None)
            self._is_changed, self._map = False, None
        if self._map is None:
            self._map = knowledge.edited(self._mapper.is_gone)
        return self._map

    def _waiting(self, keyframes: Sequence[Keyframe]) -> list[Keyframe]:
        return [keyframe for keyframe in keyframes if not self._recogniser.has_encoded(keyframe)]

    def _detected(self, keyframes: Sequence[Keyframe]) -> list[Keyframe]:
        return list(filter(self._recogniser.has_encoded, keyframes))

    @property
    def _undetected(self) -> int:
        return len(self._waiting([view.keyframe for view in self._views]))

    def _camera(self) -> Intrinsics:
        """The robot's own, unless `camera.field_of_view` is set."""
        own, degrees = self._views[-1].intrinsics, self._settings.camera.field_of_view
        return Intrinsics.from_field_of_view(own.width, own.height, math.radians(degrees)) if degrees else own


def _no_depth(keyframes: Sequence[Keyframe]) -> NoFramesError:
    if any(depth is not None and depth.any() for _, depth in map(Keyframe.thumbnails, keyframes)):
        remedy = "What was measured is out of range: check input.depth_scale and depth.max_range."
    else:
        remedy = "Without a sensor it comes from travel, not from turning: drive a metre, in good light."
    return NoFramesError(f"None of the {len(keyframes)} remembered frames has depth. {remedy}")
