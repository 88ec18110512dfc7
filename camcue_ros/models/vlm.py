"""The vision-language model that the stages share."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from camcue_ros.config import Settings
from camcue_ros.errors import CheckpointError, OutOfMemoryError
from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.choices import weigh_options
from camcue_ros.models.backbones.choosing import Choice, best_that_fits, next_smaller
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.camcue.first_pass import FirstPass
from camcue_ros.models.camcue.sample import Camera, Picture, Sample
from camcue_ros.models.hub import require_model
from camcue_ros.models.image_cache import ImageCache
from camcue_ros.models.runtime import choose_device, fastest_dtype, model_errors

if TYPE_CHECKING:  # it brings in peft, which takes seconds and which only a checkpoint needs
    from camcue_ros.models.camcue.network import CamCue

_log = logging.getLogger(__name__)


class Vlm:
    """Loads on first use. Every method raises ModelError, or on a GPU StillDownloadingError.

    With `grounding.checkpoint` set, it is that checkpoint's backbone, and only `first_pass` uses the adapter.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._device = choose_device(settings.device)
        self._backbone: Backbone | None = None
        self._camcue: CamCue | None = None
        self._choice: Choice | None = None  # made once, so that a failed load does not change it unsaid
        self._adapted = True  # False while a plain use runs
        self._seen = ImageCache(settings.vlm.cache_megabytes * 10**6)

    @property
    def on_gpu(self) -> bool:
        return self._device.type == "cuda"

    @property
    def uses_graphs(self) -> bool:
        return self.on_gpu and self._settings.vlm.cuda_graphs

    @property
    def dtype(self) -> torch.dtype:
        return torch.float32 if self._settings.vlm.precision == "float32" else fastest_dtype(self._device)

    def evidence(self) -> dict[str, str]:
        """For a reply: which model runs, and why if `auto` fell to a smaller one."""
        name, why = self.load().name, self._choice.why_smaller if self._choice else ""
        return {"vlm_model": name} | ({"vlm_smaller_because": why} if why else {})

    def load(self) -> Backbone:
        if self._backbone is not None:
            return self._backbone
        if self._settings.grounding.checkpoint:
            return self._load_camcue()
        name = self._settings.vlm.model
        return self.adopt(self._load_best() if name == "auto" else self._load_backbone(name))

    def adopt(self, backbone: Backbone, camcue: "CamCue | None" = None) -> Backbone:
        """Take a loaded backbone, and any CamCue around it, and tune them in place for queries."""
        if camcue is not None:
            from camcue_ros.models.camcue.lora import merge_lora

            merge_lora(backbone.language_model)
        if self.uses_graphs:
            backbone.use_graphs(lambda: self._adapted)
        self._backbone, self._camcue = backbone, camcue
        return backbone

    def warm_up(self) -> None:
        """Load, and on a GPU run once, so that the first query pays for neither."""
        self.load()
        if not self.on_gpu:
            return
        image, options = np.full((480, 640, 3), 200, np.uint8), ("A wall", "A door")
        self.reply("What is it?", [image], max_tokens=2)
        self.choose("What is it?", options, [image])
        if self._camcue is not None:
            camera = Camera(Intrinsics.from_field_of_view(640, 480, 1.2), np.eye(4))
            self.first_pass(Sample((image,) * 4, (camera,) * 4, "Here.", "What?", options)).answer(image)

    def complete(
        self, prompt: str, images: Sequence[Image] = (), schema: object = None, max_tokens: int = 1024
    ) -> str:
        """The greedy reply to one user turn: the images, then the prompt. Nothing holds it to `schema`."""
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
            see = partial(self._see, tokens=self._camcue.shape.view_tokens)
            seen = replace(sample, images=tuple(map(see, sample.images)))
            return replace(self._camcue.first_pass(seen), sample=sample, see=see)

    def forget_images(self) -> None:
        self._seen.clear()

    def _load_best(self) -> Backbone:
        self._choice = self._choice or best_that_fits(self._device, self.dtype)
        while True:
            try:
                return self._load_backbone(self._choice.name)
            except OutOfMemoryError:
                if (smaller := next_smaller(self._choice)) is None:
                    raise
                self._choice = smaller

    def _load_backbone(self, name: str) -> Backbone:
        if self.on_gpu:
            require_model(name)
        with model_errors(f"load {name}", "vlm.model"):
            backbone = load_backbone(name, self._device, self.dtype)
            backbone.tune()
        return backbone

    def _load_camcue(self) -> Backbone:
        from camcue_ros.models.camcue.checkpoint import read_checkpoint

        checkpoint = read_checkpoint(self._settings.grounding.checkpoint)
        if not checkpoint.knows_poses:
            raise CheckpointError(
                f"The checkpoint {checkpoint.name} was trained without poses, as a baseline for `camcue eval "
                "--qa-checkpoint`. Set grounding.checkpoint to one that was trained with them."
            )
        name = self._settings.vlm.model
        backbone = self._load_backbone(checkpoint.backbone if name == "auto" else name)
        _log.info("The VLM is %s, because the checkpoint %s is made for it.", backbone.name, checkpoint.name)
        with model_errors(f"load the checkpoint {checkpoint.name}", "grounding.checkpoint"):
            return self.adopt(backbone, checkpoint.attach(backbone))

    @contextmanager
    def _adapter_off(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self._camcue is not None:
                from camcue_ros.models.camcue.lora import lora_off

                stack.enter_context(lora_off(self._camcue.backbone.language_model))
            self._adapted = False
            stack.callback(setattr, self, "_adapted", True)
            yield

    @contextmanager
    def _asked(self, prompt: str, images: Sequence[Image]) -> Iterator[Conversation]:
        backbone = self.load()
        with model_errors(f"run {backbone.name}", "vlm.model"), torch.no_grad(), self._adapter_off():
            conversation = Conversation(backbone)
            conversation.read(backbone.user_turn([self._see(image) for image in images], prompt))
            yield conversation

    @torch.no_grad()
    def _see(self, picture: Picture, tokens: int = 0) -> Tensor:
        """Queries share keyframes, and questions a view. On a CPU the vision tower is most of their cost."""
        if isinstance(picture, Tensor):
            return picture
        return self._seen.get(picture, partial(self.load().see, tokens=tokens), variant=tokens)
