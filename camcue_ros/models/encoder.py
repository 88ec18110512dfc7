"""What the detector and the verifier share: the device and the precision that they run in."""

from functools import cached_property
from typing import Any

import torch

from camcue_ros.models.runtime import choose_device, fastest_dtype

PRECISIONS = ("float32", "bfloat16", "float16")  # the last is what `auto` gives on an older GPU


class Encoder:
    """A model of pictures and texts, which loads on first use."""

    def __init__(self, model: str, device: str, precision: str = "float32") -> None:
        self.name = model
        self._device_name, self._wanted_precision = device, precision

    @cached_property
    def device(self) -> torch.device:
        return choose_device(self._device_name)

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"

    @cached_property
    def dtype(self) -> torch.dtype:
        if self._wanted_precision == "auto":
            return fastest_dtype(self.device)
        return getattr(torch, self._wanted_precision)

    @property
    def precision(self) -> str:
        """The one of PRECISIONS that it really runs in."""
        return str(self.dtype).removeprefix("torch.")

    @cached_property
    def cache_tag(self) -> bytes:
        """Keeps each precision's outputs apart in the cache.

        Earlier releases wrote no tag, so their entries serve only on a machine where they were float32.
        """
        if not torch.cuda.is_available() and self.dtype == fastest_dtype(self.device) == torch.float32:
            return b""
        return self.precision.encode() if self.dtype == torch.float32 else f"mixed {self.precision}".encode()

    def _set_precision(self, vision_model: Any) -> None:
        """Run the attention and the MLP of each layer in the precision, and leave all else in float32.

        That is as fast as a whole model in bfloat16, and its outputs are several times nearer float32's.
        """
        dtype = self.dtype
        for layer in vision_model.encoder.layers:
            for norm, block in ((layer.layer_norm1, layer.self_attn), (layer.layer_norm2, layer.mlp)):
                norm.register_forward_hook(lambda module, inputs, output: output.to(dtype))
                block.to(dtype)
