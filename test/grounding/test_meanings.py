"""Habits fill in what the words leave open, and never overrule them."""

import numpy as np
import pytest
from support.random_rooms import FURNITURE, RandomRoom, degrees_off

from camcue_ros.config import Settings
from camcue_ros.geometry.poses import wrap_angle, yaw_of
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.language.request import Request
from camcue_ros.language.schema import Constraint, Description, Part, Posture, Relation, Style, Thing
from camcue_ros.perception.supplied import SuppliedMap
from camcue_ros.query import Query


def ground(room, *constraints, **details):
    request = Request(Query("words"), Description(constraints, **details))
    return LandmarkGrounder(Settings()).ground(request, SuppliedMap(Settings(), room.map).scene())


def placings(room):
    """Yield ways to be placed that each imply a heading, with the farthest gap, and another thing."""
    names = room.rng.permutation(list(FURNITURE)).tolist()
    for relation, name, gap in [
        (Relation.ENTERING, "door", 1.0),
        (Relation.ON, "sofa", 0.1),
        (Relation.NEAR, names[0], 1.0),
        (Relation.AT, names[1], 1.0),
    ]:
        other = room.rng.choice([each for each in names if each != name])
        yield Constraint(relation, Thing(name)), gap, Thing(str(other))


@pytest.mark.parametrize("seed", range(6))
def test_whoever_faces_a_thing_has_it_ahead_and_stays_where_the_words_say(seed):
    room = RandomRoom(seed)
    for placing, gap, other in placings(room):
        posture = Posture.SEATED if placing.relation is Relation.ON else None
        found = ground(room, placing, Constraint(Relation.FACING, other), posture=posture)
        place = found.camera_pose[:2, 3]
        assert degrees_off(room[other.noun], place, yaw_of(found.camera_pose)) < 2
        assert room[placing.thing.noun].distance(place) < gap


@pytest.mark.parametrize(
    ("degrees", "within"), [(180, 17), (90, 27), (-90, 27), (-60, 17), (30, 17), (150, 17)]
)
def test_a_stated_bearing_holds_however_the_walls_run(degrees, within):
    room = RandomRoom(1000 + degrees)
    for placing, gap, other in placings(room):
        pose = ground(room, placing, Constraint(Relation.BEARING, other, degrees=degrees)).camera_pose
        assert degrees_off(room[other.noun], pose[:2, 3], yaw_of(pose) + np.radians(degrees)) < within
        assert room[placing.thing.noun].distance(pose[:2, 3]) < gap


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("degrees", [90, -90])
def test_a_thing_on_one_side_of_a_photograph_is_never_on_the_other(seed, degrees):
    room = RandomRoom(seed)
    for placing, _, other in placings(room):
        beside = Constraint(Relation.BEARING, other, degrees=degrees)
        pictured = Constraint(Relation.IN_VIEW, other, across=-degrees / 150)
        for side in (beside, pictured):
            pose = ground(room, placing, side, style=Style.PHOTO).camera_pose
            assert degrees_off(room[other.noun], pose[:2, 3], yaw_of(pose) + np.radians(degrees)) < 95


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_faced_corner_is_on_its_stated_side_as_the_viewer_looks_into_the_room(seed, side):
    room = RandomRoom(seed)
    corner = Constraint(Relation.FACING, Thing("room", ("far", side), part=Part.CORNER))
    pose = ground(room, Constraint(Relation.ON, Thing("sofa")), corner, posture=Posture.SEATED).camera_pose
    x, y = room["sofa"].front
    turn = np.degrees(wrap_angle(yaw_of(pose) - np.arctan2(y, x)))
    assert 0 < (turn if side == "left" else -turn) < 65


@pytest.mark.parametrize("seed", range(4))
def test_the_side_of_the_room_is_not_the_one_that_a_seat_faces(seed):
    room = RandomRoom(seed)
    x, y = room["sofa"].front
    side = "left" if (room.origin - room["sofa"].centre[:2]) @ (-y, x) > 0 else "right"  # the farther one
    edge = Constraint(Relation.FACING, Thing("room", (side,), part=Part.EDGE))
    pose = ground(room, Constraint(Relation.ON, Thing("sofa")), edge, posture=Posture.SEATED).camera_pose
    turn = np.degrees(wrap_angle(yaw_of(pose) - np.arctan2(y, x)))
    assert (turn if side == "left" else -turn) > 25


@pytest.mark.parametrize("seed", range(3))
def test_a_heading_that_the_words_leave_open_still_follows_the_walls(seed):
    room = RandomRoom(seed)
    pose = ground(room, Constraint(Relation.NEAR, Thing("floor lamp"))).camera_pose
    assert abs(wrap_angle(4 * (yaw_of(pose) - room.yaw))) / 4 < np.radians(8)


@pytest.mark.parametrize("seed", range(3))
def test_words_that_go_against_habit_are_less_sure_since_they_may_be_misread(seed):
    room, seat = RandomRoom(seed), Constraint(Relation.ON, Thing("sofa"))
    usual = ground(room, seat, posture=Posture.SEATED).camera_pose
    turns = {
        name: degrees_off(room[name], usual[:2, 3], yaw_of(usual)) for name in FURNITURE.keys() - {"sofa"}
    }
    ahead, aside = (
        ground(room, seat, Constraint(Relation.FACING, Thing(name)), posture=Posture.SEATED)
        for name in (min(turns, key=turns.get), max(turns, key=turns.get))
    )
    assert aside.confidence < ahead.confidence - 0.1


def test_a_word_that_was_not_used_leaves_the_pose_and_lowers_a_high_confidence():
    room = RandomRoom(0)
    said = Constraint(Relation.AT, Thing("desk")), Constraint(Relation.FACING, Thing("desk"))
    whole, partial = ground(room, *said), ground(room, *said, unused_words=("askew",))
    assert np.array_equal(partial.camera_pose, whole.camera_pose)
    assert 0.7 < partial.confidence < min(0.9, whole.confidence - 0.05)
