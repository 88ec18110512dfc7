"""What the views agree on in one part of the world, without what they saw through."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.clusters import components
from camcue_ros.perception.surface.samples import Samples, unit
from camcue_ros.views.view import View

VOXEL = 0.03  # metres
_VIEWS_PER_STEP = 50


@dataclass(frozen=True)
class Fusion:
    """Clearances are in errors of depth."""

    measured_clearance: float = 3.0  # from which a sensor has seen through a point
    estimated_clearance: float = 2.0  # from which an estimate is denied,
    estimated_emptying: float = 6.0  # and from which its place was seen empty
    decisive: int = 2  # views in a row, that show that a thing has come or gone
    measured_denials: float = 3.0  # for each view that agrees, from which a point is an outlier
    fleeting: float = 0.3  # the share of a body, that one view saw, from which later ones show it gone
    stride: float = 0.12  # metres to the side of what was seen gone, within which the rest of it lies
    level: float = 0.8  # the cosine from the vertical, within which a surface may be what that stood on
    estimated_denials: float = 1 / 3


FUSION = Fusion()


def fuse(views: Sequence[View], origin: Array, side: float) -> Generator[None, None, Samples]:
    """Fuse the column of space that runs `side` metres from `origin` along x and y. `views` are in order."""
    parts = []
    for number, view in enumerate(views, start=1):
        samples = Samples.of(view, origin)
        parts.append(samples.where((samples.offsets[:2].min(0) >= 0) & (samples.offsets[:2].max(0) < side)))
        if number % _VIEWS_PER_STEP == 0:
            yield
    voxels = Samples.joined(parts).pooled(VOXEL)
    votes = _Votes(voxels)
    for number, view in enumerate(views if len(voxels) else (), start=1):
        votes.add(view, origin)
        if number % _VIEWS_PER_STEP == 0:
            yield
    return voxels.at(votes.settled_offsets).where(votes.is_kept(len(views))).pooled(VOXEL)


class _Votes:
    """What the views, oldest first, say of each voxel."""

    def __init__(self, voxels: Samples) -> None:
        self._offsets, self._normals = voxels.offsets, unit(voxels.normals)
        self._is_measured = voxels.is_measured
        self._agreeing, self._denying = np.zeros((2, len(voxels)), np.int32)
        self._found_in_a_row, self._empty_in_a_row = np.zeros((2, len(voxels)), np.int32)
        self._weights, self._shifts = np.zeros((2, len(voxels)), np.float32)

    def add(self, view: View, origin: Array) -> None:
        seen = view.coarse.compare_offsets(self._offsets, origin)
        excess, shifts = seen.against(self._normals)
        has_a_say = seen.is_measured | ~self._is_measured[seen.indices]
        agrees = has_a_say & (np.abs(excess) < 1)
        found, weights = seen.indices[agrees], seen.error[agrees] ** -2
        self._agreeing[found] += 1
        self._found_in_a_row[found] += 1
        self._empty_in_a_row[found] = 0
        self._weights[found] += weights
        self._shifts[found] += weights * shifts[agrees]

        clearance = seen.clearance() * has_a_say
        denial = FUSION.measured_clearance if view.measured else FUSION.estimated_clearance
        denied = seen.indices[clearance > denial]
        self._denying[denied] += 1
        self._found_in_a_row[denied] = 0
        emptied = denied if view.measured else seen.indices[clearance > FUSION.estimated_emptying]
        self._empty_in_a_row[emptied] += 1

    @property
    def settled_offsets(self) -> Array:
        """Each voxel slides along its normal to the mean of the depths that agree with it."""
        return self._offsets + self._normals * (self._shifts / (self._weights + 1e-9))

    def is_kept(self, views: int) -> Array:
        has_come = self._found_in_a_row >= FUSION.decisive
        measured = has_come | (self._denying < FUSION.measured_denials * np.maximum(self._agreeing, 1))
        estimated = self._agreeing >= min(FUSION.decisive, views)
        estimated &= self._denying < FUSION.estimated_denials * self._agreeing
        measured &= ~self._is_fleeting()
        return np.where(self._is_measured, measured, estimated) & (self._empty_in_a_row < FUSION.decisive)

    def _is_fleeting(self) -> Mask:
        """A passer-by goes whole, though no later view may have looked at where their legs were."""
        is_emptied = self._empty_in_a_row > 0
        is_lone = self._is_measured & (self._agreeing <= 1) & (is_emptied | (self._normals[2] < FUSION.level))
        if is_lone.any():
            bodies = components(self._offsets[:, is_lone].T, 2 * VOXEL)
            emptied = np.bincount(bodies, is_emptied[is_lone])
            is_lone[is_lone] = (emptied > FUSION.fleeting * np.bincount(bodies))[bodies]
        if is_lone.any():  # what they only stood beside stays
            places = self._offsets[:2].T
            gaps = cKDTree(places[is_lone & is_emptied]).query(places[is_lone])[0]
            is_lone[is_lone] = gaps < FUSION.stride
        return is_lone
