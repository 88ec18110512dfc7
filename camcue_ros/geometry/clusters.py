"""Groups of points that lie far apart."""

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array


def split_at_gaps(points: Array, gap: float) -> list[Array]:
    """The indices of each group of (n, d) points, cut wherever an axis is empty for more than `gap`."""
    for axis in points.T:
        order = np.argsort(axis, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(axis[order]) > gap) + 1)
        if len(parts) > 1:
            return [np.sort(part[inner]) for part in parts for inner in split_at_gaps(points[part], gap)]
    return [np.arange(len(points))]


def components(points: Array, cell: float) -> Array:
    """Number the groups of (n, 3) points that lie in touching cubes, and return each point's number."""
    index = tuple(((points - points.min(0)) / cell).astype(int).T)
    filled = np.zeros(np.max(index, axis=1) + 1, bool)
    filled[index] = True
    return ndimage.label(filled, np.ones((3, 3, 3)))[0][index]
