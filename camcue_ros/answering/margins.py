"""What the spatial words mean. A margin is positive where they hold, and about 1 where they plainly do."""

import numpy as np

from camcue_ros.answering.samples import Guesses, Looks
from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.language.question.schema import InPicture, Order, Side, Span, Toward, Visible

_OPPOSITES = {
    Order.NEAR: Order.FAR,
    Order.RIGHT: Order.LEFT,
    Order.LOW: Order.HIGH,
    Order.SHORT: Order.TALL,
    Order.SMALL: Order.BIG,
}


def visible(looks: Looks, place: Visible, guesses: Guesses) -> Array:
    least = np.maximum(place.share.low, guesses.vague(0.02, 0.15))  # a sliver may or may not count
    return np.minimum(
        np.minimum(looks.visible - least, place.share.high - looks.visible) / 0.15, 1 + looks.visible
    )


def toward(looks: Looks, place: Toward, guesses: Guesses) -> Array:
    off = np.degrees(np.abs(wrap_angle(looks.bearing - np.radians(place.degrees))))
    return 1 - off / (place.spread * guesses.vague(0.9, 1.1))


def in_picture(looks: Looks, place: InPicture) -> Array:
    margins = [
        1 - np.abs(looks.picture[..., axis].clip(-2 / 3, 2 / 3) - wanted) / (0.6 if wanted else 0.45)
        for axis, wanted in enumerate((place.across, place.down))
        if wanted is not None
    ]
    return np.min(margins, 0) - 0.5 * (looks.visible == 0)


def beside(looks: Looks, side: Side, other: Looks, guesses: Guesses) -> Array:
    """Offsets are measured in the two objects' own sizes, so that the sides compare with each other."""
    apart = floor_gap(looks, other)
    rise = looks.centre[..., 2] - other.centre[..., 2]
    heights = (looks.size[..., 2] + other.size[..., 2]) / 2 + 0.1
    if side is Side.NEAR:
        return 1 - apart / guesses.vague(0.4, 1.0)
    if side is Side.ON:
        lifted = rise - (looks.size[..., 2] - other.size[..., 2]) / 2  # its underside, over the other's
        return np.minimum.reduce([-apart / 0.2 + 0.25, lifted / 0.15 - 1, (heights + 0.1 - rise) / 0.2])
    if side in (Side.ABOVE, Side.BELOW):
        aside = np.where(other.index < 0, 0, apart.clip(min=0))
        return (rise if side is Side.ABOVE else -rise) / heights - aside / 0.5
    leftward = (looks.bearing - other.bearing) / (looks.half_angle + other.half_angle + 0.05)
    if side in (Side.LEFT, Side.RIGHT):
        return leftward if side is Side.LEFT else -leftward
    deeper = (looks.distance - other.distance) / ((looks.size[..., 1] + other.size[..., 1]) / 2 + 0.5)
    return np.minimum(deeper if side is Side.BEHIND else -deeper, 2) - 0.6 * (np.abs(leftward) - 1).clip(
        min=0
    )


def between(looks: Looks, first: Looks, second: Looks) -> Array:
    line = (second.centre - first.centre)[..., :2]
    offset = (looks.centre - first.centre)[..., :2]
    length = np.linalg.norm(line, axis=-1) + 1e-6
    along = (offset * line).sum(-1) / length**2
    aside = np.linalg.norm(offset - along[..., None] * line, axis=-1)
    width = looks.size[..., :2].mean(-1) / 2 + np.maximum(0.1 * length, 0.3)
    return np.minimum(4 * np.minimum(along, 1 - along), 1 - aside / width)


def within(values: Array, span: Span) -> Array:
    return np.minimum(values - span.low if span.low else np.inf, span.high - values)


def metres(looks: Looks, origin: Looks) -> Array:
    """From the viewer, or between two objects."""
    if (origin.index < 0).all():
        return (looks.gap + np.linalg.norm((looks.centre - origin.centre)[..., :2], axis=-1)) / 2
    return (floor_gap(looks, origin).clip(min=0) + np.linalg.norm(looks.centre - origin.centre, axis=-1)) / 2


def standing(looks: Looks, order: Order, origin: Looks) -> Array:
    """Greater for whatever comes earlier in `order`."""
    if order in _OPPOSITES:
        return -standing(looks, _OPPOSITES[order], origin)
    if order is Order.FAR:
        return looks.distance if (origin.index < 0).all() else metres(looks, origin)
    return {
        Order.LEFT: 3 * looks.bearing,
        Order.HIGH: looks.centre[..., 2],
        Order.TALL: looks.size[..., 2],
        Order.BIG: np.log(looks.size + 0.1).sum(-1),
    }[order]


def floor_gap(first: Looks, second: Looks) -> Array:
    """Roughly the gap between two footprints; negative where they overlap."""
    return np.minimum(_gap_to_box(first, second), _gap_to_box(second, first))


def _gap_to_box(looks: Looks, box: Looks) -> Array:
    x, y = np.moveaxis((looks.centre - box.centre)[..., :2], -1, 0)
    cosine, sine = np.cos(box.yaw), np.sin(box.yaw)
    outside = np.abs(np.stack([x * cosine + y * sine, y * cosine - x * sine], -1)) - box.size[..., :2] / 2
    return np.linalg.norm(outside.clip(min=0), axis=-1) - looks.size[..., 1] / 2
