"""Equations 4 to 6: sixteen queries read the target pose out of the words and the views."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from camcue_ros.models.camcue.shape import CamCueShape
from camcue_ros.models.runtime import upload

_QUERIES = 16


class PoseAdapter(nn.Module):
    def __init__(self, width: int, shape: CamCueShape) -> None:
        super().__init__()
        inner = shape.query_width
        # Hidden states and visual tokens differ in scale, by a factor that depends on the backbone.
        self.words_in, self.visual_in, self.slots_in = (
            nn.Sequential(nn.LayerNorm(width, elementwise_affine=False), nn.Linear(width, inner))
            for _ in range(3)
        )
        self.rays_in = nn.Linear(width, inner)
        self.queries = nn.Parameter(torch.randn(_QUERIES, inner))
        self.slot_shares = nn.Parameter(torch.eye(shape.slots)[torch.arange(_QUERIES) % shape.slots])
        self.blocks = nn.ModuleList(
            nn.TransformerDecoderLayer(
                inner, shape.heads, 2 * inner, dropout=0, activation="gelu", batch_first=True, norm_first=True
            )
            for _ in range(shape.blocks)
        )
        self.norm = nn.LayerNorm(inner)
        # Each query has its own readout. Untrained, all give zero, which `certainty` takes for no idea.
        self.readout = nn.Parameter(torch.zeros(_QUERIES, inner))
        self.offset = nn.Parameter(torch.zeros(_QUERIES))

    def forward(
        self, words: Sequence[Tensor], visual: Sequence[Tensor], rays: Tensor, slots: Tensor | None
    ) -> Tensor:
        """(batch, 4, 4) matrices, not yet rigid.

        For each sample there are (n, width) hidden states of its words and (m, width) fused tokens. `rays`
        has a row for each of all those tokens, and `slots` are (batch, slots, width) hidden states.
        """
        said = self.words_in(torch.cat(list(words))).split([len(each) for each in words])
        seen = (self.visual_in(torch.cat(list(visual))) + self.rays_in(rays)).split([len(v) for v in visual])
        rows = [torch.cat(pair) for pair in zip(said, seen, strict=True)]
        tokens = pad_sequence(rows, batch_first=True)
        padding = torch.arange(tokens.shape[1]) >= torch.tensor([len(row) for row in rows])[:, None]

        queries = self.queries.expand(len(rows), -1, -1)
        if slots is not None:
            queries = queries + self.slot_shares @ self.slots_in(slots)
        for block in self.blocks:
            queries = block(queries, tokens, memory_key_padding_mask=upload(padding, tokens.device))
        return ((self.norm(queries) * self.readout).sum(-1) + self.offset).reshape(-1, 4, 4)
