"""What is decided for a GPU, with stand-ins for one. test/gpu has what needs the real thing."""

import logging
import weakref
from functools import partial
from types import SimpleNamespace

import psutil
import pytest
import torch
from support.backbones import CPU, noise, write_tiny_backbone
from torch.multiprocessing.reductions import StorageWeakRef

from camcue_ros.config import Settings, override
from camcue_ros.errors import ModelError, OutOfMemoryError
from camcue_ros.models.backbones.choosing import best_that_fits
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.hub import REVISIONS
from camcue_ros.models.runtime import choose_device, model_errors
from camcue_ros.models.vlm import Vlm

CUDA, GIB = torch.device("cuda:0"), 2**30


def stand_in(name):
    return SimpleNamespace(name=name, tune=lambda: None, use_graphs=lambda variant: None)


@pytest.fixture
def gpu(monkeypatch):
    """What torch.cuda says of a card, which a test may change."""
    card = SimpleNamespace(name="Some GPU", free=23, capability=(8, 9), is_integrated=False)
    answers = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "get_arch_list": lambda: ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"],
        "get_device_capability": lambda _=None: card.capability,
        "get_device_properties": lambda _=None: card,
        "mem_get_info": lambda _=None: (card.free * GIB, 24 * GIB),
        "memory_reserved": lambda _=None: 0,
        "memory_allocated": lambda _=None: 0,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    return card


class Allocator:
    """Takes tensors that are bound for CUDA, keeps them on the CPU, and counts the bytes that are alive."""

    def __init__(self, monkeypatch):
        self.peak, self._held = 0, {}
        to = torch.Tensor.to

        def counted_to(tensor, *args, copy=False, **kwargs):
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
            if device is None or device.type != "cuda":
                return to(tensor, *args, copy=copy, **kwargs)
            is_there = StorageWeakRef(tensor.untyped_storage()) in self._held
            return self._count(to(tensor, CPU, dtype or tensor.dtype, copy=copy or not is_there))

        def counted_empty(empty, *args, device=None, **kwargs):
            if device is not None and torch.device(device).type == "cuda":
                return self._count(empty(*args, **kwargs))
            return empty(*args, device=device, **kwargs)

        monkeypatch.setattr(torch.Tensor, "to", counted_to)
        for name in ("empty", "empty_like"):
            monkeypatch.setattr(torch, name, partial(counted_empty, getattr(torch, name)))

    def _count(self, tensor):
        self._held[StorageWeakRef(tensor.untyped_storage())] = tensor.nbytes
        self.peak = max(self.peak, sum(size for held, size in list(self._held.items()) if not held.expired()))
        return tensor


@pytest.mark.slow
def test_loading_needs_room_for_the_weights_once(tmp_path, request, monkeypatch):
    folder = write_tiny_backbone("qwen", tmp_path)
    on_cpu = load_backbone(folder, CPU, torch.bfloat16).model.state_dict()
    request.getfixturevalue("gpu")
    allocator = Allocator(monkeypatch)
    weights = load_backbone(folder, CUDA).model.state_dict()
    assert allocator.peak == pytest.approx(sum(each.nbytes for each in weights.values()), rel=0.1)
    torch.testing.assert_close(weights, on_cpu, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("gib", "expected"), [(79, "VL-7B"), (22, "VL-7B"), (15, "2.2B"), (7.6, "2.2B"), (3.5, "500M")]
)
def test_auto_takes_the_largest_that_fits_and_warns_of_a_smaller_one(gpu, gib, expected, caplog):
    gpu.free = gib
    with caplog.at_level(logging.INFO):
        choice = best_that_fits(CUDA)
    assert expected in choice.name and choice.name in caplog.text
    is_smaller = expected != "VL-7B"
    assert (f"{gib:.1f} GiB" in choice.why_smaller) == ("WARNING" in caplog.text) == is_smaller
    assert "Apache-2.0" in caplog.text and len(REVISIONS[choice.name]) == 40


