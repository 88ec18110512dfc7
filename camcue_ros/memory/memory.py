"""The bounded set of keyframes, and the rules for what enters and leaves it."""

import itertools
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from scipy.spatial import cKDTree

from camcue_ros.config import MemorySettings
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.memory.change import has_changed
from camcue_ros.memory.exposure import Exposure, brightened
from camcue_ros.memory.journal import JOURNAL, Journal
from camcue_ros.memory.keyframe import Attachment, Keyframe, PosedFrame
from camcue_ros.memory.sharpness import sharpness

_BLURRED = 0.65  # of a neighbour's sharpness
_COVERED = 2.5  # steps within which a sharp keyframe shows most of what a blurred frame does
_BLUR_PATIENCE = 1.0  # seconds of waiting for a sharp frame, after which the place is taken to look like that
_MAX_BACKOFF = 8  # a view that keeps changing, such as of a television, is rechecked this much more rarely
_WORTH_A_SWAP = 1.1
_LASTING = 0.5  # seconds for which a change must show before a full memory takes it in
_CAMERAS_APART = 1e4  # steps; one camera's frames never stand in for another's


class Verdict(Enum):
    """What became of a frame."""

    NEW = "new view"
    BETTER = "better frame of a known view"
    CHANGED = "scene has changed"
    KNOWN = "view already known"
    BLURRED = "blurred"
    DARK = "too dark"
    PASSING = "change may be passing"

    @property
    def kept(self) -> bool:
        return self in (Verdict.NEW, Verdict.BETTER, Verdict.CHANGED)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The memory at one moment. It never changes, so any thread may read it."""

    keyframes: tuple[Keyframe, ...] = ()  # oldest first
    revision: int = 0  # changes when the keyframes or their poses do
    camera_pose: Pose | None = None  # of the main camera's latest frame, kept or not
    mount: Pose | None = None
    lineage: int = 0  # changes when the contents are replaced
    attachments: "Attachments" = field(default_factory=dict)

    def with_attachment(self, name: str, pack: Callable[[], Attachment]) -> "Snapshot":
        return replace(self, attachments={**self.attachments, name: pack})


# What belongs to the memory as a whole, by name, such as its map. Each is packed only when it is saved.
Attachments = Mapping[str, Callable[[], Attachment]]


@dataclass(eq=False)
class _Slot:
    keyframe: Keyframe
    place: Array
    checked_ns: int  # when its view was last compared with a newer frame,
    checked_from: float = 0.0  # and from how many steps away
    backoff: int = 1
    differs_since_ns: int | None = None  # every look since then has shown a change

    @cached_property
    def sharpness(self) -> float | None:
        return sharpness(self.keyframe.image)


class Memory:
    """Thread-safe. Views are compared in steps, each `min_distance` of travel or `min_angle` of turn."""

    def __init__(self, settings: MemorySettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._ids, self._lineages = itertools.count(), itertools.count(1)
        self._cameras: dict[str, int] = {}
        self._exposures: dict[str, Exposure] = defaultdict(Exposure)
        self._blurred_since: dict[str, int] = {}
        self._differs_since: dict[str, int] = {}  # as a slot's, but over a camera's looks at any of them
        self._snapshot = Snapshot(attachments={JOURNAL: Journal().pack})
        self.first_offered: tuple[int, list[float]] | None = (
            None  # a stamp and a pose, which mark a recording
        )
        self._held = threading.local()
        self._slots: list[_Slot] = []
        self._places: Array = np.empty((0, 13))  # one row per slot
        self._spacing = 1.0  # steps from every keyframe at which a view is new

    def __len__(self) -> int:
        return len(self._snapshot.keyframes)

    @property
    def newest_id(self) -> int | None:
        """It changes as frames are kept, even for a thread that holds a snapshot."""
        keyframes = self._snapshot.keyframes
        return keyframes[-1].id if keyframes else None

    def snapshot(self) -> Snapshot:
        return getattr(self._held, "snapshot", self._snapshot)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Meanwhile, the calling thread's snapshots all have the same frames. Other threads go on adding."""
        self._held.snapshot = self._snapshot
        try:
            yield
        finally:
            del self._held.snapshot

    def add(self, frame: PosedFrame) -> bool:
        """Whether the frame was kept."""
        wanted = self.wants(frame.stamp_ns, frame.camera_pose, frame.camera, frame.mount)
        return wanted and self.judge(frame).kept

    def wants(
        self,
        stamp_ns: int,
        camera_pose: Pose,
        camera: str = "camera",
        mount: Pose | None = None,
        is_main: bool = True,
    ) -> bool:
        """The first half of `add`: note the camera's pose, and say whether its pixels are worth decoding."""
        with self._lock:
            self.first_offered = self.first_offered or (int(stamp_ns), camera_pose.round(4).ravel().tolist())
            if is_main or self._snapshot.camera_pose is None:
                self._snapshot = replace(self._snapshot, camera_pose=camera_pose, mount=mount)
            steps = self._steps_to(camera_pose, camera)
            if steps.min(initial=np.inf) >= self._spacing:
                return True
            self._blurred_since.pop(camera, None)
            slot = self._slots[steps.argmin()]
            waited = abs(stamp_ns - slot.checked_ns) / 1e9  # a looping bag runs backwards
            much_closer = steps.min() < slot.checked_from / 2 - 0.1
            return bool(much_closer or waited >= self._settings.recheck_seconds * slot.backoff)

    def judge(self, frame: PosedFrame) -> Verdict:
        """The second half of `add`: look at the pixels, and keep the frame if it earns its place.

        A dark frame is judged as it came, so that it never seems better than a lit one, and kept brightened.
        """
        frame = _no_wider_than(frame, self._settings.max_width)
        sharp = sharpness(frame.image)
        with self._lock:
            gain = self._exposures[frame.camera].gain_for(frame)
            steps = self._steps_to(frame.camera_pose, frame.camera)
            if steps.min(initial=np.inf) >= self._spacing:
                if gain is None:
                    return Verdict.DARK
                if self._worth_waiting(frame, sharp, steps):
                    return Verdict.BLURRED
                self._commit([*self._slots, self._judged_slot(brightened(frame, gain), sharp)])
                return Verdict.NEW
            known = self._slots[steps.argmin()]
            known.checked_ns, known.checked_from = frame.stamp_ns, steps.min()
            if gain is None:
                return Verdict.DARK
            verdict = self._unless_passing(_compare(known, frame, sharp), known, frame)
            if verdict.kept:
                newer = self._judged_slot(brightened(frame, gain), sharp)
                if verdict is Verdict.CHANGED:
                    newer.backoff = min(2 * known.backoff, _MAX_BACKOFF)
                self._commit([*(slot for slot in self._slots if slot is not known), newer])
            else:
                known.backoff = 1
            return verdict

    def move(self, camera_poses: Mapping[int, Pose]) -> None:
        """Give keyframes, by id, corrected poses. They keep their ids and attachments."""
        with self._lock:
            moved = [slot for slot in self._slots if slot.keyframe.id in camera_poses]
            for slot in moved:
                slot.keyframe = slot.keyframe.moved(camera_poses[slot.keyframe.id])
                slot.place = self._place(slot.keyframe.camera_pose, slot.keyframe.camera)
            if moved:
                self._commit(self._slots)

    def forget(self, ids: Collection[int]) -> None:
        with self._lock:
            self._commit([slot for slot in self._slots if slot.keyframe.id not in ids])

    def branch(self, lineage: int, last_id: int, journal: Journal) -> Snapshot | None:
        """Begin a new lineage with the keyframes after `last_id`. None if `lineage` has ended meanwhile."""
        with self._lock:
            if lineage != self._snapshot.lineage:
                return None
            later = [slot for slot in self._slots if slot.keyframe.id > last_id]
            return self._commit(later, lineage=next(self._lineages), attachments={JOURNAL: journal.pack})

    def rejoin(self, lineage: int, earlier: Snapshot) -> Snapshot | None:
        """Undo `branch`."""
        with self._lock:
            if lineage != self._snapshot.lineage:
                return None
            slots = [_Slot(k, self._place(k.camera_pose, k.camera), k.stamp_ns) for k in earlier.keyframes]
            return self._commit(slots + self._slots, lineage=earlier.lineage, attachments=earlier.attachments)

    def attach(self, name: str, pack: Callable[[], Attachment], lineage: int) -> None:
        """Keep something that was made from this lineage's keyframes, unless they have been replaced."""
        with self._lock:
            if lineage == self._snapshot.lineage:
                self._snapshot = self._snapshot.with_attachment(name, pack)
            if (held := getattr(self._held, "snapshot", None)) and lineage == held.lineage:
                self._held.snapshot = held.with_attachment(name, pack)

    def restore(self, frames: Sequence[PosedFrame], attachments: Attachments | None = None) -> Snapshot:
        """Replace the contents with frames that were chosen earlier, as many as fit."""
        frames = list(map(_packed, frames))
        with self._lock:
            camera_pose, mount = (frames[-1].camera_pose, frames[-1].mount) if frames else (None, None)
            # All at once, so that no reader pairs these keyframes with the last ones' attachments.
            return self._commit(
                list(map(self._new_slot, frames)),
                camera_pose=camera_pose,
                mount=mount,
                lineage=next(self._lineages),
                attachments={JOURNAL: Journal().pack, **(attachments or {})},
            )

    def clear(self) -> None:
        self.restore(())

    def _place(self, camera_pose: Pose, camera: str) -> Array:
        """A point whose Euclidean distance from another's is the steps between the two views."""
        chord = 2 * math.sqrt(2) * math.sin(math.radians(self._settings.min_angle) / 2)
        index = self._cameras.setdefault(camera, len(self._cameras))
        position = camera_pose[:3, 3] / self._settings.min_distance
        return np.concatenate([position, camera_pose[:3, :3].ravel() / chord, [index * _CAMERAS_APART]])

    def _steps_to(self, camera_pose: Pose, camera: str) -> Array:
        offsets = self._places - self._place(camera_pose, camera)
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))

    def _worth_waiting(self, frame: PosedFrame, sharp: float | None, steps: Array) -> bool:
        """Whether the frame is blurred, and a sharp neighbour can stand in until a better one comes."""
        neighbours = (self._slots[index] for index in np.flatnonzero(steps < _COVERED))
        since_ns = self._blurred_since.pop(frame.camera, frame.stamp_ns)
        patient = abs(frame.stamp_ns - since_ns) / 1e9 < _BLUR_PATIENCE
        if patient and any(_is_blurred(sharp, beside=slot.sharpness) for slot in neighbours):
            self._blurred_since[frame.camera] = since_ns
            return True
        return False

    def _unless_passing(self, verdict: Verdict, known: _Slot, frame: PosedFrame) -> Verdict:
        """A full memory waits for a second sight: a passer-by would have a view indexed twice for nothing."""
        if verdict is not Verdict.CHANGED:
            known.differs_since_ns = None
            self._differs_since.pop(frame.camera, None)
            return verdict
        if known.differs_since_ns is None:
            known.differs_since_ns = frame.stamp_ns
        sights = (known.differs_since_ns, self._differs_since.setdefault(frame.camera, frame.stamp_ns))
        lasting = any(abs(frame.stamp_ns - stamp_ns) / 1e9 >= _LASTING for stamp_ns in sights)
        return verdict if lasting or len(self._slots) < self._settings.max_keyframes else Verdict.PASSING

    def _new_slot(self, frame: PosedFrame) -> _Slot:
        attachments = dict(frame.attachments) if isinstance(frame, Keyframe) else {}
        keyframe = Keyframe(id=next(self._ids), attachments=attachments, **_contents(frame))
        return _Slot(keyframe, self._place(frame.camera_pose, frame.camera), frame.stamp_ns)

    def _judged_slot(self, frame: PosedFrame, sharp: float | None) -> _Slot:
        slot = self._new_slot(_packed(frame))
        slot.sharpness = sharp
        return slot

    def _commit(self, slots: list[_Slot], **changes: Any) -> Snapshot:
        places = np.reshape([slot.place for slot in slots], (-1, 13))
        self._spacing = 1.0
        while len(slots) >= self._settings.max_keyframes:
            index, gap = _most_redundant(places)
            if len(slots) == self._settings.max_keyframes:
                # A frame about this near to a keyframe would itself be the next to go.
                self._spacing = max(1.0, _WORTH_A_SWAP * gap) if gap < _CAMERAS_APART else 1.0
                break
            slots, places = slots[:index] + slots[index + 1 :], np.delete(places, index, axis=0)
        self._slots, self._places = slots, places
        keyframes = tuple(slot.keyframe for slot in slots)
        self._snapshot = replace(
            self._snapshot, keyframes=keyframes, revision=self._snapshot.revision + 1, **changes
        )
        return self._snapshot


