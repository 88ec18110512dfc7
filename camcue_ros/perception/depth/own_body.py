"""The robot's own body, which is in the same pixels at the same depth wherever the robot goes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Depth, Mask
from camcue_ros.memory.keyframe import THUMBNAIL_WIDTH, Keyframe


@dataclass(frozen=True)
class Constancy:
    """Lengths are in metres."""

    frames: tuple[int, int] = (5, 24)  # the fewest and the most that are compared
    turned: float = 0.93  # the length of the mean line of sight, below which the robot has looked around
    reach: float = 1.2
    tolerance: float = 0.025
    share: float = 0.8  # of the frames
    above_floor: float = 0.08  # which is as constant under a wheeled robot
    floor_percentile: float = 3


CONSTANCY = Constancy()


def find_body(keyframes: Sequence[Keyframe]) -> Mask | None:
    """In the thumbnails of one camera, whose keyframes all have depth. None where it shows no body."""
    count = min(len(keyframes), CONSTANCY.frames[1])
    chosen = [keyframes[index] for index in np.linspace(0, len(keyframes) - 1, count).astype(int).tolist()]
    chosen = [each for each in chosen if each.intrinsics == keyframes[-1].intrinsics]
    poses = np.array([each.camera_pose for each in chosen])
    if len(chosen) < CONSTANCY.frames[0] or np.linalg.norm(poses[:, :3, 2].mean(0)) > CONSTANCY.turned:
        return None
    depths = np.array([each.thumbnails()[1] for each in chosen])
    usual = np.median(depths, 0)
    is_constant = (np.abs(depths - usual) < CONSTANCY.tolerance).mean(0) >= CONSTANCY.share
    rises = np.moveaxis(
        chosen[0].intrinsics.with_width(THUMBNAIL_WIDTH).directions() @ poses[:, 2, :3].T, 2, 0
    )
    heights = depths * rises
    if not (is_constant := is_constant & (usual > 0) & (usual < CONSTANCY.reach)).any():
        return None
    floor = np.percentile(heights[depths > 0], CONSTANCY.floor_percentile)
    body = (is_constant & (np.median(heights, 0) > floor + CONSTANCY.above_floor)).astype(np.uint8)
    body = cv2.dilate(
        cv2.morphologyEx(body, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)), np.ones((5, 5), np.uint8)
    )
    return body > 0 if body.any() else None


def without_body(depth: Depth, body: Mask) -> Depth:
    """Nothing is known of what lies behind it."""
    covered = cv2.resize(body.astype(np.uint8), depth.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return np.where(covered > 0, np.float32(0), depth)
