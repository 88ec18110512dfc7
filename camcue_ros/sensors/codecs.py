"""JPEG and PNG files to arrays, with their size checked first."""

import io

import cv2
import numpy as np
from PIL import Image as PillowImage

from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Array, Image

_MAX_SIDE = 8192
_MIN_SIDE = 16


def check_size(width: int, height: int) -> None:
    if min(width, height) < _MIN_SIDE or max(width, height) > _MAX_SIDE:
        raise SensorError(
            f"The image is {width}x{height}. Use a camera mode with {_MIN_SIDE} to {_MAX_SIDE} pixels a side."
        )


def decompress(data: bytes) -> Array:
    """The file's own channels and bit depth, with colours in RGB order."""
    try:
        picture = PillowImage.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF", "BMP", "PPM"))
        check_size(*picture.size)
        picture.load()  # NumPy 1.21 would swallow what this raises
        if picture.mode.startswith("I"):
            return np.array(picture).astype(np.uint16)
        return np.array(picture if picture.mode in ("L", "F", "RGB") else picture.convert("RGB"))
    except PillowImage.DecompressionBombError:
        raise SensorError(f"The image is huge. Use at most {_MAX_SIDE} pixels a side.") from None
    except PillowImage.UnidentifiedImageError:
        raise SensorError("The image is not JPEG or PNG, or is corrupt. Check what produces it.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise SensorError(f"The image is corrupt ({error}). Check what produces or carries it.") from None


class BitDepth:
    """How many of 16 bits one camera fills. No message says, and sensors of 10 or 12 fill only the low ones.

    It is the fewest that hold all of the camera's images so far, so a dark view is not brightened.
    """

    def __init__(self) -> None:
        self._bits = 8

    def to_8_bits(self, pixels: Array) -> Array:
        if pixels.dtype == np.uint8:
            return pixels
        values = pixels.astype(np.uint16)
        used = int(np.bitwise_or.reduce(values, axis=None))
        self._bits = max(self._bits, used.bit_length() + used.bit_length() % 2)
        return (values >> (self._bits - 8)).astype(np.uint8)

    def to_rgb(self, pixels: Array) -> Image:
        """What `decompress` returns, as an image."""
        pixels = self.to_8_bits(pixels)
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
