"""Low-rank adaptation of the language layers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

_TARGETS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


def add_lora(language_model: nn.Module, rank: int, alpha: int, dropout: float) -> None:
    """In place. Vision towers use the same layer names, so they must not be part of `language_model`."""
    config = LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=_TARGETS)
    inject_adapter_in_model(config, language_model)
    for parameter in lora_parameters(language_model).values():
        parameter.data = parameter.data.float()  # small updates vanish in 16 bits


def lora_parameters(language_model: nn.Module) -> dict[str, nn.Parameter]:
    named = language_model.named_parameters()
    return {name.replace(".default.", "."): parameter for name, parameter in named if ".lora_" in name}


@torch.no_grad()
def merge_lora(language_model: nn.Module) -> None:
    """Adds LoRA into the weights, so that it costs nothing to run. It can no longer be trained or saved."""
    for name, layer in list(language_model.named_modules()):
        if isinstance(layer, LoraLayer):
            parent, _, attribute = name.rpartition(".")
            setattr(language_model.get_submodule(parent), attribute, _Merged(layer))


class _Merged(nn.Module):
    """Turned off, it subtracts LoRA's output. Unmerging would round the weights again each time."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.weight, self.bias = layer.base_layer.weight, layer.base_layer.bias
        down, up = layer.lora_A["default"].weight, layer.lora_B["default"].weight * layer.scaling["default"]
        self.weight.copy_(self.weight.float() + up @ down)
        self.down, self.up = (nn.Parameter(each.to(self.weight), requires_grad=False) for each in (down, up))
        self._enabled = True

    def enable_adapters(self, enabled: bool) -> None:
        self._enabled = enabled

    def forward(self, values: Tensor) -> Tensor:
        merged = F.linear(values, self.weight, self.bias)
        return merged if self._enabled else merged - F.linear(F.linear(values, self.down), self.up)


@contextmanager
def lora_off(language_model: nn.Module) -> Iterator[None]:
    """Whether it is merged or not."""
    layers = [layer for layer in language_model.modules() if isinstance(layer, LoraLayer | _Merged)]
    for layer in layers:
        layer.enable_adapters(False)
    try:
        yield
    finally:
        for layer in layers:
            layer.enable_adapters(True)
