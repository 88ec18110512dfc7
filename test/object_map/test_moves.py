"""A named thing that has left its place, and the things like it that appear afterwards."""

import numpy as np
import pytest

from camcue_ros.object_map.edits import Edit, Edits, named
from camcue_ros.object_map.objects import MapObject

MINUTE = 60 * 10**9


def armchair(identity, x, minutes):
    place, size, stamp_ns = np.array([x, 0, 0.4]), np.full(3, 0.8), minutes * MINUTE
    return MapObject(
        "armchair",
        0.9,
        place,
        size,
        0.0,
        np.zeros(2),
        id=identity,
        first_seen_ns=stamp_ns,
        last_seen_ns=stamp_ns,
    )


@pytest.mark.parametrize(
    "minutes, places",
    [pytest.param(62, [], id="on the same tour"), pytest.param(24 * 60, [3], id="the next day")],
)
def test_a_second_one_takes_the_name_from_a_moved_thing_only_if_either_could_be_it(minutes, places):
    edits = Edits.of([Edit(named(armchair(1, 0, 1), "Nan's seat"), "armchair")])
    listed = edits.over([armchair(3, 6, minutes), armchair(2, 3, 60)], lambda *_: True)
    assert len(listed) == 2
    assert [item.centre[0] for item in listed if item.own_names and item.id == 1] == places
