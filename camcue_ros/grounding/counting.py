"""Counts, denials and places in a row. All depend on which way the viewer faces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from camcue_ros.grounding.sightlines import Sightlines, bell, to_left
from camcue_ros.language.schema import Constraint, Ordinal, Relation, Thing

_TURNS = {"front": 0.0, "left": 90.0, "back": 180.0, "right": -90.0}


@dataclass(frozen=True)
class Counting:
    """Lengths are in metres."""

    lane: float = 0.45  # half the width of what lies in one direction, or of one row,
    fan: float = 0.15  # which grows by this with each metre
    own: float = 0.25  # anything nearer is the viewer's own seat
    reach: float = 3.0
    softness: float = 0.1
    close: float = 0.8  # the gap within which someone is by a thing
    width: float = 0.6  # by which a count may be off
    miscounted: float = 0.15  # what is left to a pose with another count
    wrongly_denied: float = 0.04


COUNTING = Counting()


def count_fit(constraint: Constraint, boxes: Sightlines, weights: Tensor) -> Tensor:
    """(places, headings or 1): whether as many of the boxes stand in that relation as is said."""
    if constraint.relation in (Relation.BEARING, Relation.FACING, Relation.IN_VIEW):
        each = (
            _lie_toward(boxes.to_centre, boxes, constraint.degrees or 0.0)
            * _step(boxes.gap, COUNTING.softness)[..., None]
        )
        each = each * _step(COUNTING.reach, boxes.gap, COUNTING.lane)[..., None]
    else:
        each = _step(COUNTING.close, boxes.gap)[..., None]
    count = (weights[:, None, None] * each).sum(0)
    if constraint.count == 0:
        return COUNTING.wrongly_denied + bell(count, COUNTING.width / 2)
    return COUNTING.miscounted + bell(count - (constraint.count or 0), COUNTING.width)


def ordinals_of(thing: Thing) -> list[Ordinal]:
    return [*thing.ordinals, *(Ordinal(1, side) for side in ("left", "right") if side in thing.modifiers)]


def ordinal_fit(ordinals: Sequence[Ordinal], boxes: Sightlines, peers: Tensor) -> Tensor:
    """(boxes, 1, headings): whether each has that place among its (boxes, boxes) peers."""
    offsets, fits = boxes.centre.transpose(0, 1) - boxes.centre, torch.ones_like(boxes.gap[:, :1, None])
    for ordinal in ordinals:
        starts = ("left", "right") if ordinal.start == "side" else (ordinal.start,)
        before = [
            (_lie_toward(offsets, boxes, _TURNS[start]) * peers[..., None]).sum(1, keepdim=True)
            for start in starts
        ]
        ranked = bell(torch.stack(before) + 1 - ordinal.number, COUNTING.width / 2).amax(0)
        # The leftmost has others to its right.
        rest = [
            (_lie_toward(-offsets, boxes, _TURNS[start]) * peers[..., None]).amax(1, keepdim=True)
            for start in starts
        ]
        fits = fits * (COUNTING.wrongly_denied + ranked * (COUNTING.miscounted + torch.stack(rest).amax(0)))
    return fits


def while_facing(fits: Tensor, boxes: Sightlines) -> Tensor:
    """(boxes, places, 1): the (boxes, 1, headings) fits of someone who faces each box before any turn."""
    toward = (boxes.to_centre @ boxes.grid.forward).argmax(-1)
    return fits[:, 0].gather(1, toward)[..., None]


def _lie_toward(offsets: Tensor, boxes: Sightlines, degrees: float) -> Tensor:
    """(..., headings): whether each of the (..., 2) offsets lies that far to the left of the heading."""
    forward, turn = boxes.grid.forward.T, math.radians(degrees)
    way = math.cos(turn) * forward + math.sin(turn) * to_left(forward)
    along, aside = offsets @ way.T, (offsets @ to_left(way).T).abs()
    return _step(along, COUNTING.own) * _step(COUNTING.lane + COUNTING.fan * along, aside)


def _step(larger: Tensor | float, smaller: Tensor | float, softness: float = COUNTING.softness) -> Tensor:
    return torch.sigmoid(torch.as_tensor((larger - smaller) * 2 / softness))
