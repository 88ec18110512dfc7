"""What the scorers take for right, and what they keep from the product."""

import numpy as np
import pytest

from benchmarks.scorers import boxes, cases, objects, requests, search, sqa3d, words
from benchmarks.scorers.withholding import without_frames
from camcue_ros.cli.reply import refusal
from camcue_ros.errors import ModelError, NotFoundError
from camcue_ros.geometry.poses import camera_at, pose_to_values


def values(tally):
    return {figure.name: round(figure.value, 1) for figure in tally.figures()}


def reply(x=0.0, degrees=0.0, **fields):
    pose = pose_to_values(camera_at((x, 0, 1.5), np.radians(degrees)))
    return {"id": "", "error_code": 0, "error_msg": "", "confidence": 0.9, "camera_pose": pose} | fields


def box(name, x, size=(1, 1, 1), **fields):
    return {"name": name, "centre": [x, 0, 0.5], "size": list(size)} | fields


def case(name, degrees=0.0, questions=()):
    pose = reply(degrees=degrees)["camera_pose"]
    truth = {"position": pose[:3], "orientation": pose[3:], "target_frame": None}
    return {"id": name, "viewpoint": "by the door", "questions": list(questions)} | truth


def test_a_pose_is_judged_on_the_floor_and_around_the_compass_and_a_refusal_is_a_miss():
    replies = {"a": reply(0.7, -175), "b": reply(0.2, 25), "c": refusal("c", NotFoundError("No door."))}
    found = values(cases.judge([case("a", 175), case("b"), case("c")], replies))
    assert [found[f"pose.{limit}"] for limit in ("0.5m", "1m", "15deg", "30deg")] == [33.3, 66.7, 33.3, 66.7]


def test_only_a_confident_wrong_answer_is_a_fault():
    item = {"type": "count", "question": "How many?", "options": ["1", "2"], "answer": "2"}
    given = [
        reply(answer="2"),
        reply(answer="1"),
        reply(answer="1", confidence=0.3),
        refusal("", ModelError()),
    ]
    replies = {"a": reply()} | {f"a-q{index}": each for index, each in enumerate(given)}
    found = values(cases.judge([case("a", questions=[item] * 4)], replies))
    assert (found["answer.all"], found["answer.sure_and_wrong"]) == (25, 1)


def test_worded_queries_hold_nothing_of_the_truth():
    item = {"type": "count", "question": "How many?", "options": ["1", "2"], "answer": "2"}
    queries = cases.worded_queries([case("a", questions=[item])])
    assert {key for query in queries for key in query} == {"id", "viewpoint", "question", "options"}


def test_the_product_gets_neither_the_withheld_frames_nor_the_labels(tmp_path):
    for name in ("rgb", "depth", "groundtruth"):
        (tmp_path / f"{name}.txt").write_text(f"# a comment\n1.0 {name}/1.png\n2.0 {name}/2.png\n")
        (tmp_path / name).mkdir()
    for file in ("camera_info.yaml", "cases.jsonl", "rgb/1.png", "rgb/2.png", "depth/1.png", "depth/2.png"):
        (tmp_path / file).touch()
    with without_frames(tmp_path, {"2.0"}) as copy:
        assert sorted(path.name for path in copy.glob("*/*")) == ["1.png", "1.png"]
        assert "2.0" not in (copy / "groundtruth.txt").read_text()
        assert not (copy / "cases.jsonl").exists()


def test_an_entry_finds_one_object_and_phantoms_and_doubles_are_counted():
    truth = {"present": [box("chair|stool", 0), box("chair", 0.4), box("sofa", 5)], "absent": "piano"}
    listed = [box("armchair", 0.2), box("sofa", 7), box("bed", 7.05), box("grand piano", 9)]
    assert values(objects.judge(truth, listed)) == {"found": 33.3, "phantoms": 1, "doubles": 1}
    assert values(objects.judge(truth, [])) == {"found": 0}


def test_a_box_must_be_of_its_kind_and_fit():
    true = [box("sofa", 0, (2, 1, 1)), box("table", 5), box("bed", 9), box("cabinet", 12)]
    listed = [box("couch", 0, (1, 2, 1), yaw=np.pi / 2), box("desk", 5.5), box("chair", 9), box("lamp", 20)]
    found = values(boxes.judge(true, listed))
    assert (found["recall@0.25"], found["precision@0.25"], found["f1@0.5"]) == (66.7, 66.7, 33.3)


@pytest.mark.parametrize(
    ("given", "expect", "is_right"),
    [
        (refusal("", NotFoundError()), {"refused": True}, True),
        (refusal("", ModelError()), {"refused": True}, False),
        (refusal("", NotFoundError()), {"answer": ""}, False),
        (reply(answer="Never seen"), {"refused": True}, False),
        (reply(answer="Never seen"), {"refused": "or", "answer": "never"}, True),
        (reply(nav_goal=[0, 0, 0, 0, 0, 0, 1]), {"goal": [1, 0.5, 2]}, True),
        (reply(nav_goal=[0, 0, 0, 0, 0, 0, 1]), {"goal": [1, 1, 2]}, False),
        (reply(nav_goal=None), {"goal": [1, 0, 2]}, False),
        (reply(), {"place": [0, 0, 1], "height": [0.5, 1.2]}, False),
    ],
)
def test_a_request_is_right_only_in_every_expected_way(given, expect, is_right):
    assert requests.is_right(given, expect) == is_right


@pytest.mark.parametrize(
    ("answer", "truth", "is_right"),
    [
        ("Behind you", "backward", True),
        ("2", "two", True),
        ("The grey sofas", "couch", True),
        ("A big grey sofa", "couch", False),
        ("Left or right", "left", False),
        ("", "no", False),
    ],
)
def test_an_answer_may_add_one_word_but_not_hedge(answer, truth, is_right):
    assert sqa3d.is_right(answer, truth) == is_right


@pytest.mark.parametrize(
    ("answer", "kind", "truth", "is_right"),
    [("1.9 m", "size", "200", True), ("170", "size", "200", False), ("Three", "counting", "3", True)],
)
def test_a_length_is_compared_in_the_unit_that_was_asked_for(answer, kind, truth, is_right):
    assert words.is_right(answer, {"kind": kind, "options": [], "answer": truth}) == is_right


def test_a_tall_box_hides_the_robot():
    person = search.Stance(np.zeros(2), np.array([1.0, 0]))
    robot = search.Stance(np.array([2.5, 0]), np.array([-1.0, 0]))
    for blocks, kind in (([], "seen"), ([box("wardrobe", 1.2)], "unseen")):
        kinds = ("seen", "handover", "unseen")
        assert [each for each in kinds if search.is_right(each, robot, person, [], blocks)] == [kind]
