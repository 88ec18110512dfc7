"""From people's words to poses, on a map of boxes. The sentences are model-written."""

import json
from dataclasses import replace

import numpy as np
import pytest

from camcue_ros.config import Settings
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.object_map.file import parse_map
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query

pytestmark = pytest.mark.slow
CLASSROOM = [
    ("floor", (4, 3, -0.05), (8, 6, 0.1)),
    ("whiteboard", (7.95, 3, 1.5), (0.05, 2.5, 1.1)),
    ("sink", (1, 5.7, 0.85), (0.6, 0.5, 0.2)),
    ("fridge", (0.4, 1, 0.9), (0.7, 0.7, 1.8)),
    *(("chair", (3.5, y, 0.45), (0.5, 0.5, 0.9)) for y in (1.5, 2.5, 3.5, 4.5)),
]


@pytest.fixture(scope="module")
def ask():
    objects = [{"name": name, "centre": centre, "size": size} for name, centre, size in CLASSROOM]
    pipeline = Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": objects})))
    return lambda viewpoint: pipeline.ask(Query(viewpoint))


@pytest.mark.parametrize(
    ("who", "low", "high"),
    [
        ("a crawling baby", 0.2, 0.4),
        ("my five year old", 0.9, 1.1),
        ("a wheelchair user", 1.1, 1.3),
        ("the dog", 0.3, 0.7),
        ("someone 1.95 m tall", 1.75, 1.9),
    ],
)
def test_each_body_has_its_height(ask, who, low, high):
    assert low <= ask(f"{who} in front of the fridge").camera_pose[2, 3] <= high


@pytest.mark.parametrize(
    "words", ["go to the fridge", "close enough to open the fridge", "drive up to the fridge"]
)
def test_a_goal_at_a_thing_faces_it(ask, words):
    goal = ask(words).nav_goal
    to_fridge = np.array([0.4, 1]) - goal[:2, 3]
    assert np.linalg.norm(to_fridge) < 1.4 and goal[:2, 0] @ to_fridge > 0.85 * np.linalg.norm(to_fridge)


@pytest.mark.parametrize(
    ("words", "y"),
    [
        ("I am sitting on a chair facing the whiteboard with three chairs on my left.", 1.5),
        ("I am sitting on a chair facing the whiteboard and there are no chairs on my left.", 4.5),
        ("I am sitting on the second chair from the left, facing the whiteboard.", 3.5),
    ],
)
def test_counts_denials_and_places_in_a_row_pick_the_seat(ask, words, y):
    pose = ask(words).camera_pose
    assert pose[:2, 3] == pytest.approx([3.5, y], abs=0.35) and abs(yaw_of(pose)) < 0.4


@pytest.mark.parametrize(("side", "y"), [("left", 3.6), ("right", 2.4)])
@pytest.mark.parametrize(
    ("then", "way"), [("", 1), (" and turn around", -1), (" and stand with your back to it", -1)]
)
def test_a_side_says_which_thing_to_go_to_as_it_is_approached(side, y, then, way):
    sinks = [{"name": "sink", "centre": (3.7, y, 0.85), "size": (0.5, 0.6, 0.2)} for y in (2.4, 3.6)]
    floor = {"name": "floor", "centre": (2, 3, -0.05), "size": (4, 6, 0.1)}
    pipeline = Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": [floor, *sinks]})))
    goal = pipeline.ask(Query(f"go to the sink on the {side}{then}")).nav_goal
    assert goal[1, 3] == pytest.approx(y, abs=0.3) and way * goal[0, 0] > 0.9


@pytest.mark.parametrize(
    ("words", "is_on_it"),
    [
        ("I am cooking on the stove.", False),
        ("I am sitting on the stove.", True),
        ("I am on the treadmill.", True),
        ("I am running on the treadmill.", True),
    ],
)
def test_someone_who_works_on_a_thing_stands_before_it(words, is_on_it):
    objects = [
        {"name": "floor", "centre": (2, 3, -0.05), "size": (4, 6, 0.1)},
        {"name": "stove", "centre": (3.65, 2, 0.45), "size": (0.7, 0.8, 0.9)},
        {"name": "treadmill", "centre": (1, 5, 0.6), "size": (1.8, 0.8, 1.2)},
    ]
    object_map = parse_map(json.dumps({"floor_z": 0, "objects": objects}))
    pose = Pipeline(Settings(), object_map).ask(Query(words)).camera_pose
    assert any(item.distance(pose[:2, 3]) < 0.05 for item in object_map.things()) == is_on_it
    assert is_on_it or abs(yaw_of(pose)) < 0.4


def test_an_activity_places_the_viewer(ask):
    pose = ask("I am washing the dishes").camera_pose
    assert pose[:2, 3] == pytest.approx([1, 5.1], abs=0.4) and yaw_of(pose) == pytest.approx(
        np.pi / 2, abs=0.4
    )


def test_a_pose_is_no_surer_than_the_detected_thing_that_it_rests_on():
    def confidence(of_sink):
        objects = [{"name": name, "centre": centre, "size": size} for name, centre, size in CLASSROOM]
        objects[2]["confidence"] = of_sink
        known = replace(parse_map(json.dumps({"floor_z": 0, "objects": objects})), searched=frozenset())
        return Pipeline(Settings(), known).ask(Query("at the sink, facing it")).confidence

    assert confidence(0.4) < 0.7 * confidence(0.95)


def test_words_that_fit_no_place_in_the_room_get_no_confident_pose():
    objects = [{"name": name, "centre": centre, "size": size} for name, centre, size in CLASSROOM]
    pipeline = Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": objects})))
    assert (
        pipeline.ask(Query("30 metres from the sink, facing it")).confidence
        < Settings().navigation.min_confidence
    )


def test_from_the_head_of_a_table_one_looks_down_its_length():
    room = [*CLASSROOM[:2], ("table", (4, 3, 0.4), (2.0, 0.9, 0.8))]
    objects = [{"name": name, "centre": centre, "size": size} for name, centre, size in room]
    pipeline = Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": objects})))
    words = "The camera is at the head of the table closest to the whiteboard, facing it."
    result = pipeline.ask(Query(words))
    assert "along the table" in result.evidence.understood
    assert abs(result.camera_pose[1, 3] - 3) < 0.3 and np.cos(yaw_of(result.camera_pose)) < -0.95
