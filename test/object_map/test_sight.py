import numpy as np
import pytest
from support.staged_room import box_surface

from camcue_ros.object_map.floor_plan import FloorPlan, Wall
from camcue_ros.object_map.map import Surfaces
from camcue_ros.object_map.objects import POINT_SPACING
from camcue_ros.object_map.sight import Horizon, Panorama

EAST = np.array([1.0, 0])


def in_the_open(points):
    return Surfaces(FloorPlan.blank(points[:, :2], 0.0), points)


def divided():
    """A wall along x = 0 that faces east, with a doorway from y = 1 to 2."""
    plan = FloorPlan.blank(np.array([[-5.0, -5], [5, 5]]), 0.0, (Wall(np.zeros(2), EAST, 10.0, 20.0),))
    x, y = np.moveaxis(plan.centres(), -1, 0)
    plan.wall[:] = (np.abs(x) < 0.06) & ((y < 1) | (y > 2))
    return plan


@pytest.mark.parametrize("half_side", [0.5, 1.0, 2.5])
def test_nothing_shows_through_the_surfaces_of_a_closed_room(half_side):
    random = np.random.default_rng(0)
    eye = np.array([100.0, -50, 1])
    directions = random.normal(size=(500, 3))
    on_walls = half_side * directions / np.abs(directions).max(1, keepdims=True)
    panorama = Panorama(in_the_open(box_surface(eye, [2 * half_side] * 3, POINT_SPACING)), eye)
    assert panorama.reaches(eye + on_walls).all()
    assert panorama.reaches(eye + 2 * on_walls).mean() < 0.1


def test_what_the_viewer_leans_on_hides_nothing():
    panorama = Panorama(in_the_open(box_surface((0.25, 0, 0), (0.02, 0.3, 0.3), POINT_SPACING)), np.zeros(3))
    assert panorama.reaches(np.array([[3.0, 0, 0]])).all()


def test_the_next_room_shows_only_through_the_doorway():
    random = np.random.default_rng(0)
    for eye in random.uniform((0.5, -3), (4, 4), (20, 2)):
        places = random.uniform(-4, 4, (200, 2))
        crossing = eye[1] + (places[:, 1] - eye[1]) * eye[0] / (eye[0] - places[:, 0])
        is_beyond, from_doorway = places[:, 0] < -0.3, np.abs(crossing - 1.5)
        is_seen = Horizon(divided(), eye).reaches(places)
        assert is_seen[(places[:, 0] > 0) | (is_beyond & (from_doorway < 0.3))].all()
        assert not is_seen[is_beyond & (from_doorway > 0.8)].any()


def test_a_thing_on_a_wall_shows_on_the_side_that_it_faces():
    at_wall, both_sides = np.array([-0.1, -2]), np.array([[2.0, -2], [-2, -2]])
    assert Horizon(divided(), at_wall).reaches(both_sides).tolist() == [True, True]
    assert Horizon(divided(), at_wall, EAST).reaches(both_sides).tolist() == [True, False]
    assert Horizon(divided(), at_wall, -EAST).reaches(both_sides).tolist() == [False, True]
    assert Horizon(divided(), np.array([0.25, -2]), EAST).reaches(both_sides).tolist() == [True, False]


def test_a_wall_hides_what_is_just_behind_it_but_not_a_recess():
    surfaces = Surfaces(divided(), box_surface((0, -2, 1), (0.02, 2, 2), POINT_SPACING))
    panorama, behind = Panorama(surfaces, np.array([3.0, -2, 1])), np.array([[-0.3, -2, 1], [-3, -2, 1]])
    assert panorama.reaches(behind).tolist() == [False, False]
    assert panorama.reaches(behind, is_in_recess=True).tolist() == [True, False]
