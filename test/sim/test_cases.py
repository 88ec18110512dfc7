import json
import re
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, pose_from_values
from camcue_ros.recordings.sources import read_frames
from camcue_ros.sim import furniture
from camcue_ros.sim.__main__ import main
from camcue_ros.sim.cases import absent_cases, posed_cases
from camcue_ros.sim.layout import Area
from camcue_ros.sim.naming import Names
from camcue_ros.sim.outlook import Outlook
from camcue_ros.sim.questions import Examiner
from camcue_ros.sim.render import render
from camcue_ros.sim.room import Room, furnish

CAMERA = Intrinsics.from_field_of_view(96, 72, np.radians(70))


def room_with(*items):
    return Room(np.eye(4), (Area("living room", np.array([-6, -6]), np.array([6, 6])),), items, ())


def test_names_tell_repeated_furniture_apart_or_leave_it_out():
    red, by_bed = furniture.chair("red").at(0, 0), furniture.chair("blue").at(4, 4)
    lost = furniture.chair("blue").at(-4, -4)
    room = room_with(red, by_bed, lost, furniture.bed("green", "brown").at(4, 3))
    names = Names(room, np.random.default_rng(0))
    assert (names(red), names(by_bed)) == ("the red chair", "the chair by the bed")
    assert lost not in names.items


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("attribute", {"armchair": "Blue"}),
        ("count", {"armchairs": "1"}),
        ("visibility", {"armchair": "Yes", "bed": "No"}),
        ("distance_order", {"(closer|nearer)": "The armchair", "farther": "The bed"}),
        ("relative_relation", {"bed (on|in)": "Left|Behind", "armchair in front": "In front"}),
    ],
)
def test_questions_have_the_answers_of_a_known_room(kind, answers):
    room = room_with(
        furniture.armchair("blue").at(2.5, 0.4, np.pi), furniture.bed("red", "brown").at(-4, 4.5)
    )
    rng = np.random.default_rng(0)
    examiner = Examiner(Outlook(room, camera_at((0, 0, 1), 0), CAMERA), Names(room, rng), rng)
    for question in (examiner.ask(kind) for _ in range(12)):
        (expected,) = (answer for words, answer in answers.items() if re.search(words, question.question))
        assert re.fullmatch(expected, question.answer), question
        assert question.options.count(question.answer) == 1


@pytest.mark.slow
def test_cases_are_varied_and_agree_with_the_room():
    room = furnish(9, rooms=3)
    cases = list(islice(posed_cases(room, CAMERA, height=0.8), 30))
    assert len({case.viewpoint for case in cases}) == 30
    assert {question.type for case in cases for question in case.questions} == set(Examiner.TYPES)
    for case in cases:
        height = round(case.camera_pose[2, 3] - room.floor_z, 3)
        assert height in ((0.8,) if case.style == "camera" else (1.2, 1.6))
        assert height == 1.2 or room.clearance(case.camera_pose[:2, 3]) > 0.2
    assert not any(re.search("the (bed|sink|stove)", case.viewpoint[:24]) for case in absent_cases(room))


@pytest.mark.slow
def test_the_written_folder_reads_back_and_withholds_its_targets(tmp_path):
    main([str(tmp_path), "--seed", "5", "--size", "96x72", "--frames", "4", "--cases", "10"])
    room, frames = furnish(5), list(read_frames(tmp_path, Settings()))
    assert len(frames) == 4
    assert frames[2].depth == pytest.approx(render(room, frames[2].camera_pose, CAMERA).depth, abs=1e-3)

    cases = [json.loads(line) for line in (tmp_path / "cases.jsonl").read_text().splitlines()]
    assert [case["position"] is None for case in cases] == [False] * 10 + [True] * 2
    case = next(case for case in cases if case["target_frame"])
    true_view = render(room, pose_from_values(case["position"] + case["orientation"]), CAMERA).image
    written = np.array(Image.open(tmp_path / "rgb" / f"{case['target_frame']}.jpg"), int)
    assert np.abs(written - true_view).mean() < 2
    assert case["target_frame"] not in (tmp_path / "rgb.txt").read_text()

    objects = json.loads((tmp_path / "objects.json").read_text())["objects"]
    (sofa,) = (item for item in objects if item["name"] == "sofa")
    assert sofa["centre"] == pytest.approx(room.named("sofa")[0].centre, abs=1e-3)


@pytest.mark.parametrize(
    "wrong", [["--size", "640"], ["--height", "nan"], ["--seed", "-1"], ["--rooms", "0"]]
)
def test_wrong_arguments_are_refused_before_anything_is_written(tmp_path, capsys, wrong):
    with pytest.raises(SystemExit):
        main([str(tmp_path / "room"), *wrong])
    assert wrong[0] in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "room").exists()
