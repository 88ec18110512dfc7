import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from camcue_ros.geometry import poses
from camcue_ros.geometry.boxes import crop, overlap
from camcue_ros.geometry.camera import Intrinsics


@pytest.fixture(params=range(15))
def rng(request):
    return np.random.default_rng(request.param)


def test_poses_invert_and_survive_their_seven_numbers(rng):
    pose = poses.make_pose(Rotation.from_rotvec(rng.normal(size=3)).as_matrix(), rng.normal(size=3) * 50)
    assert poses.invert(pose) @ pose == pytest.approx(np.eye(4))
    assert poses.pose_from_values(poses.pose_to_values(pose)) == pytest.approx(pose)
    assert poses.to_camera_pose(poses.to_target_pose(pose)) == pytest.approx(pose)


def test_a_camera_looks_along_its_target_poses_x_with_no_roll(rng):
    yaw, pitch = rng.uniform(-3, 3), rng.uniform(-1.4, 1.4)
    pose = poses.camera_at(rng.normal(size=3), yaw, pitch)
    ahead = [np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)]
    assert pose[:3, 2] == pytest.approx(ahead)
    assert poses.to_target_pose(pose)[:3, 0] == pytest.approx(ahead)
    assert pose[:3, 0] == pytest.approx([np.sin(yaw), -np.cos(yaw), 0])
    assert (poses.yaw_of(pose), poses.pitch_of(pose)) == pytest.approx((yaw, pitch))


@pytest.mark.parametrize("values", [[0] * 7, [0, 0, np.nan, 0, 0, 0, 1], [1, 2, 3]])
def test_numbers_that_are_no_pose_are_refused(values):
    with pytest.raises(ValueError, match="seven finite numbers"):
        poses.pose_from_values(values)


def test_unprojected_pixels_project_back_at_any_size(rng):
    camera = Intrinsics(16, 12, *rng.uniform(8, 30, 2), *rng.uniform(4, 8, 2))
    points = camera.unproject(rng.uniform(0.3, 9, (12, 16)))
    pixels = np.stack(np.meshgrid(np.arange(16), np.arange(12)), -1)
    assert camera.project(points) == pytest.approx(pixels, abs=1e-4)
    assert camera.resized(48, 24).project(points) == pytest.approx((pixels + 0.5) * (3, 2) - 0.5, abs=1e-4)
    assert camera.contains(points).all()
    assert not camera.contains(-points).any()


def test_overlap_of_a_box_with_its_half_and_with_a_stranger():
    of_union, of_smaller = overlap(np.array([0, 0, 2, 2]), np.array([[0, 0, 1, 2], [3, 3, 4, 4]]))
    assert of_union == pytest.approx([0.5, 0])
    assert of_smaller == pytest.approx([1, 0])


def test_a_crop_is_never_empty(rng):
    corner = rng.choice([0.0, 0.5, 1.0], 2)
    assert crop(np.zeros((30, 40, 3)), np.tile(corner, 2), 0.1).size > 0
