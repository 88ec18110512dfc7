"""InternVL, in the "-hf" checkpoints that need no remote code."""

import math
from collections.abc import Sequence

from torch import Tensor

from camcue_ros.geometry.arrays import Image
from camcue_ros.models.backbones.base import Backbone, ChatFormat


class InternVl(Backbone):
    chat = ChatFormat(
        opening="",
        user="<|im_start|>user\n",
        before_image="<img>",
        after_image="</img>\n",
        end_of_turn="<|im_end|>",
        assistant="<|im_start|>assistant\n",
    )

    @property
    def patch_size(self) -> int:
        return self.model.config.vision_config.patch_size[0]

    @property
    def merge_size(self) -> int:
        return round(1 / self.model.config.downsample_ratio)

    def see_all(self, images: Sequence[Image], tokens: int = 0) -> list[Tensor]:
        largest = self.model.config.vision_config.image_size[0]
        side = min(self._side(tokens) or largest, largest)
        pixels = self._pixels(images, crop_to_patches=False, size={"height": side, "width": side})
        seen = self.model.model.get_image_features(pixels["pixel_values"].to(self.device)).pooler_output
        return list(seen.unflatten(1, (math.isqrt(seen.shape[1]), -1)))
