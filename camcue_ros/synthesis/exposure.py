"""Evening out the exposure and white balance of overlapping images."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask

_USABLE_LEVELS = (12, 245)  # outside them a pixel is noise or clipped, and says nothing about gain


def exposure_gains(colours: Array, visible: Mask, anchors: Array) -> Array:
    """(views, 3) factors that make (views, points, 3) colours agree wherever two views see a point.

    The common exposure is the mean of the views' own, weighted by `anchors`.
    """
    usable = visible & (colours.min(2) > _USABLE_LEVELS[0]) & (colours.max(2) < _USABLE_LEVELS[1])
    shares = usable.astype(np.float64) / np.sqrt(usable.shape[1])
    overlaps = shares @ shares.T
    # sums[c, i, j] is view i's log colour, summed over what it shares with view j.
    sums = (np.log(np.maximum(colours, 1.0)).transpose(2, 0, 1) * shares) @ shares.T
    excess = (sums - sums.swapaxes(1, 2)).sum(2).T
    laplacian = np.diag(overlaps.sum(1)) - overlaps
    prior = 1e-3 * (anchors / max(anchors.sum(), 1e-12) + 1e-3)
    return np.exp(np.linalg.solve(laplacian + np.diag(prior), -excess)).astype(np.float32)
