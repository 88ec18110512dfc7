"""Short reads in a few fixed shapes, so that a CUDA graph can replay them."""

from collections.abc import Callable, Hashable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from camcue_ros.models.graphs import Graphed
from camcue_ros.models.runtime import upload

_LENGTHS = (1, 16, 64, 128, 256)  # a longer read keeps a GPU busy without a graph
_PAST_STEP, _LONGEST_PAST = 512, 4096


class StaticReader:
    """Pads the new tokens and the cache, and masks the padding. The cache itself stays the caller's."""

    def __init__(self, forward: Callable[..., Tensor], variant: Callable[[], Hashable]) -> None:
        """`forward` is a backbone's. `variant` names whatever state changes its kernels."""
        self._forward, self._variant = forward, variant
        self.step = Graphed(self._padded_step)

    def fits(self, past: int, length: int) -> bool:
        return 0 < past <= _LONGEST_PAST and length <= _LENGTHS[-1]

    def __call__(self, embeddings: Tensor, positions: Tensor, cache: Any, sees: Tensor | None) -> Tensor:
        """(length, width) embeddings to hidden states, extending `cache`."""
        length, past = len(embeddings), cache.get_seq_length()
        padded = next(size for size in _LENGTHS if size >= length)
        room = past + -past % _PAST_STEP
        mask = torch.zeros(padded, room + padded, dtype=torch.bool)
        mask[:, :past] = True
        mask[:length, room : room + length] = torch.ones(length, length).tril() if sees is None else sees
        stored = torch.stack([part for layer in cache.layers for part in (layer.keys, layer.values)])
        hidden, added = self.step(
            F.pad(embeddings, (0, 0, 0, padded - length)),
            upload(F.pad(positions, (0, padded - length)), embeddings.device),
            upload(mask, embeddings.device),
            F.pad(stored, (0, 0, 0, room - past)),
            variant=self._variant(),
        )
        for index, (keys, values) in enumerate(added[..., :length, :].unflatten(0, (-1, 2))):
            cache.update(keys, values, index)
        return hidden[:length]

    def _padded_step(
        self, embeddings: Tensor, positions: Tensor, mask: Tensor, stored: Tensor
    ) -> tuple[Tensor, Tensor]:
        past = _Past(stored)
        hidden = self._forward(embeddings[None], positions.unsqueeze(-2), past, mask)[0]
        return hidden, torch.stack(past.added)


class _Past:
    """As much of a transformers cache as a model uses when it is given its mask and positions."""

    def __init__(self, stored: Tensor) -> None:
        self._stored = stored  # each layer's keys, then its values
        self.added: list[Tensor] = []

    def update(self, keys: Tensor, values: Tensor, layer: int, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        self.added += [keys, values]
        old_keys, old_values = self._stored[2 * layer : 2 * layer + 2]
        return torch.cat([old_keys, keys], -2), torch.cat([old_values, values], -2)
