"""A rug or a long table may never be in one picture whole, so its level face is traced by its colour."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.clusters import components
from camcue_ros.object_map.kinds import Stance, has_top, stance_of
from camcue_ros.perception.objects.claim_table import ClaimTable
from camcue_ros.perception.objects.instances import Instance
from camcue_ros.perception.surface.patches import Patches


@dataclass(frozen=True)
class Tracing:
    """Lengths are in metres."""

    least_weight: float = 0.2
    rug: tuple[float, float] = (0.1, 8.0)  # by which its height may vary, and its colour in CIELAB
    top: tuple[float, float] = (0.04, 20.0)  # gloss changes the colour
    boxes: int = 3  # of a rug's best, within which its colour is read
    least_span: float = 0.5  # of all that was claimed as a rug, which its usual colour must reach across
    cell: float = 0.12  # within which two patches touch
    reach: float = 8.0  # from its middle


TRACING = Tracing()


def traced(instances: Sequence[Instance], names: Sequence[str], table: ClaimTable) -> list[Instance]:
    """Return each with all the level surface that has its height and colour, and is joined to it.

    They are heaviest first. A table's top stops at a heavier thing, such as a sofa whose seat is as high.
    """
    patches = table.patches
    everything, results = np.arange(len(patches)), []
    is_free_top = np.isin(everything, patches.facing_up(everything))
    for each, name in zip(instances, names, strict=True):
        whole = each.patches
        if each.weight >= TRACING.least_weight:
            if stance_of(name) is Stance.FLAT:
                whole = _rug(each, table)
            elif not has_top(name):
                is_free_top[each.patches] = False
            elif each.is_cut_off:
                top = _joined(patches.facing_up(each.patches), everything[is_free_top], TRACING.top, patches)
                whole = np.union1d(whole, top)
        results.append(each if whole is each.patches else _holding(each, whole))
    return results


def _rug(instance: Instance, table: ClaimTable) -> Array:
    """Its boxes hold bare floor too, so its colour is read within the best, and only that colour is kept.

    A rug of many colours keeps all that was claimed, since no one of them reaches across it.
    """
    patches, rows = table.patches, instance.rows[: TRACING.boxes]
    outside = np.average(table.is_outside(rows, instance.patches), 0, table.quality[rows])
    plain = _joined(instance.patches[outside < 0.5], np.arange(len(patches)), TRACING.rug, patches)
    spans_it = _span(patches.centres[plain]) > TRACING.least_span * _span(patches.centres[instance.patches])
    return plain if spans_it else instance.patches


def _span(points: Array) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0))) if len(points) else 0.0


def _joined(face: Array, among: Array, leeway: tuple[float, float], patches: Patches) -> Array:
    """Return the patches, of `among`, that have the face's usual height and colour and are joined to it."""
    if not len(face):
        return face
    unevenness, colours = leeway
    middle, colour = (np.median(values[face], 0) for values in (patches.centres, patches.colours))
    near = among[
        (np.abs(patches.centres[among] - middle) < (TRACING.reach, TRACING.reach, unevenness)).all(1)
    ]
    alike = near[np.linalg.norm(patches.colours[near] - colour, axis=1) < colours]
    if not len(alike):
        return alike
    labels = components(patches.centres[alike] * (1, 1, 0), TRACING.cell)
    return alike[np.isin(labels, labels[np.isin(alike, face)])]


def _holding(instance: Instance, patches: Array) -> Instance:
    """Return it with these ascending patches. The new ones get its mean agreement."""
    agreement = np.full(len(patches), instance.agreement.mean())
    _, now, before = np.intersect1d(patches, instance.patches, return_indices=True)
    agreement[now] = instance.agreement[before]
    return replace(instance, patches=patches, agreement=agreement)
