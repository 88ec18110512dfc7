"""The points that an object's detections agree on, and what other views say of that place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.structure.voxels import in_frame, seen_through
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Carving:
    weakest_voter: float = 0.2  # as a share of the best detection's score
    prior: float = 0.2  # of the voters' mean score, against a point that few views show
    box_margin: float = 0.02  # of the image
    estimated_scatter: float = 0.25  # metres from its own points, within which estimated depth supports one
    agreement: float = 0.65  # as a share of
    well_agreed: float = 80  # this percentile's
    cells_across: int = 40
    finest_cell: float = 0.01  # metres
    most_points: int = 800
    component_cells: int = 12  # fewer than a detection has samples across
    rival_component: float = 0.6  # of the heaviest one's weight


@dataclass(frozen=True)
class Visibility:
    shown: float = 0.5  # share of the points, for a view to have had the object in plain sight
    least_angle: float = 0.04  # radians across; the detector cannot be blamed for missing less
    emptied: float = 0.25  # share by which the points seen through outnumber those found


CARVING, VISIBILITY = Carving(), Visibility()


@dataclass(frozen=True)
class Observation:
    """Of an object's place, by one view."""

    is_shown: bool
    emptiness: float  # 1 where it is seen to be empty, -1 where something is there, 0 if neither


def carve(detections: Sequence[Detection]) -> Array:
    """Keep the points that are in the box in most views that show them, as background is not."""
    voters = [seen for seen in detections if seen.score > CARVING.weakest_voter * detections[0].score]
    points = _downsampled(np.concatenate([voter.points for voter in voters]))
    support, shown = np.zeros((2, len(points)))
    for voter in voters:
        where, visible = voter.view.locate(points)
        inside = (where > voter.box[:2] - CARVING.box_margin) & (where < voter.box[2:] + CARVING.box_margin)
        if not voter.view.measured:  # its errors lie along the ray, where a box in the image cannot show them
            inside &= cKDTree(voter.points).query(points)[0][:, None] < CARVING.estimated_scatter
        shown += visible * voter.score
        support += (visible & inside.all(1)) * voter.score
    agreement = support / (shown + CARVING.prior * np.mean([voter.score for voter in voters]))
    agreed = agreement >= CARVING.agreement * np.percentile(agreement, CARVING.well_agreed)
    return points[agreed][_main_components(points[agreed], support[agreed], detections[0].tolerance)]


def observe(points: Array, view: View) -> Observation:
    eye = view.camera_pose[:3, 3]
    shown, depth, pixels = in_frame((points - eye).T.astype(np.float32), eye, view)
    if len(shown) < VISIBILITY.emptied * len(points):
        return Observation(False, 0.0)
    votes = seen_through(view, depth, pixels)
    balance = np.sign(votes).sum() / len(points)
    emptiness = float(np.sign(balance) * np.abs(votes).max()) if abs(balance) > VISIBILITY.emptied else 0.0
    is_large = np.ptp(points, axis=0).max() > VISIBILITY.least_angle * depth.mean()
    return Observation(
        bool(is_large and emptiness <= 0 and view.locate(points)[1].mean() > VISIBILITY.shown), emptiness
    )


def thinned(points: Array, count: int) -> Array:
    """Just `count` of them, repeated if there are fewer."""
    return points[np.arange(count) * len(points) // count]


def _downsampled(points: Array) -> Array:
    """One point to a cell, so that the part nearest the cameras does not outweigh the rest."""
    cell = max(CARVING.finest_cell, np.ptp(points, axis=0).max() / CARVING.cells_across)
    keys = ((points - points.min(0)) / cell).astype(int) @ (CARVING.cells_across + 1) ** np.arange(3)
    kept = np.unique(keys, return_index=True)[1]
    return thinned(points[kept], min(len(kept), CARVING.most_points))


def _main_components(points: Array, weights: Array, tolerance: float) -> Mask:
    """Which points are in the heaviest connected component, or in one nearly as heavy."""
    cell = max(tolerance, np.ptp(points, axis=0).max() / CARVING.component_cells)
    index = tuple(((points - points.min(0)) / cell).astype(int).T)
    filled = np.zeros(np.max(index, axis=1) + 1, bool)
    filled[index] = True
    components = ndimage.label(filled, np.ones((3, 3, 3)))[0][index]
    mass = np.bincount(components, weights + 1e-9)
    return mass[components] >= CARVING.rival_component * mass.max()
