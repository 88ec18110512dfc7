"""Which keyframes the detector must see now, when the robot has gathered them faster than it can look."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.memory.keyframe import Keyframe

MOSTLY = 0.8  # with this share of the memory covered, a query no longer waits for the rest
_PER_QUERY = 2  # but it does this many, so that a node that is never idle catches up too
_ALIKE_METRES = 0.4
_ALIKE_DEGREES = 15.0


def urgent(keyframes: Sequence[Keyframe], is_done: Callable[[Keyframe], bool]) -> Iterator[Keyframe]:
    """Keyframes not yet done, newest first, leaving out any that one done or listed stands in for."""
    poses, done = _poses(keyframes), np.array([is_done(keyframe) for keyframe in keyframes], bool)
    for index in np.flatnonzero(~done)[::-1].tolist():
        if not _has_stand_in(poses, done, index):
            done[index] = True
            yield keyframes[index]


def due(keyframes: Sequence[Keyframe], is_done: Callable[[Keyframe], bool]) -> list[Keyframe]:
    """Those of the `urgent` that a query waits for."""
    poses, done = _poses(keyframes), np.array([is_done(keyframe) for keyframe in keyframes], bool)
    uncovered = sum(not _has_stand_in(poses, done, index) for index in np.flatnonzero(~done).tolist())
    mostly_covered = len(keyframes) - uncovered >= MOSTLY * len(keyframes)
    return list(islice(urgent(keyframes, is_done), _PER_QUERY if mostly_covered else None))


def distinct(keyframes: Sequence[Keyframe]) -> set[Keyframe]:
    """Those that stand in for all the rest. Their number grows with the ground covered, not with the laps."""
    return set(urgent(keyframes, lambda _: False))


def _poses(keyframes: Sequence[Keyframe]) -> Array:
    return np.array([keyframe.camera_pose for keyframe in keyframes]).reshape(-1, 4, 4)


def _has_stand_in(poses: Array, done: Mask, index: int) -> bool:
    places, looks = poses[:, :3, 3], poses[:, :3, 2]
    alike = np.flatnonzero(done & (looks @ looks[index] > np.cos(np.radians(_ALIKE_DEGREES))))
    return bool((np.linalg.norm(places[alike] - places[index], axis=1) < _ALIKE_METRES).any())
