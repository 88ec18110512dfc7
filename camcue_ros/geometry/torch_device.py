"""Bulk arithmetic in torch, for a GPU."""

import torch
import torch.nn.functional as F
from torch import Tensor

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.device import Device


class TorchDevice(Device):
    xp = torch
    batch_pixels = 4_000_000

    def __init__(self, device: torch.device) -> None:
        self._device = device

    def put(self, array: Array) -> Tensor:
        return torch.from_numpy(super().put(array).copy()).to(self._device, non_blocking=True)

    def get(self, values: Tensor) -> Array:
        return values.cpu().numpy()

    def zeros(self, shape: tuple[int, ...], boolean: bool = False) -> Tensor:
        return torch.zeros(shape, dtype=torch.bool if boolean else torch.float32, device=self._device)

    def arange(self, count: int) -> Tensor:
        return torch.arange(count, device=self._device)

    def whole(self, values: Tensor) -> Tensor:
        return values.long()

    def real(self, values: Tensor) -> Tensor:
        return values.float()

    def flatnonzero(self, values: Tensor) -> Tensor:
        return values.flatten().nonzero()[:, 0]

    def runs(self, lengths: Tensor) -> Tensor:
        return torch.repeat_interleave(lengths)

    def raise_to(self, maxima: Tensor, indices: Tensor, values: Tensor) -> None:
        maxima.scatter_reduce_(0, indices, values, "amax")

    def dilate(self, image: Tensor) -> Tensor:
        return F.max_pool2d(image[None], 3, stride=1, padding=1)[0]

    def erode(self, image: Tensor) -> Tensor:
        return -self.dilate(-image)
