"""Rigid transforms.

A `camera_pose` is camera-to-world with optical axes (x right, y down, z forward), in a world with z up.
A `target_pose` is the same place with REP 103 axes (x forward, y left, z up). Angles are in radians.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Pose

OPTICAL_TO_BODY: Pose = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], np.float64)


def make_pose(rotation: Array, position: Sequence[float] | Array) -> Pose:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position
    return pose


def pose_from_values(values: Sequence[float] | Array) -> Pose:
    """`[x, y, z, qx, qy, qz, qw]` to a matrix. Raises ValueError if they are not a pose."""
    numbers = np.array(values, np.float64)
    if numbers.shape != (7,) or not np.isfinite(numbers).all() or np.linalg.norm(numbers[3:]) < 1e-6:
        raise ValueError("a pose is seven finite numbers, x y z qx qy qz qw, with a non-zero quaternion")
    return make_pose(Rotation.from_quat(numbers[3:]).as_matrix(), numbers[:3])


def pose_to_values(pose: Pose) -> list[float]:
    """A matrix to `[x, y, z, qx, qy, qz, qw]`."""
    return [*pose[:3, 3].tolist(), *Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()]


def invert(pose: Pose) -> Pose:
    rotation = pose[:3, :3].T
    return make_pose(rotation, -rotation @ pose[:3, 3])


def transform(pose: Pose, points: Array) -> Array:
    """Move (..., 3) points from the pose's own frame to its parent's, keeping their precision."""
    matrix = pose.astype(np.result_type(points.dtype, np.float32))
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def to_target_pose(camera_pose: Pose) -> Pose:
    return camera_pose @ OPTICAL_TO_BODY.T


def to_camera_pose(target_pose: Pose) -> Pose:
    return target_pose @ OPTICAL_TO_BODY


def camera_at(position: Sequence[float] | Array, yaw: float, pitch: float = 0.0) -> Pose:
    """The camera pose with no roll that faces `yaw` (anticlockwise from +x), tilted up by `pitch`."""
    return to_camera_pose(make_pose(Rotation.from_euler("ZY", [yaw, -pitch]).as_matrix(), position))


def yaw_of(camera_pose: Pose) -> float:
    return float(np.arctan2(camera_pose[1, 2], camera_pose[0, 2]))


def pitch_of(camera_pose: Pose) -> float:
    return float(np.arcsin(np.clip(camera_pose[2, 2], -1, 1)))


def distance_between(first: Pose, second: Pose) -> float:
    return float(np.linalg.norm(first[:3, 3] - second[:3, 3]))


def angle_between(first: Pose, second: Pose) -> float:
    cosine = (np.sum(first[:3, :3] * second[:3, :3]) - 1) / 2
    return float(np.arccos(np.clip(cosine, -1, 1)))


def wrap_angle(angle: float | Array) -> Array:
    """Into [-pi, pi)."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def mean_pose(poses: Sequence[Pose]) -> Pose:
    """The mean position, and the chordal mean of the rotations."""
    stack = np.stack(poses)
    return make_pose(Rotation.from_matrix(stack[:, :3, :3]).mean().as_matrix(), stack[:, :3, 3].mean(0))
