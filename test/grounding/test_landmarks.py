"""The solver, given correct parses and true boxes."""

import numpy as np
import pytest
from support.true_scene import furnished

from camcue_ros.config import Settings
from camcue_ros.errors import NotFoundError, NotUnderstoodError
from camcue_ros.geometry.poses import pitch_of, wrap_angle, yaw_of
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.language.request import Request
from camcue_ros.language.schema import (
    ROBOT,
    ROOM,
    Constraint,
    Description,
    Part,
    Posture,
    Relation,
    Style,
    Thing,
)
from camcue_ros.query import Query

pytestmark = pytest.mark.slow
SOFA, TV, DOOR, SHELF = map(Thing, ("sofa", "television", "door", "bookshelf"))


def ground(*constraints, scene=None, **details):
    request = Request(Query("words"), Description(constraints, **details))
    return LandmarkGrounder(Settings()).ground(request, scene or furnished()[1])


def item(noun):
    return furnished()[0].named(noun)[0]


def degrees_left(pose, target):
    offset = target[:2] - pose[:2, 3]
    return np.degrees(wrap_angle(np.arctan2(offset[1], offset[0]) - yaw_of(pose)))


def test_someone_seated_faces_the_way_the_seat_does_at_seated_height():
    found = ground(Constraint(Relation.ON, SOFA), posture=Posture.SEATED)
    pose, sofa = found.camera_pose, item("sofa")
    assert sofa.gap(pose[:2, 3]) == 0
    assert pose[:2, 2] @ sofa.front > 0.9
    assert pose[2, 3] == pytest.approx(furnished()[0].floor_z + 1.2, abs=0.03)
    assert [landmark.name for landmark in found.landmarks] == ["sofa"]
    assert found.confidence > 0.5


def test_someone_entering_has_the_door_behind():
    pose, door = ground(Constraint(Relation.ENTERING, DOOR)).camera_pose, item("door")
    assert pose[:2, 3] == pytest.approx(door.centre[:2] + 0.55 * door.front, abs=0.3)
    assert pose[:2, 2] @ door.front > 0.9


def test_someone_leaning_on_a_thing_has_it_behind():
    pose = ground(Constraint(Relation.TOUCHING, SHELF)).camera_pose
    assert pose[:2, 2] @ item("bookshelf").front > 0.7


@pytest.mark.parametrize("noun", ["door", "window", "picture"])
def test_someone_with_a_flat_thing_behind_faces_out_from_its_wall(noun):
    found = ground(
        Constraint(Relation.NEAR, Thing(noun)), Constraint(Relation.BEARING, Thing(noun), degrees=180)
    )
    assert found.camera_pose[:2, 2] @ found.landmarks[0].front > 0.9
    assert found.confidence > 0.5


def test_a_thing_whose_long_distance_is_given_is_faced():
    pose = ground(Constraint(Relation.NEAR, TV, metres=2)).camera_pose
    assert abs(degrees_left(pose, item("television").centre)) < 15


def test_someone_who_only_faces_a_thing_is_close_to_it():
    pose = ground(Constraint(Relation.FACING, SHELF)).camera_pose
    assert item("bookshelf").gap(pose[:2, 3]) < 1


def test_a_distance_and_an_aim_are_kept():
    pose = ground(
        Constraint(Relation.IN_FRONT_OF, SHELF, metres=1.5), Constraint(Relation.FACING, SHELF)
    ).camera_pose
    assert item("bookshelf").gap(pose[:2, 3]) == pytest.approx(1.5, abs=0.35)
    assert abs(degrees_left(pose, item("bookshelf").centre)) < 10


@pytest.mark.parametrize("degrees", [90, -90, 0, 180])
def test_bearings_are_to_the_left(degrees):
    pose = ground(
        Constraint(Relation.NEAR, Thing("coffee table")), Constraint(Relation.BEARING, TV, degrees=degrees)
    ).camera_pose
    assert abs(wrap_angle(np.radians(degrees_left(pose, item("television").centre) - degrees))) < np.radians(
        20
    )


def test_a_thing_on_the_right_of_the_picture_is_on_the_right():
    said = Constraint(Relation.NEAR, DOOR), Constraint(Relation.IN_VIEW, TV, across=0.7)
    pose = ground(*said, style=Style.PHOTO).camera_pose
    assert -40 < degrees_left(pose, item("television").centre) < -12


def test_between_two_things():
    place = ground(Constraint(Relation.BETWEEN, DOOR, other=SHELF)).camera_pose[:2, 3]
    door, shelf = item("door").centre[:2], item("bookshelf").centre[:2]
    detour = np.linalg.norm(place - door) + np.linalg.norm(place - shelf) - np.linalg.norm(door - shelf)
    assert detour < 0.6
    assert min(np.linalg.norm(place - door), np.linalg.norm(place - shelf)) > 0.2 * np.linalg.norm(
        door - shelf
    )


def test_the_robots_own_place_turned_left():
    robot = furnished()[1].object_map.robot_camera_pose
    pose = ground(Constraint(Relation.ON, Thing(ROBOT)), turn_degrees=90).camera_pose
    assert pose[:3, 3] == pytest.approx(robot[:3, 3])
    assert wrap_angle(yaw_of(pose) - yaw_of(robot)) == pytest.approx(np.pi / 2, abs=0.03)


def test_a_stated_height_and_tilt_are_kept():
    pose = ground(Constraint(Relation.NEAR, DOOR), height=0.4, pitch_degrees=20).camera_pose
    assert pose[2, 3] == pytest.approx(furnished()[0].floor_z + 0.4, abs=0.03)
    assert np.degrees(pitch_of(pose)) == pytest.approx(20)


def test_ambiguous_words_give_a_low_confidence_and_alternatives():
    found = ground(Constraint(Relation.ON, Thing(ROOM, part=Part.CORNER)))
    assert found.confidence < 0.5
    assert len(found.alternatives) >= 2
    assert all(
        np.linalg.norm((other.camera_pose - found.camera_pose)[:2, 3]) > 2 for other in found.alternatives
    )


def test_an_object_never_seen_is_refused_by_name():
    with pytest.raises(NotFoundError, match="canoe"):
        ground(Constraint(Relation.NEAR, Thing("canoe")), Constraint(Relation.FACING, TV))
    with pytest.raises(NotFoundError, match="aquarium"):
        ground(Constraint(Relation.ON, SOFA), Constraint(Relation.FACING, Thing("aquarium")))


def test_looking_at_something_that_is_no_object_is_not_refused():
    found = ground(Constraint(Relation.ON, SOFA), Constraint(Relation.FACING, Thing("sunset")))
    assert item("sofa").gap(found.camera_pose[:2, 3]) == 0


def test_being_on_something_that_hangs_on_a_wall_is_being_at_it():
    pose, picture = ground(Constraint(Relation.ON, Thing("picture"))).camera_pose, item("picture")
    assert abs(degrees_left(pose, picture.centre)) < 30


def test_a_detail_never_seen_does_not_stop_a_pose_that_is_clear_without_it():
    clear = Constraint(Relation.ON, SOFA), Constraint(Relation.FACING, TV)
    found = ground(*clear, Constraint(Relation.IN_VIEW, Thing("canoe")))
    assert found.camera_pose == pytest.approx(ground(*clear).camera_pose)


def test_words_with_no_place_are_not_understood():
    with pytest.raises(NotUnderstoodError):
        ground()
