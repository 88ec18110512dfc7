"""Corridors, doorways, areas and corners, on plans of plain rectangles."""

from types import SimpleNamespace

import numpy as np
import pytest

from camcue_ros.grounding.reference import Resolver
from camcue_ros.language.schema import ROOM, Anchor, Part, Thing
from camcue_ros.object_map import areas
from camcue_ros.object_map.floor_plan import FloorPlan, Wall
from camcue_ros.object_map.objects import Kind, box

EAST_WALL = Wall(np.array([6.0, 3.5]), np.array([-1.0, 0.0]), 5.0, 10.0)


def plan_with_passage(width):
    """A 5 m square room, and a passage 5 m long that leaves by the middle of its east wall."""
    inside = np.zeros((70, 120), bool)
    inside[10:60, 10:60] = True
    inside[35 - round(5 * width) : 35 + round(5 * width), 60:110] = True
    return FloorPlan(np.zeros(2), 0.1, 0.0, inside, inside, ~inside, np.zeros(inside.shape), (EAST_WALL,))


def thing_at(name, x, y, confidence=1.0, size=(0.6, 0.6)):
    return box(name, confidence, np.array([x, y, 0.5]), np.array([*size, 1.0]), 0.0, np.zeros(2), Kind.THING)


def test_a_corridor_is_the_narrow_floor_and_runs_along_it():
    (corridor,) = areas.corridors(plan_with_passage(1.6), "corridor")
    assert corridor.centre[:2] == pytest.approx([8.5, 3.5], abs=0.2)
    assert abs(corridor.axes[0, 0]) == pytest.approx(1)


def test_a_plain_room_has_no_corridor():
    assert areas.corridors(plan_with_passage(0), "corridor") == []


@pytest.mark.parametrize(("width", "count"), [(0.8, 1), (1.6, 1), (3.0, 0)])
def test_a_doorway_may_be_as_wide_as_double_doors(width, count):
    assert len(areas.openings(plan_with_passage(width))) == count


def test_different_things_mark_out_an_area_better_than_one_thing_twice():
    twice = [thing_at("stove", 2, 2, 0.8), thing_at("stove", 3, 2, 0.8)]
    different = [thing_at("sink", 9, 3, 0.7), thing_at("stove", 10, 3, 0.7)]
    best, _ = areas.area("kitchen", twice + different, plan_with_passage(1.6))
    assert best.centre[0] == pytest.approx(9.5, abs=0.2)


def test_the_corner_between_two_like_things_is_near_both():
    found = {
        ROOM: [thing_at(ROOM, 0, 0, size=(6, 6))],
        "desk": [thing_at("desk", -0.3, 2.7), thing_at("desk", 2.7, -0.3)],
    }
    resolver = Resolver(SimpleNamespace(find=found.get, phrases={}))
    corner = Thing(ROOM, (), (Anchor(Thing("desk", ("other",))),), Part.CORNER, Anchor(Thing("desk")))
    best = resolver.resolve(corner)[0]
    assert best.landmark.centre[:2] == pytest.approx([2.75, 2.75])
    assert best.weight > 0.5
