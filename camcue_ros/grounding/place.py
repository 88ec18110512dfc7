"""How well each place fits a relation to each box: (boxes, places), up to a constant."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from camcue_ros.grounding.habits import HEADINGS, Habit
from camcue_ros.grounding.sightlines import Sightlines, bell, dot, length, to_left, unit
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Constraint, Relation
from camcue_ros.object_map.names import is_seat
from camcue_ros.object_map.objects import Kind


@dataclass(frozen=True)
class Shapes:
    """What each relation means in any style. Lengths are in metres, and widths are standard deviations."""

    gap_offset: float = 0.15  # added to a gap before its logarithm is taken
    any_gap: float = 0.015
    inset: float = 0.25  # people judge a distance to the body of a thing, at most this far into it
    stated_width: float = 0.15
    stated_share: float = 0.18  # of a stated distance, added to its width
    distant: float = 2.0  # from where a thing is "far away"
    distant_width: float = 0.4
    flat: float = 0.25  # anything thinner is seen from in front, and not edge on,
    edge_on: float = 1.5  # by these log odds
    area_edge: float = 0.5
    robot_width: float = 0.08
    upon_width: float = 0.1
    seat_share: float = 0.45  # the width about a seat's centre, as a share of half its sides
    perch_depth: float = 0.2  # how far from its edge one sits on a bed or a table
    side_width: float = 0.12
    side_share: float = 0.6  # of the box's half width
    side_fan: float = 0.3  # gained with each metre out
    side_edge: float = 0.08
    any_side: float = 0.3  # the mean of a side's fit, for a box whose front is unknown
    line_width: float = 0.2
    line_reach: float = 1.3
    far_share: float = 0.35  # the width about the farthest place, as a share of its distance
    detour_width: float = 0.1
    detour_share: float = 0.05
    imbalance: float = 0.4
    wide_between: float = 0.03  # what is left to two things that stand far apart


SHAPES = Shapes()
SIDES = (Relation.IN_FRONT_OF, Relation.BEHIND, Relation.LEFT_OF, Relation.RIGHT_OF)


@dataclass(frozen=True, eq=False)
class Cue:
    """One reading of a constraint, against every box that it may mean."""

    constraint: Constraint
    habit: Habit
    boxes: Sightlines
    others: Sightlines | None  # one for each box, where the relation takes two things
    is_seated: bool
    lying: Tensor  # (boxes, 1): the share of those on each who are stretched out along it

    @property
    def is_of_a_place(self) -> bool:
        """Whether the thing is a place that the user named."""
        return self.boxes.boxes[0].is_place


def fit(cue: Cue) -> Tensor:
    constraint, boxes = cue.constraint, cue.boxes
    is_plain = constraint.metres is None and constraint.relation not in (
        *HEADINGS,
        Relation.FAR_FROM,
        Relation.BETWEEN,
    )
    if is_plain and constraint.thing.noun == ROBOT and constraint.relation in (Relation.ON, Relation.AT):
        return bell(boxes.gap, SHAPES.robot_width)
    fits = _BY_RELATION.get(constraint.relation, _at_front)(cue)
    if cue.is_of_a_place and constraint.relation in SIDES:
        return fits
    if is_plain:  # an area has no sharp edge, nor any front
        is_area = boxes.flags([box.kind is Kind.AREA or constraint.thing.noun == ROOM for box in boxes.boxes])
        return torch.where(is_area, bell(boxes.gap, SHAPES.area_edge), fits)
    return fits


def _gap(cue: Cue) -> Tensor:
    constraint, boxes = cue.constraint, cue.boxes
    if (metres := constraint.metres) is not None:
        inset = boxes.half[..., 1].clamp(max=min(SHAPES.inset, metres / 3))
        return bell(boxes.gap + inset - metres, SHAPES.stated_width + SHAPES.stated_share * metres)
    is_far = constraint.distant or (constraint.relation in HEADINGS and "far" in constraint.thing.modifiers)
    if is_far or (constraint.thing.noun == ROOM and constraint.relation in HEADINGS):
        return torch.sigmoid((boxes.gap - SHAPES.distant / (1 if is_far else 2)) / SHAPES.distant_width)
    # A direction holds of a thing that is farther off than usual, too.
    return _usual(boxes.gap, cue.habit) + SHAPES.any_gap * (constraint.relation in HEADINGS)


def _usual(gap: Tensor, habit: Habit) -> Tensor:
    ratio = torch.log((gap + SHAPES.gap_offset) / (habit.gap + SHAPES.gap_offset))
    spreads = ratio.clamp(max=0) / habit.nearer + ratio.clamp(min=0) / habit.farther
    return bell(spreads, 1.0) * torch.exp(-habit.decay * ratio)


def _side(cue: Cue, direction: Tensor, fan: float = SHAPES.side_fan) -> Tensor:
    """Out from each box along `direction`, whose length is how sure that is."""
    boxes, ahead = cue.boxes, unit(direction)
    out = -dot(boxes.to_centre, ahead) - boxes.half_width(ahead)
    width = SHAPES.side_width + SHAPES.side_share * boxes.half_width(to_left(ahead)) + fan * out.clamp(min=0)
    there = torch.sigmoid(out / SHAPES.side_edge + 1) * bell(dot(boxes.to_centre, to_left(ahead)), width)
    share = cue.habit.sided * length(direction).clamp(max=1)
    return share * there + (1 - share) * SHAPES.any_side


def _at_front(cue: Cue) -> Tensor:
    return _gap(cue) * _side(cue, cue.boxes.front)


def _seen(cue: Cue) -> Tensor:
    boxes = cue.boxes
    is_flat = boxes.flags(
        [box.size[1] < SHAPES.flat and cue.constraint.thing.part is None for box in boxes.boxes]
    )
    way = boxes.to_nearest if cue.constraint.thing.noun == WALL else boxes.to_centre + boxes.to_nearest
    askew = length(boxes.front) + dot(unit(way), boxes.front)
    return _at_front(cue) * torch.exp(-SHAPES.edge_on * askew * is_flat)


def _behind(cue: Cue) -> Tensor:
    return _gap(cue) * _side(cue, -cue.boxes.front)


def _to_one_side(cue: Cue) -> Tensor:
    """ "Left of the sofa" is as someone facing it sees it; the robot and a place have their own left."""
    has_own_left = cue.constraint.thing.noun == ROBOT or cue.is_of_a_place
    is_own_left = (cue.constraint.relation is Relation.LEFT_OF) == has_own_left
    return _gap(cue) * _side(cue, to_left(cue.boxes.front) * (1 if is_own_left else -1))


def _side_by_other(cue: Cue) -> Tensor:
    if (others := cue.others) is None:
        return _gap(cue)
    pairs = zip(cue.boxes.boxes, others.boxes, strict=True)
    toward = [other.nearest(box.centre[:2]) + other.centre[:2] - 2 * box.centre[:2] for box, other in pairs]
    sign = 1 if cue.constraint.relation is Relation.SIDE_TOWARD else -1
    return _gap(cue) * _side(cue, sign * unit(others.grid.tensor(toward))[:, None], 2 * SHAPES.side_fan)


def _upon(cue: Cue) -> Tensor:
    boxes = cue.boxes
    is_sat_in = boxes.flags([is_seat(box.name) for box in boxes.boxes])
    widths = SHAPES.upon_width + boxes.half * torch.where(is_sat_in, SHAPES.seat_share, 1.0)[..., None]
    fits = bell(boxes.gap, SHAPES.upon_width) * bell(length(boxes.local / widths), 1.0)
    return fits * (cue.lying + upright(cue))


def upright(cue: Cue) -> Tensor:
    """How well each place on a thing suits those who are not stretched out. They sit at a bed's edge."""
    boxes = cue.boxes
    if not cue.is_seated:
        return 1 - cue.lying
    is_sat_in = boxes.flags([is_seat(box.name) for box in boxes.boxes])
    depth = (boxes.half - boxes.local.abs()).amin(-1)
    return (1 - cue.lying) * torch.where(is_sat_in, 1.0, bell(depth - SHAPES.perch_depth, SHAPES.perch_depth))


