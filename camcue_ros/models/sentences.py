"""Vectors for short phrases, which lie close where the phrases mean the same."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from camcue_ros.geometry.arrays import Array
from camcue_ros.models.runtime import model_errors
from camcue_ros.models.tagger import TaggerConfig

_SETTING = "language.reader"


class SentenceEncoder:
    """The taggers' text encoder, as it was published. Runs on the CPU."""

    def __init__(self) -> None:
        name, revision = TaggerConfig.encoder, TaggerConfig.revision
        with model_errors(f"load the text encoder {name}", _SETTING):
            from transformers import AutoModel, AutoTokenizer

            self._tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
            self._encoder = AutoModel.from_pretrained(name, revision=revision).eval()

    @torch.inference_mode()
    def encode(self, phrases: Sequence[str]) -> Array:
        """(phrases, width) unit vectors."""
        pieces = self._tokenizer(list(phrases), padding=True, truncation=True, return_tensors="pt")
        states = self._encoder(**pieces).last_hidden_state
        return F.normalize((states * pieces["attention_mask"][..., None]).sum(1), dim=-1).numpy()
