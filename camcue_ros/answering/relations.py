"""What the spatial words mean. A margin is positive where they hold, and about 1 where they plainly do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from camcue_ros.answering.samples import VIEWER_INDEX, Looks, PoseSamples
from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.language.question.program import Filter, Order, Relation, Span
from camcue_ros.language.schema import Body
from camcue_ros.object_map.colours import NAMES, named_colours
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.objects import Kind
from camcue_ros.object_map.support import RESTING

Limits = tuple[float, float]  # of something that people leave vague; each sample takes one value


@dataclass(frozen=True)
class Meanings:
    """In metres and degrees."""

    sliver: Limits = (0.02, 0.15)  # the share of a thing that must show
    half_sight: Limits = (45, 85)  # a person's, with a glance to the side
    sideways: Limits = (45, 80)  # how far from square a thing on my left may be
    lengthways: Limits = (45, 85)  # and one in front of me or behind me
    diagonal: Limits = (30, 50)
    directly: Limits = (18, 35)
    at_hand: Limits = (0.4, 1.0)
    near: Limits = (0.3, 0.9)
    distant: Limits = (2.0, 3.5)
    leaning: Limits = (0.05, 0.45)  # adds to an arm's length
    overhang: float = 0.15
    hovering: float = 0.2  # of an underside, above what it is on
    off_floor: Limits = (0.12, 0.3)
    off_wall: Limits = (0.1, 0.3)
    corner: Limits = (0.6, 1.2)  # from each of two walls
    aside: float = 0.4  # a thing above or below another may be this far to its side
    same_size: Limits = (0.15, 0.35)  # in the log of each side
    same_colour: Limits = (30, 60)  # between RGB values
    colour_share: Limits = (0.15, 0.35)


MEANINGS = Meanings()


@dataclass(frozen=True, eq=False)
class Viewer:
    samples: PoseSamples
    body: Body
    is_person: bool  # not a camera, whose sight ends at the picture's edge
    plan: FloorPlan


@dataclass(frozen=True, eq=False)
class Case:
    """One filter, put to (samples, objects)."""

    looks: Looks
    filter: Filter
    others: tuple[Looks, ...]  # what its `others` mean in each sample
    origin: Looks
    viewer: Viewer

    def vague(self, limits: Limits) -> Array:
        return self.viewer.samples.vague(limits)


def _visible(case: Case) -> Array:
    looks, sliver = case.looks, MEANINGS.sliver
    pictured = np.minimum((looks.in_picture - case.vague(sliver)) / sliver[1], 1 + looks.in_picture)
    if case.filter.exact or not case.viewer.is_person:
        return pictured
    clear = (looks.unobstructed - case.vague(sliver)) / sliver[1]
    return np.maximum(
        pictured, np.minimum(clear, 1 - np.degrees(looks.off_axis) / case.vague(MEANINGS.half_sight))
    )


def _reachable(case: Case) -> Array:
    looks, body = case.looks, case.viewer.body
    outward = 1 - looks.gap / (body.reach + case.vague(MEANINGS.leaning))
    return np.minimum(outward, (body.highest_reach - looks.underside) / body.reach)


def _toward(case: Case) -> Array:
    degrees = case.filter.degrees or 0.0
    spreads = {0: MEANINGS.lengthways, 90: MEANINGS.sideways}
    spread = MEANINGS.directly if case.filter.exact else spreads.get(round(degrees) % 180, MEANINGS.diagonal)
    off = np.degrees(np.abs(wrap_angle(case.looks.direction - np.radians(degrees))))
    is_taken = (case.looks.gap == 0) & (case.looks.size[..., 0] < 1)  # the seat that one is on
    return 1 - off / case.vague(spread) - is_taken


def _overhead(case: Case) -> Array:
    return np.minimum(
        _rise(case.looks, case.viewer.samples.eyes[:, 2:]), 1 - case.looks.gap / case.vague(MEANINGS.distant)
    )


def _underfoot(case: Case) -> Array:
    return np.minimum(
        -_rise(case.looks, case.viewer.samples.eyes[:, 2:]), 1 - case.looks.gap / case.vague(MEANINGS.near)
    )


def _rise(looks: Looks, z: Array) -> Array:
    return (looks.centre[..., 2] - z) / MEANINGS.hovering


def _beside(case: Case) -> Array:
    """Offsets are measured in the two objects' own sizes, so that the sides compare with each other."""
    looks, other, angle = case.looks, case.others[0], np.radians(case.filter.degrees or 0.0)
    leftward = wrap_angle(looks.bearing - other.bearing) / (looks.half_angle + other.half_angle + 0.05)
    deeper = (looks.distance - other.distance) / ((looks.size[..., 1] + other.size[..., 1]) / 2 + 0.5)
    along = np.sin(angle) * leftward + np.cos(angle) * deeper.clip(-2, 2)
    return along - 0.6 * abs(np.cos(angle)) * (np.abs(leftward) - 1).clip(min=0)


