"""The sizes that a checkpoint fixes."""

from dataclasses import dataclass

_LARGEST = 4096


@dataclass(frozen=True)
class CamCueShape:
    ray_patch_width: int = 128
    slots: int = 16
    heads: int = 8
    query_width: int = 256  # d_q
    lora_rank: int = 16
    lora_alpha: int = 64

    def __post_init__(self) -> None:
        for name, size in vars(self).items():
            if type(size) is not int or not 1 <= size <= _LARGEST:
                raise ValueError(f"{name} is {size!r}, not a whole number from 1 to {_LARGEST}")
