"""Low-rank adaptation of the language layers."""

from collections.abc import Iterator
from contextlib import contextmanager

from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import nn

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


@contextmanager
def lora_off(language_model: nn.Module) -> Iterator[None]:
    layers = [layer for layer in language_model.modules() if isinstance(layer, LoraLayer)]
    for layer in layers:
        layer.enable_adapters(False)
    try:
        yield
    finally:
        for layer in layers:
            layer.enable_adapters(True)
