"""Which views were taken on one storey, and in one place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.clusters import split_at_gaps
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Separation:
    far_apart: float = 30.0  # metres between one part of a tour and the rest
    least_views: int = 3  # fewer, far from the rest, are wild poses
    storey_gap: float = 1.8  # metres between the robot's heights on two storeys
    steady: float = 0.3  # by which its height wavers on one
    lowest_share: float = 0.05  # of what a view shows, which lies on its floor or below


SEPARATION = Separation()


def split_into_levels(views: Sequence[View]) -> list[tuple[View, ...]]:
    """In the order that they were first seen, each oldest first."""
    sites = split_at_gaps(np.array([view.camera_pose[:3, 3] for view in views]), SEPARATION.far_apart)
    least = min(SEPARATION.least_views, max(map(len, sites)))
    sites = [site for site in sites if len(site) >= least]
    levels = [site[storey] for site in sites for storey in _storeys([views[index] for index in site])]
    return [tuple(views[index] for index in level) for level in sorted(levels, key=min)]


def _storeys(views: Sequence[View]) -> list[Array]:
    """Heights at which the robot stayed. Frames from the stairs go to the nearest."""
    heights = np.array([view.camera_pose[2, 3] for view in views])
    ranked = np.sort(heights)
    below, above = (np.searchsorted(ranked, heights + side * SEPARATION.steady) for side in (-1, 1))
    stays: list[float] = []
    for index in np.argsort(below - above, kind="stable"):
        is_stay = not stays or above[index] - below[index] >= SEPARATION.least_views
        if is_stay and all(abs(heights[index] - other) > SEPARATION.storey_gap for other in stays):
            stays.append(heights[index])
    stays.sort()
    nearest = np.abs(heights[:, None] - stays).argmin(1)
    storeys = [np.flatnonzero(nearest == 0)]
    for number in range(1, len(stays)):
        members = np.flatnonzero(nearest == number)
        # A camera on a mast, or in flight, still looks down on the same floor.
        if np.median([_lowest_seen(views[index]) for index in members.tolist()]) > stays[number - 1]:
            storeys.append(members)
        else:
            storeys[-1] = np.union1d(storeys[-1], members)
    return storeys


def _lowest_seen(view: View) -> float:
    return float(view.camera_pose[2, 3] + np.quantile([0, *view.probes[:, 2]], SEPARATION.lowest_share))
