"""Choosing a backbone that fits, and loading it."""

import logging
from pathlib import Path

import torch
import transformers
from safetensors import safe_open
from torch import Tensor

from camcue_ros.errors import ModelError
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.internvl import InternVl
from camcue_ros.models.backbones.qwen import QwenVl
from camcue_ros.models.backbones.smolvlm import SmolVlm
from camcue_ros.models.hub import fetch_model
from camcue_ros.models.runtime import plain_dtype

_FAMILIES: dict[str, type[Backbone]] = {
    "qwen2_5_vl": QwenVl,
    "internvl": InternVl,
    "idefics3": SmolVlm,
    "smolvlm": SmolVlm,
}
_SMALLEST = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
# Best first, with the GiB that each needs: 16-bit weights, and 3 for activations and the other models.
_LARGER = (
    ("Qwen/Qwen2.5-VL-7B-Instruct", 18.5, "Apache-2.0"),
    ("Qwen/Qwen2.5-VL-3B-Instruct", 10.0, "Qwen Research licence, non-commercial"),
    ("HuggingFaceTB/SmolVLM2-2.2B-Instruct", 7.5, "Apache-2.0"),
)

_log = logging.getLogger(__name__)


def best_that_fits(device: torch.device) -> str:
    """The hub id that `vlm.model: auto` stands for. Logs the choice and its reason."""
    if device.type != "cuda":
        _log.info("The VLM is %s, because it runs on a CPU.", _SMALLEST)
        return _SMALLEST
    free = torch.cuda.mem_get_info(device.index)[0] / 2**30
    reason = f"{free:.1f} GiB of GPU memory are free"
    for name, needed, licence in _LARGER:
        if free >= needed:
            _log.info("The VLM is %s (%s), because %s.", name, licence, reason)
            return name
        reason += f", {name} needs {needed:g}"
    _log.info("The VLM is %s, because %s.", _SMALLEST, reason)
    return _SMALLEST


def load_backbone(name: str, device: torch.device, dtype: torch.dtype | None = None) -> Backbone:
    """From a hub id or a folder. Reads safetensors only, and runs no code that comes with the model.

    Without `dtype`, it is float32 on a CPU and 16 bits on a GPU.
    """
    dtype = dtype or plain_dtype(device)
    source = str(Path(name).expanduser())
    kind = transformers.PreTrainedConfig.get_config_dict(source)[0].get("model_type")
    if kind not in _FAMILIES:
        raise ModelError(
            f"{name} is not a supported vision-language model: its model_type is {kind!r}. "
            'Use Qwen2.5-VL, SmolVLM, or an InternVL whose name ends in "-hf".'
        )
    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    model, report = transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING[type(config)].from_pretrained(
        None,
        config=config,
        state_dict=_read_weights(fetch_model(name, "vlm.model"), device, dtype),
        dtype=dtype,
        device_map=device,
        output_loading_info=True,
    )
    if report["missing_keys"]:  # transformers fills these with random numbers
        raise ModelError(f"{name} lacks weights, such as {min(report['missing_keys'])}. Download it again.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    image_processor = transformers.AutoImageProcessor.from_pretrained(
        source, backend="pil", trust_remote_code=False
    )
    return _FAMILIES[kind](name, model, tokenizer, image_processor)


def _read_weights(folder: Path, device: torch.device, dtype: torch.dtype) -> dict[str, Tensor]:
    """Each through a mapping of its own. One for the whole file would stay resident beside the copies."""
    weights = {}
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            keys = file.keys()
        for key in keys:
            with safe_open(path, "pt") as file:
                weights[key] = file.get_tensor(key).to(device, dtype, copy=True)
    return weights
