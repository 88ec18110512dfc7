"""What every model shares: its device, and failures that say what to do."""

import gc
import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from camcue_ros.errors import CamCueError, ModelError, OutOfMemoryError

_CPU_INFO = Path("/proc/cpuinfo")
_TORCH_REMEDY = "Install a torch that was built for that GPU and its driver, from pytorch.org"
_warn_once = cache(logging.getLogger(__name__).warning)


def choose_device(name: str) -> torch.device:
    """The `device` setting as a device that exists."""
    if name == "auto":
        if why := why_no_gpu():
            _warn_once(f"The models run on the CPU, because {why}. {_TORCH_REMEDY}.")
        return torch.device("cuda" if torch.cuda.is_available() and not why else "cpu")
    if name == "cpu":
        return torch.device(name)
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if ("cuda:0" if name == "cuda" else name) not in present:
        choices = ", ".join(["auto", "cpu", *present])
        raise ModelError(f"torch has no device {name!r} on this machine. Set device to one of: {choices}.")
    if why := why_no_gpu(torch.device(name).index or 0):
        raise ModelError(f"Cannot use {name}: {why}. {_TORCH_REMEDY}, or set device to cpu.")
    return torch.device(name)


def why_no_gpu(index: int = 0) -> str:
    """Say why torch cannot use a GPU that it counts. Empty if it can, or if there is none."""
    if not torch.cuda.is_available():
        return _why_cuda_does_not_start() if torch.cuda.device_count() else ""
    capability = torch.cuda.get_device_capability(index)
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # Machine code runs on later GPUs of its own generation, and PTX ("compute") on all later ones.
    if not built or any(
        (int(major), int(minor)) <= capability and (kind == "compute" or int(major) == capability[0])
        for kind, major, minor in built
    ):
        return ""
    name = torch.cuda.get_device_properties(index).name
    return f"torch {torch.__version__} has no kernels for {name} (capability {capability[0]}.{capability[1]})"


def _why_cuda_does_not_start() -> str:
    """torch counts cards through NVML, which also works under a driver that is too old for its CUDA."""
    reason = f"torch {torch.__version__} cannot start CUDA {torch.version.cuda}"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        first_sentence = str(error).strip().split(". ")[0]
        return f"{reason}: {first_sentence}"
    return reason


def free_memory(device: torch.device) -> int:
    """Bytes that a model could take on a GPU."""
    torch.cuda.empty_cache()
    if torch.cuda.get_device_properties(device).is_integrated:  # CUDA counts the page cache as used there
        return psutil.virtual_memory().available
    return torch.cuda.mem_get_info(device.index)[0]


def plain_dtype(device: torch.device) -> torch.dtype:
    """What a VLM is usually run in there."""
    if device.type != "cuda":
        return torch.float32
    return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else torch.float16


def fastest_dtype(device: torch.device) -> torch.dtype:
    """A CPU that only emulates bfloat16 is slower in it than in float32."""
    with suppress(OSError):
        if device.type == "cpu" and "avx512_bf16" in _CPU_INFO.read_text().split():
            return torch.bfloat16
    return plain_dtype(device)


def any_length_attention() -> AbstractContextManager[None]:
    """Fused attention without cuDNN's, which builds a new plan for every length that it meets."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def upload(values: torch.Tensor, device: torch.device) -> torch.Tensor:
    """From the CPU. A plain `to` would first wait until the GPU has done all that it was given."""
    return values.to(device, non_blocking=True)


@contextmanager
def model_errors(doing: str, setting: str) -> Iterator[None]:
    """Turn any failure inside into a ModelError. `doing` completes "Could not ..."."""
    try:
        yield
    except CamCueError:
        raise
    except torch.cuda.OutOfMemoryError as error:
        traceback.clear_frames(error.__traceback__)  # their variables hold whatever was loaded
        gc.collect()
        torch.cuda.empty_cache()
        raise OutOfMemoryError(
            f"Could not {doing}: the GPU is out of memory. Free some, set {setting} to a smaller model, "
            "or set device to cpu."
        ) from error
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise ModelError(
            f"Could not {doing}: {cause}. Check {setting}; a hub id needs a network the first time."
        ) from error
