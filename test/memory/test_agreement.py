from dataclasses import replace

import numpy as np
import pytest
from support.messages import planar
from support.visits import at_dusk, first_visit, in_map, other_room, rearranged, second_visit, without_depth

from camcue_ros.geometry.poses import invert
from camcue_ros.memory.agreement import Agreement, agreement

pytestmark = pytest.mark.slow
cameras = pytest.mark.parametrize("camera", [list, without_depth])


@cameras
@pytest.mark.parametrize("change", [at_dusk, rearranged])
def test_the_same_map_agrees_whatever_happened_in_the_room(camera, change):
    frames = in_map(planar(0.06, -0.05, 0.01), change(second_visit()))
    found = agreement(camera(frames), camera(first_visit()))
    assert found.agrees and not found.contradicts


@cameras
def test_a_room_not_seen_before_contradicts_nothing(camera):
    assert not agreement(camera(other_room()), camera(first_visit())).contradicts


@cameras
@pytest.mark.parametrize("origin", [planar(0.8, 0.6, 0), planar(4e5, 5e6, 2)], ids=["a metre", "far away"])
def test_a_new_origin_contradicts(camera, origin):
    found = agreement(camera(in_map(origin, second_visit())), camera(first_visit()))
    assert found.contradicts and not found.agrees


def test_depth_tells_that_another_room_was_put_in_the_place_of_this_one():
    origin = first_visit()[0].camera_pose @ invert(other_room()[0].camera_pose)
    assert agreement(in_map(origin, other_room()), first_visit()).contradicts


def test_darkness_is_no_evidence():
    dark = [replace(frame, image=np.zeros_like(frame.image), depth=None) for frame in first_visit()[:3]]
    assert agreement(dark, first_visit()[:3]) == agreement(first_visit()[:3], dark) == Agreement()
    assert agreement(dark, []) == Agreement()
