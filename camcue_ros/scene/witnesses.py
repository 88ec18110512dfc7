"""What a set of views says about the surfaces in front of another camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.depth_warp import pixel_grid, pixel_transfer, warp_inverse_depths
from camcue_ros.geometry.poses import invert
from camcue_ros.scene.view import View

_MEASURED_TOLERANCE = 0.04  # relative difference in depth within which two views see the same surface
_ESTIMATED_TOLERANCE = 0.15
_PEELS = 3  # how many refuted surfaces may lie in front of the true one
_BATCH_PIXELS = 60_000  # larger batches fall out of the processor's cache
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Sighting:
    """How each view sees each of some points. All arrays are (views, points)."""

    inside: Mask  # the point is in the view's frustum
    sensed: Mask  # the view's depth there is a sensor's reading, not an estimate or a filled hole
    inverse_depth: Array  # of the point, from the view
    recorded: Array  # the inverse depth that the view has there
    nearest: Array  # the largest that it has around there
    farthest: Array  # and the smallest; 0 where unknown


class Witnesses:
    """Views beside a target camera. Points are the target's pixels, row by row, at given inverse depths."""

    def __init__(
        self, views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics, mesh_width: int
    ) -> None:
        """The views' depth maps are thinned to `mesh_width` columns or fewer."""
        self.intrinsics = intrinsics
        meshes = [view.mesh(mesh_width) for view in views]
        self._heights, self._widths = np.array([mesh.depth.shape for mesh in meshes], np.float32).T[..., None]
        shape = (len(views), int(self._heights.max()), int(self._widths.max()))
        self._inverse_depths, self._nearest, self._farthest = np.zeros((3, *shape), np.float32)
        self._sensed = np.zeros(shape, bool)
        for index, mesh in enumerate(meshes):
            place = np.s_[index, : mesh.depth.shape[0], : mesh.depth.shape[1]]
            inverse = (mesh.depth > 0) / np.maximum(mesh.depth, np.float32(1e-3))
            self._inverse_depths[place], self._sensed[place] = inverse, mesh.sensed
            self._nearest[place], self._farthest[place] = cv2.dilate(inverse, None), cv2.erode(inverse, None)

        # Relative poses are formed in double precision, so the map's origin may be far away.
        self.relative_poses = invert(camera_pose) @ np.stack([view.camera_pose for view in views])
        cameras = np.stack([mesh.camera for mesh in meshes])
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
        # Averaging the views that agree on a surface takes out their noise.
        agreeing = (layers > front * (1 - 2 * self.tolerances)) / self.tolerances**2
        return (layers * agreeing).sum(0) / np.maximum(agreeing.sum(0), 1e-6), cleared

    def with_outlines(self, surface: Array) -> Array:
        """A (height, width) surface with its objects grown back: a mesh stops short of their outlines."""
        grown = cv2.dilate(surface, None).ravel()
        ring = np.flatnonzero(grown > 1.1 * surface.ravel())
        sighting = self.sight(grown[ring], ring)
        on_object = sighting.recorded > sighting.inverse_depth * (1 - 2 * self.tolerances)
        say = self.confirms(sighting) / (0.02 + self.obliquity(grown[ring], ring)[0]) ** 2
        ring = ring[(say * (on_object - 0.5)).sum(0) > 0]
        restored = surface.copy()
        restored.flat[ring] = grown[ring]
        return restored

    def sight(self, inverse_depth: Array, pixels: Array | slice = _ALL) -> Sighting:
        """Look the points up in every view."""
        moved = self._to_views.reshape(-1, 4) @ np.vstack([self._pixels[:, pixels], inverse_depth])
        u, v, scale = moved.reshape(len(self._to_views), 3, len(inverse_depth)).swapaxes(0, 1)
        shrink = 1 / np.maximum(scale, 1e-6)
        u, v = u * shrink + 0.5, v * shrink + 0.5
        _, height, width = self._sensed.shape
        inside = (scale > 1e-6) & (u >= 0) & (u < self._widths) & (v >= 0) & (v < self._heights)
        index = (v * inside).astype(np.int32) * width + (u * inside).astype(np.int32)
        index += np.arange(len(index), dtype=np.int32)[:, None] * (width * height)
        recorded = (each.take(index) for each in (self._inverse_depths, self._nearest, self._farthest))
        return Sighting(inside, self._sensed.take(index), inverse_depth * shrink, *recorded)

    def confirms(self, sighting: Sighting, leeway: float = 1) -> Mask:
        """Where a view saw a surface at the point, within `leeway` times its tolerance."""
        not_in_front = sighting.inverse_depth < sighting.nearest * (1 + leeway * self.tolerances)
        not_behind = sighting.inverse_depth > sighting.farthest * (1 - leeway * self.tolerances)
        return sighting.inside & not_in_front & not_behind

    def obliquity(self, inverse_depth: Array, pixels: Array | slice = _ALL) -> tuple[Array, Array]:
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
        """(views, pixels): the inverse depth that each target pixel would see by each view alone, or 0."""
        step = max(1, _BATCH_PIXELS // self._sensed[0].size)
        layers = []
        for start in range(0, len(self._sensed), step):
            part = slice(start, start + step)
            maps, solid = self._inverse_depths[part], self._sensed[part]
            layers.append(warp_inverse_depths(maps, solid, self._to_target[part], self.intrinsics))
        return np.vstack(layers)

    def _refuters(self, inverse_depth: Array, pixels: Array) -> Mask:
        """The views that looked through each point, where they prevail over those that saw it.

        Among a sensor's readings the newest prevails. Estimates are often wrong, so they vote, and those
        that look along the target's ray count most.
        """
        sighting = self.sight(inverse_depth, pixels)
        saw = self.confirms(sighting)
        through = sighting.inside & (sighting.farthest > 0)
        through &= sighting.inverse_depth > sighting.nearest * (1 + 2 * self.tolerances)
        dated = sighting.sensed * self._recency
        newest = (dated * through).max(0) - (dated * saw).max(0)
        say = (1 + self._recency / 2) / (0.1 + self.obliquity(inverse_depth, pixels)[0])
        votes = 2 * (say * through).sum(0) - (say * saw).sum(0)  # a false surface spoils more than a lost one
        return through & (np.where(newest == 0, votes, newest) > 0)
