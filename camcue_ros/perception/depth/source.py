"""Depth for each keyframe, kept up to date as keyframes come, move and go."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from scipy.spatial import cKDTree

from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Array, Depth, Mask, Pose
from camcue_ros.geometry.poses import invert
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Attachment, Keyframe
from camcue_ros.memory.packed import Packed, unpacked
from camcue_ros.perception.depth.consistency import NearnessMap, confirm
from camcue_ros.perception.depth.estimates import estimated_before, keep_estimated
from camcue_ros.perception.depth.fusion import fuse
from camcue_ros.perception.depth.measured import inpaint, inpainted_before, keep_inpainted, within_range
from camcue_ros.perception.depth.neighbours import Neighbours
from camcue_ros.perception.depth.own_body import find_body, without_body
from camcue_ros.perception.depth.pixels import enlarge, reciprocal, resample, shrink_image
from camcue_ros.perception.depth.room_layout import RoomLayout, fit_layout
from camcue_ros.perception.depth.sweep import sweep, sweep_camera
from camcue_ros.perception.scheduler import Stage, run
from camcue_ros.progress import Progress, silent
from camcue_ros.views.view import View

_SWEEP = "plane-sweep/2"


@dataclass(frozen=True)
class Upkeep:
    stereo_neighbours: int = 5
    covisible: int = 8
    min_measured: float = 0.02  # share of the pixels; a depth image with fewer counts as none
    complete: float = 0.99  # and one with more is not filled again as neighbours arrive
    worth_matching_again: float = 0.15  # gain in the neighbours' support, which runs from 0 to 1
    layout_turnover: float = 0.2  # share of the keyframes that change before the layout is fitted again
    sensed_maps: int = 48
    mostly: float = 0.8  # with depth for this share of the keyframes, a late query does without the rest
    growth: float = 1.5  # of the memory, after which the robot's body is sought again
    moved: float = 0.01  # in any entry of a keyframe's pose
    layout_shift: float = 0.15  # share of nearness by which the layout has changed at a pixel
    layout_changed: float = 0.2  # share of such pixels


_UPKEEP = Upkeep()


@dataclass(eq=False)
class _Entry:
    keyframe: Keyframe
    sensed: float  # the share of its pixels with measured depth
    swept: NearnessMap | None = None
    borne_out: NearnessMap | None = None  # what other views confirmed of that
    support: float = -1.0  # of the neighbours that `swept` came from
    covisible: set[int] = field(default_factory=set)  # ids, as they were at the last confirmation
    filled_from: list[int] | None = None  # ids of the keyframes that filled the holes in its measured depth
    layout_glimpse: Array | None = None  # the layout as it looked when `view` was made
    view: View | None = None
    is_dormant: bool = False  # its view was saved, and the maps that it came from were not

    @property
    def measured(self) -> bool:
        return self.sensed >= _UPKEEP.min_measured

    def move(self, keyframe: Keyframe) -> None:
        """Depth is in the camera's own frame, so it goes with the corrected pose."""
        self.keyframe = keyframe
        self.swept = self.swept and replace(self.swept, camera_pose=keyframe.camera_pose)
        self.borne_out = self.borne_out and replace(self.borne_out, camera_pose=keyframe.camera_pose)
        self.view = self.view and self.view.moved(keyframe)


