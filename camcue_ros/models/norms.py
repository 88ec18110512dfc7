"""Root-mean-square normalisation in one kernel. Written out, as transformers has it, it takes eight."""

import torch.nn.functional as F
from torch import Tensor, nn


class RmsNorm(nn.Module):
    """Unlike torch's own layer, it stays one kernel when its weight and its input differ in precision."""

    def __init__(self, weight: nn.Parameter, epsilon: float) -> None:
        super().__init__()
        self.weight, self._epsilon = weight, epsilon

    def forward(self, values: Tensor) -> Tensor:
        return F.rms_norm(values, self.weight.shape, self.weight.to(values.dtype), self._epsilon)


def fuse_norms(model: nn.Module) -> None:
    """Replace transformers' Llama-style norms, in place."""
    for name, layer in list(model.named_modules()):
        if type(layer).__name__.endswith("RMSNorm") and hasattr(layer, "variance_epsilon"):
            model.set_submodule(name, RmsNorm(layer.weight, layer.variance_epsilon))
