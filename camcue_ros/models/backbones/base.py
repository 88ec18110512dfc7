"""What CamCue and the answerer need from a vision-language model.

A prompt is a list of pieces that are already embedded: text as (length, width), an image as (rows, columns,
width). Nothing searches it for placeholders, so no text can pose as an image.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from camcue_ros.geometry.arrays import Image
from camcue_ros.models.backbones.static_reader import StaticReader
from camcue_ros.models.norms import fuse_norms
from camcue_ros.models.runtime import upload


@dataclass(frozen=True)
class ChatFormat:
    """A family's chat template. Its processor class would supply this, but needs torchvision."""

    opening: str
    user: str
    before_image: str
    after_image: str
    end_of_turn: str
    assistant: str
    space: str = ""  # between a role and its text


class Backbone(nn.Module, ABC):
    """A frozen transformers model, with its tokenizer and image processor."""

    chat: ChatFormat

    def __init__(self, name: str, model: Any, tokenizer: Any, image_processor: Any) -> None:
        super().__init__()
        self.name = name
        self.model = model.requires_grad_(False).eval()
        self.tokenizer = tokenizer
        self.image_processor = image_processor
        self.static_reader: StaticReader | None = None
        self.end_of_turn: int = tokenizer.convert_tokens_to_ids(self.chat.end_of_turn)
        # The same vocabulary without its added tokens, so that "<|im_end|>" in a question stays text.
        self._plain = Tokenizer(tokenizer.backend_tokenizer.model)
        self._plain.normalizer = tokenizer.backend_tokenizer.normalizer
        self._plain.pre_tokenizer = tokenizer.backend_tokenizer.pre_tokenizer

    @property
    @abstractmethod
    def patch_size(self) -> int:
        """Pixels along the side of one of the vision tower's patches."""

    @property
    @abstractmethod
    def merge_size(self) -> int:
        """Patches along the side of one visual token."""

    @abstractmethod
    def see_all(self, images: Sequence[Image], tokens: int = 0) -> list[Tensor]:
        """The reference for `see`: one batch through the stock image processor and vision tower."""

    def see(self, image: Image, tokens: int = 0) -> Tensor:
        """(rows, columns, width) visual tokens after the projector. The grid covers the whole image.

        `tokens` shrinks the image until it makes no more than that many; 0 is the model's own size.
        """
        return self.see_all([image], tokens)[0]

    @property
    def language_model(self) -> Any:
        return self.model.model.language_model

    @property
    def width(self) -> int:
        return self.model.config.text_config.hidden_size

    @property
    def device(self) -> torch.device:
        return self.model.device

    def train(self, mode: bool = True) -> "Backbone":
        """The vision tower is frozen, so its dropout stays off."""
        super().train(False)
        self.language_model.train(mode)
        return self

    def tune(self) -> None:
        """Swap layers, in place, for quicker ones that compute the same."""
        fuse_norms(self.model)

    def use_graphs(self, variant: Callable[[], Hashable]) -> None:
        """Replay short passes as CUDA graphs. `variant` names whatever state changes the language layers."""
        self.static_reader = StaticReader(self, variant)

    def tokenize(self, text: str) -> list[int]:
        """Ids of ordinary tokens only."""
        return self._plain.encode(text).ids

    def embed(self, ids: Sequence[int]) -> Tensor:
        return self.model.get_input_embeddings()(self._ids(ids))

    def user_turn(
        self, images: Sequence[Tensor], text: str, first: bool = True, lead: str = ""
    ) -> list[Tensor]:
        """A user's turn, left open: `lead`, the images, then `text`. The first piece ends with `lead`.

        Unless it is the first turn, it ends the assistant's turn before it.
        """
        chat = self.chat
        opening = self._markup((chat.opening if first else f"{chat.end_of_turn}\n") + chat.user)
        pieces = [torch.cat([opening, self.embed(self.tokenize(chat.space + lead))]) if lead else opening]
        for image in images:
            pieces += [self._markup(chat.before_image), image, self._markup(chat.after_image)]
        return [*pieces, self.embed(self.tokenize(text if images or lead else chat.space + text))]

    def assistant_turn(self) -> Tensor:
        """Ends the user's turn and opens the reply."""
        return self._markup(f"{self.chat.end_of_turn}\n{self.chat.assistant}")

    def reply_ids(self, text: str) -> list[int]:
        return self.tokenize(self.chat.space + text)

    def positions(self, piece: Tensor) -> Tensor:
        """(..., length) rotary positions of a piece's tokens, counted from its start."""
        return torch.arange(piece.shape[:-1].numel())

    def join(self, pieces: Sequence[Tensor], start: int = 0) -> tuple[Tensor, Tensor]:
        """(length, width) embeddings and their (..., length) positions, the latter on the CPU."""
        positions = []
        for piece in filter(len, pieces):
            positions.append(self.positions(piece) + start)
            start = int(positions[-1].max()) + 1
        embeddings = [piece.flatten(end_dim=-2).to(self.model.dtype) for piece in pieces]
        return torch.cat(embeddings), torch.cat(positions, -1)

    def forward(
        self, embeddings: Tensor, positions: Tensor, cache: Any = None, mask: Tensor | None = None
    ) -> Tensor:
        """(batch, length, width) embeddings at (..., batch, length) positions, to final hidden states.

        Attention is causal, so padding on the right needs no mask. `cache` is extended in place. Where
        `mask` is given, it says which of the cached and new tokens each new one attends to.
        """
        device = embeddings.device
        if mask is not None:
            bias = embeddings.new_full((1, 1, *mask.shape), torch.finfo(embeddings.dtype).min)
            mask = bias.masked_fill(upload(mask, device), 0)
        # By position: transformers renamed the cache's argument, and it ignores names that it does not know.
        return self.language_model(
            None, mask, upload(positions, device), cache, embeddings, use_cache=cache is not None
        ).last_hidden_state

    def logits(self, hidden: Tensor) -> Tensor:
        return self.model.lm_head(hidden).float()

    def logits_of(self, hidden: Tensor, ids: Sequence[int]) -> Tensor:
        """Those of a few tokens, without the rest of the vocabulary."""
        return hidden.float() @ self.model.lm_head.weight[self._ids(ids)].float().T

    def _ids(self, ids: Sequence[int]) -> Tensor:
        return upload(torch.tensor(ids, dtype=torch.long), self.device)

    def _markup(self, text: str) -> Tensor:
        return self.embed(self.tokenizer.encode(text, add_special_tokens=False))

    def _side(self, tokens: int) -> int:
        """Of the largest square image that makes no more than `tokens`."""
        return math.isqrt(tokens) * self.patch_size * self.merge_size

    def _pixels(self, images: Sequence[Image], **options: Any) -> Any:
        return self.image_processor(
            images=list(images), input_data_format="channels_last", return_tensors="pt", **options
        )
