"""Superpoints: stretches of surface that are smooth and of one colour, and so belong to one thing."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.surface.samples import Samples, unit


@dataclass(frozen=True)
class Segmentation:
    """Two large segments stay apart if they differ by any one of `bend`, `step` and `colour`."""

    neighbours: int = 6
    reach: float = 0.09  # metres
    rounds: int = 6
    bend: float = 0.25  # one minus the cosine between their normals
    step: float = 0.05  # metres between their planes
    colour: float = 10.0  # in CIELAB
    estimated: float = 0.5  # the weight of shape, where depth was not measured
    small: float = 20.0  # points, at which a segment may differ by twice as much


SEGMENTATION = Segmentation()


def superpoints(points: Samples) -> Array:
    """Return each point's segment. In each round, every segment joins the neighbour that is most like it."""
    first, second = _neighbours(points.offsets.T)
    sums = np.vstack([points.offsets, points.normals, points.lab, points.is_measured, np.ones(len(points))])
    labels = np.arange(len(points))
    for _ in range(SEGMENTATION.rounds):
        merged = _merged(first, second, _difference(sums.astype(np.float32), first, second), sums.shape[1])
        count = merged.max() + 1
        sums, labels = np.array([np.bincount(merged, row) for row in sums]), merged[labels]
        low, high = np.sort([merged[first], merged[second]], axis=0).astype(np.int64)
        keys = np.sort((low * count + high)[low != high])
        first, second = np.divmod(keys[np.diff(keys, prepend=-1) > 0], count)
    return labels


def _neighbours(points: Array) -> tuple[Array, Array]:
    tree = cKDTree(points, balanced_tree=False)
    nearest = tree.query(points, SEGMENTATION.neighbours + 1, distance_upper_bound=SEGMENTATION.reach)[1]
    first, column = np.nonzero(nearest[:, 1:] < len(points))
    return first, nearest[first, column + 1]


def _difference(sums: Array, first: Array, second: Array) -> Array:
    """Return how unlike each pair of segments is. Those under 1 may be joined."""
    sizes = sums[-1]
    means = sums / sizes
    means[3:6] = unit(means[3:6])
    is_larger = sizes[first] > sizes[second]
    large = means.take(np.where(is_larger, first, second), 1)
    small = means.take(np.where(is_larger, second, first), 1)
    bend = (1 - (large[3:6] * small[3:6]).sum(0)) / SEGMENTATION.bend
    step = (((large[:3] - small[:3]) * large[3:6]).sum(0) / SEGMENTATION.step) ** 2
    colour = ((large[6:9] - small[6:9]) ** 2).sum(0) / SEGMENTATION.colour**2
    trust = SEGMENTATION.estimated + (1 - SEGMENTATION.estimated) * np.minimum(large[9], small[9])
    leeway = 1 + SEGMENTATION.small / np.minimum(sizes[first], sizes[second])
    return ((bend + step) * trust + colour) / leeway


def _merged(first: Array, second: Array, differences: Array, count: int) -> Array:
    """Return the new number of each segment, once it has joined its best neighbour."""
    alike = differences < 1
    first, second, differences = first[alike], second[alike], differences[alike]
    least = np.full(count, np.inf, differences.dtype)
    np.minimum.at(least, first, differences)
    np.minimum.at(least, second, differences)
    best = (differences == least[first]) | (differences == least[second])
    links = sparse.coo_array((np.ones(best.sum()), (first[best], second[best])), (count, count))
    return connected_components(links, directed=False)[1]
