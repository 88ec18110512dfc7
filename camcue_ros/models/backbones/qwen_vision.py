"""Qwen2.5-VL's vision tower for one image, with its attention windows as a batch.

The stock code attends to each window in a call of its own, 30 of them for a 640 x 480 image, and waits for
the GPU in every layer. This makes one call a layer and never waits, so a CUDA graph can replay it.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.func import functional_call

_ROPE_BASE = 10_000
_ALIGNMENT = 8  # a GPU's fastest 16-bit products need sizes that are multiples of it


def align_widths(tower: Any) -> None:
    """Widen each block's inner layer with zeros, in place. The released models have a width of 3420."""
    for block in tower.blocks:
        mlp = block.mlp
        extra = -len(mlp.up_proj.weight) % _ALIGNMENT
        for layer in (mlp.gate_proj, mlp.up_proj):
            layer.weight.data = F.pad(layer.weight, (0, 0, 0, extra))
            layer.bias.data = F.pad(layer.bias, (0, extra))
            layer.out_features += extra
        mlp.down_proj.weight.data = F.pad(mlp.down_proj.weight, (0, extra))
        mlp.down_proj.in_features += extra


def resized(image: Tensor, height: int, width: int) -> Tensor:
    """(3, height, width) levels, from an 8-bit RGB image, with the image processor's filter.

    Pillow also clips between its two passes, so the two differ beside an edge between black and white.
    """
    pixels = image.permute(2, 0, 1)[None].float()
    return F.interpolate(pixels, (height, width), mode="bicubic", antialias=True)[0].round().clamp(0, 255)


def encode(tower: Any, pixels: Tensor) -> Tensor:
    """(3, height, width) normalised pixels, to (tokens, width) after the projector."""
    config, embedding = tower.config, tower.patch_embed.proj.weight
    side = config.patch_size
    rows, columns = (length // side for length in pixels.shape[1:])
    places = _patch_places(rows, columns, config.spatial_merge_size, pixels.device)
    grid = pixels.to(embedding.dtype).reshape(3, rows, side, columns, side).permute(1, 3, 0, 2, 4)
    # The tower is made for video, and takes a still image as the same frame repeated.
    patches = grid[places[:, 0], places[:, 1], :, None].expand(-1, *embedding.shape[1:])
    hidden = F.linear(patches.flatten(1), embedding.flatten(1))

    steps = config.hidden_size // config.num_heads // 4
    frequencies = _ROPE_BASE ** -(torch.arange(steps, device=places.device) / steps)
    angles = (places[..., None] * frequencies).flatten(1)[:, None, None]
    turns = torch.polar(torch.ones_like(angles), angles)
    windows = _Windows(places, rows, columns, config.window_size // config.patch_size)

    for index, block in enumerate(tower.blocks):
        parts = block.attn.qkv(block.norm1(hidden)).view(len(hidden), 3, config.num_heads, -1)
        turned = torch.complex(*parts[:, :2].float().chunk(2, -1)) * turns
        parts[:, :2] = torch.cat([turned.real, turned.imag], -1)
        heads = _attend(parts[None])[0] if index in config.fullatt_block_indexes else windows.attend(parts)
        hidden = hidden + block.attn.proj(heads)
        if hidden.dtype == torch.float16 and block is tower.blocks[-1]:  # its output can exceed that range
            weights = {name: value.float() for name, value in block.mlp.named_parameters()}
            hidden = hidden + functional_call(block.mlp, weights, block.norm2(hidden).float())
        else:
            hidden = hidden + block.mlp(block.norm2(hidden))
    merger = tower.merger
    return merger.mlp(merger.ln_q(hidden).to(embedding.dtype).view(-1, merger.hidden_size))


def _patch_places(rows: int, columns: int, merge: int, device: torch.device) -> Tensor:
    """(patches, 2) row and column of each patch, in the image processor's order: token by token."""
    grid = torch.cartesian_prod(torch.arange(rows, device=device), torch.arange(columns, device=device))
    return grid.view(rows // merge, merge, columns // merge, merge, 2).transpose(1, 2).reshape(-1, 2)


def _attend(parts: Tensor, mask: Tensor | None = None) -> Tensor:
    """(batch, patches, 3, heads, head size) queries, keys and values, to (batch, patches, width)."""
    query, key, value = parts.permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


class _Windows:
    """Squares of patches. Those at the image's edge have empty seats, which nothing attends to."""

    def __init__(self, places: Tensor, rows: int, columns: int, side: int) -> None:
        down, across = -(-rows // side), -(-columns // side)
        row, column = places.T
        self._seats = (row // side * across + column // side) * side**2 + row % side * side + column % side
        empty = places.new_full((down * across * side**2,), -1)
        seated = empty.scatter(0, self._seats, torch.arange(len(places), device=places.device))
        self._patches = seated.view(-1, side**2)
        self._is_taken = self._patches[:, None, None] >= 0

    def attend(self, parts: Tensor) -> Tensor:
        """(patches, 3, heads, head size) to (patches, width)."""
        return _attend(parts[self._patches], self._is_taken).flatten(0, 1)[self._seats]
