"""Equations 7 and 8."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

POSE_WEIGHT = 0.2  # against the language loss


@dataclass(frozen=True, eq=False)
class Loss:
    """Each part is a mean over what the batch supervises, and zero where it supervises nothing."""

    language: Tensor
    pose: Tensor


def pose_loss(predicted: Tensor, true: Tensor) -> Tensor:
    """Between (..., 4, 4) matrices. The last row is not supervised."""
    translation = F.mse_loss(predicted[..., :3, 3], true[..., :3, 3])
    return translation + F.mse_loss(predicted[..., :3, :3], true[..., :3, :3])
