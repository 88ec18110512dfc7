"""Which claims are of one thing. All are weighed at once, so no early choice decides the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.objects.claim_table import ClaimTable
from camcue_ros.perception.objects.instances import Instance


@dataclass(frozen=True)
class Association:
    """An affinity is the intersection over union of two sets of patches, among those that both could hold."""

    by_name: float = 0.8  # the share of it that unlike names take away
    to_join: float = 0.3  # the mean affinity from which two clusters are joined
    prior: float = 0.1  # the weight of an affinity of 0, against clusters that few views compare
    to_assign: float = 0.25
    by_weight: float = 0.25  # the power of an instance's weight by which it attracts claims
    seed_cell: float = 0.5  # metres
    seeds_per_cell: int = 40  # so that many laps of one room cost no more than a few


ASSOCIATION = Association()


def cluster(table: ClaimTable) -> list[Array]:
    """Return groups of claims, by average linkage over the pairs whose views show each other's patches."""
    seeds = _seeds(table)
    view_of, quality, areas = table.view_of[seeds], table.quality[seeds], table.areas[seeds]
    shared = (table.claimed_areas[seeds] @ table.claimed[seeds].T).tocoo()
    in_view = (table.claimed_areas[seeds] @ table.shown.T).sorted_indices()  # (seeds, views)
    first, second = shared.coords
    theirs, ours = in_view[first, view_of[second]], in_view[second, view_of[first]]
    affinity = _affinity(
        shared.data, theirs + ours, table.profiles[seeds], first, table.profiles[seeds], second
    )
    weights = quality[first] * quality[second] * (theirs / areas[first] + ours / areas[second]) / 2
    agreed = sparse.csr_array((affinity * weights, (first, second)), shared.shape)
    # The product of these two is the weight of every pair, whether or not they share a patch.
    covered = sparse.diags_array(quality / areas) @ in_view
    taken = sparse.csr_array((quality, (np.arange(len(seeds)), view_of)), in_view.shape)
    labels = np.arange(len(seeds))
    while (merged := _merged(agreed, covered, taken)) is not None:
        into = sparse.csr_array((np.ones(len(merged)), (merged, np.arange(len(merged)))))
        agreed, covered, taken, labels = into @ agreed @ into.T, into @ covered, into @ taken, merged[labels]
    return _grouped(seeds, labels)


def assign(table: ClaimTable, instances: Sequence[Instance]) -> list[Array]:
    """Give each view's claims to the instances that they fit best, at most one to each. Return the groups."""
    members = table.patches.matrix([each.patches for each in instances])
    shared = (table.claimed_areas @ members.T).tocoo()
    in_view = (table.patches.weighted(members) @ table.shown.T).sorted_indices()
    claims, homes = shared.coords
    both = table.areas[claims] + in_view[homes, table.view_of[claims]]
    profiles = table.vocabulary.profiles(np.array([each.logits for each in instances]))
    affinity = _affinity(shared.data, both, table.profiles, claims, profiles, homes)
    gains = (
        affinity
        * table.quality[claims]
        * np.array([each.weight for each in instances])[homes] ** ASSOCIATION.by_weight
    )
    allowed = np.flatnonzero(affinity > ASSOCIATION.to_assign)
    chosen = [np.empty(0, int)]
    for pairs in _grouped(allowed, table.view_of[claims[allowed]]):
        rows, columns = (np.unique(side[pairs], return_inverse=True)[1] for side in (claims, homes))
        gain, pair = np.zeros((rows.max() + 1, columns.max() + 1)), np.full((len(pairs), len(pairs)), -1)
        gain[rows, columns], pair[rows, columns] = gains[pairs], pairs
        best = pair[linear_sum_assignment(gain, maximize=True)]
        chosen.append(best[best >= 0])
    pairs = np.concatenate(chosen)
    return _grouped(claims[pairs], homes[pairs])


def _affinity(shared: Array, both: Array, ours: Array, first: Array, theirs: Array, second: Array) -> Array:
    """`both` is the sum of each pair's areas. `first` and `second` index the two tables of profiles."""
    affinity = shared / (both - shared)
    close = np.flatnonzero(affinity > 0.1)  # names cannot matter to the rest, which are most
    likeness = np.zeros(len(affinity))
    likeness[close] = np.einsum("ij,ij->i", ours[first[close]], theirs[second[close]])
    return affinity * (1 - ASSOCIATION.by_name * (1 - likeness))


def _merged(agreed: sparse.csr_array, covered: sparse.csr_array, taken: sparse.csr_array) -> Array | None:
    """Join each two clusters that are each other's best. Return their new numbers, or None if none joined."""
    pairs, quality = sparse.triu(agreed, 1).tocoo(), taken.sum(1)
    first, second = pairs.coords
    prior = ASSOCIATION.prior * quality[first] * quality[second]
    may_join = pairs.data > ASSOCIATION.to_join * prior
    first, second, sums, prior = first[may_join], second[may_join], pairs.data[may_join], prior[may_join]
    weights = (covered[first] * taken[second]).sum(1) + (covered[second] * taken[first]).sum(1)
    means = sums / (weights / 2 + prior)
    order = np.argsort(-means, kind="stable")[: np.count_nonzero(means > ASSOCIATION.to_join)]
    if not len(order):
        return None
    first, second, ranks = first[order], second[order], np.arange(len(order))
    best = np.full(len(quality), len(order))
    np.minimum.at(best, np.concatenate([first, second]), np.tile(ranks, 2))
    is_mutual = (best[first] == ranks) & (best[second] == ranks)
    labels = np.arange(len(quality))
    labels[second[is_mutual]] = first[is_mutual]
    return np.unique(labels, return_inverse=True)[1]


def _seeds(table: ClaimTable) -> Array:
    """Return the best few claims in each place."""
    centres = table.claimed_areas @ table.patches.centres / table.areas[:, None]
    cells = np.unique(np.floor(centres / ASSOCIATION.seed_cell), axis=0, return_inverse=True)[1]
    order = np.lexsort((-table.quality, cells))
    ranks = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return np.sort(order[ranks < ASSOCIATION.seeds_per_cell])


def _grouped(values: Array, labels: Array) -> list[Array]:
    order = np.argsort(labels, kind="stable")
    return np.split(values[order], np.flatnonzero(np.diff(labels[order])) + 1) if len(values) else []
