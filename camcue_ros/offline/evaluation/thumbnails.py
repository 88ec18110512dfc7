"""Pictures small enough to keep by the thousand, and to embed in a page."""

import io

import PIL.Image

from camcue_ros.geometry.arrays import Image


def thumbnail(image: Image, side: int = 384) -> bytes:
    """A JPEG file's content."""
    picture, buffer = PIL.Image.fromarray(image), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(buffer, "JPEG", quality=82)
    return buffer.getvalue()
