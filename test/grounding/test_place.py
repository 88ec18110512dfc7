import numpy as np

from camcue_ros.grounding import place
from camcue_ros.language.schema import Constraint, Relation, Thing
from camcue_ros.object_map.objects import Kind, box


def test_level_with_a_flat_thing_is_out_from_it_and_not_along_its_wall():
    door = box("door", 1.0, np.zeros(3), np.array([0.9, 0.05, 2.0]), 0.0, np.array([0.0, 1.0]), Kind.THING)
    places = np.array([[0.0, 1.0], [1.4, 0.1]])
    out, along = place.fit(places, Constraint(Relation.LEVEL_WITH, Thing("door")), door, None)
    assert out > 20 * along


def test_a_distance_is_to_the_body_of_a_deep_thing_and_to_the_face_of_a_flat_one():
    def best_gap(depth):
        thing = box(
            "thing", 1.0, np.zeros(3), np.array([2.0, depth, 1.0]), 0.0, np.array([0.0, 1.0]), Kind.THING
        )
        gaps = np.arange(0, 4, 0.01)
        places = np.stack([0 * gaps, gaps + depth / 2], 1)
        constraint = Constraint(Relation.NEAR, Thing("thing"), metres=2)
        return gaps[place.fit(places, constraint, thing, None).argmax()]

    assert 1.7 < best_gap(1.0) < 1.8
    assert best_gap(0.02) > 1.95
