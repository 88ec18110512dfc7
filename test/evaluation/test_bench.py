"""That the benchmark compares equal work, at the sizes that it names. Nothing here depends on a time."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from support.backbones import write_tiny_backbone

from camcue_ros.cli.main import main
from camcue_ros.models.backbones.qwen import QwenVl
from camcue_ros.models.backbones.qwen_vision import encode
from camcue_ros.offline.benchmark import timing
from camcue_ros.offline.benchmark.random_models import random_qwen
from camcue_ros.offline.benchmark.timing import PLAIN, Comparison, Timer
from camcue_ros.progress import silent

slow = pytest.mark.slow
META = torch.device("meta")
_WITHOUT_ROS = """
import sys
sys.modules.update(dict.fromkeys(["rclpy", "rosbags", "camcue_ros.srv", "camcue_ros.msg"]))
from camcue_ros.cli.main import main
sys.exit(main())
"""


@slow
def test_on_random_weights_every_path_gives_the_same_pose_and_answers(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    arguments = "bench --random-weights tiny --runs 1 --json --set device=cpu --set vlm.precision=float32"
    done = subprocess.run([sys.executable, "-c", _WITHOUT_ROS, *arguments.split()], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    report = json.loads(done.stdout)
    assert report["conditions"]["prompt tokens"] == 1727
    assert list(report["paths"]) == [PLAIN, "tuned, new keyframes", "tuned"]
    plain, *tuned = (path["outcome"] for path in report["paths"].values())
    for outcome in tuned:
        np.testing.assert_allclose(outcome["camera_pose"], plain["camera_pose"], atol=1e-3)
        for name in ("first_answer", "answer"):
            assert outcome[name] == pytest.approx(plain[name], abs=1e-5)


@slow
def test_no_cache_spares_the_tuned_path_its_look_at_the_imagined_view(tmp_path, monkeypatch, capsys):
    tuned, plain, see, see_all = [], [], QwenVl.see, QwenVl.see_all
    monkeypatch.setattr(QwenVl, "see", lambda self, image, tokens: tuned.append(1) or see(self, image, 9))
    monkeypatch.setattr(
        QwenVl, "see_all", lambda self, all_: plain.append(len(all_)) or see_all(self, all_, 9)
    )
    assert (
        main(
            [
                "bench",
                "--runs=2",
                "--set=device=cpu",
                f"--set=vlm.model={write_tiny_backbone('qwen', tmp_path)}",
            ]
        )
        == 0
    )
    assert len(tuned) == 3 and plain == [4, 5] * 3 + [1] * 3
    assert capsys.readouterr().out.count("total") == 3


@slow
@pytest.mark.parametrize(("size", "parameters"), [("3b", 3_754_622_976), ("7b", 8_292_166_656)])
def test_the_full_sizes_are_those_of_the_released_models(size, parameters):
    model = random_qwen(size, torch.bfloat16, META)
    assert sum(weight.numel() for weight in model.parameters()) == parameters
    # Meta tensors have no values, so this also shows that the tower never reads one back from a GPU.
    seen = encode(model.model.visual, torch.empty(3, 476, 644, device=META))
    assert seen.shape == (391, model.config.text_config.hidden_size)


def test_the_table_has_medians_tails_and_ratios_without_the_warm_up(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(timing.time, "perf_counter", lambda: now[0])

    def timed(*seconds):
        def path(watch):
            for stage in ("look", "say"):
                with watch.stage(stage):
                    now[0] += seconds[watch.run]
            return {}

        return Timer(torch.device("cpu"), 3, silent).time("", path)

    comparison = Comparison({}, {PLAIN: timed(99, 4, 5, 15), "tuned": timed(99, 1, 2, 1)})
    rows = [line.split() for line in str(comparison).splitlines()]
    assert rows[3] == ["say", "5000.0", "14000.0"]
    assert rows[-1][:3] == ["total", "2000.0", "3800.0"] and rows[-1][-1] == "5.0x"
    assert comparison.as_json()["paths"]["tuned"]["speed_up"] == 5


def test_runs_are_refused_where_they_would_be_ignored(capsys):
    assert main(["bench", "--system", "--runs", "2"]) == 1
    assert "Leave out --runs" in capsys.readouterr().err
