"""What every model shares: its device, and failures that say what to do."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from camcue_ros.errors import CamCueError, ModelError, OutOfMemoryError

_CPU_INFO = Path("/proc/cpuinfo")


def choose_device(name: str) -> torch.device:
    """The `device` setting as a device that exists."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu":
        return torch.device(name)
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if ("cuda:0" if name == "cuda" else name) not in present:
        choices = ", ".join(["auto", "cpu", *present])
        raise ModelError(f"torch has no device {name!r} on this machine. Set device to one of: {choices}.")
    return torch.device(name)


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
