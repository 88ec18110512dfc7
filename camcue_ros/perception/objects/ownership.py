"""Instances that hold the same patches: which of them are duplicates, and which owns each patch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.objects.claim_table import ClaimTable
from camcue_ros.perception.objects.instances import Instance


@dataclass(frozen=True)
class Ownership:
    nested: float = 0.6  # the share of one instance's area that is the other's too
    same: float = 0.6  # the share that each has in the other, from which they are one whatever their names
    touching: float = 0.05  # the share from which a piece may go on into another
    alike: float = 0.6  # the likeness of their names, from which the lighter is then a duplicate
    least_strength: float = 0.15  # of one that may take patches from others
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
    mutual = shares.minimum(shares.T).tocsr()
    touching = sparse.tril(shares > OWNERSHIP.touching, -1).tocsr()
    profiles = table.vocabulary.profiles(np.array([each.logits for each in instances]))
    groups: dict[int, list[Array]] = {}
    for index, each in enumerate(instances):
        home = index
        for other in np.sort(touching.indices[touching.indptr[index] : touching.indptr[index + 1]]).tolist():
            is_piece = profiles[other] @ profiles[index] > OWNERSHIP.alike and _is_cut_off(
                each, instances[other]
            )
            if other in groups and (is_piece or mutual[index, other] > OWNERSHIP.same):
                home = other
                break
        groups.setdefault(home, []).append(each.rows)
    return [np.concatenate(rows) for rows in groups.values()]


def _is_cut_off(piece: Instance, whole: Instance) -> bool:
    """What the image's edge cut off goes on beyond it, unless some view showed the two side by side."""
    views = {seen.view for seen in whole.detections}
    return all(seen.truncations and seen.view not in views for seen in piece.detections[:_BEST_FEW])


def owned(table: ClaimTable, instances: Sequence[Instance]) -> list[Array]:
    """Return each instance's own patches."""
    areas, highest, bids = table.patches.areas, np.zeros(len(table.patches)), []
    for each in instances:
        strength = each.strength(len(table.views))
        bids.append(each.agreement * strength / areas[each.patches].sum() ** OWNERSHIP.per_area)
        if strength > OWNERSHIP.least_strength:
            highest[each.patches] = np.maximum(highest[each.patches], bids[-1])
    results = []
    for each, bid in zip(instances, bids, strict=True):
        won = each.patches[bid >= highest[each.patches]]
        is_enough = areas[won].sum() > OWNERSHIP.least_owned * areas[each.patches].sum()
        results.append(won if is_enough else each.patches)
    return results
