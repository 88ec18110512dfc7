"""Qwen2.5-VL's vision tower for one image, with its attention windows as a mask.

The stock code attends to each window in a call of its own, 30 of them for a 640 x 480 image, and waits for
the GPU in every layer. This makes one call a layer and never waits, so a CUDA graph can replay it.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.func import functional_call

_ROPE_BASE = 10_000


def patch_places(rows: int, columns: int, merge: int) -> Tensor:
    """(patches, 2) row and column of each patch, in the image processor's order: token by token."""
    grid = torch.cartesian_prod(torch.arange(rows), torch.arange(columns))
    return grid.view(rows // merge, merge, columns // merge, merge, 2).transpose(1, 2).reshape(-1, 2)


def encode(tower: Any, patches: Tensor, places: Tensor) -> Tensor:
    """(patches, values) from the image processor, to (tokens, width) after the projector."""
    config, embedding = tower.config, tower.patch_embed.proj.weight
    hidden = F.linear(patches.to(embedding.dtype), embedding.flatten(1))

    steps = config.hidden_size // config.num_heads // 4
    frequencies = _ROPE_BASE ** -(torch.arange(steps, device=places.device) / steps)
    angles = (places[..., None] * frequencies).flatten(1)
    turns = torch.polar(torch.ones_like(angles), angles)
    windows = places // (config.window_size // config.patch_size)
    same_window = (windows[:, None] == windows).all(-1)

    for index, block in enumerate(tower.blocks):
        # (3, 1, heads, patches, head size): the fused kernels want a batch.
        parts = block.attn.qkv(block.norm1(hidden)).view(1, len(hidden), 3, config.num_heads, -1)
        parts = parts.permute(2, 0, 3, 1, 4)
        turned = torch.complex(*parts[:2].float().chunk(2, -1)) * turns
        query, key = torch.cat([turned.real, turned.imag], -1).to(parts.dtype).contiguous()
        mask = None if index in config.fullatt_block_indexes else same_window
        heads = F.scaled_dot_product_attention(query, key, parts[2], mask)
        hidden = hidden + block.attn.proj(heads[0].transpose(0, 1).flatten(1))
        if hidden.dtype == torch.float16 and block is tower.blocks[-1]:  # its output can exceed that range
            weights = {name: value.float() for name, value in block.mlp.named_parameters()}
            hidden = hidden + functional_call(block.mlp, weights, block.norm2(hidden).float())
        else:
            hidden = hidden + block.mlp(block.norm2(hidden))
    merger = tower.merger
    return merger.mlp(merger.ln_q(hidden).to(embedding.dtype).view(-1, merger.hidden_size))
