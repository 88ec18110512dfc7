"""`camcue eval`, with tiny random networks."""

import json
import shutil
from html.parser import HTMLParser

import pytest
import torch
from safetensors.torch import load_file, save_file
from support.backbones import write_tiny_checkpoint
from support.benchmarks import write_mindcube, write_mmsi
from support.evaluation import VIEWPOINTS, run_eval, write_curated

from camcue_ros.cli.main import main
from camcue_ros.geometry.poses import invert
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.offline.datasets.curated import read_examples

POSES_ALONE = ("--context", "oracle", "--method", "pose-only", "shuffled")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_curated(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return write_tiny_checkpoint(tmp_path_factory.mktemp("tiny"), "smolvlm")["grounding.checkpoint"]


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory, data, checkpoint):
    out = tmp_path_factory.mktemp("out")
    flags = ("--checkpoint", checkpoint, "--qa-checkpoint", checkpoint, "--context", "oracle")
    return out, run_eval(data, out, *flags)


@pytest.fixture
def passes(monkeypatch):
    """Gains the sample of every first pass."""
    samples, first_pass = [], CamCue.first_pass
    monkeypatch.setattr(CamCue, "first_pass", lambda *args: samples.append(args[1]) or first_pass(*args))
    return samples


def values(figures):
    return {name: figure["value"] for name, figure in figures.items()}


def aim_at_first_target(checkpoint, data, folder):
    """A copy whose pose is that target's, whatever the words."""
    example, path = read_examples(data)[0], shutil.copytree(checkpoint, folder) / "camcue.safetensors"
    relative = invert(example.context[0].camera.camera_pose) @ example.target.camera.camera_pose
    tensors = {key: value.clone() for key, value in load_file(path).items()}
    tensors["pose_adapter.readout"].fill_(1e-12)  # zero would mark it as untrained
    tensors["pose_adapter.offset"] = torch.from_numpy(relative).float().flatten()
    save_file(tensors, path)
    return folder


def test_each_method_reports_what_it_gives(evaluated):
    parts = ("accuracy", "pose", "view")
    assert {method: [part for part in parts if row[part]] for (method, _), row in evaluated[1].items()} == {
        "chance": ["accuracy"],
        "context mean": ["pose"],
        "base": ["accuracy"],
        "qa-only": ["accuracy"],
        "pose-only": ["accuracy", "pose"],
        "full": ["accuracy", "pose", "view"],
        "true-view": ["accuracy"],
        "shuffled": ["pose"],
    }


def test_the_baselines_are_those_worked_out_by_hand(evaluated):
    chance, mean = evaluated[1]["chance", ""], evaluated[1]["context mean", "oracle"]
    assert chance["accuracy"]["value"] == 37.5
    assert values(chance["accuracy_by_type"]) == {"count": 25, "visibility": 50}
    expected = {"R@5": 0, "R@10": 50, "R@20": 100, "t@0.1": 0, "t@0.3": 50, "t@0.5": 50}
    expected |= {"median_degrees": 11.5, "median_metres": 0.4, "rotation_ratio": 1, "translation_ratio": 1}
    assert values(mean["pose"]) == pytest.approx(expected, abs=1e-3)


def test_a_known_pose_gets_its_errors_and_a_good_view(data, checkpoint, tmp_path):
    aimed = aim_at_first_target(checkpoint, data, tmp_path / "aimed")
    row = run_eval(data, tmp_path, "--checkpoint", aimed, "--context", "oracle", "--method", "full")
    pose, view = (row["full", "oracle"][part] for part in ("pose", "view"))
    assert pose["R@5"]["value"] == pose["t@0.1"]["value"] == 50
    assert pose["median_degrees"]["value"] == pytest.approx(23 / 2, abs=0.05)
    assert pose["translation_ratio"]["value"] == pytest.approx((0.6**2 + 0.2**2) ** 0.5 / 2 / 0.4, abs=1e-3)
    assert view["psnr"]["high"] > 28 > 22 > view["psnr"]["low"]  # of two groups, the limits are their own


def test_the_network_is_given_no_truth_and_the_controls_withhold_more(data, checkpoint, tmp_path, passes):
    flags = ("--checkpoint", checkpoint, "--qa-checkpoint", checkpoint, *POSES_ALONE, "true-view", "qa-only")
    run_eval(data, tmp_path, *flags)
    assert not any(s.answer or s.camera_pose is not None or s.target_image is not None for s in passes)
    assert [len(sample.cameras) for sample in passes] == [0] * 4 + [4] * 8
    assert [VIEWPOINTS.index(sample.viewpoint) for sample in passes[4:]] == [0, 1, 0, 1, 1, 0, 1, 0]


