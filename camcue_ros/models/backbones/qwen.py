"""Qwen2.5-VL."""

from collections.abc import Callable, Hashable, Sequence

import torch
from PIL.Image import Resampling
from torch import Tensor

from camcue_ros.geometry.arrays import Image
from camcue_ros.models.backbones.base import Backbone, ChatFormat
from camcue_ros.models.backbones.qwen_vision import align_widths, encode, resized
from camcue_ros.models.graphs import Graphed
from camcue_ros.models.runtime import any_length_attention, upload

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
    graphed_tower: Graphed | None = None

    @property
    def patch_size(self) -> int:
        return self.model.config.vision_config.patch_size

    @property
    def merge_size(self) -> int:
        return self.model.config.vision_config.spatial_merge_size

    def see_all(self, images: Sequence[Image], tokens: int = 0) -> list[Tensor]:
        pixels = self._pixels(images, size=self._size(tokens)).to(self.device)
        grids = pixels["image_grid_thw"]
        seen = self.model.model.get_image_features(pixels["pixel_values"], grids).pooler_output
        rows = (grids[:, 1] // self.merge_size).tolist()
        return [each.unflatten(0, (count, -1)) for each, count in zip(seen, rows, strict=True)]

    def see(self, image: Image, tokens: int = 0) -> Tensor:
        """The image is prepared on the model's device. The stock processor takes longer than a GPU's pass."""
        from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import smart_resize

        processor, side = self.image_processor, self.patch_size * self.merge_size
        steps = processor.do_resize, processor.do_rescale, processor.do_normalize
        if not all(steps) or processor.resample != Resampling.BICUBIC:  # only its defaults are copied here
            return super().see(image, tokens)
        size = self._size(tokens)
        height, width = smart_resize(*image.shape[:2], side, size["shortest_edge"], size["longest_edge"])
        levels = torch.tensor([processor.image_mean, processor.image_std]) / processor.rescale_factor
        mean, deviation = upload(levels[..., None, None], self.device)
        pixels = resized(upload(torch.from_numpy(image.copy()), self.device), height, width)
        (seen,) = (self.graphed_tower or self._tower)((pixels - mean) / deviation)
        return seen.unflatten(0, (height // side, -1))

    def tune(self) -> None:
        super().tune()
        align_widths(self.model.model.visual)

    def use_graphs(self, variant: Callable[[], Hashable]) -> None:
        super().use_graphs(variant)
        self.graphed_tower = Graphed(self._tower)

    def positions(self, piece: Tensor) -> Tensor:
        """(3, length): time, row and column. Text advances along all three."""
        if piece.ndim == 2:
            return torch.arange(len(piece)).expand(3, -1)
        return torch.cartesian_prod(*map(torch.arange, (1, *piece.shape[:2]))).T

    def _tower(self, pixels: Tensor) -> tuple[Tensor]:
        with any_length_attention():
            return (encode(self.model.model.visual, pixels),)

    def _size(self, tokens: int) -> dict[str, int]:
        """The fewest and the most pixels that an image is resized to, in the image processor's terms."""
        area = (self.patch_size * self.merge_size) ** 2
        most = min(tokens or _MOST_TOKENS, _MOST_TOKENS)
        return {"shortest_edge": min(_FEWEST_TOKENS, most // 2 + 1) * area, "longest_edge": most * area}
