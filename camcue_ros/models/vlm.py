"""The vision-language model that the stages share."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.choices import weigh_options
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.backbones.loading import best_that_fits, load_backbone
from camcue_ros.models.runtime import choose_device, model_errors

_REMEMBERED_IMAGES = 16


class Vlm:
    """Loads on first use. Every method raises ModelError."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._device = choose_device(settings.device)
        self._backbone: Backbone | None = None
        self._recent: OrderedDict[bytes, Tensor] = OrderedDict()

    @property
    def on_gpu(self) -> bool:
        return self._device.type == "cuda"

    def load(self) -> Backbone:
        if self._backbone is None:
            name = self._settings.vlm.model
            name = best_that_fits(self._device) if name == "auto" else name
            with model_errors(f"load {name}", "vlm.model"):
                self._backbone = load_backbone(name, self._device)
        return self._backbone

    def complete(self, prompt: str, images: Sequence[Image] = (), max_tokens: int = 64) -> str:
        """The greedy reply to one user turn: the images, then the prompt."""
        return self.reply(prompt, images, max_tokens)[0]

    def reply(self, prompt: str, images: Sequence[Image] = (), max_tokens: int = 64) -> tuple[str, float]:
        """`complete`, with the probability of the reply's least certain token."""
        with self._asked(prompt, images) as conversation:
            conversation.read([conversation.backbone.assistant_turn()])
            return conversation.generate(max_tokens)

    def choose(self, prompt: str, options: Sequence[str], images: Sequence[Image]) -> Array:
        """The probability of each of up to 26 options, whatever their order. `prompt` is a bare question."""
        with self._asked(prompt, images) as conversation:
            return weigh_options(conversation, options).double().numpy()

    @contextmanager
    def _asked(self, prompt: str, images: Sequence[Image]) -> Iterator[Conversation]:
        backbone = self.load()
        with model_errors(f"run {backbone.name}", "vlm.model"), torch.no_grad():
            conversation = Conversation(backbone)
            conversation.read(backbone.user_turn([self._see(image) for image in images], prompt))
            yield conversation

    def _see(self, image: Image) -> Tensor:
        """Several questions often share a view, and on a CPU the vision tower is most of the cost."""
        key = hashlib.sha256(f"{image.shape}".encode() + image.tobytes()).digest()
        tokens = self._recent.pop(key) if key in self._recent else self.load().see(image)
        self._recent[key] = tokens
        if len(self._recent) > _REMEMBERED_IMAGES:
            self._recent.popitem(last=False)
        return tokens