def _far_from(cue: Cue) -> Tensor:
    gap = cue.boxes.gap
    farthest = [
        box.distance(cue.boxes.grid.plan.centres()[cue.boxes.grid.plan.inside]).max()
        for box in cue.boxes.boxes
    ]
    share = gap / (cue.boxes.grid.tensor(farthest)[:, None] + SHAPES.gap_offset)
    return bell(share - 1, SHAPES.far_share) * _side(cue, cue.boxes.front)


def _level_with(cue: Cue) -> Tensor:
    boxes = cue.boxes
    along, across = boxes.local.abs().unbind(-1)
    is_flat = 2 * boxes.half[..., 1] < SHAPES.flat  # nobody stands in a door's own plane
    return bell(torch.where(is_flat, along, along.minimum(across)), SHAPES.line_width) * bell(
        boxes.gap, SHAPES.line_reach
    )


def _between(cue: Cue) -> Tensor:
    """Where the two lie in opposite directions, and most of all halfway."""
    if (others := cue.others) is None:
        return _gap(cue)
    first, second = ((2 * each.to_nearest + each.to_centre) / 3 for each in (cue.boxes, others))
    span, gaps = length(first - second), cue.boxes.gap + others.gap
    in_line = bell(length(first) + length(second) - span, SHAPES.detour_width + SHAPES.detour_share * span)
    halfway = bell((cue.boxes.gap - others.gap) / (gaps + 2 * SHAPES.gap_offset), SHAPES.imbalance)
    return in_line * halfway * (_usual(gaps / 2, cue.habit) + SHAPES.wide_between)


_BY_RELATION: dict[Relation, Callable[[Cue], Tensor]] = {
    **dict.fromkeys((Relation.ON, Relation.OVER, Relation.UNDER), _upon),
    **dict.fromkeys((Relation.FACING, Relation.BEARING, Relation.IN_VIEW), _seen),
    **dict.fromkeys((Relation.LEFT_OF, Relation.RIGHT_OF), _to_one_side),
    **dict.fromkeys((Relation.SIDE_TOWARD, Relation.SIDE_AWAY), _side_by_other),
    Relation.BEHIND: _behind,
    Relation.FAR_FROM: _far_from,
    Relation.LEVEL_WITH: _level_with,
    Relation.BETWEEN: _between,
}
