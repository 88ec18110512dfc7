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
        grown = each
        if each.weight >= TRACING.least_weight:
            if stance_of(name) is Stance.FLAT:
                # A loose box holds the floor around a rug too, which must not lend it its colour.
                if len(face := _within_boxes(each, table)):
                    grown = _grown(each, face, everything, TRACING.rug, patches)
            elif not has_top(name):
                is_free_top[each.patches] = False
            elif each.is_cut_off and len(top := patches.facing_up(each.patches)):
                grown = _grown(each, top, everything[is_free_top], TRACING.top, patches)
        results.append(grown)
    return results


def _within_boxes(instance: Instance, table: ClaimTable) -> Array:
    """Return those of its patches that are not beside its best boxes, though they may be beyond those pictures."""
    rows = instance.rows[: TRACING.boxes]
    outside = np.average(table.is_outside(rows, instance.patches), 0, table.quality[rows])
    return instance.patches[outside < 0.5]


def _grown(
    instance: Instance, face: Array, among: Array, leeway: tuple[float, float], patches: Patches
) -> Instance:
    unevenness, colours = leeway
    middle, colour = (np.median(values[face], 0) for values in (patches.centres, patches.colours))
    near = among[
        (np.abs(patches.centres[among] - middle) < (TRACING.reach, TRACING.reach, unevenness)).all(1)
    ]
    alike = near[np.linalg.norm(patches.colours[near] - colour, axis=1) < colours]
    if not len(alike):
        return instance
    labels = components(patches.centres[alike] * (1, 1, 0), TRACING.cell)
    whole = np.union1d(alike[np.isin(labels, labels[np.isin(alike, face)])], instance.patches)
    agreement = np.full(len(whole), instance.agreement.mean())
    agreement[np.searchsorted(whole, instance.patches)] = instance.agreement
    return replace(instance, patches=whole, agreement=agreement)
