"""How well the depth of several posed frames describes one room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.memory.keyframe import THUMBNAIL_WIDTH, Keyframe


@dataclass(frozen=True)
class Comparing:
    frames: int = 24
    stride: int = 5  # between the pixels of a thumbnail that are compared
    apart: tuple[float, float] = (0.15, 0.25)  # metres or radians, within which two views agree regardless
    tolerance: tuple[float, float] = (0.02, 0.025)  # metres, and more for each metre of depth
    least_points: int = 1000  # that a second view has a say on


_COMPARING = Comparing()


@dataclass(frozen=True, eq=False)
class PosedDepth:
    camera: Intrinsics
    depth: Depth
    pose: Pose


def sample_depths(keyframes: Sequence[Keyframe]) -> dict[Keyframe, PosedDepth]:
    """Return small depth maps of a few keyframes, spread over all that have depth."""
    measured = [each for each in keyframes if each.stored_depth is not None]
    chosen = np.unique(np.linspace(0, len(measured) - 1, min(len(measured), _COMPARING.frames)).astype(int))
    return {
        each: PosedDepth(each.intrinsics.with_width(THUMBNAIL_WIDTH), depth, each.camera_pose)
        for each in map(measured.__getitem__, chosen.tolist())
        if (depth := each.thumbnails()[1]) is not None
    }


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
        local = transform(invert(frame.pose), points[(gaps > _COMPARING.apart).sum(1)[owners] > 0])
        local = local[frame.camera.contains(local)]
        columns, rows = (frame.camera.project(local) + 0.5).astype(int).T
        surface = frame.depth[rows, columns]
        excess = (surface - local[:, 2]) / (_COMPARING.tolerance[0] + _COMPARING.tolerance[1] * local[:, 2])
        found += int(((surface > 0) & (np.abs(excess) < 1)).sum())
        conflicting += int((excess >= 1).sum())
    return found / (found + conflicting) if found + conflicting >= _COMPARING.least_points else None
