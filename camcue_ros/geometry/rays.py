"""A camera as the lines through its pixels."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics


def plucker_rays(camera_pose: Pose, intrinsics: Intrinsics) -> Array:
    """(height, width, 6) float32: each pixel's moment `origin x direction`, then its unit `direction`.

    Both are in the parent frame of `camera_pose`.
    """
    directions = intrinsics.directions() @ camera_pose[:3, :3].T
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    moments = np.cross(camera_pose[:3, 3], directions)
    return np.concatenate([moments, directions], axis=-1).astype(np.float32)
