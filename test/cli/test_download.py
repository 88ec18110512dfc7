import pytest
from huggingface_hub import constants

from camcue_ros.cli.download import model_settings
from camcue_ros.cli.main import main
from camcue_ros.config import Settings, override
from camcue_ros.language.viewpoint.rules import RuleParser
from camcue_ros.language.viewpoint.tagged import TaggerParser

ALWAYS = {"language.reader", "detector.model", "detector.verifier"}
TAGGER, VLM, LVSM = "language.tagger", "vlm.model", "synthesis.lvsm_checkpoint"
FEWEST = ["detector.verifier=", "answering.method=geometry", "device=cpu"]


def download(*assignments):
    return main(["download", *(f"--set={assignment}" for assignment in assignments)])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/model.safetensors").write_bytes(bytes(2_000_000))
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("changes", "for_gpu", "expected"),
    [
        ({}, False, {TAGGER, VLM}),
        ({}, True, {TAGGER, VLM, LVSM}),
        ({"answering.method": "geometry"}, False, {TAGGER}),
        ({"answering.method": "geometry", "synthesis.method": "reprojection"}, True, {TAGGER}),
        ({"server.url": "http://localhost/v1"}, True, {TAGGER, LVSM}),
        ({"language.parser": "rules", "synthesis.method": "lvsm"}, False, {VLM, LVSM}),
        ({"depth.model": "a/b", "answering.method": "server"}, False, {TAGGER, "depth.model"}),
        (
            {"grounding.checkpoint": "a/b", "answering.method": "geometry"},
            False,
            {TAGGER, VLM, "grounding.checkpoint"},
        ),
    ],
)
def test_the_settings_decide_what_is_needed(changes, for_gpu, expected):
    assert set(model_settings(override(Settings(), changes), for_gpu)) == ALWAYS | expected


def test_a_gpu_robot_must_name_its_vlm(capsys):
    assert download("device=cuda") == 1
    assert "vlm.model auto" in capsys.readouterr().err


@pytest.mark.slow
def test_one_failure_is_reported_and_the_rest_go_on(folder, tmp_path, capsys):
    assert (
        download(*FEWEST, "language.parser=rules", f"detector.model={tmp_path}", f"depth.model={folder}") == 1
    )
    printed = capsys.readouterr()
    assert "no safetensors" in printed.err
    assert printed.out.split()[:4] == ["depth.model", "2", "MB", str(folder)]


@pytest.mark.slow
def test_what_is_downloaded_serves_offline(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    assert download(*FEWEST, f"detector.model={folder}") == 0
    kinds = {path.suffix for path in (tmp_path / "hub").glob("*/snapshots/**/*") if path.is_file()}
    assert kinds == {".json", ".safetensors", ".txt"}  # its repository has ONNX, Rust and pickled copies too
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert TaggerParser().parse("sitting on the sofa") == RuleParser().parse("sitting on the sofa")
