"""A trained CamCue on disk: a JSON manifest, and safetensors with everything but the backbone."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import huggingface_hub
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from camcue_ros.errors import CheckpointError
from camcue_ros.files import replacing
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.models.camcue.shape import CamCueShape

_VERSION = 1
_MANIFEST, _WEIGHTS = "camcue.json", "camcue.safetensors"
_FINGERPRINT = "backbone_fingerprint"


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Read in full before the backbone is, which takes far longer."""

    name: str
    backbone: str  # its hub id or folder
    shape: CamCueShape
    tensors: dict[str, Tensor]

    @property
    def knows_poses(self) -> bool:
        """The readout starts at zero, and only a pose loss moves it."""
        readout = ("pose_adapter.readout", "pose_adapter.offset")
        return any(value.any() for key, value in self.tensors.items() if key in readout)

    def attach(self, backbone: Backbone, lora_dropout: float = 0.0) -> CamCue:
        """The trained network around `backbone`. Raises CheckpointError if it was made for another."""
        stored, found = self.tensors[_FINGERPRINT], fingerprint(backbone)
        if stored.shape != found.shape or not torch.allclose(stored, found, rtol=0.01, atol=1e-6):
            raise CheckpointError(
                f"The checkpoint {self.name} was trained on {self.backbone}, and {backbone.name} has other "
                "weights. Set vlm.model to auto, or to a copy of the model it was trained on."
            )
        network = CamCue(backbone, self.shape, lora_dropout)
        wanted = _tensors(network)
        sizes = [{(key, value.shape) for key, value in each.items()} for each in (wanted, self.tensors)]
        if odd := sizes[0] ^ sizes[1]:
            raise CheckpointError(
                f"In the checkpoint {self.name}, {min(odd)[0]} does not match {_MANIFEST}. "
                "Use the two files that were saved together."
            )
        for key, tensor in wanted.items():
            tensor.copy_(self.tensors[key])
        return network


def save_checkpoint(network: CamCue, folder: Path) -> None:
    """Each file is replaced whole or not at all."""
    name = network.backbone.name
    local = Path(name).expanduser()
    backbone = str(local.resolve()) if local.is_dir() else name
    manifest = {"version": _VERSION, "backbone": backbone, "shape": asdict(network.shape)}
    try:
        with replacing(folder / _MANIFEST) as described, replacing(folder / _WEIGHTS) as weights:
            described.write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
            save_file(_tensors(network), weights)
    except (OSError, SafetensorError) as error:
        raise CheckpointError(
            f"Could not write to {folder}: {error}. Free space, or choose another."
        ) from error


def read_checkpoint(name: str) -> Checkpoint:
    """From a folder or a hub id. Raises CheckpointError."""
    folder = _locate(name)
    try:
        manifest = json.loads((folder / _MANIFEST).read_text("utf-8-sig"))
        if manifest["version"] != _VERSION:
            raise CheckpointError(
                f"The checkpoint {name} has format version {manifest['version']!r}, and this release reads "
                f"version {_VERSION}. Upgrade camcue_ros."
            )
        tensors = load_file(folder / _WEIGHTS)
        if _FINGERPRINT not in tensors:
            raise KeyError(_FINGERPRINT)
        shape = CamCueShape(**manifest["shape"])
        shape.check()
        return Checkpoint(name, str(manifest["backbone"]), shape, tensors)
    except (OSError, ValueError, TypeError, KeyError, SafetensorError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise CheckpointError(
            f"Could not read the checkpoint {name}: {cause}. "
            f"Set grounding.checkpoint to a folder with an intact {_MANIFEST} and {_WEIGHTS}."
        ) from error


def _locate(name: str) -> Path:
    folder = Path(name).expanduser()
    if folder.exists():
        return folder
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=[_MANIFEST, _WEIGHTS]))
    except Exception as error:
        raise CheckpointError(
            f"The checkpoint {name} is neither a folder nor a hub id that could be fetched "
            f"({type(error).__name__}). Check grounding.checkpoint; a hub id needs a network the first time."
        ) from error


def _tensors(network: CamCue) -> dict[str, Tensor]:
    """They share the parameters' memory."""
    trained = network.pose_parameters() | network.lora_parameters()
    return {key: value.detach() for key, value in trained.items()} | {
        _FINGERPRINT: fingerprint(network.backbone)
    }


def fingerprint(backbone: Backbone) -> Tensor:
    """One row of weights. Unlike a hash, it can be compared across precisions."""
    return backbone.language_model.layers[-1].mlp.down_proj.weight[0].detach().float().cpu().clone()
