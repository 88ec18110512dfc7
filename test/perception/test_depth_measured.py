from dataclasses import replace

import numpy as np
import pytest
from support.box_room import FLOOR, keyframe_at, share_within

from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.perception.depth.source import DepthSource

CAMERA = Intrinsics.from_field_of_view(160, 120, np.radians(70))
KEYFRAME = keyframe_at(0, camera_at((0, 0, 0), 0.35, 0.05), CAMERA, measured=True)
TRUTH = KEYFRAME.depth


def new_source(max_range=10.0):
    return DepthSource(override(Settings(), {"depth.max_range": max_range}), AttachmentCache())


def inpainted(depth, max_range=10.0):
    return new_source(max_range).views([replace(KEYFRAME, depth=depth)])[0].depth


def without(hole, value=0.0):
    depth = TRUTH.copy()
    depth[hole] = value
    return depth


def test_sound_depth_is_unchanged():
    np.testing.assert_array_equal(inpainted(TRUTH), TRUTH)


def test_a_floor_at_a_grazing_angle_is_not_taken_for_flying_pixels():
    keyframe = keyframe_at(0, camera_at((-1.9, 1.2, FLOOR + 0.15), 0), CAMERA, measured=True)
    assert (new_source().views([keyframe])[0].depth == keyframe.depth).mean() > 0.995


@pytest.mark.parametrize(
    ("hole", "value"), [(np.s_[20:50, 60:100], 0), (np.s_[:, -14:], np.nan), (np.s_[105:, :60], np.inf)]
)
def test_holes_and_borders_take_the_plane_around_them(hole, value):
    assert share_within(inpainted(without(hole, value))[hole], TRUTH[hole], 0.03) > 0.93


def test_a_hole_across_an_edge_takes_one_side_or_the_other():
    edge = np.abs(np.diff(TRUTH[80])).argmax()
    hole = np.s_[72:88, edge - 8 : edge + 8]
    assert np.ptp(TRUTH[hole]) > 0.5
    assert share_within(inpainted(without(hole))[hole], TRUTH[hole], 0.05) > 0.9


def test_flying_pixels_land_on_a_surface():
    truth = np.full_like(TRUTH, 4)
    truth[:, 80:] = 2
    depth = truth.copy()
    depth[:, 80] = 3
    assert set(np.unique(inpainted(depth))) == {2, 4}


def test_a_thin_pole_is_kept():
    depth = np.full_like(TRUTH, 4)
    depth[:, 80] = 2
    np.testing.assert_array_equal(inpainted(depth), depth)


def test_what_is_out_of_range_is_not_filled_with_something_nearer():
    depth = inpainted(TRUTH, max_range=2.5)
    np.testing.assert_array_equal(depth, TRUTH * (TRUTH <= 2.5))


def test_an_object_lost_in_a_hole_comes_back_when_another_view_measures_it():
    crate = KEYFRAME.image[..., 0] > KEYFRAME.image[..., 2]
    blind, source = replace(KEYFRAME, depth=without(crate)), new_source()
    assert share_within(source.views([blind])[0].depth[crate], TRUTH[crate], 0.05) < 0.5
    other = keyframe_at(1, camera_at((0.2, -0.2, 0), 0.3), CAMERA, measured=True)
    assert share_within(source.views([blind, other])[0].depth[crate], TRUTH[crate], 0.05) > 0.9
