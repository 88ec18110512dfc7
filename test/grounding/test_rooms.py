"""What words must mean in small rooms of boxes, given correct parses."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.grounding.reference import Resolver
from camcue_ros.language.request import Request
from camcue_ros.language.schema import (
    Anchor,
    Constraint,
    Description,
    Link,
    Part,
    Posture,
    Relation,
    Thing,
)
from camcue_ros.object_map.file import parse_map
from camcue_ros.query import Query
from camcue_ros.views.scene import Scene

FLOOR = ("floor", (3, 2.5, -0.05), (6, 5, 0.1))
SINGLE_BED = ("bed", (1.0, 0.45, 0.3), (2.0, 0.9, 0.6))  # in a corner, so its feet are toward +x
BATH = ("bathtub", (5.2, 4.6, 0.3), (1.6, 0.8, 0.6))


def room(*boxes, turn=0.0):
    rotation = Rotation.from_euler("z", turn)
    objects = [
        {"name": name, "centre": rotation.apply(centre).tolist(), "size": size, "yaw": turn}
        for name, centre, size in (FLOOR, *boxes)
    ]
    return parse_map(json.dumps({"floor_z": 0, "objects": objects}))


def pose_in(boxes, *constraints, turn=0.0, **details):
    """The place and the direction of view, along the room's own axes."""
    scene = Scene(room(*boxes, turn=turn), Intrinsics.from_field_of_view(640, 480, 1.1))
    request = Request(Query("words"), Description(constraints, **details))
    pose = LandmarkGrounder(Settings()).ground(request, scene).camera_pose
    return Rotation.from_euler("z", -turn).apply([pose[:3, 3], pose[:3, 2]])[:, :2]


@pytest.mark.parametrize("turn", [0.0, 0.6, -2.3])
def test_someone_lying_on_a_bed_looks_from_its_head_toward_its_foot(turn):
    place, ahead = pose_in(
        [SINGLE_BED], Constraint(Relation.ON, Thing("bed")), posture=Posture.LYING, turn=turn
    )
    assert 0 < place[0] < 1
    assert 0 < place[1] < 0.9
    assert ahead[0] > 0.9


def test_someone_in_a_bath_is_along_it_and_someone_on_its_edge_is_not():
    inside = Constraint(Relation.ON, Thing("bathtub"))
    assert pose_in([BATH], inside, posture=Posture.SEATED)[1][0] < -0.9
    on_edge = Constraint(Relation.ON, Thing("bathtub", part=Part.EDGE))
    assert abs(pose_in([BATH], on_edge, posture=Posture.SEATED)[1][1]) > 0.9


def test_someone_lying_down_still_faces_what_the_words_say():
    television = ("television", (1.0, 4.9, 1.2), (1.0, 0.1, 0.6))
    words = Constraint(Relation.ON, Thing("bed")), Constraint(Relation.FACING, Thing("television"))
    assert pose_in([SINGLE_BED, television], *words, posture=Posture.LYING)[1][1] > 0.9


def test_the_habit_of_facing_along_the_walls_takes_nobody_out_from_between_two_things():
    boxes = [
        ("lamp", (4.9, 3.0, 0.8), (0.3, 0.3, 1.6)),
        ("stool", (3.1, 1.2, 0.3), (0.4, 0.4, 0.6)),
        ("plant", (1.1, 0.9, 0.5), (0.4, 0.4, 1.0)),
    ]
    between = Constraint(Relation.BETWEEN, Thing("lamp"), Thing("stool"))
    place, _ = pose_in(boxes, between, Constraint(Relation.FACING, Thing("plant")))
    to_lamp, to_stool = (complex(*(centre[:2] - place)) for _, centre, _ in boxes[:2])
    assert abs(np.angle(to_lamp / to_stool, deg=True)) > 135


def odds_of_the_first(thing, *boxes):
    weights = {each.landmark.centre[0]: each.weight for each in Resolver(room(*boxes)).resolve(thing)}
    return weights[boxes[0][1][0]] / weights[boxes[1][1][0]]


@pytest.mark.parametrize(("link", "first", "second"), [(Link.NEAR, 4.0, 4.7), (Link.FAR, 4.7, 4.0)])
def test_the_nearest_or_farthest_is_meant_even_across_the_room(link, first, second):
    plants = [("plant", (x, 1, 0.4), (0.3, 0.3, 0.8)) for x in (first, second)]
    fridge = ("fridge", (0.4, 1, 0.9), (0.7, 0.7, 1.8))
    assert odds_of_the_first(Thing("plant", anchors=(Anchor(Thing("fridge"), link),)), *plants, fridge) > 5


def test_every_chair_along_a_table_is_as_much_by_it():
    chairs = [("chair", (x, 3.0, 0.45), (0.5, 0.5, 0.9)) for x in (3.0, 1.5)]
    table = ("table", (3, 2.2, 0.4), (4, 1, 0.8))
    assert odds_of_the_first(
        Thing("chair", anchors=(Anchor(Thing("table")),)), *chairs, table
    ) == pytest.approx(1)


def test_the_largest_is_meant_more_surely_than_the_large_one():
    boxes = [("box", (x, 1, side / 2), (side, side, side)) for x, side in ((1, 0.6), (3, 0.48))]
    large, largest = (odds_of_the_first(Thing("box", (word,)), *boxes) for word in ("large", "largest"))
    assert 1 < large < 3 < largest
