import numpy as np
import pytest
import torch

from camcue_ros.grounding import place
from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.grounding.habits import Habit
from camcue_ros.grounding.sightlines import Sightlines
from camcue_ros.language.schema import Constraint, Relation, Thing
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.objects import Kind, box


def fit(places, constraint, size):
    thing = box("thing", 1.0, np.zeros(3), np.array(size), 0.0, np.array([0.0, 1.0]), Kind.THING)
    ones = torch.ones(len(places))
    grid = PoseGrid(FloorPlan.blank(places, 0.0), places, np.zeros(1), 0.0, 0.01, ones, ones)
    cue = place.Cue(constraint, Habit(), Sightlines([thing], grid), None, False, torch.zeros(1, 1))
    return place.fit(cue)[0].numpy()


def test_level_with_a_flat_thing_is_out_from_it_and_not_along_its_wall():
    places = np.array([[0.0, 1.0], [1.4, 0.1]])
    out, along = fit(places, Constraint(Relation.LEVEL_WITH, Thing("door")), [0.9, 0.05, 2.0])
    assert out > 20 * along


@pytest.mark.parametrize(("depth", "gap"), [(1.0, 1.75), (0.02, 2.0)])
def test_a_distance_is_to_the_body_of_a_deep_thing_and_to_the_face_of_a_flat_one(depth, gap):
    gaps = np.arange(0, 4, 0.01)
    places = np.stack([0 * gaps, gaps + depth / 2], 1)
    fits = fit(places, Constraint(Relation.NEAR, Thing("thing"), metres=2), [2.0, depth, 1.0])
    assert gaps[fits.argmax()] == pytest.approx(gap, abs=0.04)
