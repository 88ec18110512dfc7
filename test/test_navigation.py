import numpy as np
import pytest
from support.true_scene import furnished

from camcue_ros.geometry.poses import camera_at, wrap_angle, yaw_of
from camcue_ros.navigation import base_goal
from camcue_ros.perception.structure.floor_plan import FloorPlan


def open_floor(cells=60):
    free = np.pad(np.ones((cells, cells), bool), 1)
    return FloorPlan(np.zeros(2), 0.1, -0.3, free, free.copy(), ~free, np.zeros(free.shape))


@pytest.mark.parametrize("seed", range(10))
def test_on_open_floor_the_mounted_camera_lands_on_the_imagined_one(seed):
    rng = np.random.default_rng(seed)
    camera = camera_at([*rng.uniform(2, 4, 2), 1.6], rng.uniform(-3, 3), -0.2)
    mount = camera_at(rng.uniform(-0.4, 0.4, 3), rng.uniform(-3, 3), rng.uniform(-0.5, 0.5))
    goal = base_goal(camera, mount, open_floor(), 0.25)
    assert (goal @ mount)[:2, 3] == pytest.approx(camera[:2, 3])
    assert wrap_angle(yaw_of(goal @ mount) - yaw_of(camera)) == pytest.approx(0, abs=1e-9)
    assert goal[2] == pytest.approx([0, 0, 1, -0.3])


def test_the_goal_is_not_behind_a_wall():
    plan = open_floor()
    plan.wall[:, 30] = True
    plan.free[:, 18:31] = False  # a deep desk against that wall
    assert base_goal(camera_at([2.8, 3, 1.2], 0), None, plan, 0.25)[0, 3] == pytest.approx(1.5)


def test_no_goal_where_the_robot_does_not_fit():
    assert base_goal(camera_at([0.2, 0.2, 1], 0), None, open_floor(4), 0.25) is None


@pytest.mark.slow
@pytest.mark.parametrize("radius", [0.15, 0.3])
def test_a_pose_on_the_sofa_gives_a_clear_goal_beside_it(radius):
    room, scene = furnished()
    (sofa,) = room.named("sofa")
    place = base_goal(camera_at(sofa.centre, sofa.yaw), None, scene.floor_plan, radius)[:2, 3]
    assert room.clearance(place) >= radius - 0.03
    assert sofa.gap(place) < 1.0