@pytest.mark.parametrize(("gib", "expected"), [(39, "VL-7B"), (23, "2.2B"), (11, "500M")])
def test_float32_needs_twice_the_room_for_the_weights(gpu, gib, expected, monkeypatch):
    gpu.free = gib
    monkeypatch.setattr("camcue_ros.models.vlm.load_backbone", lambda name, *_: stand_in(name))
    assert expected in Vlm(override(Settings(), {"vlm.precision": "float32"})).load().name


def test_a_driver_that_is_too_old_is_named(gpu, monkeypatch, caplog):
    def init():
        raise RuntimeError(
            "The NVIDIA driver on your system is too old (found version 12080). Please update."
        )

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", init)
    assert choose_device("auto") == CPU and "too old (found version 12080)" in caplog.text
    assert "too old" in best_that_fits(CPU).why_smaller
    with pytest.raises(ModelError, match=r"Cannot use cuda.*too old.*Install a torch.*driver"):
        choose_device("cuda")


def test_auto_without_a_gpu_is_small_and_no_fall(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    choice = best_that_fits(CPU)
    assert "500M" in choice.name and not choice.why_smaller


def test_on_a_jetson_the_page_cache_counts_as_free(gpu, monkeypatch):
    gpu.free, gpu.is_integrated = 2, True
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=26 * GIB))
    assert "VL-7B" in best_that_fits(CUDA).name


@pytest.mark.parametrize(
    ("capability", "runs"),
    [((6, 1), False), ((7, 0), False), ((7, 5), True), ((8, 9), True), ((13, 0), True)],
)
def test_a_gpu_that_torch_has_no_kernels_for_is_not_used(gpu, capability, runs):
    gpu.capability = capability
    assert choose_device("auto").type == ("cuda" if runs else "cpu")
    if not runs:
        assert "no kernels for Some GPU" in best_that_fits(CPU).why_smaller
        with pytest.raises(ModelError, match=r"no kernels.*Install a torch"):
            choose_device("cuda")


def test_a_fall_after_running_out_of_memory_is_said(gpu, monkeypatch, caplog):
    def load(name, *_):
        if "7B" in name:
            raise torch.cuda.OutOfMemoryError
        return stand_in(name)

    monkeypatch.setattr("camcue_ros.models.vlm.load_backbone", load)
    vlm = Vlm(Settings())
    assert "2.2B" in vlm.load().name and "7B-Instruct ran out of GPU memory" in caplog.text
    assert vlm.evidence() == {
        "vlm_model": "HuggingFaceTB/SmolVLM2-2.2B-Instruct",
        "vlm_smaller_because": "Qwen/Qwen2.5-VL-7B-Instruct ran out of GPU memory",
    }
    with pytest.raises(OutOfMemoryError):  # one that was named never gives way
        Vlm(override(Settings(), {"vlm.model": "Qwen/Qwen2.5-VL-7B-Instruct"})).load()


def test_what_a_failed_load_held_is_let_go_before_the_cache_is_emptied(monkeypatch):
    held, alive = [], []

    def load():
        weights = torch.ones(4)
        held.append(weakref.ref(weights))
        raise torch.cuda.OutOfMemoryError

    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: alive.append(held[0]() is not None))
    with pytest.raises(OutOfMemoryError), model_errors("load it", "vlm.model"):
        load()
    assert alive == [False]


@pytest.mark.slow
def test_qwens_last_vision_block_may_exceed_float16(tmp_path):
    folder = write_tiny_backbone("qwen", tmp_path)
    half, full = (load_backbone(folder, CPU, dtype) for dtype in (torch.float16, torch.float32))
    for backbone in (half, full):
        mlp = backbone.model.model.visual.blocks[-1].mlp
        mlp.up_proj.weight *= 10_000
        mlp.down_proj.weight *= 10_000
    assert not half.see_all([noise(0)])[0].isfinite().all()
    half.tune()
    torch.testing.assert_close(half.see(noise(0)).float(), full.see(noise(0)), atol=2e-3, rtol=0.02)
