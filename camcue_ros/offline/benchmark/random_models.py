"""Qwen2.5-VL, CamCue and LVSM built from their dimensions. They cost what trained ones do, and say noise."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.models.camcue.shape import CamCueShape
from camcue_ros.models.lvsm.network import LvsmNetwork, LvsmShape

_MARKUP = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"]


@dataclass(frozen=True)
class _Tower:
    width: int
    inner: int
    layers: int
    heads: int


@dataclass(frozen=True)
class _Size:
    text: _Tower
    key_value_heads: int
    vocabulary: int
    tied: bool
    vision: _Tower = _Tower(1280, 3420, 32, 16)
    lvsm: LvsmShape = LvsmShape()  # noqa: RUF009


_SIZES = {
    "tiny": _Size(_Tower(64, 128, 2, 2), 1, 512, False, _Tower(16, 32, 2, 1), LvsmShape(16, 16, 1)),
    "3b": _Size(_Tower(2048, 11008, 36, 16), 2, 151936, True),
    "7b": _Size(_Tower(3584, 18944, 28, 28), 4, 152064, False),
}


def random_qwen(size: str, dtype: torch.dtype, device: torch.device) -> Any:
    with _seeded(device), device:
        return transformers.AutoModelForImageTextToText.from_config(_config(_SIZES[size]), dtype=dtype)


@contextmanager
def saved_qwen(size: str, device: torch.device, text: str) -> Iterator[str]:
    """A temporary folder, as the hub has it. Each word of `text` is one token, much as it really would be."""
    with tempfile.TemporaryDirectory(prefix="camcue_random_weights_") as folder:
        random_qwen(size, torch.bfloat16, device).save_pretrained(folder, max_shard_size="4GB")
        _tokenizer(text).save_pretrained(folder)
        transformers.Qwen2VLImageProcessorPil().save_pretrained(folder)
        yield folder


def random_camcue(backbone: Backbone) -> CamCue:
    """In the paper's shape."""
    with _seeded(backbone.device), torch.no_grad():
        network = CamCue(backbone, CamCueShape())
        for weight in (network.pose_parameters() | network.lora_parameters()).values():
            if not weight.any():  # what training would move from zero, so that the paths can be compared
                weight.normal_(std=0.1 * weight.shape[-1] ** -0.5)
    return network


def random_lvsm(size: str) -> LvsmNetwork:
    with _seeded(torch.device("cpu")):
        return LvsmNetwork(_SIZES[size].lvsm).eval().requires_grad_(False)


@contextmanager
def _seeded(device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(0)
        yield


def _config(size: _Size) -> Any:
    text, vision = size.text, size.vision
    sections = [share * text.width // text.heads // 16 for share in (2, 3, 3)]
    return transformers.Qwen2_5_VLConfig(
        text_config={
            "hidden_size": text.width,
            "intermediate_size": text.inner,
            "num_hidden_layers": text.layers,
            "num_attention_heads": text.heads,
            "num_key_value_heads": size.key_value_heads,
            "vocab_size": size.vocabulary,
            "rms_norm_eps": 1e-6,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": sections},
            "bos_token_id": None,
            "eos_token_id": None,
        },
        vision_config={
            "hidden_size": vision.width,
            "intermediate_size": vision.inner,
            "depth": vision.layers,
            "num_heads": vision.heads,
            "out_hidden_size": text.width,
            "fullatt_block_indexes": [7, 15, 23, 31],
        },
        tie_word_embeddings=size.tied,
    )


def _tokenizer(text: str) -> Any:
    splitter = pre_tokenizers.Whitespace()
    words = dict.fromkeys(["?", *ascii_uppercase, *(word for word, _ in splitter.pre_tokenize_str(text))])
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = splitter
    tokenizer.add_special_tokens(_MARKUP)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|im_end|>")
