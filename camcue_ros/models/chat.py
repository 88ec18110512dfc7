"""The one thing that parsers and answerers need from a language model."""

from collections.abc import Sequence
from typing import Protocol

from camcue_ros.geometry.arrays import Image


class ChatModel(Protocol):
    def complete(self, prompt: str, images: Sequence[Image] = (), max_tokens: int = 64) -> str:
        """The greedy reply to one user turn: the images, then the prompt. Raises ModelError."""
        ...
