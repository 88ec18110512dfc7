"""LVSM on CUDA, with random weights: no network and no ROS."""

from types import SimpleNamespace

import pytest
import torch
from support.lvsm import random_weights, write_tiny_lvsm
from support.panels import CAMERA, WALL, at, psnr, view_of

from camcue_ros.config import Settings, override
from camcue_ros.errors import OutOfMemoryError
from camcue_ros.models.lvsm.model import Lvsm
from camcue_ros.models.lvsm.network import LvsmShape
from camcue_ros.synthesis.imaginer import Imaginer

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]

VIEWS = tuple(view_of([WALL], at(y=y)) for y in (-0.6, -0.2, 0.2, 0.6))
FRAMES = [view.keyframe for view in VIEWS]


@pytest.fixture(scope="module")
def full_size(tmp_path_factory):
    path = tmp_path_factory.mktemp("lvsm") / "full.pt"
    torch.save({"model": random_weights(LvsmShape())}, path)
    return {"synthesis.lvsm_checkpoint": str(path)}


def load(device, values):
    return Lvsm(override(Settings(device=device), values))


@pytest.mark.slow
def test_the_gpu_draws_what_the_cpu_does(full_size):
    values = full_size | {"synthesis.lvsm_resolution": 64}
    gpu, cpu = (load(device, values).render(FRAMES, at(), CAMERA)[0] for device in ("cuda", "cpu"))
    assert psnr(gpu, cpu) > 35


@pytest.mark.slow
def test_four_views_at_512_fit_in_three_gigabytes(full_size):
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    image, _ = load("cuda", full_size | {"synthesis.lvsm_resolution": 512}).render(FRAMES, at(), CAMERA)
    assert image.shape == (512, 512, 3)
    assert image.std() > 1
    assert torch.cuda.max_memory_allocated() - before < 3e9


@pytest.mark.slow
def test_a_full_gpu_is_a_named_error(full_size):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-4)
    try:
        with pytest.raises(OutOfMemoryError):
            load("cuda", full_size)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_auto_tries_lvsm(tmp_path):
    imaginer = Imaginer(override(Settings(), write_tiny_lvsm(tmp_path)))
    scene = SimpleNamespace(views=VIEWS, camera=CAMERA)
    details = imaginer.imagine(scene, at(), imaginer.select(scene, at())).details
    assert "lvsm_skipped" not in details
    assert float(details["withheld_psnr_lvsm"]) > 0
