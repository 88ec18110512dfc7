"""Axis-aligned boxes, as rows of lower corner then upper corner, in an image or in space."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Image


def volume(boxes: Array) -> Array:
    axes = boxes.shape[-1] // 2
    return np.maximum(boxes[..., axes:] - boxes[..., :axes], 0).prod(-1)


def overlap(box: Array, others: Array) -> tuple[Array, Array]:
    """What `box` shares with each of the others: as a fraction of their union, and of the smaller."""
    axes = box.shape[-1] // 2
    low, high = (
        np.maximum(box[..., :axes], others[..., :axes]),
        np.minimum(box[..., axes:], others[..., axes:]),
    )
    shared, own, theirs = np.maximum(high - low, 0).prod(-1), volume(box), volume(others)
    return shared / (own + theirs - shared + 1e-12), shared / (np.minimum(own, theirs) + 1e-12)


def crop(image: Image, box: Array, margin: float) -> Image:
    """The box, given in fractions of the image, with `margin` times its size around it and no sliver."""
    size = np.array(image.shape[1::-1])
    centre, extent = (box[:2] + box[2:]) / 2 * size, (box[2:] - box[:2]) * size
    half = np.maximum(extent, max(extent.max() / 2, 8)) * (0.5 + margin)
    left, top = np.floor(centre - half).astype(int).clip(0, size - 1)
    right, bottom = np.ceil(centre + half).astype(int)
    return image[top:bottom, left:right]
