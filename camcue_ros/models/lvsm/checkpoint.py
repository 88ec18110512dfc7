"""Finding LVSM's weights, and loading them."""

import logging
import math
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor

from camcue_ros.errors import CheckpointError
from camcue_ros.files import replacing
from camcue_ros.models.downloads import HubFiles, require_without_waiting
from camcue_ros.models.lvsm.network import LvsmNetwork, LvsmShape

REPOSITORY = "coast01/LVSM"
RELEASED = ("scene_decoder_only_256.pt", "lvsm_scene_decoder_only_res512.pt")

_log = logging.getLogger(__name__)
_LOSS_NETWORK = "loss_computer."  # training leaves a frozen VGG in the file
_REMEDY = f"Set synthesis.lvsm_checkpoint to a decoder-only LVSM file, or to {' or '.join(RELEASED)}."


def find_checkpoint(name: str) -> Path:
    """A local file, or a released one, which is downloaded the first time."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if name not in RELEASED:
        raise CheckpointError(f"There is no LVSM checkpoint {name!r}. {_REMEDY}")
    require_without_waiting(HubFiles(REPOSITORY, None, (name,)), name)
    try:
        return Path(hf_hub_download(REPOSITORY, name))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise CheckpointError(
            f"Could not download {name} from {REPOSITORY} on Hugging Face ({type(error).__name__}). Connect "
            "to the network once, or copy the file here and set synthesis.lvsm_checkpoint to its path."
        ) from error


def load_network(path: Path) -> LvsmNetwork:
    """The network in float32 on the CPU. Every weight must be there, in its shape.

    Parts that the network lacks are left out, as upstream does. An extra weight in a part that it has, such
    as a bias, is refused: without it the views would be wrong.
    """
    weights = _read_weights(path)
    with torch.device("meta"):
        network = LvsmNetwork(_shape_of(weights, path))
    wanted = network.state_dict()
    shared = wanted.keys() & weights.keys()
    parts = {key.split(".")[0] for key in wanted}
    foreign = {key for key in weights if key.split(".")[0] not in parts}
    faults = {
        "missing": wanted.keys() - shared,
        "unexpected": weights.keys() - shared - foreign,
        "of the wrong shape": {key for key in shared if weights[key].shape != wanted[key].shape},
        "not finite": {key for key in shared if not weights[key].isfinite().all()},
    }
    if any(faults.values()):
        found = "; ".join(
            f"{len(keys)} {fault}, such as {min(keys)}" for fault, keys in faults.items() if keys
        )
        raise CheckpointError(f"The weights in {path} do not fit LVSM: {found}. {_REMEDY}")
    if foreign:
        _log.warning("%d entries of %s are no part of LVSM, such as %s.", len(foreign), path, min(foreign))
    network.load_state_dict({key: weights[key] for key in wanted}, assign=True)
    return network.float().eval().requires_grad_(False)


def save_network(network: LvsmNetwork, path: Path) -> None:
    """In the released files' format. The file is replaced whole or not at all."""
    with replacing(path) as partial, partial.open("wb") as file:
        torch.save({"model": network.state_dict()}, file)


def _read_weights(path: Path) -> dict[str, Tensor]:
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)["model"]
        return {key: value.detach() for key, value in weights.items() if not key.startswith(_LOSS_NETWORK)}
    except Exception as error:  # a damaged file can fail in any way
        raise CheckpointError(
            f"{path} is damaged, has no 'model' entry of tensors, or holds Python objects, which are never "
            f"loaded. {_REMEDY}"
        ) from error


def _shape_of(weights: dict[str, Tensor], path: Path) -> LvsmShape:
    try:
        colours, width = weights["image_token_decoder.1.weight"].shape
        (head_size,) = weights["transformer_blocks.0.attn.q_norm.weight"].shape
    except (KeyError, ValueError):
        raise CheckpointError(f"{path} holds another model than decoder-only LVSM. {_REMEDY}") from None
    blocks = {key.split(".")[1] for key in weights if key.startswith("transformer_blocks.")}
    return LvsmShape(width, head_size, len(blocks), math.isqrt(colours // 3))
