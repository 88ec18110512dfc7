"""Every view's points in one voxel grid, without what newer views show to be gone."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Depth, Mask
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.scene.view import View

VOXEL = 0.06
_KEY_BITS = 21


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array  # (n, 3) in the world frame
    normals: Array  # (n, 3) toward the cameras; shorter than 1 where the views disagree
    colours: Array  # (n, 3) uint8
    _origin: Array
    _gone: Array  # keys of the voxels that have emptied

    def is_gone(self, points: Array) -> Mask:
        """Which of the (n, 3) world points lie where newer views saw empty space."""
        if not len(self._gone):
            return np.zeros(len(points), bool)
        keys = _keys(points - self._origin)
        return self._gone[np.searchsorted(self._gone, keys).clip(max=len(self._gone) - 1)] == keys

    def depth_from(self, view: View) -> Depth:
        """The nearest point in each of the view's coarse pixels; infinite where there is none."""
        _, depths, pixels = _in_frame(self.points, view)
        depth = np.full(view.coarse_depth.shape, np.inf, np.float32)
        np.minimum.at(depth, pixels, depths.astype(np.float32))
        return ndimage.grey_opening(depth, 3)  # the far side must not show between near points


def fuse(views: Sequence[View]) -> Cloud:
    """`views` are oldest first."""
    origin = views[0].camera_pose[:3, 3]
    samples = [_surface_samples(view, origin) for view in views]
    ages = np.repeat(np.arange(len(views)), [len(rows) for rows in samples])
    rows = np.concatenate(samples)
    keys, voxel = np.unique(_keys(rows[:, :3]), return_inverse=True)
    sums = np.stack([np.bincount(voxel, column, len(keys)) for column in rows.T], 1)
    means = sums / np.bincount(voxel, minlength=len(keys))[:, None]
    last_seen = np.zeros(len(keys), int)
    last_seen[voxel] = ages  # the last write wins, and ages ascend
    points = means[:, :3] + origin
    gone = _seen_through(points, last_seen, views)
    estimated = np.ones(len(keys), bool)
    estimated[voxel[np.array([view.measured for view in views])[ages]]] = False
    kept = ~gone
    kept[estimated] &= _borne_out(points[estimated], views)
    return Cloud(points[kept], means[kept, 3:6], means[kept, 6:].astype(np.uint8), origin, keys[gone])


def _surface_samples(view: View, origin: Array) -> Array:
    """Rows of position (from `origin`), normal and colour."""
    points = (view.coarse_points() - origin).astype(np.float32)
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-12
    return np.concatenate([points, normals, view.coarse_image], -1)[view.coarse_sure]


def _keys(offsets: Array) -> Array:
    cells = (np.floor(offsets / VOXEL).astype(np.int64) + (1 << _KEY_BITS - 1)) & ((1 << _KEY_BITS) - 1)
    return (cells[:, 0] << 2 * _KEY_BITS) | (cells[:, 1] << _KEY_BITS) | cells[:, 2]


def _in_frame(points: Array, view: View) -> tuple[Array, Array, tuple[Array, Array]]:
    """The indices of the points in the view's frustum, their depths, and their coarse pixels."""
    local = transform(invert(view.camera_pose), points)
    shown = np.flatnonzero(view.coarse_intrinsics.contains(local))
    column, row = np.floor(view.coarse_intrinsics.project(local[shown]) + 0.5).astype(int).T
    return shown, local[shown, 2], (row, column)


def _borne_out(points: Array, views: Sequence[View]) -> Mask:
    """Estimated depth scatters, so its points count only where views agree on them more than not."""
    agreeing, denying = np.zeros((2, len(points)))
    for view in views:
        shown, depth, pixels = _in_frame(points, view)
        excess = (view.coarse_depth[pixels] - depth) / (0.04 + 0.03 * depth)
        agreeing[shown] += np.abs(excess) < 1
        denying[shown] += excess > 2
    return (agreeing >= min(2, len(views))) & (denying < 0.5 * agreeing)


def _seen_through(points: Array, last_seen: Array, views: Sequence[View]) -> Mask:
    """Points that later views look through more often than they find a surface there."""
    votes = np.zeros(len(points))
    for age, view in enumerate(views):
        older = np.flatnonzero(last_seen < age)
        shown, depth, pixels = _in_frame(points[older], view)
        older = older[shown]
        # The nearest depth around each pixel, so that an edge or a small pose error empties nothing.
        nearest = cv2.erode(view.coarse_depth * view.coarse_sure, np.ones((3, 3), np.uint8))[pixels]
        margin, weight = (0.1 + 0.04 * depth, 1.0) if view.measured else (0.2 + 0.2 * depth, 0.5)
        votes[older] += weight * (nearest > depth + margin)
        votes[older] -= weight * (np.abs(view.coarse_depth[pixels] - depth) < margin / 2)
    return votes >= 2
