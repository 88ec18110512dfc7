import numpy as np
import pytest
import torch

from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.grounding.sightlines import Sightlines
from camcue_ros.object_map.floor_plan import FloorPlan, Wall
from camcue_ros.object_map.objects import Kind, box

EAST, NORTH = np.eye(2)


@pytest.mark.parametrize(
    ("name", "x", "depth", "front", "from_east_and_west"),
    [
        ("picture", -0.02, 0.04, EAST, [True, False]),
        ("picture", -0.12, 0.04, -EAST, [False, True]),
        ("window", -0.35, 0.6, EAST, [True, True]),
        ("door", -0.05, 0.1, EAST, [True, True]),
        ("shelf", -0.25, 0.3, NORTH, [False, True]),
        ("plant", 0.28, 0.3, -EAST, [True, False]),
    ],
)
def test_a_thing_by_a_wall_shows_on_its_own_side(name, x, depth, front, from_east_and_west):
    wall = Wall(np.zeros(2), EAST, 6.0, 15.0)
    plan = FloorPlan.blank(np.array([[-3.0, -3.0], [3.0, 3.0]]), 0.0, (wall,))
    plan.wall[wall.distance(plan.centres()) < 0.06] = True
    thing = box(name, 1.0, np.array([x, 0, 1]), np.array([depth, 0.9, 1]), 0.0, front, Kind.THING)
    places = np.array([[2.0, 1], [-2, 1]])
    grid = PoseGrid(plan, places, np.zeros(1), 0.0, 0.01, torch.ones(2), torch.ones(2))

    assert (Sightlines([thing], grid).in_sight()[0] == 1).tolist() == from_east_and_west
