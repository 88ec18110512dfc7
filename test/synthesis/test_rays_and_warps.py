import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.panels import BOARD, CAMERA, FLOOR, WALL, at, photograph

from camcue_ros.geometry.depth_warp import pixel_transfer, warp_inverse_depths
from camcue_ros.geometry.poses import invert, make_pose, transform
from camcue_ros.geometry.rays import plucker_rays


@pytest.mark.parametrize("seed", range(5))
def test_every_point_on_a_pixels_ray_has_that_rays_moment(seed):
    rng = np.random.default_rng(seed)
    pose = make_pose(Rotation.from_rotvec(rng.normal(size=3)).as_matrix(), rng.normal(size=3))
    points = transform(pose, CAMERA.unproject(rng.uniform(0.5, 5, (CAMERA.height, CAMERA.width))))
    moments, directions = np.split(plucker_rays(pose, CAMERA), 2, axis=-1)
    offsets = points - pose[:3, 3]
    assert np.allclose(directions, offsets / np.linalg.norm(offsets, axis=-1, keepdims=True), atol=1e-5)
    assert np.allclose(moments, np.cross(points, directions), atol=1e-4)


def warped_depth(panels, source, target):
    depth = photograph(panels, source)[1]
    transfer = pixel_transfer(invert(target) @ source, CAMERA.matrix, CAMERA.matrix)
    inverse = warp_inverse_depths(
        ((depth > 0) / np.maximum(depth, 1e-3))[None], depth[None] > 0, transfer[None], CAMERA
    ).max(1)
    return ((inverse > 0) / np.maximum(inverse, 1e-6)).reshape(depth.shape)


@pytest.mark.parametrize("seed", range(10))
def test_a_magnified_plane_is_whole_and_exact(seed):
    rng = np.random.default_rng(seed)
    target = at(rng.uniform(2, 2.7), *rng.uniform(-0.2, 0.2, 1), 1, *rng.uniform(-20, 20, 2))
    target = target @ make_pose(Rotation.from_rotvec([0, 0, rng.uniform(-3, 3)]).as_matrix(), (0, 0, 0))
    assert np.allclose(warped_depth([WALL], at(), target), photograph([WALL], target)[1], rtol=2e-3)


def test_a_floor_seen_at_a_grazing_angle_is_whole_from_above():
    target = at(x=1.6, z=0.9, pitch=-90)
    assert np.allclose(warped_depth([FLOOR], at(z=0.25), target), 0.9, rtol=0.02)


def test_no_sheet_joins_an_object_to_what_is_behind_it():
    depth = warped_depth([WALL, BOARD], at(), at(y=0.6))
    assert set(np.unique(depth.round(1)).round(1).tolist()) == {0, 1.5, 3}
