"""Pixels held compressed, and a few of them kept unpacked. docs/formats.md has the bytes' layout."""

import sys
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Image

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_UNPACKED = 96  # arrays: those of a query's context views and of its test of trust
_MILLIMETRE = 0.001
_SENSOR_STEPS = (_MILLIMETRE, 0.0002)  # metres; depth in one of these units comes back exactly
_CENTRE = np.uint16(128)  # added to differences of depth, so that small ones share their high byte
# Differences between rows seldom repeat, so short matches cost time and gain nothing.
_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.min_match: 7,
}


@dataclass(frozen=True, eq=False)
class Packed:
    """An image, without loss; or a depth map, in whole steps."""

    data: Array  # (bytes,) uint8
    shape: tuple[int, ...]
    step: float = 0.0  # metres; 0 for an image
    base: "Packed | None" = None  # another depth map, if `data` holds only the steps by which this differs
    _shrunk: dict[tuple[int, int], Array] = field(default_factory=dict, repr=False)

    @classmethod
    def image(cls, image: Image) -> "Packed":
        red, green, blue = cv2.split(image)
        return cls(_compress(_row_differences(np.hstack([green, red - green, blue - green]))), image.shape)

    @classmethod
    def depth(cls, depth: Depth, like: "Depth | Packed | None" = None, as_changes: bool = False) -> "Packed":
        """To the millimetre, unless it is in finer units, as `like` may be, or reaches beyond 65 m.

        `as_changes` keeps only what differs from `like`, if the two have the same shape and units.
        """
        depth = np.asarray(depth, np.float32)
        if not cv2.checkRange(depth, minVal=0)[0]:
            depth = np.where(np.isfinite(depth) & (depth > 0), depth, np.float32(0))
        least, sample = float(depth.max()) / 65535, depth[::8, ::8]
        exact = (
            step
            for step in _SENSOR_STEPS
            if step >= least and np.array_equal(np.rint(sample / step) * np.float32(step), sample)
        )
        step = next(exact, max(like.step if isinstance(like, Packed) else _MILLIMETRE, least))
        units = np.rint(depth * np.float32(1 / step)).astype(np.uint16)
        base = None
        if as_changes and isinstance(like, Packed) and (like.shape, like.step) == (depth.shape, step):
            base = like
        rows = _row_differences(units - base._units() if base else units) + _CENTRE
        data = _compress(np.stack([rows.astype(np.uint8), (rows >> 8).astype(np.uint8)]))
        return cls(data, depth.shape, step, base)

    def unpack(self) -> Array:
        """Raises ValueError if the data are not pixels of this shape."""
        if self.step:
            return np.multiply(self._units(), np.float32(self.step), dtype=np.float32)
        height, width = self.shape[:2]
        green, red, blue = np.hsplit(_row_sums(self._bytes(3).reshape(height, 3 * width).copy()), 3)
        return cv2.merge([red + green, green, blue + green])

    def _units(self) -> Array:
        """Return a depth map's whole steps, as uint16."""
        low, high = self._bytes(2).reshape(2, *self.shape)
        units = _row_sums((high.astype(np.uint16) << 8 | low) - _CENTRE)
        return units + self.base._units() if self.base else units

    def _bytes(self, per_pixel: int) -> Array:
        size = self.shape[0] * self.shape[1] * per_pixel
        try:
            return np.frombuffer(zstd.ZstdDecompressor().decompress(self.data.data, size + 1), np.uint8)
        except zstd.ZstdError as error:
            raise ValueError(str(error)) from None


_recently_unpacked = lru_cache(_UNPACKED)(Packed.unpack)


def unpacked(pixels: Array | Packed) -> Array:
    """Others may be handed the same array, so it must not be written to."""
    return _recently_unpacked(pixels) if isinstance(pixels, Packed) else pixels


def shrunk(pixels: Array | Packed, size: tuple[int, int]) -> Array:
    """An image averaged down to (width, height), or a depth map sampled. Packed pixels keep the result."""
    if not isinstance(pixels, Packed):
        return cv2.resize(
            pixels, size, interpolation=cv2.INTER_AREA if pixels.ndim == 3 else cv2.INTER_NEAREST_EXACT
        )
    if size not in pixels._shrunk:
        pixels._shrunk[size] = shrunk(unpacked(pixels), size)
    return pixels._shrunk[size]


def _compress(values: Array) -> Array:
    return np.frombuffer(zstd.compress(values.data.cast("B"), options=_OPTIONS), np.uint8)


def _row_differences(rows: Array) -> Array:
    differences = np.array(rows, order="C")
    differences[1:] -= rows[:-1]
    return differences


def _row_sums(rows: Array) -> Array:
    """In place. `cumsum` goes column by column, which takes several times as long."""
    for above, row in pairwise(rows):
        row += above
    return rows
