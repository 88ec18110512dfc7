"""Qwen2.5-VL."""

from collections.abc import Sequence

import torch
from torch import Tensor

from camcue_ros.geometry.arrays import Image
from camcue_ros.models.backbones.base import Backbone, ChatFormat

# Visual tokens for an image: a small crop is enlarged, and 640 x 480 stays as it is.
_FEWEST_TOKENS, _MOST_TOKENS = 64, 512


class QwenVl(Backbone):
    chat = ChatFormat(
        opening="<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n",
        user="<|im_start|>user\n",
        before_image="<|vision_start|>",
        after_image="<|vision_end|>",
        end_of_turn="<|im_end|>",
        assistant="<|im_start|>assistant\n",
    )

    @property
    def patch_size(self) -> int:
        return self.model.config.vision_config.patch_size

    @property
    def merge_size(self) -> int:
        return self.model.config.vision_config.spatial_merge_size

    def see_all(self, images: Sequence[Image], tokens: int = 0) -> list[Tensor]:
        fewest, most = self.pixel_range(tokens)
        pixels = self._pixels(images, size={"shortest_edge": fewest, "longest_edge": most})
        grids = pixels["image_grid_thw"]
        seen = self.model.model.get_image_features(pixels["pixel_values"], grids).pooler_output
        rows = (grids[:, 1] // self.merge_size).tolist()
        return [each.unflatten(0, (count, -1)) for each, count in zip(seen, rows, strict=True)]

    def pixel_range(self, tokens: int) -> tuple[int, int]:
        """The fewest and the most pixels that an image is resized to."""
        area = (self.patch_size * self.merge_size) ** 2
        most = min(tokens or _MOST_TOKENS, _MOST_TOKENS)
        return min(_FEWEST_TOKENS, most // 2 + 1) * area, most * area

    def positions(self, piece: Tensor) -> Tensor:
        """(3, length): time, row and column. Text advances along all three."""
        if piece.ndim == 2:
            return torch.arange(len(piece)).expand(3, -1)
        return torch.cartesian_prod(*map(torch.arange, (1, *piece.shape[:2]))).T
