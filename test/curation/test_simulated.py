"""What `camcue curate --simulate` writes."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
from support.appendix import check, read_lines
from support.curation import run_curate

from camcue_ros.errors import DatasetError
from camcue_ros.geometry.poses import pose_from_values
from camcue_ros.offline.curation.balance import Balance
from camcue_ros.offline.datasets.curated import read_examples, read_tour
from camcue_ros.sim.questions import Examiner, Question

FLAGS = ("--simulate", 2, "--seed", 1, "--frames", 60, "--test-share", 0.5, "--held-out", 0.25)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("curated")
    assert run_curate(out, *FLAGS) == 0
    return out


@pytest.fixture
def copied(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def test_every_group_satisfies_the_appendix(folder):
    report = check(folder)
    assert set(report) == {"bedroom_1", "kitchen_2"}
    assert all(count >= 4 and not faults for count, faults in report.values()), report


def test_the_check_finds_each_kind_of_fault(copied):
    def faults(*examples):
        (copied / "samples.jsonl").write_text("\n".join(map(json.dumps, examples)))
        return check(copied)[good["scene"]][1]

    good = read_lines(copied / "samples.jsonl")[0]
    context, target = good["context"], good["target"]
    frames = read_lines(copied / "scenes" / good["scene"] / "frames.jsonl")
    forward = pose_from_values(target["camera_pose"])[:3, 2]
    averted = sorted(frames, key=lambda frame: pose_from_values(frame["camera_pose"])[:3, 2] @ forward)[:4]
    assert faults(good | {"context": [*context[:3], context[0]]}) >= {"not four views"}
    assert faults(good | {"context": [*context[:3], target]}) >= {"pose filter"}
    assert faults(good | {"context": averted}) >= {"coverage", "not greedy"}
    assert faults(good, good | {"context": context[::-1]}) >= {"redundant"}


def test_nothing_that_is_scored_is_trained_on(folder):
    examples = read_examples(folder)
    splits = {(example.scene, example.split) for example in examples}
    assert splits == {("bedroom_1", "train"), ("bedroom_1", "val"), ("kitchen_2", "test")}
    known = {shot.image for each in examples for shot in each.context}
    known |= {each.target.image for each in examples if each.split == "train"}
    known |= {shot.image for scene, _ in splits for shot in read_tour(folder, scene)}
    assert known.isdisjoint(each.target.image for each in examples if each.split != "train")


def test_there_is_every_style_and_type_and_yes_is_as_common_as_no(folder):
    examples = read_examples(folder)
    assert {example.style for example in examples} == {"layout", "landmark", "object"}
    assert {example.type for example in examples} >= set(Examiner.TYPES)
    answers = Counter(e.answer for e in examples if (e.scene, e.type) == ("bedroom_1", "visibility"))
    assert answers.total() > 8 and abs(answers["Yes"] - answers["No"]) <= 2


def test_a_writer_that_favours_one_answer_is_held_to_a_lead_of_two():
    balance, rng = Balance(), np.random.default_rng(0)
    drafts = [Question("visibility", "?", ("Yes", "No"), a) for a in rng.choice(["Yes"] * 9 + ["No"], 200)]
    answers = Counter(chosen.answer for draft in drafts if (chosen := balance.choose([draft])))
    assert answers["No"] > 10 and abs(answers["Yes"] - answers["No"]) <= 2


def test_a_scene_that_was_lost_is_made_again_the_same(folder, copied):
    (copied / "samples.jsonl").unlink()
    for name in ("samples.jsonl", "frames.jsonl", "00059.jpg"):
        (copied / "scenes" / "kitchen_2" / name).unlink()
    assert run_curate(copied, *FLAGS) == 0
    assert (copied / "samples.jsonl").read_bytes() == (folder / "samples.jsonl").read_bytes()


def test_other_options_are_refused(copied, capsys):
    assert run_curate(copied, *FLAGS, "--per-group", 2) == 1
    assert "begun with --per-group 6, not 2" in capsys.readouterr().err


def test_samples_read_the_same_when_saved_on_windows(folder, copied):
    text = (folder / "samples.jsonl").read_text()
    (copied / "samples.jsonl").write_bytes(("\ufeff" + text.replace("\n", "\r\n\r\n")).encode())
    assert [e.viewpoint for e in read_examples(copied)] == [e.viewpoint for e in read_examples(folder)]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "Upgrade"),
        ({"split": "dev"}, "line 2: its split"),
        ({"answer": "Perhaps", "options": ["Yes", "No"]}, "line 2: its answer"),
        ({"context": []}, "line 2: it has no context"),
        ({"target": {}}, "line 2: 'image' is missing"),
        ({"viewpoint": None}, "line 2"),
    ],
)
def test_a_bad_line_is_named(folder, tmp_path, change, words):
    good = read_lines(folder / "samples.jsonl")[0]
    (tmp_path / "samples.jsonl").write_text(f"{json.dumps(good)}\n{json.dumps(good | change)}\n")
    with pytest.raises(DatasetError, match=words):
        read_examples(tmp_path)
