"""A rug or a long table may never be in one picture whole, so its level face is traced by its colour."""

from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.clusters import components
from camcue_ros.object_map.kinds import Stance, has_top, stance_of
from camcue_ros.perception.objects.instances import Instance
from camcue_ros.perception.surface.patches import Patches


@dataclass(frozen=True)
class Tracing:
    """Lengths are in metres."""

    least_weight: float = 0.2
    rug_colours: float = 8.0  # in CIELAB, within which it is one colour
    top_colours: float = 20.0  # more, since gloss changes it
    rug_unevenness: float = 0.1
    top_unevenness: float = 0.04
    cell: float = 0.12  # within which two patches touch
    reach: float = 8.0  # from its middle


TRACING = Tracing()


def traced(instance: Instance, name: str, patches: Patches) -> Instance:
    """Return it with all the level surface that has its height and colour, and is joined to it."""
    if instance.weight < TRACING.least_weight:
        return instance
    if stance_of(name) is Stance.FLAT:
        everything = np.arange(len(patches))
        return _grown(
            instance, instance.patches, everything, TRACING.rug_unevenness, TRACING.rug_colours, patches
        )
    if has_top(name) and instance.is_cut_off and len(top := patches.facing_up(instance.patches)):
        level = patches.facing_up(np.arange(len(patches)))
        return _grown(instance, top, level, TRACING.top_unevenness, TRACING.top_colours, patches)
    return instance


def _grown(
    instance: Instance, face: Array, among: Array, unevenness: float, colours: float, patches: Patches
) -> Instance:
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
