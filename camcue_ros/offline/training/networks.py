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

from camcue_ros.config import Settings, override
from camcue_ros.errors import SettingError
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.camcue.checkpoint import read_checkpoint, save_checkpoint
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.models.camcue.sample import Sample
from camcue_ros.models.lvsm.checkpoint import find_checkpoint, load_network, save_network
from camcue_ros.models.lvsm.network import LvsmNetwork, LvsmShape
from camcue_ros.models.runtime import model_errors
from camcue_ros.offline.training.camcue_stages import HeadStart, Main
from camcue_ros.offline.training.data import TrainingData
from camcue_ros.offline.training.frozen import FrozenStates
from camcue_ros.offline.training.imagined import ImaginedViews
from camcue_ros.offline.training.lvsm_stage import LvsmStage
from camcue_ros.offline.training.recipe import Recipe
from camcue_ros.offline.training.stage import Stage
from camcue_ros.progress import Progress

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
    start = read_checkpoint(recipe.start) if recipe.start else None
    backbone = _backbone(
        start.backbone if start and recipe.backbone == "auto" else recipe.backbone, accelerator
    )
    frozen = FrozenStates(backbone, (start or recipe).shape.view_tokens, cache)
    # Each process works out its share now, and finds the others' on disk.
    own = slice(accelerator.process_index, None, accelerator.num_processes)
    posed = data.train + data.validation
    shots = dict.fromkeys(shot for example in posed + data.unposed for shot in example.context)
    for shot in progress(list(shots)[own], "Encoding views"):
        frozen.view(shot)
    if recipe.head_start.steps:
        for example in progress(posed[own], "Encoding words"):
            frozen.words(Sample((), viewpoint=example.viewpoint).viewpoint_text)

    torch.manual_seed(recipe.seed)
    dropout = recipe.lora_dropout
    network = start.attach(backbone, dropout) if start else CamCue(backbone, recipe.shape, dropout)
    if recipe.gradient_checkpointing:
        _recompute(backbone.language_model.layers)
    drawing = Settings(device=str(accelerator.device), cache_folder="")
    imagined = ImaginedViews(override(drawing, {"synthesis.method": recipe.synthesis}))
    stages: list[Stage[Any]] = [Main(network, frozen, imagined, data, recipe)]
    if recipe.head_start.steps:
        stages[:0] = [HeadStart(network, frozen, data, recipe, settling) for settling in (False, True)]
    return Trainee(
        stages,
        network.pose_parameters() | network.lora_parameters(),
        partial(save_checkpoint, network),
        lambda folder: {"grounding.checkpoint": folder},
    )


def lvsm_trainee(recipe: Recipe, data: TrainingData, accelerator: Accelerator) -> Trainee:
    own = recipe.lvsm
    torch.manual_seed(recipe.seed)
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


def _backbone(name: str, accelerator: Accelerator) -> Backbone:
    if name == "auto":
        name = _FOR_CUDA if accelerator.device.type == "cuda" else _FOR_CPU
        _log.info("The backbone is %s.", name)
    dtype = torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
    with model_errors(f"load {name}", "backbone"):
        return load_backbone(name, accelerator.device, dtype)


def _recompute(layers: Iterable[nn.Module]) -> None:
    """Gradient checkpointing that leaves the weights' names alone."""
    for layer in layers:
        layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
