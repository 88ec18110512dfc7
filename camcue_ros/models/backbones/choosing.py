"""Which backbone `vlm.model: auto` stands for."""

import logging
from dataclasses import dataclass

import torch

from camcue_ros.models.runtime import free_memory, why_no_gpu

_log = logging.getLogger(__name__)
_OTHER_GIB = 3.0  # for activations and the other models


@dataclass(frozen=True)
class _Candidate:
    name: str
    half_gib: float  # its weights, in 16 bits
    licence: str

    def gib(self, dtype: torch.dtype) -> float:
        return self.half_gib * dtype.itemsize / 2 + _OTHER_GIB


# Only models whose licence allows commercial use belong here, which Qwen2.5-VL-3B's does not.
_BEST_FIRST = (
    _Candidate("Qwen/Qwen2.5-VL-7B-Instruct", 15.5, "Apache-2.0"),
    _Candidate("HuggingFaceTB/SmolVLM2-2.2B-Instruct", 4.5, "Apache-2.0"),
    _Candidate("HuggingFaceTB/SmolVLM2-500M-Video-Instruct", 1.0, "Apache-2.0"),
)


@dataclass(frozen=True)
class Choice:
    name: str  # a hub id or folder
    why_smaller: str = ""  # than the best, on a machine with a GPU


def best_that_fits(device: torch.device, dtype: torch.dtype = torch.bfloat16) -> Choice:
    """Choose for weights of that type, and log the choice and its reason."""
    if device.type != "cuda":
        return _announced(_BEST_FIRST[-1], why_no_gpu())
    free = free_memory(device) / 2**30
    larger = [f"{each.name} needs {each.gib(dtype):g}" for each in _BEST_FIRST[:-1] if each.gib(dtype) > free]
    reason = ", ".join([f"{free:.1f} GiB of GPU memory are free", *larger]) if larger else ""
    return _announced(_BEST_FIRST[len(larger)], reason)


def next_smaller(failed: Choice) -> Choice | None:
    """After one ran out of GPU memory while loading."""
    place = [each.name for each in _BEST_FIRST].index(failed.name) + 1
    reason = ", and ".join(filter(None, [failed.why_smaller, f"{failed.name} ran out of GPU memory"]))
    return _announced(_BEST_FIRST[place], reason) if place < len(_BEST_FIRST) else None


def _announced(chosen: _Candidate, why_smaller: str) -> Choice:
    if why_smaller:
        _log.warning("The VLM is the smaller %s (%s), because %s.", chosen.name, chosen.licence, why_smaller)
    else:
        _log.info("The VLM is %s (%s), the best for this device.", chosen.name, chosen.licence)
    return Choice(chosen.name, why_smaller)
