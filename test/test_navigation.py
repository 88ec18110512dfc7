from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.true_scene import furnished

from camcue_ros.geometry.poses import camera_at, make_pose, wrap_angle, yaw_of
from camcue_ros.navigation import PlannerGrid, base_goal, with_tables
from camcue_ros.object_map.floor_plan import FloorPlan, Wall
from camcue_ros.object_map.map import Level, ObjectMap
from camcue_ros.object_map.objects import MapObject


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


@pytest.mark.parametrize("x", [2.8, 2.95])
def test_the_goal_is_not_behind_a_wall(x):
    plan = replace(open_floor(), walls=(Wall(np.array([3.0, 3]), np.array([-1.0, 0]), 6.0, 12.0),))
    plan.wall[:, 30] = True
    plan.free[:, 18:31] = False  # a deep desk against that wall
    assert base_goal(camera_at([x, 3, 1.2], 0), None, plan, 0.25)[0, 3] == pytest.approx(1.5)


def test_no_goal_where_the_robot_does_not_fit():
    assert base_goal(camera_at([0.2, 0.2, 1], 0), None, open_floor(4), 0.25) is None


@pytest.mark.slow
@pytest.mark.parametrize("radius", [0.15, 0.3])
def test_a_pose_on_the_sofa_gives_a_clear_goal_beside_it(radius):
    room, scene = furnished()
    (sofa,) = room.named("sofa")
    place = base_goal(camera_at(sofa.centre, sofa.yaw), None, scene.object_map.floor_plan, radius)[:2, 3]
    assert room.clearance(place) >= radius - 0.03
    assert sofa.gap(place) < 1.0


class Flat:
    """Two rooms of 4 by 4 m in a planner's grid, with a door at y = 3. Its places are in the grid's axes."""

    def __init__(self, seed=0, door=0.9):
        rng = np.random.default_rng(seed)
        turn = Rotation.from_euler("z", rng.uniform(-3, 3)).as_matrix()
        self.origin = make_pose(turn, [*rng.uniform(-50, 50, 2), 0])
        self.values = np.pad(np.zeros((78, 158), np.int8), 1, constant_values=100)
        self.values[:, 80] = 100
        self.values[60 - round(door * 10) : 60 + round(door * 10), 80] = 0
        nothing = np.zeros((240, 240), bool)  # the camera has seen neither floor nor walls
        self.plan = FloorPlan(
            self.origin[:2, 3] - 12, 0.1, 0.0, nothing, nothing, nothing, np.zeros(nothing.shape)
        )

    def world(self, x, y, z=0.0):
        return (self.origin @ [x, y, z, 1])[:3]

    def grid(self, robot=(1, 1), is_costmap=False):
        return PlannerGrid(self.values.copy(), 0.05, self.origin, self.world(*robot), is_costmap)

    def goal(self, x, y, *grids, radius=0.25):
        goal = base_goal(camera_at(self.world(x, y, 1.2), 0), None, self.plan, radius, grids or [self.grid()])
        return None if goal is None else (np.linalg.inv(self.origin) @ goal)[:2, 3]


@pytest.mark.parametrize("seed", range(8))
def test_a_goal_is_clear_of_what_is_occupied_or_unknown_in_a_turned_grid(seed):
    flat, rng = Flat(seed), np.random.default_rng(seed)
    assert flat.goal(6.02, 2.01) == pytest.approx([6.02, 2.01])
    flat.values[10:30, 110:130] = -1
    flat.values[55:65, 130:140] = 70  # probably occupied
    unfree = (np.argwhere(flat.values != 0)[:, ::-1] + 0.5) * 0.05
    for wanted in [(6, 1), (6.75, 3), (7.9, 3.9), *rng.uniform([0.2, 0.2], [7.8, 3.8], (3, 2))]:
        radius = rng.uniform(0.1, 0.35)
        place = flat.goal(*wanted, radius=radius)
        assert np.linalg.norm((np.abs(unfree - place) - 0.025).clip(0), axis=1).min() >= radius
        assert np.linalg.norm(place - wanted) < 1.1


@pytest.mark.parametrize("seed", range(4))
def test_a_room_that_the_robot_cannot_enter_gets_no_goal_behind_its_wall(seed):
    shut, narrow = Flat(seed, door=0), Flat(seed, door=0.4)
    assert shut.goal(4.4, 1) is None
    assert shut.goal(4.4, 1, shut.grid(robot=(7, 3))) == pytest.approx([4.4, 1])
    assert narrow.goal(7.5, 1) is None
    assert narrow.goal(7.5, 1, radius=0.15) == pytest.approx([7.5, 1])


def test_unknown_cells_are_no_way_through_and_the_edge_is_unknown():
    flat = Flat()
    flat.values[51:69, 80] = -1
    assert flat.goal(7.5, 1) is None
    flat.values[:] = 0
    assert flat.goal(9, 2)[0] == pytest.approx(7.7, abs=0.06)
    assert flat.goal(12, 2) is None
    assert flat.goal(2, 2, flat.grid(robot=(-3, 2))) is None


def test_a_robot_docked_against_a_wall_leaves_on_its_own_side():
    flat = Flat(door=0)
    docked = flat.grid(robot=(3.97, 1))
    assert flat.goal(2, 2, docked) == pytest.approx([2, 2])
    assert flat.goal(6, 2, docked) is None


def test_a_costmaps_inflation_is_no_obstacle_and_every_grid_has_a_say():
    flat = Flat()
    static = flat.grid()
    flat.values[flat.values == 0] = 98
    assert flat.goal(6, 1, static, flat.grid(is_costmap=True)) == pytest.approx([6, 1])
    flat.values[51:69, 80] = 99  # the planner's robot is too wide for the door
    assert flat.goal(7.5, 1, static, flat.grid(is_costmap=True)) is None


def test_a_goal_keeps_clear_of_a_table_that_only_the_camera_saw():
    flat = Flat()
    flat.plan.height[np.linalg.norm(flat.plan.centres() - flat.world(2, 2)[:2], axis=-1) < 0.6] = 0.75
    assert 0.8 < np.linalg.norm(flat.goal(2, 2) - [2, 2]) < 1.0
    flat.values[32:48, 32:48] = 100  # a laser's obstacle that the view passes over
    assert 0.8 < np.linalg.norm(flat.goal(2, 2) - [2, 2]) < 1.0


@pytest.mark.parametrize("height", [-2.7, 2.7])
def test_a_grid_gives_no_goal_on_another_storey(height):
    flat = Flat()
    assert flat.goal(2, 2, flat.grid(robot=(1, 1, height))) is None


@pytest.mark.parametrize("name, confidence", [("dining table", 0.9), ("table", 0.4), ("workbench", 0.9)])
def test_the_goal_is_not_under_a_table_whose_top_was_never_seen(name, confidence):
    table = MapObject(name, confidence, np.array([3.0, 3, 0.1]), np.array([2, 1, 0.8]), 0.0, np.zeros(2))
    plan = with_tables(ObjectMap((table,), (Level(open_floor()),)))
    goal = base_goal(camera_at([3, 3.2, 1.2], 0), None, plan, 0.25)
    assert 0.25 <= table.distance(goal[:2, 3]) < 0.5