def _most_redundant(places: Array) -> tuple[int, float]:
    """Of the two closest views, the one that a third covers better; and the steps between the two."""
    gaps = cKDTree(places).query(places, k=3)[0]
    index = int(np.lexsort((gaps[:, 2], gaps[:, 1]))[0])
    return index, float(gaps[index, 1])


def _compare(known: _Slot, frame: PosedFrame, sharp: float | None) -> Verdict:
    if has_changed(known.keyframe, frame):
        return Verdict.CHANGED
    if _is_blurred(sharp, beside=known.sharpness):
        return Verdict.BLURRED
    gains_depth = known.keyframe.stored_depth is None and frame.depth is not None
    loses_depth = known.keyframe.stored_depth is not None and frame.depth is None
    clearer = _is_blurred(known.sharpness or 0.0, beside=sharp)  # also when the light has come on
    return Verdict.BETTER if gains_depth or (clearer and not loses_depth) else Verdict.KNOWN


def _is_blurred(sharp: float | None, beside: float | None) -> bool:
    return sharp is not None and beside is not None and sharp < _BLURRED * beside


def _no_wider_than(frame: PosedFrame, width: int) -> PosedFrame:
    if frame.intrinsics.width <= width:
        return frame
    intrinsics = frame.intrinsics.with_width(width)
    size = (intrinsics.width, intrinsics.height)
    image = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
    depth = (
        None if frame.depth is None else cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    )
    return PosedFrame(**{**_contents(frame), "image": image, "depth": depth, "intrinsics": intrinsics})


def _packed(frame: PosedFrame) -> PosedFrame:
    image, depth = frame.packed()
    return replace(frame, image=image, depth=depth)


def _contents(frame: PosedFrame) -> dict[str, Any]:
    return {item.name: vars(frame)[item.name] for item in fields(PosedFrame)}
