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


@dataclass(frozen=True)
class Strictness:
    untrue: float = 1e-6  # what is left to a pose of which a constraint is false; habits can gain about 1e5
    slack: float = math.radians(10)  # for the grid's step and the boxes' errors
    place_share: float = 0.02  # of the best place's fit, from which a place counts as the one stated


STRICTNESS = Strictness()


def place_holds(reading: Reading, fit: Tensor) -> Tensor:
    """`fit` is (targets, places), over the whole room. A heading with no distance holds anywhere."""
    if reading.constraint.relation in HEADINGS and reading.constraint.metres is None:
        return torch.ones_like(fit)
    enough = STRICTNESS.place_share * fit.detach().amax(1, keepdim=True)
    return (fit.detach() / (enough + 1e-30)).clamp(max=1) ** 2


def heading_holds(reading: Reading, grid: PoseGrid, turn: float) -> Tensor:
    direction = direction_of(reading.constraint, turn) or side_of(reading.constraint)
    if direction is None:
        return grid.tensor(np.ones((1, 1, 1)))
    beyond = [misses(target.box, direction, grid.places, grid.yaws) for target in reading.targets]
    exponent = (grid.tensor(beyond) / STRICTNESS.slack) ** 2
    return torch.exp(-exponent.clamp(max=30))  # smaller numbers are slow