def _on(case: Case) -> Array:
    looks, other = case.looks, case.others[0]
    lifted = looks.underside - other.underside
    height = other.size[..., 2]
    resting = np.minimum.reduce(
        [
            1 - _centre_gap(looks, other) / MEANINGS.overhang,
            lifted / np.minimum(MEANINGS.overhang, height / 2 + 0.01) - 1,
            (height - lifted) / MEANINGS.hovering + 1,
            np.where(
                height < RESTING.lifted, np.inf, (RESTING.tallest - looks.size[..., 2]) / MEANINGS.hovering
            ),
        ]
    )
    seated = 1 - _centre_gap(looks, other) / MEANINGS.overhang
    hanging = np.minimum(1 - floor_gap(looks, other) / case.vague(MEANINGS.off_wall), _off_floor(case))
    kinds = _kinds(case, other)
    return np.select([kinds == Kind.WALL, looks.index == VIEWER_INDEX], [hanging, seated], resting)


def on_floor(case: Case) -> Array:
    return -_off_floor(case)


def _off_floor(case: Case) -> Array:
    return (case.looks.underside / case.vague(MEANINGS.off_floor) - 1).clip(max=1)


def _in(case: Case) -> Array:
    looks, other = case.looks, case.others[0]
    over = 1 - _centre_gap(looks, other) / MEANINGS.overhang
    level = (other.size[..., 2] / 2 - np.abs(looks.centre - other.centre)[..., 2]) / MEANINGS.hovering + 1
    smaller = 1 - looks.size[..., 0] / other.size[..., 0]
    contained = np.maximum(np.minimum.reduce([over, level, 4 * smaller]), _on(case))
    return np.where(_kinds(case, other) == Kind.AREA, over, contained)


def _stacked(upper: Looks, lower: Looks) -> Array:
    """One middle is higher than the other's top, which a neighbour of about the same height is not."""
    rise = upper.underside + upper.size[..., 2] / 2 - lower.underside - lower.size[..., 2]
    clear = upper.underside - lower.underside - lower.size[..., 2] / 2
    over = (np.minimum(rise, clear) / MEANINGS.hovering + 0.25).clip(max=1)
    return np.minimum(over, 1 - floor_gap(upper, lower).clip(min=0) / MEANINGS.aside)


def _below(case: Case) -> Array:
    """A chair that is pushed in is under the table, though its back is higher."""
    looks, other = case.looks, case.others[0]
    tucked = np.minimum(
        -floor_gap(looks, other) / MEANINGS.overhang,
        (other.underside - looks.underside) / MEANINGS.hovering + 0.5,
    )
    return np.maximum(_stacked(other, looks), np.minimum(tucked, 1 - looks.size[..., 0] / other.size[..., 0]))


def _near(case: Case) -> Array:
    return 1 - floor_gap(case.looks, case.others[0]).clip(min=0) / case.vague(MEANINGS.near)


def _far(case: Case) -> Array:
    return floor_gap(case.looks, case.others[0]).clip(max=5) / case.vague(MEANINGS.near) / 2 - 0.5


def _with(case: Case) -> Array:
    return 1 - floor_gap(case.looks, case.others[0]).clip(min=0) / MEANINGS.overhang


def _between(case: Case) -> Array:
    first, second = case.others[0], case.others[-1]
    line = (second.centre - first.centre)[..., :2]
    offset = (case.looks.centre - first.centre)[..., :2]
    length = np.linalg.norm(line, axis=-1) + 1e-6
    along = (offset * line).sum(-1) / length**2
    aside = np.linalg.norm(offset - along[..., None] * line, axis=-1)
    width = case.looks.size[..., :2].mean(-1) / 2 + np.maximum(0.1 * length, 0.3)
    return np.minimum(4 * np.minimum(along, 1 - along), 1 - aside / width)


def _corner(case: Case) -> Array:
    walls, looks = case.viewer.plan.walls, case.looks
    gaps = [wall.distance(looks.centre[..., :2]) - looks.size[..., 1] / 2 for wall in walls]
    meeting = [
        np.maximum(gaps[first], gaps[second])
        for first in range(len(walls))
        for second in range(first)
        if abs(walls[first].normal @ walls[second].normal) < 0.5
    ]
    return 1 - np.min(meeting, 0) / case.vague(MEANINGS.corner) if meeting else np.zeros(looks.index.shape)


def _same_size(case: Case) -> Array:
    ratios = np.log((case.looks.size + 0.1) / (case.others[0].size + 0.1))
    return 1 - np.abs(ratios).max(-1) / case.vague(MEANINGS.same_size)


def _same_colour(case: Case) -> Array:
    """NaN where a colour is not known, here and in `_coloured`."""
    rgb = np.array([item.rgb or (np.nan,) * 3 for item in case.viewer.samples.objects], float).reshape(-1, 3)
    apart = np.linalg.norm(rgb[case.looks.index] - rgb[case.others[0].index], axis=-1)
    return 1 - apart / case.vague(MEANINGS.same_colour)


