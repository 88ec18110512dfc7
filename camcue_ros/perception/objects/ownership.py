"""Instances that hold the same patches: which of them are duplicates, and which owns each patch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import overlap
from camcue_ros.perception.objects.claim_table import ClaimTable
from camcue_ros.perception.objects.instances import Instance


@dataclass(frozen=True)
class Ownership:
    nested: float = 0.6  # the share of one instance's area that is the other's too
    same: float = 0.6  # the share that each has in the other, from which they are one whatever their names
    touching: float = 0.05  # the share from which a piece may go on into another
    alike: float = 0.75  # the likeness of their names, from which the lighter is then a duplicate
    framed: float = 0.35  # the intersection over union with its outline, from which a box frames a thing,
    within: float = 0.85  # if this share of the smaller lies in the larger
    reach: float = 2.0  # metres between the middles of two that may be one
    per_area: float = 1 / 3  # the power of its area that divides a bid, so that a cushion outbids its sofa
    least_owned: float = 0.25  # one that would own less keeps all its patches


OWNERSHIP = Ownership()
_BEST_FEW = 3


def shares_in(table: ClaimTable, instances: Sequence[Instance]) -> sparse.csr_array:
    """Return the share of each row's area that each column's instance holds too."""
    members = table.patches.matrix([each.patches for each in instances])
    areas = table.patches.weighted(members)
    return sparse.csr_array(sparse.diags_array(1 / areas.sum(1)) @ (areas @ members.T))


def distinct(table: ClaimTable, instances: Sequence[Instance]) -> list[Instance]:
    """Leave out each that is a part of a heavier one of its kind, or a group that holds one."""
    if not instances:
        return []
    shares = shares_in(table, instances)
    nested = sparse.tril(shares.maximum(shares.T) > OWNERSHIP.nested, -1).tocsr()
    profiles = table.vocabulary.profiles(np.array([each.logits for each in instances]))
    is_kept = np.ones(len(instances), bool)
    for index in range(len(instances)):
        heavier = nested.indices[nested.indptr[index] : nested.indptr[index + 1]]
        is_kept[index] = not (profiles[heavier[is_kept[heavier]]] @ profiles[index] > OWNERSHIP.alike).any()
    return [each for each, kept in zip(instances, is_kept, strict=True) if kept]


def pooled(table: ClaimTable, instances: Sequence[Instance]) -> list[Array]:
    """Return groups of claims, in which each instance has joined a heavier one that is the same thing."""
    shares = shares_in(table, instances)
    profiles = table.vocabulary.profiles(np.array([each.logits for each in instances]))
    reverse = shares.T.tocsr()
    centres = np.array([table.patches.centres[each.patches].mean(0) for each in instances])
    groups: dict[int, list[Array]] = {}
    for index, near in enumerate(cKDTree(centres).query_ball_point(centres, OWNERSHIP.reach)):
        each, others = instances[index], np.array([other for other in sorted(near) if other in groups], int)
        ours, theirs = _row(shares, index)[others], _row(reverse, index)[others]
        are_alike = profiles[others] @ profiles[index] > OWNERSHIP.alike
        homes = (
            other
            for other, share, mutual, is_alike in zip(
                others, ours, np.minimum(ours, theirs), are_alike, strict=True
            )
            if mutual > OWNERSHIP.same
            or (is_alike and share > OWNERSHIP.touching and _is_cut_off(each, instances[other]))
            or (is_alike and _is_shadow(table, each, instances[other]))
        )
        groups.setdefault(int(next(homes, index)), []).append(each.rows)
    return [np.concatenate(rows) for rows in groups.values()]


def _row(matrix: sparse.csr_array, index: int) -> Array:
    """Indexing the matrix itself is slow."""
    row, filled = np.zeros(matrix.shape[1]), slice(*matrix.indptr[index : index + 2])
    row[matrix.indices[filled]] = matrix.data[filled]
    return row


def _is_shadow(table: ClaimTable, shadow: Instance, thing: Instance) -> bool:
    """A box around leaves or a thin frame may claim what lies behind them, yet it frames the thing itself."""
    rows = shadow.rows[:_BEST_FEW]
    rivals = thing.rows[table.quality[thing.rows] > table.quality[rows].mean() / 2]
    if np.isin(table.view_of[rows], table.view_of[rivals]).any():
        return False
    of_union, of_smaller = overlap(table.framing(rows, thing.patches), table.boxes[rows])
    is_framed = (of_union > OWNERSHIP.framed) & (of_smaller > OWNERSHIP.within)
    return bool(np.average(is_framed, weights=table.quality[rows]) > 0.5)


def _is_cut_off(piece: Instance, whole: Instance) -> bool:
    """What the image's edge cut off goes on beyond it, unless some view showed the two side by side."""
    views = {seen.view for seen in whole.detections}
    return piece.is_cut_off and all(seen.view not in views for seen in piece.detections[:_BEST_FEW])


def owned(table: ClaimTable, instances: Sequence[Instance]) -> list[Array]:
    """Return each instance's own patches."""
    areas, highest, bids = table.patches.areas, np.zeros(len(table.patches)), []
    for each in instances:
        strength = each.strength(len(table.views))
        bids.append(each.agreement * strength / areas[each.patches].sum() ** OWNERSHIP.per_area)
        highest[each.patches] = np.maximum(highest[each.patches], bids[-1])
    results = []
    for each, bid in zip(instances, bids, strict=True):
        won = each.patches[bid >= highest[each.patches]]
        is_enough = areas[won].sum() > OWNERSHIP.least_owned * areas[each.patches].sum()
        results.append(won if is_enough else each.patches)
    return results
