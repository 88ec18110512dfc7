"""Equation 3: each visual token takes in the ray token of its own patch."""

import torch
from torch import Tensor, nn


class Fusion(nn.Module):
    """X + W [Z; X]. W starts at zero, so training begins from the stock model."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width, 2 * width))

    def forward(self, visual: Tensor, rays: Tensor) -> Tensor:
        return visual + torch.cat([rays, visual], -1) @ self.weight.T
