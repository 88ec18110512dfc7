"""Comparing and sharing depth between views."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.perception.depth.pixels import reciprocal, resample, shrink_image


@dataclass(frozen=True)
class Consistency:
    agreement: float = 0.035  # share of depth
    min_parallax: float = math.radians(1.5)  # two views from one spot repeat each other's mistakes
    min_patch: int = 20  # pixels; smaller islands agree by chance
    min_certainty: float = 0.25
    colour_tolerance: float = 0.15  # in the logarithm of each channel
    black_level: float = 20.0  # added to each channel, so that dark noise is no change of colour
    see_through: int = 3  # times `agreement`, beyond which a view contradicts a point


_CHECK = Consistency()


@dataclass(frozen=True, eq=False)
class NearnessMap:
    """A small view of a keyframe, with what is known of its depth."""

    nearness: Array
    certainty: Array  # from 0 to 1
    image: Image
    camera: Intrinsics
    camera_pose: Pose

    def points(self) -> Array:
        """(n, 3) camera-frame points of the known pixels, row by row."""
        return self.camera.unproject(reciprocal(self.nearness))[self.nearness > 0]

    def shrunk(self, camera: Intrinsics) -> "NearnessMap":
        nearness, certainty = resample(self.nearness, camera), resample(self.certainty, camera)
        return NearnessMap(nearness, certainty, shrink_image(self.image, camera), camera, self.camera_pose)

    def seen_from(self, other: "NearnessMap") -> "NearnessMap":
        """These points in the other's camera. Where it sees another colour, they may well be hidden."""
        points = transform(invert(other.camera_pose) @ self.camera_pose, self.points())
        order = np.flatnonzero(other.camera.contains(points))
        order = order[np.argsort(-points[order, 2])]  # the nearest is written last
        nearness, certainty = np.zeros((2, *other.nearness.shape), np.float32)
        if len(order):
            pixels, known = _pixels(other.camera, points[order]), self.nearness > 0
            gains = np.log(
                (self.image[known][order] + _CHECK.black_level) / (other.image[pixels] + _CHECK.black_level)
            )
            unlike = np.abs(gains - np.median(gains, axis=0)).mean(1) / _CHECK.colour_tolerance
            nearness[pixels] = 1 / points[order, 2]
            certainty[pixels] = self.certainty[known][order] / (1 + unlike**2)
        return replace(other, nearness=nearness, certainty=certainty)


def confirm(own: NearnessMap, covisible: Sequence[NearnessMap]) -> NearnessMap:
    """What is left of a map when only the pixels that other views bear out are kept."""
    points = own.points()
    ranges = np.linalg.norm(points, axis=1, keepdims=True)
    agree, see_through, onlookers = np.zeros((3, len(points)), np.int8)
    for other in covisible:
        to_other = invert(other.camera_pose) @ own.camera_pose
        moved = transform(to_other, points)
        ratio = other.nearness[_pixels(other.camera, moved)] * moved[:, 2]
        baseline = invert(to_other)[:3, 3].astype(np.float32)
        sideways_squared = baseline @ baseline - (points @ baseline / ranges[:, 0]) ** 2
        counts = other.camera.contains(moved) & (ratio > 0)
        counts &= sideways_squared > (_CHECK.min_parallax * ranges[:, 0]) ** 2
        onlookers += counts
        agree += counts & (np.abs(ratio - 1) < _CHECK.agreement)
        see_through += counts & (ratio < 1 - _CHECK.see_through * _CHECK.agreement)
    kept = np.zeros(own.nearness.shape, np.uint8)
    kept[own.nearness > 0] = (agree >= np.clip(onlookers, 1, 2)) & (agree >= see_through)
    kept[own.certainty < _CHECK.min_certainty] = 0
    _, patches, stats, _ = cv2.connectedComponentsWithStats(kept, connectivity=4)
    return replace(
        own, nearness=own.nearness * (kept & (stats[patches, cv2.CC_STAT_AREA] >= _CHECK.min_patch))
    )


def _pixels(camera: Intrinsics, points: Array) -> tuple[Array, Array]:
    """The row and column of each point, moved inside the image."""
    pixels = camera.project(points) + 0.5
    return pixels[:, 1].clip(0, camera.height - 1).astype(int), pixels[:, 0].clip(0, camera.width - 1).astype(
        int
    )
