"""Which other keyframes can tell a keyframe's depth, judged from the poses alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import transform
from camcue_ros.memory.keyframe import Keyframe

_PROBE_DEPTHS = np.array([1.0, 1.7, 2.8, 4.5])  # metres at which things usually are, indoors


@dataclass(frozen=True)
class Selection:
    enough_parallax: float = math.radians(4.5)
    matchable_parallax: float = math.radians(20)  # beyond it, a surface stops looking the same
    covisible_parallax: float = math.radians(45)
    min_gain: float = 0.005
    min_overlap: float = 0.1
    nearest: int = 300  # keyframes that are considered
    same_spot: float = 0.3  # what a view with no parallax is worth


_SELECT = Selection()


class Neighbours:
    """Ranks a set of keyframes by how they see probe points spread through one keyframe's frustum."""

    def __init__(self, keyframes: Sequence[Keyframe]) -> None:
        self._keyframes = keyframes
        self._poses = np.array([keyframe.camera_pose for keyframe in keyframes]).reshape(-1, 4, 4)
        cameras = [keyframe.intrinsics for keyframe in keyframes]
        self._low = np.array([[-c.cx / c.fx, -c.cy / c.fy] for c in cameras]).reshape(-1, 1, 2)
        self._high = self._low + np.array([[c.width / c.fx, c.height / c.fy] for c in cameras]).reshape(
            -1, 1, 2
        )

    def for_stereo(self, keyframe: Keyframe, count: int) -> tuple[list[Keyframe], float]:
        """Those to match its pixels in, and how well they serve together, from 0 to 1."""
        others, overlap, parallax = self._sight(keyframe)
        baseline = np.minimum(parallax / _SELECT.enough_parallax, 1) ** 2
        return _cover(
            others, overlap * baseline * np.exp(-((parallax / _SELECT.matchable_parallax) ** 2) / 2), count
        )

    def covisible(self, keyframe: Keyframe, count: int) -> list[Keyframe]:
        """Those to compare its depth with. One taken from the same spot still counts for something."""
        others, overlap, parallax = self._sight(keyframe)
        independence = np.clip(parallax / _SELECT.enough_parallax, _SELECT.same_spot, 1)
        worth = overlap * independence * np.exp(-((parallax / _SELECT.covisible_parallax) ** 2) / 2)
        return _cover(others, worth, count)[0]

    def overlapping(self, keyframe: Keyframe) -> list[Keyframe]:
        """All that see a good part of what it sees, from a like direction."""
        others, overlap, parallax = self._sight(keyframe)
        shares = (overlap * (parallax < _SELECT.covisible_parallax)).mean(1)
        return list(compress(others, shares > _SELECT.min_overlap))

    def _sight(self, keyframe: Keyframe) -> tuple[list[Keyframe], Array, Array]:
        """The nearest keyframes, and (keyframes, probes) arrays for them.

        They tell whether each probe is seen at a like scale, and from how different a direction.
        """
        distances = np.linalg.norm(self._poses[:, :3, 3] - keyframe.camera_pose[:3, 3], axis=1)
        near = np.sort(np.argsort(distances)[: _SELECT.nearest])
        others, poses = [self._keyframes[index] for index in near], self._poses[near]
        rays = keyframe.intrinsics.resized(5, 4).directions().reshape(-1, 1, 3)
        probes = transform(keyframe.camera_pose, (rays * _PROBE_DEPTHS[:, None]).reshape(-1, 3))
        own, theirs = probes - keyframe.camera_pose[:3, 3], probes - poses[:, None, :3, 3]
        own_range, their_range = np.linalg.norm(own, axis=-1), np.linalg.norm(theirs, axis=-1) + 1e-9
        parallax = np.arccos(np.clip((own * theirs).sum(-1) / (own_range * their_range), -1, 1))
        local = theirs @ poses[:, :3, :3]
        across, ahead = local[..., :2], local[..., 2:]
        seen = ((across > self._low[near] * ahead) & (across < self._high[near] * ahead)).all(-1)
        seen[[other.id == keyframe.id for other in others]] = False
        return others, seen * np.minimum(own_range / their_range, their_range / own_range) ** 2, parallax


def _cover(others: Sequence[Keyframe], worth: Array, count: int) -> tuple[list[Keyframe], float]:
    """Pick greedily; a probe that is served already is worth less to the next pick."""
    need = np.ones(worth.shape[1])
    chosen: list[Keyframe] = []
    while len(chosen) < count:
        gains = worth @ need / len(need)
        best = int(gains.argmax())
        if gains[best] < _SELECT.min_gain:
            break
        chosen.append(others[best])
        need *= 1 - worth[best] / 2
        worth[best] = 0
    return chosen, float(1 - need.mean())