class DepthSource:
    """Each keyframe is matched, confirmed and finished, and again when better neighbours arrive."""

    def __init__(self, settings: Settings, cache: AttachmentCache) -> None:
        self._max_range = settings.depth.max_range
        self._cache, self._makers = cache, repr(settings.depth)
        self._model = None
        if settings.depth.model:
            from camcue_ros.models.depth import DepthModel  # brings in torch

            self._model = DepthModel(settings.depth.model, settings.device)
        # For every keyframe, these would outweigh its pixels.
        self._sensed = lru_cache(_UPKEEP.sensed_maps)(_sensed_map)
        self._entries: dict[int, _Entry] = {}
        self._neighbours = Neighbours([])
        self._layout = RoomLayout()
        self._bodies: dict[str, Mask] = {}  # the robot's own, in each camera that shows it
        self._sought_body_in = 0  # keyframes
        self._changes = 0  # since the layout was fitted
        self._to_match: set[int] = set()
        self._to_confirm: set[int] = set()
        self._to_finish: set[int] = set()
        self._to_settle: set[int] = set()

    def views(self, keyframes: Sequence[Keyframe], progress: Progress = silent) -> list[View]:
        """One view for each keyframe, in order: the same object until its depth or pose changes."""
        deque(run(self.stages(keyframes), progress=progress), maxlen=0)
        return self.made

    def stages(self, keyframes: Sequence[Keyframe], settling: bool = True) -> Iterator[Stage]:
        """Yield the work that these keyframes need. A stage is asked for only after those before it.

        `settling` makes measured depth just what it would be had the keyframes all come at once.
        """
        self._follow(keyframes)
        yield self._stage("Matching views", self._to_match, self._match)
        yield self._stage("Checking depth", self._to_confirm, self._confirm)
        if not (self._to_match or self._to_confirm):
            self._refit_layout()
        yield self._stage("Filling depth", self._to_finish, self._finish)
        if settling:
            yield replace(self._stage("Settling depth", self._to_settle, self._settle), quota=0)

    @property
    def made(self) -> list[View]:
        """The views that there are so far, of the keyframes last given."""
        return [entry.view for entry in self._entries.values() if entry.view]

    @property
    def is_finished(self) -> bool:
        return not (self._to_match or self._to_confirm or self._to_finish or self._to_settle)

    def _stage(self, label: str, waiting: set[int], work: Callable[[_Entry], None]) -> Stage:
        def step() -> None:
            number = min(waiting)
            work(self._entries[number])
            waiting.remove(number)

        def is_mostly_done() -> bool:
            return sum(view.has_depth for view in self.made) >= _UPKEEP.mostly * len(self._entries)

        return Stage(label, waiting.__len__, step, may_wait=is_mostly_done)

    def _follow(self, keyframes: Sequence[Keyframe]) -> None:
        """Note what has changed since the last call, and queue the work that it causes."""
        if list(keyframes) == [entry.keyframe for entry in self._entries.values()]:
            return
        entries, arrivals = {}, []
        for keyframe in keyframes:
            entry = self._entries.pop(keyframe.id, None)
            if entry is None or entry.keyframe.stored_image is not keyframe.stored_image:
                entry = _new_entry(keyframe)
                if entry.measured and (inpainted := inpainted_before(keyframe, self._max_range)):
                    entry.view = View(keyframe, inpainted).summarised()
                elif not entry.measured and (estimate := estimated_before(keyframe, self._makers)):
                    entry.view, entry.is_dormant = View(keyframe, estimate, measured=False).summarised(), True
                else:
                    arrivals.append(entry)
            elif entry.keyframe is not keyframe:
                self._changes += _has_moved(entry.keyframe.camera_pose, keyframe.camera_pose)
                entry.move(keyframe)
            entries[keyframe.id] = entry
        if any(not entry.measured for entry in arrivals):  # they need their neighbours' maps
            for entry in (entry for entry in entries.values() if entry.is_dormant):
                entry.is_dormant = False
                arrivals.append(entry)
        changed = [entry.keyframe for entry in (*arrivals, *self._entries.values())]
        if self._entries:  # what is left of them has gone
            self._sensed.cache_clear()
        self._entries, self._neighbours = entries, Neighbours(keyframes)
        self._changes += len(arrivals)
        self._to_finish.update(entry.keyframe.id for entry in arrivals)

        wanting = {
            number
            for number, entry in entries.items()
            if entry.sensed < _UPKEEP.complete and not entry.is_dormant
        }
        self._to_match.update(entry.keyframe.id for entry in arrivals)
        for entry in arrivals:
            if not wanting <= self._to_match:
                self._to_match.update(other.id for other in self._neighbours.overlapping(entry.keyframe))
        self._to_match.intersection_update(wanting)
        self._to_confirm.intersection_update(wanting)
        self._to_finish.intersection_update(entries)
        self._to_settle.intersection_update(entries)
        self._to_settle.update(self._filled_near(changed))
        if not self._sought_body_in / _UPKEEP.growth <= len(entries) <= _UPKEEP.growth * self._sought_body_in:
            self._seek_body()

    def _filled_near(self, keyframes: Sequence[Keyframe]) -> Iterator[int]:
        """Yield the ids of those whose holes these keyframes may have filled, or may fill better."""
        places = np.reshape([each.camera_pose[:3, 3] for each in keyframes], (-1, 3))
        filled = [entry.keyframe for entry in self._entries.values() if entry.filled_from is not None]
        gaps = cKDTree(places).query(np.reshape([each.camera_pose[:3, 3] for each in filled], (-1, 3)))[0]
        return (each.id for each, gap in zip(filled, gaps, strict=True) if gap < self._max_range)

    def _seek_body(self) -> None:
        """Views that still show it are made again."""
        self._sought_body_in, self._bodies = len(self._entries), {}
        for camera in {entry.keyframe.camera for entry in self._entries.values()}:
            entries = [e for e in self._entries.values() if e.keyframe.camera == camera and e.measured]
            if entries and (body := find_body([entry.keyframe for entry in entries])) is not None:
                self._bodies[camera] = body
                views = [e.view for e in entries if e.view and e.view.coarse_depth.shape == body.shape]
                self._to_finish.update(v.keyframe.id for v in views if np.median(v.coarse_depth[body]) > 0)

    def _match(self, entry: _Entry) -> None:
        """Take up whatever better neighbours have arrived."""
        keyframe = entry.keyframe
        if not entry.measured:
            neighbours, support = self._neighbours.for_stereo(keyframe, _UPKEEP.stereo_neighbours)
            if neighbours and support > entry.support + _UPKEEP.worth_matching_again:
                entry.swept, entry.support = self._sweep(entry, neighbours), support
                self._to_confirm.add(keyframe.id)
        covisible = {other.id for other in self._neighbours.covisible(keyframe, _UPKEEP.covisible)}
        if len(covisible - entry.covisible) >= len(covisible) / 2 > 0:
            self._to_confirm.add(keyframe.id)

    def _sweep(self, entry: _Entry, neighbours: Sequence[Keyframe]) -> NearnessMap:
        keyframe = entry.keyframe

        def compute() -> Attachment:
            return {"maps": np.array(sweep(keyframe, neighbours), np.float16)}

        keyframe.attachments.pop(_SWEEP, None)  # it came from other neighbours
        attachment = self._cache.get(keyframe, _SWEEP, compute, _fingerprint(keyframe, neighbours))
        nearness, certainty = attachment["maps"].astype(np.float32)
        return replace(self._unconfirmed(entry), nearness=nearness, certainty=certainty)

    def _confirm(self, entry: _Entry) -> None:
        covisible = self._covisible(entry)
        if not entry.measured:
            entry.borne_out = confirm(self._unconfirmed(entry), list(map(self._unconfirmed, covisible)))
        entry.covisible = {other.keyframe.id for other in covisible}
        self._to_finish.add(entry.keyframe.id)

    def _refit_layout(self) -> None:
        estimated = [entry for entry in self._entries.values() if not (entry.measured or entry.is_dormant)]
        if not estimated or self._changes <= _UPKEEP.layout_turnover * len(self._entries):
            return
        self._layout = fit_layout(list(map(self._confirmed, self._entries.values())))
        self._changes = 0
        for entry in estimated:
            now = self._glimpse_layout(entry.keyframe)
            if entry.layout_glimpse is None or _looks_different(entry.layout_glimpse, now):
                self._to_finish.add(entry.keyframe.id)

    def _finish(self, entry: _Entry) -> None:
        keyframe = entry.keyframe
        if entry.measured and keyframe.depth is not None:
            # Without the layout: a sensor's range would pass for the room's outline.
            depth = inpaint(keyframe.depth, self._max_range, lambda: self._fuse(entry, RoomLayout()))
        else:
            nearness = self._fuse(entry, self._layout, self._prediction(keyframe))
            depth = within_range(reciprocal(nearness), self._max_range)
            entry.layout_glimpse = self._glimpse_layout(keyframe)
        if (body := self._bodies.get(keyframe.camera)) is not None:
            depth = without_body(depth, body)
        stored: Depth | Packed = depth
        if isinstance(keyframe.stored_depth, Packed) and np.array_equal(
            depth, unpacked(keyframe.stored_depth)
        ):
            stored = keyframe.stored_depth
        elif isinstance(keyframe.stored_image, Packed):
            stored = Packed.depth(depth, like=keyframe.stored_depth, as_changes=entry.measured)
        if entry.view is None or not np.array_equal(unpacked(stored), entry.view.depth):
            entry.view = View(keyframe, stored, entry.measured).summarised()
            if entry.measured:
                keep_inpainted(keyframe, self._max_range, stored)
            else:
                keep_estimated(keyframe, self._makers, stored)

    def _settle(self, entry: _Entry) -> None:
        if entry.filled_from != [other.keyframe.id for other in self._covisible(entry)]:
            self._finish(entry)

    def _fuse(self, entry: _Entry, layout: RoomLayout, prediction: Array | None = None) -> Array:
        covisible = self._covisible(entry)
        entry.filled_from = [other.keyframe.id for other in covisible] if entry.measured else None
        others = list(map(self._confirmed, covisible))
        nearness = fuse(self._unconfirmed(entry), self._confirmed(entry), others, layout, prediction)
        return enlarge(nearness, entry.keyframe.intrinsics)

    def _prediction(self, keyframe: Keyframe) -> Array | None:
        model = self._model
        if model is None:
            return None

        def compute() -> Attachment:
            return {"map": resample(model.predict(keyframe.image), sweep_camera(keyframe))}

        return self._cache.get(keyframe, f"depth-model/1/{model.name}", compute)["map"]

    def _unconfirmed(self, entry: _Entry) -> NearnessMap:
        return entry.swept or self._sensed(entry.keyframe)

    def _confirmed(self, entry: _Entry) -> NearnessMap:
        return entry.borne_out or self._sensed(entry.keyframe)

    def _covisible(self, entry: _Entry) -> list[_Entry]:
        return [
            self._entries[other.id] for other in self._neighbours.covisible(entry.keyframe, _UPKEEP.covisible)
        ]

    def _glimpse_layout(self, keyframe: Keyframe) -> Array:
        return self._layout.nearness(keyframe.intrinsics.resized(16, 12), keyframe.camera_pose)


