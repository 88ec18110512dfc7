"""What a set of views says about the surfaces in front of another camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.depth_warp import pixel_grid, pixel_transfer, warp_inverse_depths
from camcue_ros.geometry.poses import invert
from camcue_ros.scene.view import View

_MEASURED_TOLERANCE = 0.04  # relative difference in depth within which two views see the same surface
_ESTIMATED_TOLERANCE = 0.12
_VP = 0
_TW = 1
_NEW = 1
_TH = 2
_PEELS = 3  # how many refuted surfaces may lie in front of the true one
_BATCH_PIXELS = 60_000  # larger batches fall out of the processor's cache


@dataclass(frozen=True, eq=False)
class Sighting:
    """How each view sees each of some points. All arrays are (views, points)."""

    inside: Mask  # the point is in the view's frustum
    index: Array  # where, in the stacked depth maps
    inverse_depth: Array  # of the point, from the view
    nearest: Array  # the largest inverse depth that the view recorded around there
    farthest: Array  # and the smallest; 0 where unknown


class Witnesses:
    """Views beside a target camera. Points are the target's pixels, row by row, at given inverse depths."""

    def __init__(
        self, views: Sequence[View], depths: Sequence[Depth], camera_pose: Pose, intrinsics: Intrinsics
    ) -> None:
        """`depths` are the views' depth maps, resized to any one size."""
        stacked = np.stack(depths)
        self.intrinsics = intrinsics
        self._inverse_depths = (stacked > 0) / np.maximum(stacked, np.float32(1e-3))
        self._size = (stacked.shape[2], stacked.shape[1])
        kernel = np.ones((3, 3), np.uint8)
        self._nearest = np.stack([cv2.dilate(inverse, kernel) for inverse in self._inverse_depths])
        self._farthest = np.stack([cv2.erode(inverse, kernel) for inverse in self._inverse_depths])
        self._sensed = np.stack([_sensed(view, self._size) for view in views])

        # Relative poses are formed in double precision, so the map's origin may be far away.
        self.relative_poses = invert(camera_pose) @ np.stack([view.camera_pose for view in views])
        cameras = np.stack([view.intrinsics.resized(*self._size).matrix for view in views])
        self._to_target = pixel_transfer(self.relative_poses, cameras, intrinsics.matrix)
        self._to_views = pixel_transfer(np.linalg.inv(self.relative_poses), intrinsics.matrix, cameras)
        self._pixels = pixel_grid(intrinsics.width, intrinsics.height)

        tolerances = [_MEASURED_TOLERANCE if view.measured else _ESTIMATED_TOLERANCE for view in views]
        self.tolerances = np.array(tolerances, np.float32)[:, None]
        ranks = np.argsort(np.argsort([view.keyframe.stamp_ns for view in views], kind="stable"))
        self._recency = ((ranks + 1) / len(views)).astype(np.float32)[:, None]
        self._magnifications = np.array([[intrinsics.fx / view.intrinsics.fx] for view in views], np.float32)

    def front_surface(self) -> tuple[Array, Mask]:
        """The inverse depth that each target pixel would see, and (views, pixels) who cleared the way.

        It is the nearest surface that any view offers, unless the others looked through it: then it has
        moved, or was an error, and the next is tried. 0 where none is left.
        """
        layers = self._layers()
        front = layers.max(0)
        cleared = np.zeros(layers.shape, bool)
        doubtful = np.flatnonzero(front)
        for _ in range(_PEELS):
            refuters = self._refuters(front[doubtful], doubtful)
            cleared[:, doubtful] |= refuters
            doubtful = doubtful[refuters.any(0)]
            behind = layers[:, doubtful]
            behind[behind > front[doubtful] * (1 - self.tolerances / 2)] = 0
            layers[:, doubtful], front[doubtful] = behind, behind.max(0)
            doubtful = doubtful[front[doubtful] > 0]
        agreeing = (layers > front * (1 - 2 * self.tolerances)) / self.tolerances**2
        return (layers * agreeing).sum(0) / np.maximum(agreeing.sum(0), 1e-6), cleared

    def sight(self, inverse_depth: Array, pixels: Array | slice = slice(None)) -> Sighting:
        """Look the points up in every view."""
        moved = self._to_views.reshape(-1, 4) @ np.vstack([self._pixels[:, pixels], inverse_depth])
        u, v, scale = moved.reshape(len(self._to_views), 3, len(inverse_depth)).swapaxes(0, 1)
        shrink = 1 / np.maximum(scale, 1e-6)
        u, v = u * shrink + 0.5, v * shrink + 0.5
        width, height = self._size
        inside = (scale > 1e-6) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
        index = (v * inside).astype(np.int32) * width + (u * inside).astype(np.int32)
        index += np.arange(len(index), dtype=np.int32)[:, None] * (width * height)
        nearest, farthest = self._nearest.take(index), self._farthest.take(index)
        return Sighting(inside, index, inverse_depth * shrink, nearest, farthest)

    def confirms(self, sighting: Sighting) -> Mask:
        """Where a view saw a surface at the point."""
        not_in_front = sighting.inverse_depth < sighting.nearest * (1 + self.tolerances)
        not_behind = sighting.inverse_depth > sighting.farthest * (1 - self.tolerances)
        return sighting.inside & not_in_front & not_behind

    def obliquity(self, inverse_depth: Array, pixels: Array | slice = slice(None)) -> tuple[Array, Array]:
        """(views, pixels) angles between each view's ray and the target's, and the views' magnifications."""
        rays = self.intrinsics.directions().reshape(-1, 3).T[:, pixels]
        lengths = np.sqrt((rays * rays).sum(0))
        centres = self.relative_poses[:, :3, 3].astype(np.float32)
        closeness = inverse_depth / lengths  # so that distances below are in units of the target's
        along = centres @ (rays / lengths) * closeness
        squared = (centres * centres).sum(1, keepdims=True) * closeness**2
        distances = np.sqrt(np.maximum(1 - 2 * along + squared, 1e-6))
        return np.arccos(np.clip((1 - along) / distances, -1, 1)), distances * self._magnifications

    def _layers(self) -> Array:
        step = max(1, _BATCH_PIXELS // self._inverse_depths[0].size)
        batches = [slice(start, start + step) for start in range(0, len(self._inverse_depths), step)]
        return np.concatenate(
            [
                warp_inverse_depths(self._inverse_depths[b], self._to_target[b], self.intrinsics)
                for b in batches
            ]
        )

    def _refuters(self, inverse_depth: Array, pixels: Array) -> Mask:
        """The views that looked through each point, where they prevail over those that saw it.

        Among a sensor's readings the newest prevails. Estimates are often wrong, so they vote.
        """
        sighting = self.sight(inverse_depth, pixels)
        saw, sensed = self.confirms(sighting), self._sensed.take(sighting.index)
        through = sighting.inside & (sighting.farthest > 0)
        through &= sighting.inverse_depth > sighting.nearest * (1 + _TH * self.tolerances)
        verdicts = through.astype(np.float32) - saw
        dated = verdicts * sensed * _NEW * self._recency
        newest = dated.max(0) + dated.min(0)
        votes = (
            verdicts
            * (1 + self._recency / 2)
            / (0.1 + self.obliquity(inverse_depth, pixels)[0]) ** _VP
            * np.where(through, _TW, 1)
        ).sum(0)
        return through & (np.where(newest == 0, votes, newest) > 0)


def _sensed(view: View, size: tuple[int, int]) -> Mask:
    """Where the view's depth is a sensor's reading, not an estimate or a filled hole."""
    if not view.measured or view.keyframe.depth is None:
        return np.zeros(size[::-1], bool)
    return cv2.resize(view.keyframe.depth, size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
