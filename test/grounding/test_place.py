import numpy as np

from camcue_ros.grounding import place
from camcue_ros.language.schema import Constraint, Relation, Thing
from camcue_ros.scene.structure import box


def test_level_with_a_flat_thing_is_out_from_it_and_not_along_its_wall():
    door = box("door", 1.0, np.zeros(3), np.array([0.9, 0.05, 2.0]), 0.0, np.array([0.0, 1.0]))
    places = np.array([[0.0, 1.0], [1.4, 0.1]])
    out, along = place.fit(places, Constraint(Relation.LEVEL_WITH, Thing("door")), door, None)
    assert out > 20 * along
