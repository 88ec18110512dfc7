import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.poses import camera_at, make_pose
from camcue_ros.models.camcue.loss import pose_loss
from camcue_ros.models.camcue.rigid import certainty, nearest_rigid


def test_any_matrix_becomes_a_rigid_transform():
    for matrix in [np.zeros((4, 4)), -np.eye(4), *np.random.default_rng(0).normal(size=(50, 4, 4))]:
        pose = nearest_rigid(matrix)
        np.testing.assert_allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3), atol=1e-9)
        assert np.linalg.det(pose[:3, :3]) == pytest.approx(1)
        assert pose[:, 3].tolist() == [*matrix[:3, 3], 1] and not pose[3, :3].any()
        assert 0 <= certainty(matrix) <= 1


def test_a_scaled_rotation_keeps_its_direction():
    for rotation in Rotation.random(20, random_state=0).as_matrix():
        pose = make_pose(rotation, (1, 2, 3))
        np.testing.assert_allclose(nearest_rigid(make_pose(0.4 * rotation, (1, 2, 3))), pose, atol=1e-9)


@pytest.mark.parametrize("chance", [0.1, 0.5, 1.0])
def test_certainty_is_the_chance_of_the_right_heading_against_a_random_one(chance):
    anywhere = np.mean([camera_at((0, 0, 0), yaw) for yaw in np.arange(8) * np.pi / 4], axis=0)
    assert certainty(chance * camera_at((0, 0, 0), 1.0) + (1 - chance) * anywhere) == pytest.approx(chance)


def test_overshoot_is_not_certainty():
    assert certainty(2 * np.eye(4)) == 0


def test_the_pose_loss_is_two_mean_squared_errors_and_ignores_the_last_row():
    predicted = torch.eye(4)
    predicted[0, 3], predicted[1, 2], predicted[3] = 3, 6, 99
    assert pose_loss(predicted, torch.eye(4)) == pytest.approx(9 / 3 + 36 / 9)
