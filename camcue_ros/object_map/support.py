"""What each thing rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.object_map.kinds import Stance, stance_of
from camcue_ros.object_map.objects import LISTED, Kind, MapObject


@dataclass(frozen=True)
class Resting:
    """In metres."""

    overhang: float = 0.05  # of a thing's centre, beyond its support's outline
    hovering: float = 0.2  # of its underside, above its support's top
    lifted: float = 0.15  # at least, above its support's underside: a seat is lower than its box's top
    least_footprint: float = 1.2  # of the support, as a multiple of the thing's
    tallest: float = 1.3  # of a thing that is put on furniture
    gap: float = 0.15  # between a thing's outline and the nearest seen point of its support
    leaning: float = 0.6  # the tallest picture or mirror that stands, and does not hang


RESTING = Resting()


def with_supports(objects: Sequence[MapObject]) -> tuple[MapObject, ...]:
    """With `rests_on` filled in: the highest larger thing that is under each one, unless it is given."""
    bearers = [item for item in objects if item.kind is Kind.THING and item.confidence >= LISTED]
    centres = np.reshape([item.centre for item in objects], (-1, 3))
    sizes = np.reshape([item.size for item in objects], (-1, 3))
    bottoms, footprints = centres[:, 2] - sizes[:, 2] / 2, sizes[:, 0] * sizes[:, 1]
    stances = np.array([stance_of(item.name) for item in objects], object)
    is_hung = (stances == Stance.IN_WALL) & (sizes[:, 2] > RESTING.leaning)
    supports = np.zeros(len(objects), int)
    for bearer in sorted(bearers, key=lambda item: item.top):
        # A chair that is pushed in, and whose legs were not seen, is not on the table.
        lowest = np.where(stances == Stance.STANDING, bearer.top - RESTING.hovering, -np.inf)
        lowest = lowest.clip(bearer.bottom + min(RESTING.lifted, bearer.size[2] / 2))
        borne = ~is_hung & (bottoms > lowest) & (bottoms < bearer.top + RESTING.hovering)
        borne &= (sizes[:, 2] < RESTING.tallest) | (bearer.size[2] < RESTING.lifted)
        borne &= RESTING.least_footprint * footprints < bearer.size[0] * bearer.size[1]
        borne &= bearer.distance(centres[:, :2]) <= RESTING.overhang
        supports[[index for index in np.flatnonzero(borne).tolist() if _is_under(bearer, objects[index])]] = (
            bearer.id
        )
    return tuple(
        replace(item, rests_on=support) if support and item.kind is Kind.THING and not item.rests_on else item
        for item, support in zip(objects, supports.tolist(), strict=True)
    )


def _is_under(bearer: MapObject, item: MapObject) -> bool:
    """A box may be far larger than its thing, so some of its seen points must lie at the item's foot."""
    if (points := bearer.seen_points) is None:
        return True
    is_level = np.abs(points[:, 2] - item.bottom) < RESTING.hovering
    return bool((item.distance(points[is_level, :2]) < RESTING.gap).any())
