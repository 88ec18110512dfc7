"""The transformer. Its attribute names are the keys of the released checkpoints."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_COLOUR_CHANNELS = 3
_RAY_CHANNELS = 6


@dataclass(frozen=True)
class LvsmShape:
    """The defaults are those of the released models."""

    width: int = 768
    head_size: int = 64
    blocks: int = 24
    patch: int = 8


class LvsmNetwork(nn.Module):
    def __init__(self, shape: LvsmShape) -> None:
        super().__init__()
        self.shape = shape
        width, area = shape.width, shape.patch**2
        self.image_tokenizer = nn.Sequential(
            _Patches(shape.patch), nn.Linear((_COLOUR_CHANNELS + _RAY_CHANNELS) * area, width, bias=False)
        )
        self.target_pose_tokenizer = nn.Sequential(
            _Patches(shape.patch), nn.Linear(_RAY_CHANNELS * area, width, bias=False)
        )
        self.transformer_input_layernorm = nn.LayerNorm(width, bias=False)
        self.transformer_blocks = nn.Sequential(*(_Block(shape) for _ in range(shape.blocks)))
        self.image_token_decoder = nn.Sequential(
            nn.LayerNorm(width, bias=False),
            nn.Linear(width, _COLOUR_CHANNELS * area, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, images: Tensor, rays: Tensor) -> Tensor:
        """(views, size, size, 3) colours in [0, 1] to the target's (size, size, 3).

        `rays` are (views + 1, size, size, 6) Plücker rays, the target's last.
        """
        inputs = self.image_tokenizer(torch.cat([images * 2 - 1, rays[:-1]], dim=-1))
        target = self.target_pose_tokenizer(rays[-1:])
        tokens = self.transformer_blocks(self.transformer_input_layernorm(torch.cat([inputs, target])))
        patches = self.image_token_decoder(tokens[len(inputs) :])
        size, patch = rays.shape[1], self.shape.patch
        return (
            patches.reshape(size // patch, size // patch, patch, patch, -1)
            .transpose(1, 2)
            .reshape(size, size, -1)
        )


class _Patches(nn.Module):
    """(views, height, width, channels) to one row per patch: view by view, then row by row."""

    def __init__(self, patch: int) -> None:
        super().__init__()
        self._patch = patch

    def forward(self, pixels: Tensor) -> Tensor:
        grid = pixels.unflatten(2, (-1, self._patch)).unflatten(1, (-1, self._patch))
        return grid.transpose(2, 3).flatten(3).flatten(0, 2)


class _Block(nn.Module):
    def __init__(self, shape: LvsmShape) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(shape.width, bias=False)
        self.attn = _Attention(shape)
        self.norm2 = nn.LayerNorm(shape.width, bias=False)
        self.mlp = _FeedForward(shape.width)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.attn(self.norm1(tokens))
        return tokens + self.mlp(self.norm2(tokens))


class _Attention(nn.Module):
    """Unmasked: the inputs attend to the target too, so nothing carries over between targets."""

    def __init__(self, shape: LvsmShape) -> None:
        super().__init__()
        self._head_size = shape.head_size
        self.to_qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.q_norm = _RmsNorm(shape.head_size)
        self.k_norm = _RmsNorm(shape.head_size)
        self.fc = nn.Linear(shape.width, shape.width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        # The fused kernels want (batch, heads, tokens, head size).
        projected = self.to_qkv(tokens).reshape(1, len(tokens), 3, -1, self._head_size)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        heads = F.scaled_dot_product_attention(self.q_norm(query), self.k_norm(key), value)
        return self.fc(heads.transpose(1, 2).reshape(tokens.shape))


class _RmsNorm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(size))

    def forward(self, values: Tensor) -> Tensor:
        exact = values.float()
        return (exact * torch.rsqrt(exact.square().mean(-1, keepdim=True) + 1e-5)).to(
            values.dtype
        ) * self.weight


class _FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width, bias=False), nn.GELU(), nn.Linear(4 * width, width, bias=False)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        return self.mlp(tokens)
