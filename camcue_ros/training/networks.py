"""Setting each model up for training."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.checkpoint import checkpoint

from camcue_ros.errors import SettingError
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.camcue.checkpoint import read_checkpoint, save_checkpoint
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.models.lvsm.checkpoint import find_checkpoint, load_network, save_network
from camcue_ros.models.lvsm.network import LvsmNetwork, LvsmShape
from camcue_ros.models.runtime import model_errors
from camcue_ros.progress import Progress
from camcue_ros.training.camcue_stages import HeadStart, Main
from camcue_ros.training.data import TrainingData
from camcue_ros.training.frozen import FrozenStates
from camcue_ros.training.lvsm_stage import LvsmStage
from camcue_ros.training.recipe import Recipe
from camcue_ros.training.stage import Stage

_FOR_CUDA, _FOR_CPU = "Qwen/Qwen2.5-VL-7B-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct"
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Trainee:
    stages: list[Stage[Any]]
    parameters: dict[str, nn.Parameter]  # all that any stage trains
    export: Callable[[Path], None]  # into the run's folder
    settings: Callable[[Path], dict[str, object]]  # that make the node use what is exported there


def camcue_trainee(
    recipe: Recipe, data: TrainingData, accelerator: Accelerator, cache: Path | None, progress: Progress
) -> Trainee:
    network = _camcue(recipe, accelerator)
    frozen = FrozenStates(network, cache)
    stages: list[Stage[Any]] = [Main(network, frozen, data, recipe)]
    # Each process works out its share now, and finds the others' on disk.
    own = slice(accelerator.process_index, None, accelerator.num_processes)
    examples = data.train + data.validation + data.unposed
    shots = dict.fromkeys(shot for each in examples for shot in (*each.context, each.target) if shot)
    for shot in progress(list(shots)[own], "Encoding views"):
        frozen.view(shot)
    if recipe.head_start.steps:
        stages.insert(0, HeadStart(network, frozen, data, recipe, accelerator.num_processes))
        for example in progress((data.train + data.validation)[own], "Encoding words"):
            frozen.words(example.sample(frozen.view).viewpoint_text)
    return Trainee(
        stages,
        network.pose_parameters() | network.lora_parameters(),
        partial(save_checkpoint, network),
        lambda folder: {"grounding.checkpoint": folder},
    )


def lvsm_trainee(recipe: Recipe, data: TrainingData, accelerator: Accelerator) -> Trainee:
    own = recipe.lvsm
    if own.start:
        network = load_network(find_checkpoint(own.start))
    else:
        network = LvsmNetwork(LvsmShape(width=own.width, blocks=own.blocks))
    for name, unit in (("resolution", network.shape.patch), ("width", LvsmShape.head_size)):
        if getattr(own, name) % unit:
            raise SettingError(f"lvsm.{name} is {getattr(own, name)}. Give a multiple of {unit}.")
    if recipe.gradient_checkpointing:
        _recompute(network.transformer_blocks)
    file = "lvsm.pt"
    return Trainee(
        [LvsmStage(network.to(accelerator.device), data, recipe)],
        dict(network.named_parameters()),
        lambda folder: save_network(network, folder / file),
        lambda folder: {
            "synthesis.lvsm_checkpoint": folder / file,
            "synthesis.lvsm_resolution": own.resolution,
            "synthesis.lvsm_views": own.views,
        },
    )


def _camcue(recipe: Recipe, accelerator: Accelerator) -> CamCue:
    start = read_checkpoint(recipe.start) if recipe.start else None
    name = recipe.backbone
    if name == "auto":
        name = start.backbone if start else _FOR_CUDA if accelerator.device.type == "cuda" else _FOR_CPU
        _log.info("The backbone is %s.", name)
    with model_errors(f"load {name}", "backbone"):
        backbone = load_backbone(name, accelerator.device)
    for parameter in backbone.parameters():  # not the buffers: rotary frequencies need all their digits
        parameter.data = parameter.to(
            torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
        )
    if recipe.gradient_checkpointing:
        _recompute(backbone.language_model.layers)
    torch.manual_seed(recipe.seed)
    if start:
        return start.attach(backbone, recipe.lora_dropout)
    return CamCue(backbone, recipe.shape, recipe.lora_dropout)


def _recompute(layers: Iterable[nn.Module]) -> None:
    """Gradient checkpointing that leaves the weights' names alone."""
    for layer in layers:
        layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
