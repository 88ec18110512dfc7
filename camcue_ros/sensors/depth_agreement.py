"""How well the depth of several posed frames describes one room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.comparison import PosedDepth
from camcue_ros.geometry.poses import transform
from camcue_ros.memory.keyframe import Keyframe


@dataclass(frozen=True)
class Comparing:
    frames: int = 24
    stride: int = 5  # between the pixels of a thumbnail that are compared
    apart: tuple[float, float] = (0.15, 0.25)  # metres or radians, within which two views agree regardless
    tolerance: float = 1.2  # errors of depth
    least_points: int = 1000  # that a second view has a say on


_COMPARING = Comparing()


def sample_depths(keyframes: Sequence[Keyframe]) -> dict[Keyframe, PosedDepth]:
    """Return small depth maps of a few keyframes, spread over all that have depth."""
    measured = [each for each in keyframes if each.stored_depth is not None]
    chosen = np.unique(np.linspace(0, len(measured) - 1, min(len(measured), _COMPARING.frames)).astype(int))
    return {each: each.coarse() for each in map(measured.__getitem__, chosen.tolist())}


def depth_agreement(frames: Sequence[PosedDepth]) -> float | None:
    """Of the points that another view finds or sees through, the share that it finds. None with too few."""
    if len(frames) < 2:
        return None
    every = np.s_[_COMPARING.stride // 2 :: _COMPARING.stride]
    clouds = [f.camera.unproject(f.depth)[every, every].reshape(-1, 3).astype(np.float64) for f in frames]
    clouds = [transform(f.pose, cloud[cloud[:, 2] > 0]) for f, cloud in zip(frames, clouds, strict=True)]
    points, owners = np.concatenate(clouds), np.repeat(np.arange(len(frames)), list(map(len, clouds)))
    places, looks = (np.array([frame.pose[:3, column] for frame in frames]) for column in (3, 2))
    found = conflicting = 0
    for frame, place, look in zip(frames, places, looks, strict=True):
        gaps: Array = np.linalg.norm([places - place, looks - look], axis=-1).T
        excess = frame.compare(points[(gaps > _COMPARING.apart).sum(1)[owners] > 0]).excess
        found += int((np.abs(excess) < _COMPARING.tolerance).sum())
        conflicting += int((excess >= _COMPARING.tolerance).sum())
    return found / (found + conflicting) if found + conflicting >= _COMPARING.least_points else None
