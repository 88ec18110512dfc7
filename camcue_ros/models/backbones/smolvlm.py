"""SmolVLM and SmolVLM2."""

import math
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from camcue_ros.geometry.arrays import Image
from camcue_ros.models.backbones.base import Backbone, ChatFormat


class SmolVlm(Backbone):
    chat = ChatFormat(
        opening="<|im_start|>",
        user="User:",
        before_image="<fake_token_around_image><global-img>",
        after_image="<fake_token_around_image>",
        end_of_turn="<end_of_utterance>",
        assistant="Assistant:",
        space=" ",
    )

    @property
    def patch_size(self) -> int:
        return self.model.config.vision_config.patch_size

    @property
    def merge_size(self) -> int:
        return self.model.config.scale_factor

    @property
    def language_model(self) -> Any:
        return self.model.model.text_model

    def see_all(self, images: Sequence[Image], tokens: int = 0) -> list[Tensor]:
        # One square tile. `do_resize` is only the enlargement that precedes splitting.
        largest = self.image_processor.max_image_size["longest_edge"]
        size = {"longest_edge": min(self._side(tokens) or largest, largest)}
        pixels = self._pixels(images, do_image_splitting=False, do_resize=False, max_image_size=size)
        seen = self.model.model.get_image_features(pixels["pixel_values"].to(self.device)).pooler_output[0]
        return list(seen.unflatten(0, (len(images), math.isqrt(len(seen) // len(images)), -1)))
