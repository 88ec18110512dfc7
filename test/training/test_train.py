import json
import os
import socket
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support.backbones import posed_sample, write_tiny_backbone
from support.benchmarks import write_mindcube
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from camcue_ros.cli.main import main
from camcue_ros.config import Settings, override
from camcue_ros.errors import CheckpointError, TrainingError
from camcue_ros.models.backbones.smolvlm import SmolVlm
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.models.lvsm.model import Lvsm
from camcue_ros.models.vlm import Vlm
from camcue_ros.offline.datasets.curated import read_examples
from camcue_ros.offline.training.imagined import ImaginedViews
from camcue_ros.offline.training.recipe import Recipe
from camcue_ros.offline.training.train import train
from camcue_ros.progress import silent

pytestmark = pytest.mark.slow
SMALL_LVSM = {"model": "lvsm", "lvsm.start": "", "lvsm.width": 64, "lvsm.blocks": 2, "lvsm.resolution": 32}


@pytest.fixture(scope="module")
def unposed(tmp_path_factory):
    return write_mindcube(tmp_path_factory.mktemp("mindcube"))


@pytest.fixture(scope="module")
def run(curated, tiny, unposed, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")

    def run(out, changes=None, progress=silent, cache=cache):
        train(curated, out, override(Recipe(), tiny | (changes or {})), unposed, cache, progress)
        return out

    return run


@pytest.fixture(scope="module")
def unbroken(run, tmp_path_factory):
    return run(tmp_path_factory.mktemp("unbroken"))


def weights(folder):
    return load_file(folder / "camcue.safetensors")


def logged(folder):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    return {tag: {each.step: each.value for each in events.Scalars(tag)} for tag in events.Tags()["scalars"]}


def assert_same_run(folder, other):
    """Adam magnifies the rounding of gradients near zero, so a few weights may differ."""
    found, wanted = logged(folder), logged(other)
    assert found.keys() == wanted.keys()
    for tag in wanted:
        assert found[tag] == pytest.approx(wanted[tag], rel=1e-3), tag
    found, wanted = (torch.cat([each.flatten() for each in weights(f).values()]) for f in (folder, other))
    assert ((found - wanted).abs() < 1e-5).float().mean() > 0.99


def flags(settings):
    return [f"--set={name}={value}" for name, value in settings.items()]


def test_every_part_learns_and_the_checkpoint_gives_poses(unbroken):
    trained = weights(unbroken)
    for name in ("fusion.weight", "pose_adapter.readout", "pose_adapter.slot_shares"):
        assert trained[name].any(), name  # each starts at zero
    assert all(value.any() for name, value in trained.items() if "lora_B" in name)
    curves = logged(unbroken)
    assert list(curves["head start/pose loss"]) == [1, 2, 3]
    assert list(curves["main/language loss"]) == [6, 7, 8]
    assert curves["settling/rate"][4] == pytest.approx(0.15 * curves["head start/rate"][1])
    assert list(curves["validation/rotation error"]) == [0, 3, 5, 8]

    vlm = Vlm(override(Settings(), {"grounding.checkpoint": str(unbroken), "device": "cpu"}))
    assert np.linalg.det(vlm.first_pass(posed_sample()).camera_pose) == pytest.approx(1)


def test_the_main_stage_takes_over_where_the_head_start_ended(run, tmp_path):
    alone = logged(run(tmp_path / "alone", {"steps": 0}))
    followed = logged(run(tmp_path / "followed", {"steps": 1, "pose_rate": 0, "lora_rate": 0}))
    for tag in ("validation/rotation error", "validation/translation error"):
        assert followed[tag][6] == pytest.approx(alone[tag][5], rel=0.01)


@pytest.mark.parametrize(("stage", "step"), [("Head start", 2), ("Main", 0), ("Main", 2)])
def test_a_resumed_run_equals_an_unbroken_one(run, unbroken, tmp_path, stage, step):
    taken = defaultdict(list)

    def breaking(items, label, total=None):
        for item in items:
            if (label, item) == (stage, step) and not taken["break"]:
                taken["break"].append(item)
                raise KeyboardInterrupt
            taken[label].append(item)
            yield item

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, progress=breaking)
    run(tmp_path, progress=breaking)
    assert taken["Head start"] == taken["Main"] == [0, 1, 2]
    if torch.cuda.is_available():  # where sums are taken in no fixed order
        assert_same_run(tmp_path, unbroken)
    else:
        torch.testing.assert_close(weights(tmp_path), weights(unbroken), rtol=0, atol=0)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the unbroken run would be on the GPU, and these not")
