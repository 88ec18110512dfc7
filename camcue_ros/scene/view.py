"""A keyframe with depth, whether measured or estimated."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Image, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import transform
from camcue_ros.memory.keyframe import Keyframe

_COARSE_WIDTH = 96


@dataclass(frozen=True, eq=False)
class View:
    keyframe: Keyframe
    depth: Depth  # of the image's size
    measured: bool = True  # False: estimated, so less exact

    @property
    def image(self) -> Image:
        return self.keyframe.image

    @property
    def intrinsics(self) -> Intrinsics:
        return self.keyframe.intrinsics

    @property
    def camera_pose(self) -> Pose:
        return self.keyframe.camera_pose

    @cached_property
    def coarse_intrinsics(self) -> Intrinsics:
        """The camera of the `coarse_` arrays, which serve whatever looks at the whole room."""
        return self.intrinsics.with_width(_COARSE_WIDTH)

    @cached_property
    def coarse_depth(self) -> Depth:
        return self._shrink(self.depth, cv2.INTER_NEAREST_EXACT)

    @cached_property
    def coarse_sure(self) -> Mask:
        """Where there is depth that is more than a guess across a hole in the sensor's."""
        if self.keyframe.depth is None:
            return self.coarse_depth > 0
        sensed = self._shrink((self.keyframe.depth > 0).astype(np.float32), cv2.INTER_AREA)
        return (sensed > 0.3) & (self.coarse_depth > 0)

    @cached_property
    def coarse_image(self) -> Image:
        return self._shrink(self.image, cv2.INTER_AREA)

    @cached_property
    def coarse_points(self) -> Array:
        """(height, width, 3) world points; meaningless where `coarse_depth` is 0."""
        # float32 would round to half a metre in a UTM frame.
        return transform(self.camera_pose, self.coarse_intrinsics.unproject(self.coarse_depth).astype(float))

    def locate(self, points: Array) -> tuple[Array, Mask]:
        """Where (n, 3) world points fall, as fractions of the image, and whether nothing hides them."""
        camera = self.coarse_intrinsics
        local = (points - self.camera_pose[:3, 3]) @ self.camera_pose[:3, :3]
        pixels, visible = camera.project(local) + 0.5, camera.contains(local)
        columns, rows = pixels[visible].astype(int).T
        leeway = 0.06 if self.measured else 0.2
        visible[visible] = self.coarse_depth[rows, columns] > (1 - leeway) * local[visible, 2] - 0.15
        pixels[local[:, 2] <= 0] = -1
        return pixels / (camera.width, camera.height), visible

    def _shrink(self, pixels: Array, interpolation: int) -> Array:
        size = (self.coarse_intrinsics.width, self.coarse_intrinsics.height)
        return cv2.resize(pixels, size, interpolation=interpolation)
