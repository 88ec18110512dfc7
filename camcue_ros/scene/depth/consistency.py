"""Comparing and sharing depth between views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.scene.depth.pixels import reciprocal, resample

_AGREEMENT = 0.035  # share of depth
_MIN_PARALLAX = np.radians(1.5)  # two views from one spot repeat each other's mistakes
_MIN_PATCH = 20  # pixels; smaller islands agree by chance


@dataclass(frozen=True, eq=False)
class NearnessMap:
    nearness: Array
    camera: Intrinsics
    camera_pose: Pose

    def points(self) -> Array:
        """(n, 3) camera-frame points of the known pixels, row by row."""
        return self.camera.unproject(reciprocal(self.nearness))[self.nearness > 0]

    def shrunk(self, camera: Intrinsics) -> "NearnessMap":
        return NearnessMap(resample(self.nearness, camera), camera, self.camera_pose)

    def seen_from(self, camera: Intrinsics, camera_pose: Pose) -> Array:
        """The nearness of these points in another camera."""
        points = transform(invert(camera_pose) @ self.camera_pose, self.points())
        points = points[camera.contains(points)]
        points = points[np.argsort(-points[:, 2])]  # the nearest is written last
        nearness = np.zeros((camera.height, camera.width), np.float32)
        nearness[_pixels(camera, points)] = 1 / points[:, 2]
        return nearness


def confirm(own: NearnessMap, witnesses: Sequence[NearnessMap]) -> NearnessMap:
    """What is left of a map when only the pixels that other views bear out are kept."""
    points = own.points()
    ranges = np.linalg.norm(points, axis=1, keepdims=True)
    agree, see_through, onlookers = np.zeros((3, len(points)), np.int8)
    for witness in witnesses:
        to_witness = invert(witness.camera_pose) @ own.camera_pose
        moved = transform(to_witness, points)
        ratio = witness.nearness[_pixels(witness.camera, moved)] * moved[:, 2]
        baseline = invert(to_witness)[:3, 3].astype(np.float32)
        sideways_squared = baseline @ baseline - (points @ baseline / ranges[:, 0]) ** 2
        counts = witness.camera.contains(moved) & (ratio > 0)
        counts &= sideways_squared > (_MIN_PARALLAX * ranges[:, 0]) ** 2
        onlookers += counts
        agree += counts & (np.abs(ratio - 1) < _AGREEMENT)
        see_through += counts & (ratio < 1 - 3 * _AGREEMENT)
    kept = np.zeros(own.nearness.shape, np.uint8)
    kept[own.nearness > 0] = (agree >= np.clip(onlookers, 1, 2)) & (agree >= see_through)
    _, patches, stats, _ = cv2.connectedComponentsWithStats(kept, connectivity=4)
    return replace(own, nearness=own.nearness * (kept & (stats[patches, cv2.CC_STAT_AREA] >= _MIN_PATCH)))


def _pixels(camera: Intrinsics, points: Array) -> tuple[Array, Array]:
    """The row and column of each point, moved inside the image."""
    pixels = camera.project(points) + 0.5
    return pixels[:, 1].clip(0, camera.height - 1).astype(int), pixels[:, 0].clip(0, camera.width - 1).astype(
        int
    )
