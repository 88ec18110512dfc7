"""Tiny backbones with random weights, built from configurations: no network is needed."""

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.models.camcue.sample import Camera, Sample
from camcue_ros.models.camcue.shape import CamCueShape

FAMILIES = ("qwen", "internvl", "smolvlm")
REAL = "HuggingFaceTB/SmolVLM-256M-Instruct"
TINY_SHAPE = CamCueShape(ray_patch_width=16, slots=4, heads=4, query_width=32, lora_rank=4, lora_alpha=16)
CPU = torch.device("cpu")

_CHATML = ["<|im_start|>", "<|im_end|>"]
_SPECIAL = {  # the image placeholder comes first
    "qwen": ["<|image_pad|>", "<|vision_start|>", "<|vision_end|>", "<|video_pad|>", *_CHATML],
    "internvl": ["<IMG_CONTEXT>", "<img>", "</img>", *_CHATML],
    "smolvlm": ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>", *_CHATML],
}
_TEXT = {
    "vocab_size": 272,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,  # large enough that a wrong position shows in the logits
    "bos_token_id": None,
    "eos_token_id": None,
    "pad_token_id": None,
}
_VISION = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def write_tiny_backbone(family, folder, seed=0):
    """Saves a model, its byte-level tokenizer and its image processor as the hub has them."""
    config, image_processor = {"qwen": _qwen, "internvl": _internvl, "smolvlm": _smolvlm}[family]()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = transformers.AutoModelForImageTextToText.from_config(config)
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    tokenizer.add_special_tokens(_SPECIAL[family])
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|im_end|>")
    for part in (model, wrapped, image_processor):
        part.save_pretrained(folder)
    return str(folder)


def _qwen():
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    vision = {"depth": 2, "hidden_size": 32, "intermediate_size": 60, "num_heads": 2, "out_hidden_size": 64}
    config = transformers.Qwen2_5_VLConfig(
        text_config={**_TEXT, "rope_parameters": rope},
        vision_config={**vision, "patch_size": 4, "window_size": 32, "fullatt_block_indexes": [1]},
        image_token_id=256,
        vision_start_token_id=257,
        vision_end_token_id=258,
        video_token_id=259,
    )
    return config, transformers.Qwen2VLImageProcessorPil(patch_size=4)


def _internvl():
    config = transformers.InternVLConfig(
        text_config={**_TEXT, "model_type": "qwen2"},
        vision_config={**_VISION, "image_size": [32, 32], "patch_size": [4, 4]},
        image_token_id=256,
    )
    return config, transformers.GotOcr2ImageProcessorPil(
        size={"height": 32, "width": 32}, crop_to_patches=True
    )


def _smolvlm():
    config = transformers.SmolVLMConfig(
        text_config={**_TEXT, "model_type": "llama"},
        vision_config={**_VISION, "image_size": 32, "patch_size": 4},
        image_token_id=256,
        pad_token_id=None,
    )
    return config, transformers.SmolVLMImageProcessorPil(max_image_size={"longest_edge": 32})


def noise(seed, width=96, height=64):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def posed_sample(views=2, **fields):
    intrinsics = Intrinsics.from_field_of_view(96, 64, 1.2)
    cameras = tuple(
        Camera(intrinsics, camera_at((1 + index, -2, 1.2), 0.7 * index)) for index in range(views)
    )
    words = {"viewpoint": "at the desk", "question": "Where is the door?", "options": ("Right", "Left")}
    return Sample(tuple(map(noise, range(views))), cameras, **(words | fields))


def disturb(network):
    """As if trained: the parts that start at zero no longer are."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.requires_grad and not parameter.any():
                values = torch.randn(parameter.shape, generator=generator) / parameter.shape[-1] ** 0.5
                parameter.copy_(0.2 * values)
    return network


def write_tiny_checkpoint(folder, family="qwen"):
    """Returns the settings that point at it, for `override`. Its poses and answers are noise."""
    from camcue_ros.models.backbones.loading import load_backbone
    from camcue_ros.models.camcue.checkpoint import save_checkpoint
    from camcue_ros.models.camcue.network import CamCue

    backbone = load_backbone(write_tiny_backbone(family, folder / "backbone"), CPU)
    torch.manual_seed(0)
    save_checkpoint(disturb(CamCue(backbone, TINY_SHAPE)), folder / "camcue")
    return {"grounding.checkpoint": str(folder / "camcue")}
