"""Qwen2.5-VL's released folders have an older layout than the one that transformers now saves."""

import json
import re
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file
from support.backbones import CPU, noise, write_tiny_backbone

from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.backbones.loading import load_backbone


def rewrite_as_released(folder, weights, tied):
    """A flat configuration, limits in pixels, and shards whose keys start with `visual` and `model`."""
    config = json.loads((folder / "config.json").read_text())
    config = config.pop("text_config") | config | {"tie_word_embeddings": tied}
    rope = config.pop("rope_parameters")
    config["rope_theta"] = rope["rope_theta"]
    config["rope_scaling"] = {"type": "mrope", "mrope_section": rope["mrope_section"]}
    (folder / "config.json").write_text(json.dumps(config))

    processor = json.loads((folder / "preprocessor_config.json").read_text())
    del processor["size"]
    processor |= {"min_pixels": 3136, "max_pixels": 12845056, "image_processor_type": "Qwen2VLImageProcessor"}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))

    (folder / "model.safetensors").unlink()
    named = [
        (re.sub(r"^model\.(?=visual)|language_model\.", "", key), value)
        for key, value in weights.items()
        if not (tied and key == "lm_head.weight")
    ]
    for shard in range(2):
        save_file(dict(named[shard::2]), folder / f"model-0000{shard + 1}-of-00002.safetensors")


@torch.no_grad()
def read(backbone):
    conversation = Conversation(backbone)
    conversation.read(backbone.user_turn([backbone.see(noise(0), tokens=24)], "What is it?"))
    return conversation.next_token()


@pytest.mark.parametrize("tied", [True, False], ids=["as 3B", "as 7B"])
def test_the_released_layout_gives_the_same_model(tied, tmp_path):
    folder = write_tiny_backbone("qwen", tmp_path)
    saved = load_backbone(folder, CPU)
    if tied:
        saved.model.lm_head.weight.copy_(saved.model.get_input_embeddings().weight)
    rewrite_as_released(Path(folder), saved.model.state_dict(), tied)
    torch.testing.assert_close(read(load_backbone(folder, CPU)), read(saved))
