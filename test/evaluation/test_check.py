from dataclasses import replace

import numpy as np
import pytest
from support.backbones import noise
from support.lvsm import write_tiny_lvsm

from camcue_ros.cli.main import main
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.offline.evaluation.check import judge_view
from camcue_ros.query import ImaginedView


def test_a_view_must_be_mostly_seen_and_better_than_a_flat_colour():
    truth = noise(0) // 16 + 120  # so plain that flat grey scores over 30 dB
    view = ImaginedView(truth, Intrinsics.from_field_of_view(96, 64, 1), np.eye(4), np.ones((64, 96), bool))
    assert judge_view(view, truth)[0]
    assert not judge_view(replace(view, image=np.full_like(truth, 128)), truth)[0]
    assert not judge_view(replace(view, seen=~view.seen), truth)[0]


@pytest.mark.slow
def test_wrong_and_missing_weights_each_fail_with_their_reason(tmp_path, capsys):
    values = write_tiny_lvsm(tmp_path) | {
        "synthesis.method": "lvsm",
        "vlm.model": tmp_path / "no_vlm",
        "detector.model": tmp_path / "no_detector",
    }
    assert main(["check", *(f"--set={name}={value}" for name, value in values.items())]) == 1
    view, answer, pose, _ = lines = capsys.readouterr().out.splitlines()
    assert all(line.startswith("FAIL") for line in lines)
    assert "lvsm" in view and "dB (needs" in view
    assert "no_detector" in answer and "no_detector" in pose
