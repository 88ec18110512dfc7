"""How late a camera stamps its images, found as the delay at which its keyframes' depth fits together."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import invert
from camcue_ros.memory.keyframe import Keyframe, PosedFrame
from camcue_ros.memory.memory import Memory
from camcue_ros.sensors.depth_agreement import depth_agreement, sample_depths


@dataclass(frozen=True)
class DelaySearch:
    step_ns: int = 10_000_000  # half a step is 0.3 degrees, in a turn of one radian a second
    steps: int = 30
    coarse: int = 3  # steps between the delays that are tried first
    least_keyframes: int = 10
    growth: float = 1.5  # of the keyframes so far, after which the search is made again
    least_gain: float = 0.05  # in agreement
    explained: float = 0.6  # a delay is believed if it leaves less than this share of the conflict


_SEARCH = DelaySearch()


class ImageDelay:
    """One camera's delay. A driver that stamps an image on arrival gives it the pose of a later moment."""

    def __init__(self, memory: Memory, seconds: float) -> None:
        """With `seconds` at 0, it is estimated."""
        self._memory, self._is_given = memory, bool(seconds)
        self.nanoseconds = round(seconds * 1e9)
        self._paths: dict[int, Array] = {}  # by keyframe id: the camera's pose at each step before its stamp
        self._kept = self._reviewed = 0  # keyframes so far, and at the last search

    def on_kept(self, frame: PosedFrame, pose_at: Callable[[int], Pose]) -> None:
        """Note the camera's path up to this frame, while TF knows it. `pose_at` may raise SensorError."""
        keyframes = self._memory.snapshot().keyframes
        is_newest = bool(keyframes) and keyframes[-1].frame_key == frame.frame_key
        if self._is_given or frame.stored_depth is None or not is_newest:
            return
        known = {}
        for step in range(_SEARCH.steps + 1):
            if (stamp_ns := frame.stamp_ns - step * _SEARCH.step_ns) > 0:  # to TF, zero is the latest time
                with suppress(SensorError):
                    known[step] = pose_at(stamp_ns)
        if known:
            steps = np.arange(_SEARCH.steps + 1).clip(min(known), max(known))  # beyond TF, it stood still
            self._paths = {each.id: self._paths[each.id] for each in keyframes if each.id in self._paths}
            self._paths[keyframes[-1].id] = np.array([known[step] for step in steps.tolist()])
            self._kept += 1

    def review(self, is_idle: bool = False) -> bool:
        """Search, if it is due. Return whether the delay changed, and so moved the keyframes."""
        keyframes = [each for each in self._memory.snapshot().keyframes if each.id in self._paths]
        due = self._reviewed * (1 if is_idle else _SEARCH.growth)
        if self._kept <= due or len(keyframes) < _SEARCH.least_keyframes:
            return False
        self._reviewed = self._kept
        if (step := self._better_step(keyframes)) is None:
            return False
        self._memory.move({each.id: self._pose_at(each, step) for each in keyframes})
        self.nanoseconds = step * _SEARCH.step_ns
        return True

    def _better_step(self, keyframes: list[Keyframe]) -> int | None:
        sample = sample_depths(keyframes)

        @cache
        def agreement(step: int) -> float:
            frames = [replace(depth, pose=self._pose_at(each, step)) for each, depth in sample.items()]
            return depth_agreement(frames) or 0.0

        now = depth_agreement(list(sample.values()))
        if now is None or now > 1 - _SEARCH.least_gain:
            return None
        rough = max(range(0, _SEARCH.steps + 1, _SEARCH.coarse), key=agreement)
        near = (step for step in range(_SEARCH.steps + 1) if abs(step - rough) < _SEARCH.coarse)
        best = agreement(step := max(near, key=agreement))
        return step if best - now > _SEARCH.least_gain and 1 - best < _SEARCH.explained * (1 - now) else None

    def _pose_at(self, keyframe: Keyframe, step: int) -> Pose:
        """It is relative to the keyframe's present pose, which a loop closure may have moved."""
        path = self._paths[keyframe.id]
        return keyframe.camera_pose @ invert(path[self.nanoseconds // _SEARCH.step_ns]) @ path[step]
