import numpy as np
import pytest
from support.box_room import FLOOR, draw, share_within

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.scene.depth.measured import mend

CAMERA = Intrinsics.from_field_of_view(160, 120, np.radians(70))
IMAGE, TRUTH = draw(camera_at((0, 0, 0.0), 0.35, 0.05), CAMERA)


def mended(depth, max_range=10.0):
    return mend(depth, IMAGE, CAMERA, max_range)


def without(hole, value=0.0):
    depth = TRUTH.copy()
    depth[hole] = value
    return depth


def test_sound_depth_is_unchanged():
    np.testing.assert_array_equal(mended(TRUTH), TRUTH)


def test_a_floor_at_a_grazing_angle_is_not_taken_for_flying_pixels():
    image, truth = draw(camera_at((-1.9, 1.2, FLOOR + 0.15), 0), CAMERA)
    assert (mend(truth, image, CAMERA, 10.0) == truth).mean() > 0.995


@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf])
@pytest.mark.parametrize("hole", [np.s_[20:50, 60:100], np.s_[:, -14:], np.s_[105:, :60]])
def test_holes_and_borders_take_the_plane_around_them(hole, value):
    assert share_within(mended(without(hole, value))[hole], TRUTH[hole], 0.03) > 0.93


def test_a_hole_across_an_edge_takes_one_side_or_the_other():
    edge = np.abs(np.diff(TRUTH[80])).argmax()
    hole = np.s_[72:88, edge - 8 : edge + 8]
    assert np.ptp(TRUTH[hole]) > 0.5
    assert share_within(mended(without(hole))[hole], TRUTH[hole], 0.05) > 0.9


def test_flying_pixels_land_on_a_surface():
    truth = np.full_like(TRUTH, 4)
    truth[:, 80:] = 2
    depth = truth.copy()
    depth[:, 80] = 3
    assert set(np.unique(mended(depth))) == {2, 4}


def test_a_thin_pole_is_kept():
    depth = np.full_like(TRUTH, 4)
    depth[:, 80] = 2
    np.testing.assert_array_equal(mended(depth), depth)


def test_what_is_out_of_range_is_not_filled_with_something_nearer():
    depth = mended(TRUTH, max_range=2.5)
    np.testing.assert_array_equal(depth, TRUTH * (TRUTH <= 2.5))


def test_a_few_readings_do_not_fill_the_image():
    depth = np.zeros_like(TRUTH)
    depth[:10, :10] = TRUTH[:10, :10]
    assert not mended(depth)[60:, 80:].any()
