"""One physical thing: the claims that were made of it, and the patches that they agree on."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.clusters import components
from camcue_ros.perception.objects.claim_table import ClaimTable
from camcue_ros.perception.objects.detections import Detection

BEST = 12  # of its claims, which give an instance its weight and its names
_STRONGEST = 3
_PER_STEP = 200


@dataclass(frozen=True)
class Voting:
    least_weight: float = 0.03  # of an instance that is worth a shape
    prior: float = 0.2  # of the claims' mean quality, against a patch that few views show
    abstaining: float = 0.8  # the share of a claim's vote that it withholds from a patch beyond its depth
    agreement: float = 0.65  # as a share of that of the
    well_agreed: float = 0.8  # patch at this quantile
    least_cell: float = 0.09  # metres, within which patches touch,
    cells_across: int = 30  # or this many to the whole


VOTING = Voting()


@dataclass(frozen=True, eq=False)
class Instance:
    rows: Array  # of its claims in the table: best first, and one to a view
    detections: list[Detection]  # theirs
    patches: Array  # ascending
    agreement: Array  # of each patch: the share of the views that show it in which it was claimed
    weight: float
    logits: Array  # the detector's mean for each name

    @property
    def is_cut_off(self) -> bool:
        """Whether the image's edge cuts each of its best few boxes."""
        return all(seen.truncations for seen in self.detections[:_STRONGEST])

    def strength(self, views: int) -> float:
        """Return the mean of its best few scores, among that many views."""
        scores = sorted(seen.score for seen in self.detections)
        return sum(scores[-_STRONGEST:]) / min(_STRONGEST, views)


def vote(table: ClaimTable, groups: Sequence[Array]) -> Generator[None, None, list[Instance]]:
    """In short steps, make an instance of each group that is heavy enough, and put the heaviest first."""
    groups = [_one_to_a_view(table, group) for group in groups]
    groups = [group for group in groups if table.quality[group[:BEST]].sum() > VOTING.least_weight]
    if not groups:
        return []
    members, ends = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
    qualities = table.quality[members]
    voters = sparse.csr_array((qualities, members, ends), (len(groups), len(table.claims)))
    by_view = sparse.csr_array((qualities, table.view_of[members], ends), (len(groups), len(table.views)))
    support = (voters @ table.claimed).sorted_indices()
    # Adding the support keeps just its entries, in its order. Indexing by them is ten times slower.
    seen = by_view @ table.shown - VOTING.abstaining * (voters @ table.beyond)
    shown = (seen * (support > 0) + support).sorted_indices().data - support.data
    instances = []
    for group, start, stop in zip(groups, support.indptr, support.indptr[1:], strict=False):
        patches, votes, quality = support.indices[start:stop], support.data[start:stop], table.quality[group]
        # A box holds all of its thing, so it speaks against what lies outside it, even if that is hidden.
        outside = quality[:BEST] @ table.is_outside(group[:BEST], patches)
        agreement = votes / (shown[start:stop] + outside + VOTING.prior * quality.mean())
        bar = VOTING.agreement * np.sort(agreement)[int(VOTING.well_agreed * len(agreement))]
        kept = np.flatnonzero(agreement >= bar)
        areas = table.patches.areas[patches[kept]]
        kept = kept[_main_component(table.patches.centres[patches[kept]], votes[kept] * areas)]
        weight = float(quality[:BEST].sum())
        logits = np.average(table.logits[group[:BEST]], 0, quality[:BEST] ** 2)
        detections = [table.claims[row].detection for row in group]
        instances.append(Instance(group, detections, patches[kept], agreement[kept], weight, logits))
        if len(instances) % _PER_STEP == 0:
            yield
    return sorted(instances, key=lambda each: -each.weight)


def _one_to_a_view(table: ClaimTable, group: Array) -> Array:
    best_first = group[np.argsort(-table.quality[group], kind="stable")]
    return best_first[np.sort(np.unique(table.view_of[best_first], return_index=True)[1])]


def _main_component(points: Array, weights: Array) -> Mask:
    """Return which points are in the heaviest connected component."""
    labels = components(points, max(VOTING.least_cell, np.ptp(points, axis=0).max() / VOTING.cells_across))
    return labels == np.bincount(labels, weights).argmax()
