"""Whether two frames from nearly the same place show the same scene."""

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask
from camcue_ros.geometry.poses import distance_between, invert, transform
from camcue_ros.memory.keyframe import THUMBNAIL_WIDTH, PosedFrame

_CHANGED_SHARE = 0.01  # of the pixels that both frames see
_POSE_SLACK = 0.03  # radians by which localisation may misalign two frames
_COLOUR_STEP = 24.0
_DEPTH_STEP = 0.1  # metres, and as much again for every two metres of range
_TYPICAL_RANGE = 2.0  # assumed where depth is unknown
_PARALLAX_ERROR = (
    0.7  # radians per metre of baseline, when things from 0.8 m on are taken to be at that range
)


def has_changed(older: PosedFrame, newer: PosedFrame) -> bool:
    """True when a patch differs by more than noise, exposure and the change of viewpoint explain."""
    old, new = _Thumbnail(older), _Thumbnail(newer)
    ranges = np.where(new.depth > 0, new.depth, _TYPICAL_RANGE)
    points = transform(invert(older.camera_pose) @ newer.camera_pose, new.intrinsics.unproject(ranges))
    shared = old.intrinsics.contains(points)
    measured = shared & (new.depth > 0)
    slack = _POSE_SLACK
    if measured.sum() > shared.sum() / 2:
        shared = measured
    else:
        slack += _PARALLAX_ERROR * distance_between(older.camera_pose, newer.camera_pose)
    if not shared.any():
        return False
    columns, rows = np.rint(old.intrinsics.project(points[shared])).astype(int).T
    where = (rows.clip(0, old.intrinsics.height - 1), columns.clip(0, old.intrinsics.width - 1))
    window = np.ones((2 * int(np.ceil(slack * old.intrinsics.fx)) + 1,) * 2, np.uint8)
    distances = np.where(measured, points[..., 2], 0)[shared]
    changed = np.zeros(shared.shape, np.uint8)
    changed[shared] = _colour_differs(old.image, new.image[shared], where, window) | _depth_differs(
        old.depth, distances, where, window
    )
    patches = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return bool(patches.sum() > _CHANGED_SHARE * shared.sum())


class _Thumbnail:
    def __init__(self, frame: PosedFrame) -> None:
        self.intrinsics = frame.intrinsics.with_width(THUMBNAIL_WIDTH)
        image, depth = frame.thumbnails()
        self.image = image.astype(np.float32)
        self.depth = np.zeros(image.shape[:2], np.float32) if depth is None else depth


def _colour_differs(old: Array, colours: Array, where: tuple[Array, Array], window: Array) -> Mask:
    gain = np.median((colours + 1) / (old[where] + 1), axis=0)
    low, high = (np.minimum(gain * bound(old, window)[where], 255) for bound in (cv2.erode, cv2.dilate))
    return ((colours < low - _COLOUR_STEP) | (colours > high + _COLOUR_STEP)).any(-1)


def _depth_differs(old: Depth, distances: Array, where: tuple[Array, Array], window: Array) -> Mask:
    near, far = cv2.erode(old, window)[where], cv2.dilate(old, window)[where]
    step = _DEPTH_STEP * (1 + distances / 2)
    return (near > 0) & (distances > 0) & ((distances < near - step) | (distances > far + step))