def _coloured(case: Case) -> Array:
    unknown = np.full(len(NAMES), np.nan)
    shares = np.reshape(
        [unknown if item.colours is None else item.colours for item in case.viewer.samples.objects],
        (-1, len(NAMES)),
    )
    fit = shares[:, named_colours(case.filter.colour)].sum(1)[case.looks.index]
    return (fit / case.vague(MEANINGS.colour_share) - 1).clip(max=1)


def _exceeds(case: Case) -> Array:
    order = case.filter.order or Order.NEAREST
    return standing(case.looks, order, case.origin) - standing(case.others[0], order, case.origin)


MARGINS: dict[Relation, Callable[[Case], Array]] = {
    Relation.VISIBLE: _visible,
    Relation.REACHABLE: _reachable,
    Relation.TOWARD: _toward,
    Relation.OVERHEAD: _overhead,
    Relation.UNDERFOOT: _underfoot,
    Relation.AT_HAND: lambda case: 1 - case.looks.gap / case.vague(MEANINGS.at_hand),
    Relation.DISTANT: lambda case: case.looks.distance / case.vague(MEANINGS.distant) - 1,
    Relation.BESIDE: _beside,
    Relation.ON: _on,
    Relation.IN: _in,
    Relation.ABOVE: lambda case: _stacked(case.looks, case.others[0]),
    Relation.BELOW: _below,
    Relation.NEAR: _near,
    Relation.FAR: _far,
    Relation.WITH: _with,
    Relation.BETWEEN: _between,
    Relation.SAME_COLOUR: _same_colour,
    Relation.SAME_SIZE: _same_size,
    Relation.EXCEEDS: _exceeds,
    Relation.WITHIN: lambda case: within(metres(case.looks, case.origin), case.filter.span or Span(0)),
    Relation.CORNER: _corner,
    Relation.COLOURED: _coloured,
}


def _range(looks: Looks, origin: Looks) -> Array:
    return looks.distance if (origin.index == VIEWER_INDEX).all() else metres(looks, origin)


_STANDINGS: dict[Order, Callable[[Looks, Looks], Array]] = {
    Order.NEAREST: lambda looks, origin: -_range(looks, origin),
    Order.FARTHEST: _range,
    Order.LEFTMOST: lambda looks, _: 3 * looks.bearing,
    Order.RIGHTMOST: lambda looks, _: -3 * looks.bearing,
    Order.HIGHEST: lambda looks, _: looks.centre[..., 2],
    Order.LOWEST: lambda looks, _: -looks.centre[..., 2],
    Order.TALLEST: lambda looks, _: looks.size[..., 2],
    Order.SHORTEST: lambda looks, _: -looks.size[..., 2],
    Order.BIGGEST: lambda looks, _: np.log(looks.size + 0.1).sum(-1),
    Order.SMALLEST: lambda looks, _: -np.log(looks.size + 0.1).sum(-1),
    Order.LONGEST: lambda looks, _: looks.size[..., 0],
}


def standing(looks: Looks, order: Order, origin: Looks) -> Array:
    """Greater for whatever comes earlier in `order`."""
    return _STANDINGS[order](looks, origin)


def within(values: Array, span: Span) -> Array:
    return np.minimum(values - span.low if span.low else np.inf, span.high - values)


def metres(looks: Looks, origin: Looks) -> Array:
    """Along the floor, halfway between the gap and the distance of the middles."""
    gap = looks.gap if (origin.index == VIEWER_INDEX).all() else floor_gap(looks, origin).clip(min=0)
    return (gap + np.linalg.norm((looks.centre - origin.centre)[..., :2], axis=-1)) / 2


def floor_gap(first: Looks, second: Looks) -> Array:
    """Between two footprints, by the sides that best part them; negative where they overlap."""
    return np.maximum(_gap_along_sides(first, second), _gap_along_sides(second, first))


def _gap_along_sides(looks: Looks, box: Looks) -> Array:
    turn = np.abs(np.stack([np.cos(looks.yaw - box.yaw), np.sin(looks.yaw - box.yaw)], -1))
    extent = np.stack(
        [(turn * looks.size[..., :2]).sum(-1), (turn[..., ::-1] * looks.size[..., :2]).sum(-1)], -1
    )
    outside = _outside(looks, box) - extent / 2
    return np.linalg.norm(outside.clip(min=0), axis=-1) + outside.max(-1).clip(max=0)


def _centre_gap(looks: Looks, box: Looks) -> Array:
    return np.linalg.norm(_outside(looks, box).clip(min=0), axis=-1)


def _outside(looks: Looks, box: Looks) -> Array:
    """(..., 2) how far each middle lies beyond the box, along it and across it."""
    x, y = np.moveaxis((looks.centre - box.centre)[..., :2], -1, 0)
    cosine, sine = np.cos(box.yaw), np.sin(box.yaw)
    return np.abs(np.stack([x * cosine + y * sine, y * cosine - x * sine], -1)) - box.size[..., :2] / 2


def _kinds(case: Case, looks: Looks) -> Array:
    kinds = [*(item.kind for item in case.viewer.samples.objects), Kind.THING]  # the viewer's comes last
    return np.array(kinds, object)[looks.index]
