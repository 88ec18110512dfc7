"""Where bulk arithmetic runs. Code that takes a `Device` is written once, in what NumPy and torch share."""

from typing import Any

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array

Values = Any  # an array on some device


class Device:
    """NumPy, which is the reference. The methods are what the two libraries spell differently."""

    xp: Any = np
    batch_pixels = 60_000  # larger batches fall out of the processor's cache

    def put(self, array: Array) -> Values:
        """Floats become float32."""
        return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array

    def get(self, values: Values) -> Array:
        return values

    def zeros(self, shape: tuple[int, ...], boolean: bool = False) -> Values:
        return np.zeros(shape, bool if boolean else np.float32)

    def arange(self, count: int) -> Values:
        return np.arange(count, dtype=np.int32)

    def whole(self, values: Values) -> Values:
        """Cut to integers that can index."""
        return values.astype(np.int32)

    def real(self, values: Values) -> Values:
        return values.astype(np.float32)

    def flatnonzero(self, values: Values) -> Values:
        return np.flatnonzero(values)

    def runs(self, lengths: Values) -> Values:
        """Each index, as many times as its length says."""
        return np.repeat(np.arange(len(lengths)), lengths)

    def raise_to(self, maxima: Values, indices: Values, values: Values) -> None:
        np.maximum.at(maxima, indices, values)

    def dilate(self, image: Values) -> Values:
        """The largest of each 3x3 neighbourhood."""
        return cv2.dilate(image, None)

    def erode(self, image: Values) -> Values:
        return cv2.erode(image, None)


HOST = Device()
