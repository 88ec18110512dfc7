import numpy as np
import pytest
from support.staged_room import CAMERA

from camcue_ros.geometry.comparison import PosedDepth
from camcue_ros.geometry.poses import camera_at, transform


def wall(pose):
    """It is two metres ahead, and its left part has no depth."""
    depth = np.full((CAMERA.height, CAMERA.width), 2.0, np.float32)
    depth[:, :40] = 0
    return PosedDepth(CAMERA, depth, pose)


@pytest.mark.parametrize("place", [(1, 2, 1), (5e5, 4e6, 1)])
def test_points_are_on_the_surface_before_it_or_behind_it(place):
    pose = camera_at(place, yaw=0.7, pitch=-0.2)
    local = np.array([(0, 0, 2), (0, 0, 1), (0, 0, 4), (-1.2, 0, 2), (5, 0, 2), (0, 0, -2)], float)
    seen = wall(pose).compare(transform(pose, local))
    assert seen.indices.tolist() == [0, 1, 2, 3]
    assert seen.excess[0] == pytest.approx(0, abs=0.01)
    assert np.isnan(seen.excess[3])
    assert seen.is_hidden.tolist() == [False, False, True, True]
    assert (seen.clearance() > 3).tolist() == [False, True, False, False]
    assert (seen.cover(1) > 3).tolist() == [False, False, True, False]


def test_each_pixel_of_a_frame_falls_on_itself():
    depth = np.random.default_rng(0).uniform(0.5, 6, (CAMERA.height, CAMERA.width)).astype(np.float32)
    frame = PosedDepth(CAMERA, depth, camera_at((3, -1, 1), yaw=2.0, pitch=0.3))
    seen = frame.compare(frame.points().reshape(-1, 3))
    np.testing.assert_array_equal(seen.pixels, np.arange(depth.size))
    assert np.abs(seen.excess).max() < 0.01


def test_a_hole_nearby_empties_nothing_unless_it_is_ignored():
    frame = wall(np.eye(4))
    seen = frame.compare(frame.points()[CAMERA.height // 2, 41][None] / 2)
    assert seen.clearance(1) > 3
    assert seen.clearance(2) < 0
    assert seen.clearance(2, ignoring_holes=True) > 3
