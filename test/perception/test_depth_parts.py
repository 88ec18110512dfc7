from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.box_room import CAMERA, CEILING, FLOOR, ROOM, draw, keyframe_at, share_within

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import angle_between, camera_at, invert, make_pose
from camcue_ros.perception.depth.alignment import relative_poses
from camcue_ros.perception.depth.consistency import NearnessMap, confirm
from camcue_ros.perception.depth.neighbours import Neighbours
from camcue_ros.perception.depth.planes import find_planes
from camcue_ros.perception.depth.prediction import scale_prediction
from camcue_ros.perception.depth.room_layout import fit_layout
from camcue_ros.perception.depth.smoothing import aggregate


def true_map(camera_pose):
    image, depth = draw(camera_pose)
    return NearnessMap(1 / depth, np.ones_like(depth), image, CAMERA, camera_pose)


@pytest.mark.parametrize("step", [None, 0.2])
def test_aggregation_equals_the_plain_recurrence(step):
    costs = np.random.default_rng(0).random((4, 5, 6), np.float32)
    apart = np.abs(np.subtract.outer(range(6), range(6)))
    change = np.select([apart == 0, apart == 1], [0, step or 0.5], 0.5)
    expected = np.zeros_like(costs)
    for turns in range(4):
        paths = np.rot90(costs, turns).copy()
        for row in range(1, len(paths)):
            before = paths[row - 1] - paths[row - 1].min(-1, keepdims=True)
            paths[row] += (before[:, None] + change).min(-1)
        expected += np.rot90(paths, -turns) / 4
    np.testing.assert_allclose(
        aggregate(costs, np.zeros((4, 5, 3), np.uint8), 0.5, step), expected, atol=1e-5
    )


@pytest.mark.parametrize("seed", range(5))
def test_planes_are_found_among_outliers(seed):
    random = np.random.default_rng(seed)
    large, small = random.uniform((-0.2, -0.2, 0.4), (0.2, 0.2, 0.5), (2, 3)) * [[1], [3]]
    rays = CAMERA.directions().reshape(-1, 3)
    nearness = np.where(rays[:, 0] < 0.2, rays @ large, rays @ small)
    nearness[::5] = random.uniform(0.1, 3, len(nearness[::5]))
    np.testing.assert_allclose(find_planes(rays, nearness, 0.01, 4)[:2], [large, small], atol=0.01)


def test_stereo_neighbours_overlap_and_have_a_baseline():
    poses = [((0, 0, 0), 0), ((0, 0, 0), 0.2), ((0, 0.3, 0), np.pi), ((0, 9, 0), 0), ((0, 0.3, 0), 0)]
    keyframes = [keyframe_at(number, camera_at(*pose)) for number, pose in enumerate(poses)]
    assert Neighbours(keyframes).for_stereo(keyframes[0], 4)[0] == [keyframes[4]]


def test_only_what_other_views_bear_out_is_confirmed():
    own, *covisible = (true_map(camera_at((0, y, 0.5), 0)) for y in (0, -0.3, 0.3))
    own.nearness[10:25, 30:50] *= 1.3
    kept = confirm(own, covisible).nearness > 0
    assert not kept[10:25, 30:50].any()
    assert kept[30:].mean() > 0.85


def test_a_view_from_the_same_spot_confirms_nothing():
    own, turned = (true_map(camera_at((0, 0, 0.5), yaw)) for yaw in (0, 0.1))
    assert not confirm(own, [turned]).nearness.any()


@pytest.mark.parametrize("place", [(0, 0, 0), (5e5, 4e6, 120)])
def test_the_layout_is_the_empty_room_wherever_the_map_puts_it(place):
    world = make_pose(Rotation.from_euler("z", 0.6).as_matrix(), place)
    maps = [true_map(camera_at((-0.5, 0, 0.6), yaw)) for yaw in np.arange(0, 6.3, 0.8)]
    layout = fit_layout([replace(view, camera_pose=world @ view.camera_pose) for view in maps])
    assert (layout.floor, layout.ceiling) == pytest.approx((FLOOR + place[2], CEILING + place[2]), abs=0.01)
    pose = camera_at((0, 0.5, 0.3), 0.2)
    rays = CAMERA.directions() @ pose[:3, :3].T
    empty = ((ROOM[:, None, None] - pose[:3, 3]) / rays).max(0).min(-1)
    assert share_within(1 / layout.nearness(CAMERA, world @ pose), empty, 0.03) > 0.97


def test_a_view_with_a_wild_pose_leaves_the_walls_alone():
    maps = [true_map(camera_at((-0.5, 0, 0.6), yaw)) for yaw in np.arange(0, 6.3, 0.8)]
    wild = replace(maps[0], camera_pose=camera_at((5e5, 4e6, 0.6), 0))
    assert len(fit_layout([*maps, wild]).walls) == 4


def test_pose_errors_are_corrected_and_good_poses_left_alone():
    camera = Intrinsics.from_field_of_view(240, 180, np.radians(70))
    places = [(0, 0, 0.5), (0, 0.3, 0.5), (0.1, -0.3, 0.6)]
    own, *others = (keyframe_at(i, camera_at(place, 0, -0.2), camera) for i, place in enumerate(places))
    truth = [invert(other.camera_pose) @ own.camera_pose for other in others]
    np.testing.assert_array_equal(relative_poses(own, others), truth)

    error = make_pose(Rotation.from_euler("xz", [0.8, 0.5], degrees=True).as_matrix(), (0, 0, 0))
    found = relative_poses(own, [replace(other, camera_pose=other.camera_pose @ error) for other in others])
    assert np.degrees(max(map(angle_between, found, truth))) < 0.25


@pytest.mark.parametrize("output", [lambda depth: 40 / depth - 3, lambda depth: 0.7 * depth])
def test_a_prediction_of_either_kind_gets_its_scale_despite_outliers(output):
    depth = draw(camera_at((0, 0, 0.5), 0.3, -0.2))[1]
    triangulated = np.zeros_like(depth)
    triangulated[::3, ::3] = 1 / depth[::3, ::3]
    triangulated[::9, ::6] *= 2
    assert share_within(scale_prediction(output(depth), triangulated, CAMERA), 1 / depth, 0.03) > 0.99


def test_a_prediction_that_does_not_fit_is_not_used():
    depth = draw(camera_at((0, 0, 0.5), 0.3, -0.2))[1]
    noise = np.random.default_rng(0).random(depth.shape, np.float32)
    assert not scale_prediction(noise, 1 / depth, CAMERA).any()