def _new_entry(keyframe: Keyframe) -> _Entry:
    depth = None if keyframe.stored_depth is None else keyframe.thumbnails()[1]
    return _Entry(keyframe, 0.0 if depth is None else float((depth > 0).mean()))


def _sensed_map(keyframe: Keyframe) -> NearnessMap:
    camera = sweep_camera(keyframe)
    nearness = np.zeros((camera.height, camera.width), np.float32)
    if keyframe.depth is not None:
        nearness = reciprocal(resample(keyframe.depth, camera))
    known = nearness > 0
    image = shrink_image(keyframe.image, camera)
    return NearnessMap(nearness, known.astype(np.float32), image, camera, keyframe.camera_pose)


def _has_moved(before: Pose, after: Pose) -> bool:
    return bool(np.abs(after - before).max() > _UPKEEP.moved)


def _looks_different(before: Array, after: Array) -> bool:
    return bool((np.abs(after - before) > _UPKEEP.layout_shift * after).mean() > _UPKEEP.layout_changed)


def _fingerprint(keyframe: Keyframe, neighbours: Sequence[Keyframe]) -> bytes:
    """All that a sweep reads beside the keyframe's own image."""
    parts = [repr(keyframe.intrinsics).encode()]
    for other in neighbours:
        relative = np.round(invert(keyframe.camera_pose) @ other.camera_pose * 1e4).astype(np.int64)
        parts += [repr(other.intrinsics).encode(), relative.tobytes(), other.image.tobytes()]
    return b"".join(parts)
