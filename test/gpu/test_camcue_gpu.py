"""CamCue on CUDA, with random weights built from configurations. They need neither a network nor ROS."""

import gc

import numpy as np
import pytest
import torch
from support.backbones import FAMILIES, noise, posed_sample, write_tiny_backbone, write_tiny_checkpoint

from camcue_ros.config import Settings, override
from camcue_ros.errors import OutOfMemoryError
from camcue_ros.geometry.poses import camera_at
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.camcue.loss import POSE_WEIGHT
from camcue_ros.models.vlm import Vlm

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"),
]
DEVICE = "cuda"


@pytest.mark.parametrize("family", FAMILIES)
def test_sixteen_bits_on_the_gpu_agree_with_the_cpu(family, tmp_path):
    values, sample = write_tiny_checkpoint(tmp_path, family), posed_sample()
    cpu = Vlm(override(Settings(device="cpu"), values | {"vlm.precision": "float32"}))
    gpu = Vlm(override(Settings(device=DEVICE), values))
    assert gpu.load().model.dtype.itemsize == 2

    expected, found = cpu.first_pass(sample), gpu.first_pass(sample)
    np.testing.assert_allclose(found.camera_pose[:3, 3], expected.camera_pose[:3, 3], atol=0.02)
    assert found.answer(noise(0))[1] == pytest.approx(expected.answer(noise(0))[1], abs=0.05)
    question = ("What is it?", ["A sofa", "A desk", "Nothing"], [noise(0), noise(1)])
    np.testing.assert_allclose(gpu.choose(*question), cpu.choose(*question), atol=0.05)
    assert 0 < gpu.reply("What is it?", [noise(0)], max_tokens=4)[1] <= 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_padded_batch_trains_on_a_sixteen_bit_backbone(family, tmp_path):
    from camcue_ros.models.camcue.checkpoint import read_checkpoint

    checkpoint = read_checkpoint(write_tiny_checkpoint(tmp_path, family)["grounding.checkpoint"])
    network = checkpoint.attach(load_backbone(checkpoint.backbone, torch.device(DEVICE))).train()
    batch = [
        posed_sample(answer="Left", camera_pose=camera_at((2, -1, 1.6), 2.0)),
        posed_sample(views=1, viewpoint="", answer="Right", target_image=noise(5)),
    ]
    optimiser = torch.optim.Adam((network.pose_parameters() | network.lora_parameters()).values(), 2e-3)
    losses = []
    for _ in range(15):
        optimiser.zero_grad()
        loss = network(batch)
        (loss.language + POSE_WEIGHT * loss.pose).backward()
        optimiser.step()
        losses.append((loss.language.item(), loss.pose.item()))
    assert (np.array(losses[-1]) < 0.8 * np.array(losses[0])).all()


def test_loading_needs_room_for_the_weights_once(tmp_path):
    folder = write_tiny_backbone("qwen", tmp_path)
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    weights = sum(each.nbytes for each in load_backbone(folder, torch.device(DEVICE)).parameters())
    assert torch.cuda.max_memory_allocated() - before < 1.5 * weights


def test_a_full_gpu_gives_a_named_error_and_the_model_recovers(tmp_path):
    vlm = Vlm(override(Settings(device=DEVICE), write_tiny_checkpoint(tmp_path)))
    vlm.load()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-6)  # of this process's allocator only
    try:
        with pytest.raises(OutOfMemoryError):
            vlm.complete("word " * 200_000)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert np.isfinite(vlm.first_pass(posed_sample()).camera_pose).all()
