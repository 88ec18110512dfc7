"""What a model made of recent images, within a budget of memory."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable

import numpy as np
from torch import Tensor

from camcue_ros.geometry.arrays import Image


class ImageCache:
    """Keyed by the pixels, so it serves keyframes, crops and imagined views alike, and is never stale."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._bytes = most_bytes, 0
        self._kept: OrderedDict[bytes, Tensor] = OrderedDict()  # the least recently used first

    def get(self, image: Image, compute: Callable[[Image], Tensor], variant: object = "") -> Tensor:
        """`variant` names whatever else the result depends on."""
        digest = hashlib.sha256(f"{image.shape} {variant}".encode())
        digest.update(np.ascontiguousarray(image).data)
        key = digest.digest()
        if key not in self._kept:
            self._kept[key] = compute(image)
            self._bytes += self._kept[key].nbytes
        self._kept.move_to_end(key)
        result = self._kept[key]
        while self._bytes > self._most_bytes:
            self._bytes -= self._kept.popitem(last=False)[1].nbytes
        return result

    def clear(self) -> None:
        self._kept.clear()
        self._bytes = 0
