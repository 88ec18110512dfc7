"""Plane-sweep stereo: at which depth does each pixel look the same from the neighbouring keyframes?"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.perception.depth.alignment import relative_poses
from camcue_ros.perception.depth.pixels import shrink_image, with_area
from camcue_ros.perception.depth.smoothing import aggregate


@dataclass(frozen=True)
class Sweep:
    pixels: int = 184 * 138
    window: tuple[int, int] = (5, 5)
    noise: float = 1.0  # variance of grey levels that is no texture
    mismatch: float = 0.8  # the most that one neighbour can object: the point may be hidden from it
    unseen: float = 0.65  # the cost of a point outside a neighbour's image
    jump: float = 6.0  # costs of a change of level between neighbouring pixels
    step: float = 0.3
    certain_margin: float = 1.5  # by which the best level beats all that are not next to it
    beyond_chance: float = 0.8  # a certainty, and the share of the pixels that must reach it
    min_share: float = 0.001
    textured: float = 1.2  # times `noise`
    next_levels: int = 3  # that are no rivals of the best


_SWEEP = Sweep()

_LEVELS = np.linspace(0.28, 1.7, 72) ** 2  # nearness, from 13 m to 0.35 m


def sweep_camera(keyframe: Keyframe) -> Intrinsics:
    return with_area(keyframe.intrinsics, _SWEEP.pixels)


def sweep(keyframe: Keyframe, neighbours: Sequence[Keyframe]) -> tuple[Array, Array]:
    """Nearness for every pixel of `sweep_camera`, and its certainty from 0 to 1."""
    matcher = _Matcher(keyframe, neighbours)
    mismatch = np.stack([matcher.cost(level) for level in _LEVELS]).transpose(1, 2, 0)
    costs = aggregate(mismatch, shrink_image(keyframe.image, matcher.camera), _SWEEP.jump, _SWEEP.step)
    levels, best = np.arange(len(_LEVELS)), costs.argmin(-1)
    inner = best.clip(1, len(_LEVELS) - 2)
    below, at, above = (_pick(costs, inner + side) for side in (-1, 0, 1))
    offset = np.clip((below - above) / np.maximum(2 * (below + above - 2 * at), 1e-6), -0.5, 0.5)
    found = (best == inner) & (np.abs(_pick(mismatch, best) - _SWEEP.unseen) > 1e-5) & matcher.near_texture()
    runner_up = np.where(np.abs(levels - best[..., None]) > _SWEEP.next_levels, costs, np.inf).min(-1)
    certainty = np.clip((runner_up - at) / _SWEEP.certain_margin, 0, 1)
    found &= (
        certainty * found > _SWEEP.beyond_chance
    ).mean() > _SWEEP.min_share  # or all of it is noise, as in the dark
    return np.interp(inner + offset, levels, _LEVELS) * found, certainty * found


def _pick(costs: Array, levels: Array) -> Array:
    return np.take_along_axis(costs, levels[..., None], -1)[..., 0]


class _Matcher:
    """Compares views by correlation in small windows, which a change of exposure leaves alone."""

    def __init__(self, keyframe: Keyframe, neighbours: Sequence[Keyframe]) -> None:
        self.camera = sweep_camera(keyframe)
        self._grey = _grey(keyframe)
        self._mean, self._variance = _moments(self._grey)
        self._others = [
            (_grey(other), sweep_camera(other).matrix, pose)
            for other, pose in zip(neighbours, relative_poses(keyframe, neighbours), strict=True)
        ]
        self._to_ray = np.linalg.inv(self.camera.matrix)

    def near_texture(self) -> Mask:
        """Where an image is blank, only the borders of the other images would set the depth."""
        return cv2.dilate(self._variance, np.ones((25, 25), np.uint8)) > _SWEEP.textured * _SWEEP.noise

    def cost(self, nearness: float) -> Array:
        """How badly each pixel matches at that nearness. The best neighbour has half the say."""
        costs = np.stack([self._cost(nearness, *other) for other in self._others])
        return (costs.mean(0) + costs.min(0)) / 2

    def _cost(self, nearness: float, grey: Array, matrix: Array, to_other: Pose) -> Array:
        homography = matrix @ (to_other[:3, :3] + np.outer(to_other[:3, 3], (0, 0, nearness))) @ self._to_ray
        size, flags = (self.camera.width, self.camera.height), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped = cv2.warpPerspective(grey, homography, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        seen = cv2.warpPerspective(
            np.ones(grey.shape, np.uint8), homography, size, flags=cv2.WARP_INVERSE_MAP
        )
        mean, variance = _moments(warped)
        covariance = cv2.blur(warped * self._grey, _SWEEP.window) - mean * self._mean + _SWEEP.noise
        cost = np.minimum(1 - covariance / np.sqrt(variance * self._variance), _SWEEP.mismatch)
        cost[seen == 0] = _SWEEP.unseen
        return cost


def _grey(keyframe: Keyframe) -> Array:
    small = shrink_image(keyframe.image.astype(np.float32), sweep_camera(keyframe))
    return small @ np.full(3, 1 / 3, np.float32) - 128


def _moments(grey: Array) -> tuple[Array, Array]:
    mean = cv2.blur(grey, _SWEEP.window)
    return mean, cv2.blur(grey * grey, _SWEEP.window) - mean * mean + _SWEEP.noise
