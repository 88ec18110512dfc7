"""Comparing and sharing depth between views."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.comparison import Comparison, PosedDepth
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

    def offsets(self) -> Array:
        """Return the same points as (3, n) offsets from the camera, along the world's axes."""
        return self.camera_pose[:3, :3].astype(np.float32) @ self.points().T

    def compare(self, offsets: Array, origin: Array) -> Comparison:
        depth = PosedDepth(self.camera, reciprocal(self.nearness), self.camera_pose, measured=False)
        return depth.compare_offsets(offsets, origin)

    def shrunk(self, camera: Intrinsics) -> "NearnessMap":
        nearness, certainty = resample(self.nearness, camera), resample(self.certainty, camera)
        return NearnessMap(nearness, certainty, shrink_image(self.image, camera), camera, self.camera_pose)

    def seen_from(self, other: "NearnessMap") -> "NearnessMap":
        """These points in the other's camera. Where it sees another colour, they may well be hidden."""
        seen = other.compare(self.offsets(), self.camera_pose[:3, 3])
        order = np.argsort(-seen.depth)  # the nearest is written last
        nearness, certainty = np.zeros((2, *other.nearness.shape), np.float32)
        if len(order):
            ours, theirs = np.flatnonzero(self.nearness > 0)[seen.indices[order]], seen.pixels[order]
            gains = np.log(
                (self.image.reshape(-1, 3)[ours] + _CHECK.black_level)
                / (other.image.reshape(-1, 3)[theirs] + _CHECK.black_level)
            )
            unlike = np.abs(gains - np.median(gains, axis=0)).mean(1) / _CHECK.colour_tolerance
            nearness.flat[theirs] = 1 / seen.depth[order]
            certainty.flat[theirs] = self.certainty.take(ours) / (1 + unlike**2)
        return replace(other, nearness=nearness, certainty=certainty)


def confirm(own: NearnessMap, covisible: Sequence[NearnessMap]) -> NearnessMap:
    """What is left of a map when only the pixels that other views bear out are kept."""
    offsets, eye = own.offsets(), own.camera_pose[:3, 3]
    ranges = np.linalg.norm(offsets, axis=0)
    agree, see_through, onlookers = np.zeros((3, len(ranges)), np.int8)
    for other in covisible:
        baseline = (other.camera_pose[:3, 3] - eye).astype(np.float32)
        sideways_squared = baseline @ baseline - (baseline @ offsets / ranges) ** 2
        has_parallax = sideways_squared > (_CHECK.min_parallax * ranges) ** 2
        seen = other.compare(offsets, eye)
        counts = seen.is_sure & has_parallax[seen.indices]
        # Stereo errs by a share of the depth, and this check is what the estimates' usual error rests on.
        judged, ratio = seen.indices[counts], seen.depth[counts] / seen.recorded[counts]
        onlookers[judged] += 1
        agree[judged] += np.abs(ratio - 1) < _CHECK.agreement
        see_through[judged] += ratio < 1 - _CHECK.see_through * _CHECK.agreement
    kept = np.zeros(own.nearness.shape, np.uint8)
    kept[own.nearness > 0] = (agree >= np.clip(onlookers, 1, 2)) & (agree >= see_through)
    kept[own.certainty < _CHECK.min_certainty] = 0
    _, patches, stats, _ = cv2.connectedComponentsWithStats(kept, connectivity=4)
    return replace(
        own, nearness=own.nearness * (kept & (stats[patches, cv2.CC_STAT_AREA] >= _CHECK.min_patch))
    )
