"""Whether a thing has gone: later views look through its place, or find other colours there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import transform
from camcue_ros.perception.surface.fusion import FUSION
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Change:
    sightings: int = 3  # the best, which are compared with later views
    decisive: int = 2  # sightings that must be compared, each with as many later views
    newest: int = 4  # of the later views that show the place
    tried: int = 40  # of the newest views that face it
    shown: float = 0.7  # the share of its box that a later view must show,
    least_pixels: float = 3.0  # and across how many coarse pixels
    changed: float = 0.3  # the share of its box that must differ, or half the share of what stood out,
    stood_out: float = 0.1  # if that is at least this share of the box
    unchanged: float = 0.15  # the share under which a view still shows it
    colour: float = 30.0  # levels, by which a pixel differs from all that are near it in the later view
    near: int = 2  # coarse pixels, for the error of the poses
    degrees: float = 25.0  # between two lines of sight; beyond that, gloss and shape alone change its look
    surround: float = 0.3  # of its box's size, around it, which shows how the exposure has changed


CHANGE = Change()
_STEPS = np.linspace(-0.5 - CHANGE.surround, 0.5 + CHANGE.surround, 20)
_GRID = np.stack(np.meshgrid(_STEPS, _STEPS), -1).reshape(-1, 2)
_IS_INSIDE = np.abs(_GRID).max(1) < 0.45  # neither holds the box's outline, which is loose
_IS_AROUND = np.abs(_GRID).max(1) > 0.55
_NEAR = np.stack(np.meshgrid(*[np.arange(-CHANGE.near, CHANGE.near + 1)] * 2), -1).reshape(-1, 2)


def has_gone(sightings: Sequence[tuple[View, Array]], later: Sequence[View]) -> bool:
    """`sightings` are views with its box in each, best first. `later` are oldest first.

    Only views with measured depth count: an estimate may pair a pixel with one of another thing.
    """
    sightings = [(view, box) for view, box in sightings if view.measured]
    later = [view for view in later if view.measured]
    if len(later) < CHANGE.decisive:
        return False
    shares: list[float] = []
    decided = 0
    for view, box in sightings[: CHANGE.sightings]:
        before = len(shares)
        for share in islice(_changed_shares(view, box, later), CHANGE.newest):
            if share < CHANGE.unchanged:
                return False
            shares.append(share)
        decided += len(shares) - before >= CHANGE.decisive
    return decided >= CHANGE.decisive and float(np.mean(shares)) > CHANGE.changed


def is_seen_through(points: Array, later: Sequence[View]) -> bool:
    """For a thing of which no picture is left: whether later views found its (n, 3) points to be air."""
    emptied = 0
    for view in later[-CHANGE.tried :]:
        clearance = FUSION.measured_clearance if view.measured else FUSION.estimated_emptying
        emptied += (view.coarse.compare(points).clearance() > clearance).sum() > len(points) / 2
    return emptied >= FUSION.decisive


def _changed_shares(view: View, box: Array, later: Sequence[View]) -> Iterator[float]:
    """Yield how much of the box differs in each later view that shows it, the newest first."""
    camera = view.coarse_intrinsics
    where = (box[:2] + box[2:]) / 2 + _GRID * (box[2:] - box[:2])
    columns, rows = (where.clip(0, 0.999) * (camera.width, camera.height)).astype(int).T
    local = camera.unproject(view.coarse_depth)[rows, columns]
    is_known = (local[:, 2] > 0) & ((where > 0) & (where < 1)).all(1)
    points, colours = transform(view.camera_pose, local[is_known]), view.coarse_image[rows, columns][is_known]
    for other in reversed(_from_the_same_side(view, points, later)[-CHANGE.tried :]):
        share = _changed_share(points, colours, _IS_INSIDE[is_known], _IS_AROUND[is_known], other)
        if share is not None:
            yield share


def _from_the_same_side(view: View, points: Array, others: Sequence[View]) -> list[View]:
    if not len(points):
        return []
    sight = np.median(points, 0) - [each.camera_pose[:3, 3] for each in (view, *others)]
    sight /= np.linalg.norm(sight, axis=1, keepdims=True) + 1e-9
    return list(compress(others, sight[1:] @ sight[0] > np.cos(np.radians(CHANGE.degrees))))


def _changed_share(
    points: Array, colours: Array, is_inside: Array, is_around: Array, view: View
) -> float | None:
    """Return None where the view does not show the place well enough to tell."""
    seen = view.coarse.compare(points)
    is_shown = seen.is_measured & ~seen.is_hidden  # a hole in the depth may be someone who stands in front
    inside, around = (is_shown & part[seen.indices] for part in (is_inside, is_around))
    if inside.sum() <= CHANGE.shown * is_inside.sum() or not around.any():
        return None
    height, width = view.coarse_depth.shape
    if (np.ptp(seen.where[:, inside], axis=1) * (width, height)).min() < CHANGE.least_pixels:
        return None
    rows, columns = np.divmod(seen.pixels, width)
    near = (
        (rows[:, None] + _NEAR[:, 0]).clip(0, height - 1),
        (columns[:, None] + _NEAR[:, 1]).clip(0, width - 1),
    )
    before, now = colours[seen.indices] + 1.0, view.coarse_image[near] + 1.0
    gain = np.median(before[around] / now[around, len(_NEAR) // 2], 0)
    # A pixel may be a blend of its neighbours in a view from farther away, or nearer.
    beyond = np.maximum(now.min(1) * gain - before, before - now.max(1) * gain).max(1)
    has_changed = (beyond > CHANGE.colour) | (seen.clearance() > FUSION.measured_clearance)
    # Most of a white clock's box is like its wall, so what stood out from that counts on its own too.
    stood_out = inside & (np.abs(before - np.median(before[around], 0)).max(1) > CHANGE.colour)
    is_enough = stood_out.sum() > CHANGE.stood_out * inside.sum()
    return float(max(has_changed[inside].mean(), has_changed[stood_out].mean() / 2 if is_enough else 0))
