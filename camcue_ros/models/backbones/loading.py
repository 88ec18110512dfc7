"""Loading a backbone, in no more memory than it then takes."""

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
from camcue_ros.models.hub import REVISIONS, fetch_model
from camcue_ros.models.runtime import plain_dtype

_FAMILIES: dict[str, type[Backbone]] = {
    "qwen2_5_vl": QwenVl,
    "internvl": InternVl,
    "idefics3": SmolVlm,
    "smolvlm": SmolVlm,
}


def load_backbone(name: str, device: torch.device, dtype: torch.dtype | None = None) -> Backbone:
    """From a hub id or a folder. Reads safetensors only, and runs no code that comes with the model.

    Without `dtype`, it is float32 on a CPU and 16 bits on a GPU.
    """
    dtype = dtype or plain_dtype(device)
    source = str(Path(name).expanduser())
    kind = transformers.PreTrainedConfig.get_config_dict(source, revision=REVISIONS.get(name))[0].get(
        "model_type"
    )
    if kind not in _FAMILIES:
        raise ModelError(
            f"{name} is not a supported vision-language model: its model_type is {kind!r}. "
            'Use Qwen2.5-VL, SmolVLM, or an InternVL whose name ends in "-hf".'
        )
    folder = fetch_model(name, "vlm.model")
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    # On a GPU transformers first reserves the model's size, so it must find no weights there already.
    on_cpu = device.type == "cpu"
    model, report = transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING[type(config)].from_pretrained(
        None if on_cpu else folder,
        config=config,
        state_dict=_read_weights(folder, dtype) if on_cpu else None,
        use_safetensors=True,
        trust_remote_code=False,
        use_kernels=False,  # on a GPU it would fetch code from the hub, which an offline robot lacks
        dtype=dtype,
        device_map=device,
        output_loading_info=True,
    )
    if report["missing_keys"]:  # transformers fills these with random numbers
        raise ModelError(f"{name} lacks weights, such as {min(report['missing_keys'])}. Download it again.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    image_processor = transformers.AutoImageProcessor.from_pretrained(
        folder, backend="pil", trust_remote_code=False
    )
    return _FAMILIES[kind](name, model, tokenizer, image_processor)


def _read_weights(folder: Path, dtype: torch.dtype) -> dict[str, Tensor]:
    """Each through a mapping of its own. One for the whole file would stay resident beside the copies."""
    weights = {}
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            keys = file.keys()
        for key in keys:
            with safe_open(path, "pt") as file:
                weights[key] = file.get_tensor(key).to(dtype, copy=True)
    return weights
