"""Whether a thing has gone: later views look through its place, or find other colours there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import transform
from camcue_ros.perception.surface.fusion import FUSION
from camcue_ros.views.comparison import compare_points
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Change:
    sightings: int = 3  # the best, which must all have changed
    newest: int = 4  # of the later views that show the place, which must all agree
    tried: int = 40  # of the newest views that face it
    shown: float = 0.7  # the share of its box that a later view must show,
    least_pixels: float = 3.0  # and across how many coarse pixels
    changed: float = 0.25  # the share of its box that must differ
    colour: float = 30.0  # levels, by which a pixel differs from all that are near it in the later view
    surround: float = 0.3  # of its box's size, around it, which shows how the exposure has changed


CHANGE = Change()
_SIDE = 12
_STEPS = np.linspace(-0.5 - CHANGE.surround, 0.5 + CHANGE.surround, _SIDE + 8)
_GRID = np.stack(np.meshgrid(_STEPS, _STEPS), -1).reshape(-1, 2)
_IS_INSIDE = (np.abs(_GRID) < 0.45).all(1)
_IS_AROUND = (np.abs(_GRID) > 0.55).any(1)
_NEAR = np.stack(np.meshgrid([-1, 0, 1], [-1, 0, 1]), -1).reshape(-1, 2)


def has_gone(sightings: Sequence[tuple[View, Array]], later: Sequence[View]) -> bool:
    """`sightings` are views with its box in each, best first. `later` are oldest first."""
    if len(later) < FUSION.decisive or not sightings:
        return False
    return all(_has_changed(view, box, later) for view, box in sightings[: CHANGE.sightings])


def is_seen_through(points: Array, later: Sequence[View]) -> bool:
    """For a thing of which no picture is left: whether later views found its (n, 3) points to be air."""
    emptied = 0
    for view in later[-CHANGE.tried :]:
        clearance = FUSION.measured_clearance if view.measured else FUSION.estimated_emptying
        emptied += (compare_points(view, points).clearance > clearance).sum() > len(points) / 2
    return emptied >= FUSION.decisive


def _has_changed(view: View, box: Array, later: Sequence[View]) -> bool:
    camera = view.coarse_intrinsics
    where = (box[:2] + box[2:]) / 2 + _GRID * (box[2:] - box[:2])
    columns, rows = (where.clip(0, 0.999) * (camera.width, camera.height)).astype(int).T
    local = camera.unproject(view.coarse_depth)[rows, columns]
    is_known = (local[:, 2] > 0) & ((where > 0) & (where < 1)).all(1)
    points, colours = transform(view.camera_pose, local[is_known]), view.coarse_image[rows, columns][is_known]
    agreeing = 0
    for other in reversed(later[-CHANGE.tried :]):
        share = _changed_share(points, colours, _IS_INSIDE[is_known], _IS_AROUND[is_known], other)
        if share is not None and share < CHANGE.changed:
            return False
        agreeing += share is not None
        if agreeing == CHANGE.newest:
            break
    return agreeing >= FUSION.decisive


def _changed_share(points: Array, colours: Array, is_inside: Array, is_around: Array, view: View) -> float | None:
    """Return None where the view does not show the place well enough to tell."""
    seen = compare_points(view, points)
    inside, around = (~seen.is_hidden & part[seen.indices] for part in (is_inside, is_around))
    if inside.sum() <= CHANGE.shown * is_inside.sum() or not around.any():
        return None
    height, width = view.coarse_depth.shape
    if (np.ptp(seen.where[:, inside], axis=1) * (width, height)).min() < CHANGE.least_pixels:
        return None
    rows, columns = np.divmod(seen.pixels, width)
    near = (rows[:, None] + _NEAR[:, 0]).clip(0, height - 1), (columns[:, None] + _NEAR[:, 1]).clip(0, width - 1)
    before, now = colours[seen.indices] + 1.0, view.coarse_image[near] + 1.0
    gain = np.median(before[around] / now[around, len(_NEAR) // 2], 0)
    # A pixel may be a blend of its neighbours in a view from farther away, or nearer.
    beyond = np.maximum(now.min(1) * gain - before, before - now.max(1) * gain).max(1)
    clearance = FUSION.measured_clearance if view.measured else FUSION.estimated_emptying
    return float(((beyond > CHANGE.colour) | (seen.clearance > clearance))[inside].mean())
