"""Keeping the frames of two maps apart, when the world frame may have got a new origin."""

import threading
from dataclasses import dataclass, field, replace

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import angle_between, distance_between
from camcue_ros.memory.agreement import Comparison
from camcue_ros.memory.journal import JOURNAL, Journal, journal_in
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory, Snapshot


@dataclass(frozen=True)
class OriginParameters:
    batch: int = 12  # frames compared in one review, which a query may wait for
    confirming: int = 5  # frames compared before their agreement is final
    refuting: int = 60  # and their contradiction
    moved: float = 0.2  # metres, or radians, by which a correction outdates the evidence


_PARAMETERS = OriginParameters()


@dataclass(frozen=True, eq=False)
class Standing:
    """The memory after a review."""

    snapshot: Snapshot
    unconfirmed: bool = False  # it joins earlier and later frames that are not known to agree
    set_aside: Snapshot | None = None  # the earlier frames, if the later ones contradict them
    set_aside_is_saved: bool = False


@dataclass(eq=False)
class _Seam:
    """Between the frames from before a restart, and those since."""

    earlier: Snapshot
    is_saved: bool
    lineage: int  # the memory's, which differs from `earlier`'s while the two are apart
    last_id: int
    comparison: Comparison | None = None
    compared: dict[int, Pose] = field(default_factory=dict)  # later frames, as they were posed then
    is_final: bool = False
    has_leapt: bool = False  # the robot leapt in the world, so only agreement keeps the two together

    @property
    def is_apart(self) -> bool:
        return self.lineage != self.earlier.lineage


class OriginGuard:
    """Takes the earlier frames out of a memory while the later ones contradict them. Thread-safe."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._seam: _Seam | None = None
        self._reviewing = threading.Lock()
        self._set_aside: dict[int, int] = {}  # how many frames, by the lineage that went on without them

    @property
    def frames_set_aside(self) -> int:
        return self._set_aside.get(self._memory.snapshot().lineage, 0)

    def on_load(self, loaded: Snapshot) -> None:
        self._watch(loaded, is_saved=True)

    def on_restart(self, has_leapt: bool = False) -> None:
        """Odometry or the clock began anew, and so may the map have. It never waits for a review."""
        snapshot, seam = self._memory.snapshot(), self._seam
        if seam is None or seam.lineage != snapshot.lineage or _later(snapshot, seam):
            self._watch(snapshot, is_saved=False)
        if seam := self._seam:
            seam.has_leapt = has_leapt

    def on_relocalised(self) -> None:
        """A localiser has answered the leap, rightly or not."""
        if seam := self._seam:
            seam.has_leapt = False

    def review(self) -> Standing:
        """Compare some of the frames that have come since the last review, and act on the evidence."""
        with self._reviewing:
            seam, snapshot = self._seam, self._memory.snapshot()
            if seam is None or seam.lineage != snapshot.lineage:
                if seam is not None:  # the memory was cleared, so let go of the pixels
                    seam.earlier, seam.comparison = Snapshot(), None
                return Standing(snapshot)
            later = _later(snapshot, seam)
            _follow_corrections(seam, snapshot, later)
            if seam.is_final:
                seam.compared = {k.id: seam.compared.get(k.id, k.camera_pose) for k in later}
            elif waiting := [keyframe for keyframe in later if keyframe.id not in seam.compared]:
                snapshot = self._compare(seam, waiting) or snapshot
            if seam.is_apart:
                return Standing(snapshot, set_aside=seam.earlier, set_aside_is_saved=seam.is_saved)
            agrees = seam.is_final or bool(seam.comparison and seam.comparison.result().agrees)
            return Standing(snapshot, unconfirmed=not agrees)

    def _watch(self, earlier: Snapshot, is_saved: bool) -> None:
        ids = [keyframe.id for keyframe in earlier.keyframes]
        self._seam = _Seam(earlier, is_saved, earlier.lineage, max(ids)) if ids else None

    def _compare(self, seam: _Seam, waiting: list[Keyframe]) -> Snapshot | None:
        """Returns the memory, if this changed it."""
        comparison = seam.comparison = seam.comparison or Comparison(seam.earlier.keyframes)
        for index in np.unique(np.linspace(0, len(waiting) - 1, _PARAMETERS.batch).astype(int)):
            comparison.add(waiting[index])
            seam.compared[waiting[index].id] = waiting[index].camera_pose
        evidence, changed = comparison.result(), None
        is_whole = len(waiting) <= _PARAMETERS.batch
        differ = evidence.contradicts or (seam.has_leapt and not evidence.agrees)
        now = self._memory.snapshot()
        if differ and not seam.is_apart:
            changed = self._memory.branch(seam.lineage, seam.last_id, _part_edits(seam, now))
        elif seam.is_apart and not differ and (evidence.agrees or is_whole):
            journal = journal_in(seam.earlier.attachments).merged(journal_in(now.attachments))
            changed = self._memory.rejoin(seam.lineage, seam.earlier.with_attachment(JOURNAL, journal.pack))
        if changed is not None:
            seam.lineage = changed.lineage
            if seam.is_apart:
                self._set_aside = {seam.lineage: len(seam.earlier.keyframes)}
        if seam.is_apart and len(seam.compared) >= _PARAMETERS.refuting:
            seam.is_final, seam.comparison = True, None
        elif evidence.agrees and not differ and len(seam.compared) >= _PARAMETERS.confirming:
            seam.is_final, seam.is_saved, seam.comparison, seam.has_leapt = True, True, None, False
        return changed


def _later(snapshot: Snapshot, seam: _Seam) -> list[Keyframe]:
    return [keyframe for keyframe in snapshot.keyframes if keyframe.id > seam.last_id]


def _part_edits(seam: _Seam, snapshot: Snapshot) -> Journal:
    """Leave each edit with the frames that it was made in, and return those of the later frames."""
    if snapshot.attachments[JOURNAL] != seam.earlier.attachments[JOURNAL]:
        seam.is_saved = False
    known_ids = journal_in(seam.earlier.attachments).used_ids
    earlier_frames = {keyframe.frame_key for keyframe in seam.earlier.keyframes}
    staying, leaving = journal_in(snapshot.attachments).split(
        lambda step: (
            step["object"]["id"] not in known_ids and tuple(step.get("frame") or ()) not in earlier_frames
        )
    )
    seam.earlier = seam.earlier.with_attachment(JOURNAL, staying.pack)
    return leaving


def _follow_corrections(seam: _Seam, snapshot: Snapshot, later: list[Keyframe]) -> None:
    """A localiser may start lost and then find itself, or a SLAM system start again."""
    if not seam.is_apart:
        poses = {keyframe.id: keyframe.camera_pose for keyframe in seam.earlier.keyframes}
        remaining = [keyframe for keyframe in snapshot.keyframes if keyframe.id in poses]
        if seam.is_final or _have_moved(remaining, poses):
            seam.earlier, seam.comparison = replace(snapshot, keyframes=tuple(remaining)), None
            if not seam.is_final:
                seam.compared = {}
    if _have_moved(later, seam.compared):
        seam.compared, seam.is_final = {}, False
        if seam.comparison is not None:
            seam.comparison.reset()


def _have_moved(keyframes: list[Keyframe], poses: dict[int, Pose]) -> bool:
    pairs = ((keyframe.camera_pose, poses.get(keyframe.id, keyframe.camera_pose)) for keyframe in keyframes)
    return any(
        now is not then and max(distance_between(now, then), angle_between(now, then)) > _PARAMETERS.moved
        for now, then in pairs
    )