def test_two_processes_equal_one(curated, tiny, unposed, unbroken, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    # Without CUDA, --multi_gpu only chooses the launcher; --cpu's own needs MPI.
    launch = [sys.executable, "-m", "accelerate.commands.accelerate_cli", "launch", "--multi_gpu"]
    launch += ["--num_processes", "2", "--main_process_port", port, "-m", "camcue_ros"]
    command = ["train", curated, "--out", tmp_path / "out", "--unposed", unposed, "--cache", tmp_path]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [*launch, *command, *flags(tiny)], env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Trained for 8 steps on 2 processes") == 1
    assert_same_run(tmp_path / "out", unbroken)


def test_the_gpu_defaults_train_qwen_in_bfloat16(curated, tiny, unposed, tmp_path):
    """In its own process, as Accelerate fixes the precision for a process's life."""
    changes = {"backbone": write_tiny_backbone("qwen", tmp_path / "qwen"), "shape.view_tokens": 30}
    command = ["train", curated, "--out", tmp_path / "out", "--unposed", unposed, "--cache", ""]
    command += flags(tiny | changes | {"precision": "bfloat16"})
    subprocess.run([sys.executable, "-m", "camcue_ros", *command], check=True, timeout=300)
    trained = weights(tmp_path / "out")
    assert {value.dtype for value in trained.values()} == {torch.float32}
    assert trained["fusion.weight"].any() and all(value.isfinite().all() for value in trained.values())


def test_neither_accumulation_nor_recomputation_changes_the_run(run, tmp_path):
    whole = run(tmp_path / "whole", {"lora_dropout": 0, "device_batch": 4, "gradient_checkpointing": False})
    assert_same_run(run(tmp_path / "parts", {"lora_dropout": 0}), whole)


def test_unposed_samples_are_interleaved_and_some_answers_follow_a_view(run, tmp_path, monkeypatch):
    seen, forward = [], CamCue.forward
    monkeypatch.setattr(CamCue, "forward", lambda self, batch: seen.extend(batch) or forward(self, batch))
    run(tmp_path, {"unposed_every": 5, "steps": 6, "head_start.steps": 0})
    assert [index for index, sample in enumerate(seen) if not sample.cameras] == [5, 11, 17, 23]
    assert {sample.target_image is None for sample in seen if sample.cameras} == {True, False}


def test_the_second_pass_sees_a_view_drawn_at_the_networks_own_pose(run, tmp_path, monkeypatch):
    seen, drawn, forward, draw = [], [], CamCue.forward, ImaginedViews.draw

    def spy_on_forward(network, batch):
        for sample in batch:
            if sample.target_image is not None:
                seen.append((sample, network.first_pass(sample).camera_pose))
        return forward(network, batch)

    def spy_on_draw(imagined, example, camera_pose):
        drawn.append((example, draw(imagined, example, camera_pose)))
        return drawn[-1][1]

    monkeypatch.setattr(CamCue, "forward", spy_on_forward)
    monkeypatch.setattr(ImaginedViews, "draw", spy_on_draw)
    run(tmp_path, {"second_pass": 1, "steps": 2, "head_start.steps": 0, "lora_dropout": 0})
    assert len(seen) > 2
    for (sample, predicted), (example, view) in zip(seen, drawn, strict=True):
        np.testing.assert_allclose(view.camera_pose, predicted, atol=2e-3)
        assert not np.allclose(predicted, sample.camera_pose, atol=0.05)
        assert np.array_equal(sample.target_image[view.seen], view.image[view.seen])
        assert not np.array_equal(sample.target_image, example.target.read())


def test_a_run_begun_before_a_setting_existed_carries_on(run, unbroken, tmp_path):
    with safe_open(unbroken / "state.safetensors", "pt") as file:
        described = json.loads(file.metadata()["run"])
    del described["settings"]["synthesis"]
    metadata = {"version": "1", "run": json.dumps(described | {"step": 7})}
    save_file(load_file(unbroken / "state.safetensors"), tmp_path / "state.safetensors", metadata)
    assert list(logged(run(tmp_path))["main/language loss"]) == [8]


def test_each_picture_is_encoded_once_for_all_runs(run, tmp_path, monkeypatch):
    seen, see = [], SmolVlm.see
    monkeypatch.setattr(
        SmolVlm, "see", lambda self, image, n: seen.append(image.tobytes()) or see(self, image, n)
    )
    for out in ("first", "second"):
        run(tmp_path / out, {"second_pass": 0}, cache=tmp_path / "cache")
    assert len(seen) == len(set(seen)) > 4


def test_a_run_goes_on_from_a_checkpoint(run, unbroken, tmp_path):
    run(tmp_path, {"start": str(unbroken), "backbone": "auto", "head_start.steps": 0, "pose_rate": 0})
    before, after = weights(unbroken), weights(tmp_path)
    assert {name.split(".")[0] for name in before if not before[name].equal(after[name])} == {"lora"}


def test_a_checkpoint_trained_without_poses_gives_none(run, tmp_path):
    run(tmp_path, {"poses": False, "head_start.steps": 0})
    assert "main/pose loss" not in logged(tmp_path)
    vlm = Vlm(override(Settings(), {"grounding.checkpoint": str(tmp_path), "device": "cpu"}))
    with pytest.raises(CheckpointError, match="without poses"):
        vlm.first_pass(posed_sample())


def test_divergence_stops_the_run_and_keeps_finite_weights(run, tmp_path, monkeypatch):
    monkeypatch.setattr("camcue_ros.models.camcue.network.pose_loss", lambda found, _: found.sum() * np.nan)
    with pytest.raises(TrainingError, match="diverged at step 1 of the main stage"):
        run(tmp_path)
    assert all(value.isfinite().all() for value in weights(tmp_path).values())


def test_lvsm_learns_to_draw_unseen_views_and_can_be_fine_tuned(curated, tmp_path):
    recipe = SMALL_LVSM | {"steps": 30, "batch_size": 2, "lvsm.rate": 2e-3}
    train(curated, tmp_path / "new", override(Recipe(), recipe | {"precision": "float32"}))
    first = logged(tmp_path / "new")["validation/colour loss"]
    assert first[30] < 0.7 * first[0]

    file = str(tmp_path / "new/lvsm.pt")
    tuning = recipe | {"lvsm.start": file, "steps": 1, "precision": "float32"}
    train(curated, tmp_path / "tuned", override(Recipe(), tuning))
    assert logged(tmp_path / "tuned")["validation/colour loss"][0] == pytest.approx(first[30])

    example = read_examples(curated)[0]
    lvsm = Lvsm(override(Settings(), {"synthesis.lvsm_checkpoint": file, "synthesis.lvsm_resolution": 32}))
    camera = example.target.camera
    image, _ = lvsm.render(
        [shot.posed_frame() for shot in example.context], camera.camera_pose, camera.intrinsics
    )
    assert image.shape == (32, 32, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pose_rat": 1}, "Did you mean 'pose_rate'"),
        ({"shape.heads": 3}, "not a multiple of heads"),
        ({"poses": False}, "A head start is for new pose parts"),
        ({"steps": 0, "head_start.steps": 0}, "nothing would be trained"),
        (SMALL_LVSM | {"head_start.steps": 0, "lvsm.resolution": 30}, "multiple of 8"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_remedy(curated, tiny, tmp_path, capsys, changes, message):
    command = ["train", str(curated), "--out", str(tmp_path / "out"), "--cache", str(tmp_path)]
    assert main([*command, *flags(tiny | changes)]) == 1
    assert message in capsys.readouterr().err


def test_a_folder_is_only_resumed_by_the_same_run(curated, tiny, unposed, unbroken, tmp_path, capsys):
    def attempt(out, *more):
        status = main(
            ["train", str(curated), "--out", str(out), "--cache", str(tmp_path), *flags(tiny), *more]
        )
        return status, capsys.readouterr().err

    before, same = (unbroken / "camcue.safetensors").read_bytes(), ("--unposed", str(unposed))
    assert "begun with steps=3, not 4" in attempt(unbroken, *same, "--set=steps=4")[1]
    assert "begun with other examples" in attempt(unbroken)[1]
    assert "holds other files" in attempt(curated)[1]
    assert attempt(unbroken, *same, "--set=device_batch=2")[0] == 0
    assert (unbroken / "camcue.safetensors").read_bytes() == before

    (tmp_path / "state.safetensors").write_bytes((unbroken / "state.safetensors").read_bytes()[:-9])
    assert "is damaged" in attempt(tmp_path, *same)[1]


def test_a_recipe_file_saved_on_windows_is_read(curated, tmp_path):
    text = "model: lvsm\nsteps: 1\nlvsm:\n  start: ''\n  rate: 1e-3\n  width: 64\n  blocks: 1\n"
    (tmp_path / "recipe.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    command = ["train", curated, "--out", tmp_path / "out", "--recipe", tmp_path / "recipe.yaml"]
    assert main([*map(str, command), "--set=lvsm.resolution=16", "--set=precision=float32"]) == 0
    assert logged(tmp_path / "out")["LVSM/rate"] == {1: pytest.approx(1e-3)}
