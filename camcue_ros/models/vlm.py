"""The vision-language model that the stages share."""

import hashlib
import logging
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from camcue_ros.config import Settings
from camcue_ros.errors import CheckpointError
from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.choices import weigh_options
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.backbones.loading import best_that_fits, load_backbone
from camcue_ros.models.camcue.first_pass import FirstPass
from camcue_ros.models.camcue.sample import Sample
from camcue_ros.models.runtime import choose_device, model_errors

if TYPE_CHECKING:  # it brings in peft, which takes seconds and which only a checkpoint needs
    from camcue_ros.models.camcue.network import CamCue

_REMEMBERED_IMAGES = 16
_log = logging.getLogger(__name__)


class Vlm:
    """Loads on first use. Every method raises ModelError.

    With `grounding.checkpoint` set, it is that checkpoint's backbone, and only `first_pass` uses the adapter.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._device = choose_device(settings.device)
        self._backbone: Backbone | None = None
        self._camcue: CamCue | None = None
        self._recent: OrderedDict[bytes, Tensor] = OrderedDict()

    @property
    def on_gpu(self) -> bool:
        return self._device.type == "cuda"

    def load(self) -> Backbone:
        if self._backbone is None:
            if self._settings.grounding.checkpoint:
                self._camcue = self._load_camcue()
                self._backbone = self._camcue.backbone
            else:
                self._backbone = self._load_backbone(lambda: best_that_fits(self._device))
        return self._backbone

    def warm_up(self) -> None:
        """Load, and on a GPU run once, so that the first query pays for neither."""
        self.load()
        if self.on_gpu:
            self.reply("Hello", [np.full((480, 640, 3), 200, np.uint8)], max_tokens=2)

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

    def first_pass(self, sample: Sample) -> FirstPass:
        """CamCue's pose for the sample, from which its answers follow."""
        self.load()
        if self._camcue is None:
            raise CheckpointError("CamCue needs trained weights. Set grounding.checkpoint.")
        with model_errors("run CamCue", "grounding.checkpoint"):
            return self._camcue.first_pass(sample)

    def _load_backbone(self, automatic: Callable[[], str]) -> Backbone:
        name = automatic() if self._settings.vlm.model == "auto" else self._settings.vlm.model
        with model_errors(f"load {name}", "vlm.model"):
            return load_backbone(name, self._device)

    def _load_camcue(self) -> "CamCue":
        from camcue_ros.models.camcue.checkpoint import read_checkpoint

        checkpoint = read_checkpoint(self._settings.grounding.checkpoint)
        if not checkpoint.knows_poses:
            raise CheckpointError(
                f"The checkpoint {checkpoint.name} was trained without poses, as a baseline for `camcue eval "
                "--qa-checkpoint`. Set grounding.checkpoint to one that was trained with them."
            )
        backbone = self._load_backbone(lambda: checkpoint.backbone)
        with model_errors(f"load the checkpoint {checkpoint.name}", "grounding.checkpoint"):
            network = checkpoint.attach(backbone)
        _log.info("The VLM is %s, because the checkpoint %s is made for it.", backbone.name, checkpoint.name)
        return network

    def _adapter_off(self) -> AbstractContextManager[None]:
        if self._camcue is None:
            return nullcontext()
        from camcue_ros.models.camcue.lora import lora_off

        return lora_off(self._camcue.backbone.language_model)

    @contextmanager
    def _asked(self, prompt: str, images: Sequence[Image]) -> Iterator[Conversation]:
        backbone = self.load()
        with model_errors(f"run {backbone.name}", "vlm.model"), torch.no_grad(), self._adapter_off():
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
