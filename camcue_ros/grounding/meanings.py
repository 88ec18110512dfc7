"""Where the words are true at all, as opposed to usual: (targets, places, headings or 1), from 0 to 1.

Habits say how people tend to stand, and rank the poses of which the words are true. They must not buy a
pose of which the words are false, so such a pose loses more than any habit can gain.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from camcue_ros.grounding.aims import direction_of, misses, side_of
from camcue_ros.grounding.candidates import Reading
from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.grounding.habits import HEADINGS
from camcue_ros.grounding.sightlines import Sightlines, dot, to_left, unit
from camcue_ros.language.schema import Relation
from camcue_ros.language.viewpoint.phrases import PLACING


@dataclass(frozen=True)
class Strictness:
    untrue: float = 1e-6  # what is left to a pose of which a constraint is false; habits can gain about 1e5
    slack: float = math.radians(10)  # for the grid's step and the boxes' errors
    place_share: float = 0.02  # of the best place's fit, from which a place counts as the one stated
    between_share: float = 0.25  # the same for "between", whose fit is its meaning and not a habit
    abreast: float = 0.05  # the slack in the cosine between the way to a part and its stated side


STRICTNESS = Strictness()


def place_holds(reading: Reading, fit: Tensor) -> Tensor:
    """`fit` is (targets, places), over the whole room. A heading with no distance holds anywhere."""
    if reading.constraint.relation in HEADINGS and reading.constraint.metres is None:
        return torch.ones_like(fit)
    is_between = reading.constraint.relation is Relation.BETWEEN
    enough = (STRICTNESS.between_share if is_between else STRICTNESS.place_share) * fit.detach().amax(
        1, keepdim=True
    )
    return (fit.detach() / (enough + 1e-30)).clamp(max=1) ** 2


def heading_holds(reading: Reading, grid: PoseGrid, turn: float, sided: Tensor | None) -> Tensor:
    """`sided` is what `part_holds` gives for this reading."""
    direction = direction_of(reading.constraint, turn) or side_of(reading.constraint)
    if direction is None:
        return grid.tensor(np.ones((1, 1, 1)))
    beyond = [misses(target.box, direction, grid.places, grid.yaws) for target in reading.targets]
    exponent = (grid.tensor(beyond) / STRICTNESS.slack) ** 2
    holds = torch.exp(-exponent.clamp(max=30))  # smaller numbers are slow
    return holds if sided is None else holds * sided


def part_holds(reading: Reading, grid: PoseGrid) -> Tensor | None:
    """Whether each faced part is the left, right, near or far one of its whole. None if that is not said.

    The viewer judges this while looking squarely at the whole, and only then turns to face the part.
    """
    thing = reading.constraint.thing
    sides = [word for word in thing.modifiers if word in PLACING]
    if reading.constraint.relation is not Relation.FACING or not thing.part or thing.ordinals or not sides:
        return None
    parts = Sightlines([target.box for target in reading.targets], grid)
    instances = np.array([target.instance for target in reading.targets])
    peers = instances[:, None] == instances
    to_whole = torch.tensordot(grid.tensor(peers / peers.sum(1, keepdims=True)), parts.to_centre, 1)
    # Ahead is along whichever of the whole's axes lies nearest the line of sight to it.
    local = to_whole @ parts.axes.transpose(1, 2)
    ahead = unit((local * (local.abs() == local.abs().amax(-1, keepdim=True))) @ parts.axes)
    ways = {"far": ahead, "near": -ahead, "left": to_left(ahead), "right": -to_left(ahead)}
    cosines = torch.stack([dot(unit(parts.to_centre - to_whole), ways[side]) for side in sides])
    halfway = cosines.amax(1, keepdim=True) / 2  # so that the far edge is not the left one too
    return (cosines >= halfway - STRICTNESS.abreast).all(0).float()[..., None]
