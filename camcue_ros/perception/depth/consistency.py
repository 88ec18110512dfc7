"""Comparing and sharing depth between views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.perception.depth.pixels import reciprocal, resample, shrink_image

_AGREEMENT = 0.035  # share of depth
_MIN_PARALLAX = np.radians(1.5)  # two views from one spot repeat each other's mistakes
_MIN_PATCH = 20  # pixels; smaller islands agree by chance
_MIN_CERTAINTY = 0.25
_COLOUR_TOLERANCE = 0.15  # in the logarithm of each channel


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
            gains = np.log((self.image[known][order] + 20.0) / (other.image[pixels] + 20.0))
            unlike = np.abs(gains - np.median(gains, axis=0)).mean(1) / _COLOUR_TOLERANCE
            nearness[pixels] = 1 / points[order, 2]
            certainty[pixels] = self.certainty[known][order] / (1 + unlike**2)
        return replace(other, nearness=nearness, certainty=certainty)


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
    kept[own.certainty < _MIN_CERTAINTY] = 0
    _, patches, stats, _ = cv2.connectedComponentsWithStats(kept, connectivity=4)
    return replace(own, nearness=own.nearness * (kept & (stats[patches, cv2.CC_STAT_AREA] >= _MIN_PATCH)))


def _pixels(camera: Intrinsics, points: Array) -> tuple[Array, Array]:
    """The row and column of each point, moved inside the image."""
    pixels = camera.project(points) + 0.5
    return pixels[:, 1].clip(0, camera.height - 1).astype(int), pixels[:, 0].clip(0, camera.width - 1).astype(
        int
    )
