"""What each thing rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.object_map.objects import LISTED, Kind, MapObject


@dataclass(frozen=True)
class Resting:
    """In metres."""

    overhang: float = 0.05  # of a thing's centre, beyond its support's outline
    hovering: float = 0.2  # of its underside, above its support's top
    lifted: float = 0.15  # at least, above its support's underside: a seat is lower than its box's top
    least_footprint: float = 1.2  # of the support, as a multiple of the thing's


RESTING = Resting()


def with_supports(objects: Sequence[MapObject]) -> tuple[MapObject, ...]:
    """With `rests_on` filled in: the highest larger thing that is under each one, unless it is given."""
    bearers = [item for item in objects if item.kind is Kind.THING and item.confidence >= LISTED]
    centres = np.reshape([item.centre for item in objects], (-1, 3))
    sizes = np.reshape([item.size for item in objects], (-1, 3))
    bottoms, footprints = centres[:, 2] - sizes[:, 2] / 2, sizes[:, 0] * sizes[:, 1]
    supports = np.zeros(len(objects), int)
    for bearer in sorted(bearers, key=lambda item: item.top):
        borne = (bottoms > bearer.bottom + min(RESTING.lifted, bearer.size[2] / 2)) & (
            bottoms < bearer.top + RESTING.hovering
        )
        borne &= RESTING.least_footprint * footprints < bearer.size[0] * bearer.size[1]
        supports[borne & (bearer.distance(centres[:, :2]) <= RESTING.overhang)] = bearer.id
    return tuple(
        replace(item, rests_on=support) if support and item.kind is Kind.THING and not item.rests_on else item
        for item, support in zip(objects, supports.tolist(), strict=True)
    )
