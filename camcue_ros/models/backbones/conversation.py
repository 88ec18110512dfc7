"""Talking to a backbone, reading each token once."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
import torch.nn.functional as F
import transformers
from torch import Tensor

from camcue_ros.errors import ModelError
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.runtime import any_length_attention


class Conversation:
    """A prompt that grows on its key-value cache. Only `fetch` waits for a GPU."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self._cache = transformers.DynamicCache()
        self._position = 0
        self._last_hidden = torch.empty(0)

    def read(self, pieces: Sequence[Tensor]) -> Tensor:
        """Append the pieces, and return their (length, width) hidden states."""
        embeddings, positions = self.backbone.join(pieces, self._position)
        hidden = self._run(embeddings, positions)
        self._position, self._last_hidden = int(positions.max()) + 1, hidden[-1]
        return hidden

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Whatever is read inside is forgotten afterwards."""
        length, position, last_hidden = self._cache.get_seq_length(), self._position, self._last_hidden
        try:
            yield
        finally:
            for layer in self._cache.layers:  # a pass that failed has extended only some of them
                layer.crop(length - layer.get_seq_length())
            self._position, self._last_hidden = position, last_hidden

    def branches(self, endings: Sequence[Sequence[Tensor]]) -> list[Tensor]:
        """What `read` would return for each ending by itself. They share one pass, and none is kept."""
        embeddings, positions = zip(*(self.backbone.join(e, self._position) for e in endings), strict=True)
        lengths = [len(each) for each in embeddings]
        owner = torch.arange(len(lengths)).repeat_interleave(torch.tensor(lengths))
        sees = (owner[:, None] == owner).tril() if len(lengths) > 1 else None
        with self.aside():
            return list(self._run(torch.cat(embeddings), torch.cat(positions, -1), sees).split(lengths))

    def next_token(self) -> Tensor:
        """(vocabulary,) log-probabilities."""
        return self.backbone.logits(self._last_hidden).log_softmax(-1)

    def likelihoods(self, replies: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each reply, the log-probability of its tokens in turn, were it to come next. On the CPU."""
        longer = [[self.backbone.embed(reply[:-1])] for reply in replies if len(reply) > 1]
        hidden = torch.cat([self._last_hidden[None], *(self.branches(longer) if longer else ())])
        rows: list[int] = []
        for reply in replies:
            start = max(rows, default=0) + 1
            rows += [0, *range(start, start + len(reply) - 1)]
        ids = [token for reply in replies for token in reply]
        scores = self.fetch(self.backbone.logits(hidden).log_softmax(-1)[rows, ids])
        return list(scores.split([len(reply) for reply in replies]))

    def generate(self, max_tokens: int) -> tuple[str, float]:
        """The greedy reply, and the probability of its least certain token."""
        ids: list[int] = []
        weakest = 0.0
        with self.aside():
            while len(ids) < max_tokens:
                if ids:
                    self.read([self.backbone.embed(ids[-1:])])
                score, token = self.fetch(torch.stack(self.next_token().max(-1))).tolist()
                if int(token) in (self.backbone.end_of_turn, self.backbone.tokenizer.eos_token_id):
                    break
                ids.append(int(token))
                weakest = min(weakest, score)
        text = self.backbone.tokenizer.decode(ids, skip_special_tokens=True).strip()
        return text, math.exp(weakest) if text else 0.0

    def fetch(self, scores: Tensor) -> Tensor:
        """To the CPU. Raises ModelError unless they are finite."""
        scores = scores.cpu()
        if not scores.isfinite().all():
            raise ModelError(
                f"The output of {self.backbone.name} is not finite: its weights or the checkpoint's are "
                "damaged, or overflow on a GPU without bfloat16. Fetch them again, or set vlm.precision "
                "to float32."
            )
        return scores

    def _run(self, embeddings: Tensor, positions: Tensor, sees: Tensor | None = None) -> Tensor:
        """`sees` is (length, length): which new tokens each may attend to. Without it, all up to itself."""
        past, reader = self._cache.get_seq_length(), self.backbone.static_reader
        with any_length_attention():
            if reader is not None and reader.fits(past, len(embeddings)):
                return reader(embeddings, positions, self._cache, sees)
            mask = None if sees is None else F.pad(sees, (past, 0), value=True)
            return self.backbone(embeddings[None], positions.unsqueeze(-2), self._cache, mask)[0]
