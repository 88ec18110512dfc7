"""Talking to a backbone, reading each token once."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
import transformers
from torch import Tensor

from camcue_ros.errors import ModelError
from camcue_ros.models.backbones.base import Backbone


class Conversation:
    """A prompt that grows on its key-value cache."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self._cache = transformers.DynamicCache()
        self._position = 0
        self._last_hidden = torch.empty(0)

    def read(self, pieces: Sequence[Tensor]) -> Tensor:
        """Append the pieces, and return their (length, width) hidden states."""
        embeddings, positions = self.backbone.join(pieces, self._position)
        hidden = self.backbone(embeddings[None], positions.unsqueeze(-2), self._cache)[0]
        if not hidden[-1].isfinite().all():
            raise ModelError(
                f"The output of {self.backbone.name} is not finite: its weights or the checkpoint's are "
                "damaged, or overflow on a GPU without bfloat16. Fetch them again, or change vlm.model."
            )
        self._position, self._last_hidden = int(positions.max()) + 1, hidden[-1]
        return hidden

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Whatever is read inside is forgotten afterwards."""
        length, position, last_hidden = self._cache.get_seq_length(), self._position, self._last_hidden
        try:
            yield
        finally:
            self._cache.crop(length - self._cache.get_seq_length())
            self._position, self._last_hidden = position, last_hidden

    def next_token(self) -> Tensor:
        """(vocabulary,) log-probabilities."""
        return self.backbone.logits(self._last_hidden).log_softmax(-1)

    def likelihood(self, ids: Sequence[int]) -> Tensor:
        """The log-probability of each of these tokens in turn, were they to come next."""
        hidden = self._last_hidden[None]
        if len(ids) > 1:
            with self.aside():
                hidden = torch.cat([hidden, self.read([self.backbone.embed(ids[:-1])])])
        return self.backbone.logits(hidden).log_softmax(-1)[range(len(ids)), ids]

    def generate(self, max_tokens: int) -> tuple[str, float]:
        """The greedy reply, and the probability of its least certain token."""
        ids: list[int] = []
        weakest = 0.0
        with self.aside():
            while len(ids) < max_tokens:
                if ids:
                    self.read([self.backbone.embed(ids[-1:])])
                score, token = self.next_token().max(-1)
                if int(token) in (self.backbone.end_of_turn, self.backbone.tokenizer.eos_token_id):
                    break
                ids.append(int(token))
                weakest = min(weakest, float(score))
        text = self.backbone.tokenizer.decode(ids, skip_special_tokens=True).strip()
        return text, math.exp(weakest) if text else 0.0
