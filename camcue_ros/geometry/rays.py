"""A camera as the lines through its pixels."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics


def plucker_rays(camera_pose: Pose, intrinsics: Intrinsics) -> Array:
    """(height, width, 6) float32: each pixel's moment `origin x direction`, then its unit `direction`.

    Both are in the parent frame of `camera_pose`.
    """
    directions = intrinsics.directions()
    directions /= np.sqrt(np.einsum("hwc,hwc->hw", directions, directions))[..., None]
    x, y, z = camera_pose[:3, 3]
    rotation, cross = camera_pose[:3, :3], np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return directions @ np.vstack([cross @ rotation, rotation]).T.astype(np.float32)