def test_a_run_resumes_and_only_other_weights_start_afresh(data, checkpoint, tmp_path, passes):
    out, flags = tmp_path / "out", ("--checkpoint", checkpoint, *POSES_ALONE)
    whole = run_eval(data, out, *flags)
    (file,) = out.glob("outcomes/shuffled*/outcomes.jsonl")
    file.write_bytes(file.read_bytes()[:-20])
    for needed in (1, 0):
        passes.clear()
        assert run_eval(data, out, *flags) == whole and len(passes) == needed

    assert run_eval(data, out, *flags[:-2], "true-view").keys() == {*whole, ("true-view", "oracle")}
    aimed = aim_at_first_target(checkpoint, data, tmp_path / "aimed")
    other = run_eval(data, out, "--checkpoint", aimed, *POSES_ALONE)
    assert other.keys() == whole.keys() and other["pose-only", "oracle"] != whole["pose-only", "oracle"]


def test_the_page_holds_its_pictures_and_keeps_words_as_text(evaluated):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((evaluated[0] / "report.html").read_text("utf-8"))
    assert VIEWPOINTS[1] in texts
    assert {"imagined", "true view", "context 4"} < {each["alt"] for name, each in tags if name == "img"}
    links = [each[key] for _, each in tags for key in ("src", "href") if key in each]
    assert all(link.startswith(("data:image/jpeg", "#")) for link in links)


@pytest.mark.parametrize(
    ("write", "types"), [(write_mindcube, {"among", "rotation"}), (write_mmsi, {"motion"})]
)
def test_benchmarks_are_answered_without_poses(write, types, checkpoint, tmp_path):
    rows = run_eval(write(tmp_path), tmp_path / "out", "--checkpoint", checkpoint)
    assert [method for method, _ in rows] == ["chance", "base", "pose-only"]
    assert all(set(row["accuracy_by_type"]) == types and not row["pose"] for row in rows.values())


@pytest.mark.parametrize(
    ("given", "flags", "words"),
    [
        ("missing", [], "There is no"),
        ("folder", [], "camcue curate"),
        ("samples", [], "Give a folder"),
        ("data", ["--split", "test"], "Give --split val"),
        ("data", ["--method", "full"], "needs --checkpoint"),
        ("data", ["--method", "qa-only"], "needs --qa-checkpoint"),
        ("data", ["--checkpoint", "."], "camcue.json"),
        ("mindcube", ["--method", "pipeline"], "with poses"),
        ("mindcube", ["--context", "robot"], "Drop --context"),
    ],
)
def test_refusals_say_what_to_do_and_write_nothing(given, flags, words, data, tmp_path, capsys):
    paths = {"missing": tmp_path / "missing", "folder": tmp_path, "samples": data / "samples.jsonl"}
    path = (paths | {"data": data, "mindcube": write_mindcube(tmp_path)})[given]
    assert main(["eval", str(path), "--out", str(tmp_path / "out"), *flags]) == 1
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_checkpoint_without_poses_is_only_the_qa_baseline(data, checkpoint, tmp_path, capsys):
    path = shutil.copytree(checkpoint, tmp_path / "qa") / "camcue.safetensors"
    tensors = {key: value.clone() for key, value in load_file(path).items()}
    tensors["pose_adapter.readout"].zero_()
    tensors["pose_adapter.offset"].zero_()
    save_file(tensors, path)
    command = ["eval", str(data), "--out", str(tmp_path), "--checkpoint", str(path.parent), *POSES_ALONE]
    assert main([*command, "--set", "cache_folder="]) == 1
    assert "Give it as --qa-checkpoint" in capsys.readouterr().err
    flags = ("--qa-checkpoint", path.parent, "--context", "oracle", "--method", "qa-only")
    assert run_eval(data, tmp_path, *flags)["qa-only", "oracle"]["examples"] == 4


@pytest.mark.slow
def test_the_robot_chooses_from_its_tour_and_its_refusals_count_against_it(data, checkpoint, tmp_path):
    flags = ("--checkpoint", checkpoint, "--context", "robot", "--method", "pose-only")
    rows = run_eval(data, tmp_path, *flags, "--set", "answering.method=geometry")
    pipeline = rows["pipeline", "robot"]
    assert (pipeline["refusals"], pipeline["views"], pipeline["accuracy"]["value"]) == (2, 2, 50)
    assert pipeline["pose"]["R@20"]["value"] == 50 and pipeline["pose"]["median_metres"]["value"] is None
    assert rows["pose-only", "robot"]["examples"] == 4
    (file,) = tmp_path.glob("outcomes/pipeline*/outcomes.jsonl")
    chosen = [json.loads(line)["outcome"]["views"] for line in file.read_text().splitlines()]
    assert list(map(sorted, chosen)) == [[0, 1, 2, 3]] * 4
