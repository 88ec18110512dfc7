"""Evening out the exposure and white balance of overlapping images.

A gain multiplies a level's odds, level / (255 - level). Like a camera's own response, that scales the
shadows and rolls off in the highlights, so nothing clips and white stays white.
"""

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Mask

_USABLE_LEVELS = (12, 243)  # outside them a pixel is noise or clipped, and says nothing about gain


def exposure_gains(colours: Array, visible: Mask, anchors: Array) -> Array:
    """(views, 3) gains that make (views, points, 3) colours agree wherever two views see a point.

    The common exposure is the mean of the views' own, weighted by `anchors`.
    """
    levels = np.clip(colours, *_USABLE_LEVELS)
    usable = visible & (levels == colours).all(2)
    shares = usable / np.sqrt(usable.shape[1])
    overlaps = shares @ shares.T
    # sums[channel, i, j] is view i's log odds, summed over what it shares with view j.
    sums = (np.log(levels / (255.0 - levels)).transpose(2, 0, 1) * shares) @ shares.T
    excess = (sums - sums.swapaxes(1, 2)).sum(2).T
    laplacian = np.diag(overlaps.sum(1)) - overlaps
    prior = 1e-2 * (anchors / max(anchors.sum(), 1e-12) + 1e-3)
    return np.exp(np.linalg.solve(laplacian + np.diag(prior), -excess))


def exposed(image: Image, gain: Array) -> Array:
    """The image in float32, with a gain for each channel."""
    levels = np.arange(256.0)[:, None]
    return cv2.LUT(image, (255 * gain * levels / (255 + (gain - 1) * levels)).astype(np.float32)[None])
