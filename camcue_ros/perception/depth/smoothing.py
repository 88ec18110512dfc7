"""Semi-global aggregation: each pixel's costs, told what the pixels along its row and column prefer."""

from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array, Image


@dataclass(frozen=True)
class Edges:
    edge_contrast: float = 8.0  # grey levels between two pixels at which a change of label costs about half
    edge_discount: float = 0.1  # the share of the cost of a change that even the strongest edge leaves


_EDGES = Edges()


def aggregate(costs: Array, image: Image, jump: float, step: float | None = None) -> Array:
    """(height, width, labels) float32 costs, averaged over the best paths from four directions.

    Changing label costs `jump`, and less across an edge of `image`. For labels that are in order, moving to
    the next one costs `step`.
    """
    colours = image.astype(np.float32)
    down = _scan(costs, colours, jump, step)
    across = _scan(costs.swapaxes(0, 1), colours.swapaxes(0, 1), jump, step)
    return (down + across.swapaxes(0, 1)) / 4


def _scan(costs: Array, colours: Array, jump: float, step: float | None) -> Array:
    """Along the first axis, both ways at once."""
    contrast = np.abs(np.diff(colours, axis=0)).max(-1)
    jumps = jump * np.maximum(1 / (1 + contrast / _EDGES.edge_contrast), _EDGES.edge_discount)
    jumps = np.concatenate([jumps, jumps[::-1]], axis=1)
    lines, length, labels = costs.shape
    paths = np.empty((lines, labels, 2 * length), np.float32)  # labels first: NumPy reduces those faster
    paths[..., :length] = costs.swapaxes(1, 2)
    paths[..., length:] = paths[::-1, :, :length]
    for before, line, limit in zip(paths, paths[1:], jumps, strict=False):
        before = before - before.min(0)
        carried = np.minimum(before, limit)
        if step is not None:
            before += step
            np.minimum(carried[1:], before[:-1], out=carried[1:])
            np.minimum(carried[:-1], before[1:], out=carried[:-1])
        line += carried
    return (paths[..., :length] + paths[::-1, :, length:]).swapaxes(1, 2)
