"""Equations 4 to 6: sixteen queries read the target pose out of the text and the views."""

import torch
from torch import Tensor, nn

_QUERIES = 16


class PoseAdapter(nn.Module):
    def __init__(self, width: int, heads: int, query_width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(_QUERIES, width))
        # Hidden states and visual tokens differ in scale, by a factor that depends on the backbone.
        self.text_norm = nn.LayerNorm(width)
        self.visual_norm = nn.LayerNorm(width)
        self.attention = nn.MultiheadAttention(width, heads)
        self.project = nn.Linear(width, query_width)
        # Each query has its own readout. Untrained, all give zero, which `certainty` takes for no idea.
        self.readout = nn.Parameter(torch.zeros(_QUERIES, query_width))
        self.offset = nn.Parameter(torch.zeros(_QUERIES))

    def forward(self, text: Tensor, visual: Tensor) -> Tensor:
        """(n, width) hidden states and (m, width) fused tokens to a (4, 4) matrix, not yet rigid."""
        tokens = torch.cat([self.text_norm(text), self.visual_norm(visual)])
        attended, _ = self.attention(self.queries, tokens, tokens, need_weights=False)
        return ((self.project(attended) * self.readout).sum(-1) + self.offset).reshape(4, 4)
