"""The planes in one view. A plane is the vector whose product with a pixel's ray is its nearness."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array


@dataclass(frozen=True)
class Ransac:
    samples: int = 1200
    hypotheses: int = 150
    # A hypothesis passes through three of this many samples that are next to each other in the image.
    local: int = 60
    min_share: float = 0.025
    min_members: int = 10
    refinements: int = 3


_RANSAC = Ransac()


def find_planes(rays: Array, nearness: Array, tolerance: float, count: int) -> Array:
    """Up to `count` planes, largest first, through (n, 3) rays and their nearness, give or take a share."""
    if len(rays) < _RANSAC.local:
        return np.zeros((0, 3), np.float32)
    random = np.random.default_rng(0)
    chosen = random.permutation(len(rays))[: _RANSAC.samples]
    points = rays[chosen] / nearness[chosen, None]  # a plane's product with its own points is 1
    pixels = rays[chosen, :2]
    _, near = cKDTree(pixels).query(pixels[: _RANSAC.hypotheses], _RANSAC.local)
    triples = np.take_along_axis(near, random.integers(_RANSAC.local, size=(len(near), 3)), 1)
    hypotheses = np.linalg.pinv(points[triples]).sum(-1)
    fits = np.abs(hypotheses @ points.T - 1) < tolerance
    free = np.ones(len(points), bool)
    planes: list[Array] = []
    while len(planes) < count:
        members = fits[(fits & free).sum(1).argmax()] & free
        if members.sum() < max(_RANSAC.min_share * len(points), _RANSAC.min_members):
            break
        fits[:, members] = False
        for _ in range(_RANSAC.refinements):
            plane = np.linalg.lstsq(points[members], np.ones(members.sum()), rcond=None)[0]
            members = free & (np.abs(points @ plane - 1) < tolerance)
        free &= ~members
        planes.append(plane)
    return np.array(planes, np.float32).reshape(-1, 3)
