"""Which keyframes the detector must see now, when the robot has gathered them faster than it can look."""

from collections.abc import Callable, Sequence

import numpy as np

from camcue_ros.memory.keyframe import Keyframe

_ALIKE_METRES = 0.4
_ALIKE_DEGREES = 15.0


def urgent(keyframes: Sequence[Keyframe], is_done: Callable[[Keyframe], bool]) -> list[Keyframe]:
    """Keyframes not yet done, newest first, leaving out any that one done or listed stands in for."""
    poses = np.array([keyframe.camera_pose for keyframe in keyframes]).reshape(-1, 4, 4)
    places, looks = poses[:, :3, 3], poses[:, :3, 2]
    done = np.array([is_done(keyframe) for keyframe in keyframes], bool)
    chosen = []
    for index in np.flatnonzero(~done)[::-1]:
        near = np.linalg.norm(places[done] - places[index], axis=1) < _ALIKE_METRES
        if not (near & (looks[done] @ looks[index] > np.cos(np.radians(_ALIKE_DEGREES)))).any():
            chosen.append(keyframes[index])
            done[index] = True
    return chosen
