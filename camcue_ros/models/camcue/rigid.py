"""From sixteen regressed numbers to a pose, and how sure they are."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import make_pose


def nearest_rigid(matrix: Array) -> Pose:
    """The rigid transform nearest a (4, 4) matrix, whose last row is ignored."""
    left, _, right = np.linalg.svd(matrix[:3, :3])
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    return make_pose(left @ right, matrix[:3, 3])


def certainty(matrix: Array) -> float:
    """From 0 to 1: the chance that the heading is right, were it either right or random.

    Trained on squared error, the network predicts the mean of the rotations that fit the words. The mean of
    rotations that disagree is shrunken: its overlap with the nearest rotation is 1 + 2 E[cos(error)].
    """
    mean_cosine = (np.sum(matrix[:3, :3] * nearest_rigid(matrix)[:3, :3]) - 1) / 2
    # No mean of rotations exceeds 1, so beyond it the network is extrapolating.
    return max(0.0, 1 - abs(1 - float(mean_cosine)))
