"""Qwen2.5-VL."""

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

    def see(self, image: Image, tokens: int = 0) -> Tensor:
        area = (self.patch_size * self.merge_size) ** 2
        most = min(tokens or _MOST_TOKENS, _MOST_TOKENS)
        size = {"shortest_edge": min(_FEWEST_TOKENS, most // 2 + 1) * area, "longest_edge": most * area}
        pixels = self._pixels(image, size=size)
        grid = pixels["image_grid_thw"]
        seen = self.model.model.get_image_features(pixels["pixel_values"], grid).pooler_output[0]
        return seen.unflatten(0, (int(grid[0, 1]) // self.merge_size, -1))

    def positions(self, piece: Tensor) -> Tensor:
        """(3, length): time, row and column. Text advances along all three."""
        if piece.ndim == 2:
            return torch.arange(len(piece)).expand(3, -1)
        return torch.cartesian_prod(*map(torch.arange, (1, *piece.shape[:2]))).T
