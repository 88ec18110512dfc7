"""Whether two frames from nearly the same place show the same scene."""

from dataclasses import replace

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.poses import distance_between
from camcue_ros.memory.keyframe import PosedFrame

_CHANGED_SHARE = 0.01  # of the pixels that both frames see
_POSE_SLACK = 0.03  # radians by which localisation may misalign two frames
_COLOUR_STEP = 24.0
_DEPTH_STEP = 3.3  # errors of depth
_TYPICAL_RANGE = 2.0  # assumed where depth is unknown
_PARALLAX_ERROR = 0.7  # radians per metre of baseline, if things from 0.8 m on are taken to be at that range


def has_changed(older: PosedFrame, newer: PosedFrame) -> bool:
    """True when a patch differs by more than noise, exposure and the change of viewpoint explain."""
    old, new = older.coarse(), newer.coarse()
    guessed = replace(new, depth=np.where(new.depth > 0, new.depth, np.float32(_TYPICAL_RANGE)))
    seen = old.compare(guessed.points().reshape(-1, 3))
    has_depth = new.depth.take(seen.indices) > 0
    is_shared, slack = has_depth, _POSE_SLACK
    if has_depth.sum() <= len(has_depth) / 2:
        is_shared = np.ones_like(has_depth)
        slack += _PARALLAX_ERROR * distance_between(older.camera_pose, newer.camera_pose)
    if not is_shared.any():
        return False
    reach = int(np.ceil(slack * old.camera.fx))
    has_moved = has_depth & (np.maximum(seen.clearance(reach), seen.cover(reach)) > _DEPTH_STEP)
    shared = seen.indices[is_shared]
    colours = newer.thumbnails()[0].reshape(-1, 3)[shared].astype(np.float32)
    changed = np.zeros(new.depth.shape, np.uint8)
    changed.flat[shared] = has_moved[is_shared] | _colour_differs(
        older.thumbnails()[0].astype(np.float32), colours, seen.pixels[is_shared], reach
    )
    patches = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return bool(patches.sum() > _CHANGED_SHARE * len(shared))


def _colour_differs(old: Array, colours: Array, pixels: Array, reach: int) -> Mask:
    gain = np.median((colours + 1) / (old.reshape(-1, 3)[pixels] + 1), axis=0)
    window = np.ones((2 * reach + 1,) * 2, np.uint8)
    low, high = (
        np.minimum(gain * bound(old, window).reshape(-1, 3)[pixels], 255) for bound in (cv2.erode, cv2.dilate)
    )
    return ((colours < low - _COLOUR_STEP) | (colours > high + _COLOUR_STEP)).any(-1)
