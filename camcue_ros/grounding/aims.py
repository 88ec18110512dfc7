"""Stated headings as geometry: in which direction a thing must lie for the words to be true."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.grounding.habits import HEADINGS
from camcue_ros.language.schema import Constraint, Description, Posture, Relation
from camcue_ros.object_map.objects import Kind, MapObject


@dataclass(frozen=True)
class Tolerances:
    """The degrees by which the nearest part of a thing may miss the direction that is stated for it."""

    ahead: float = 0.0
    aside: float = 25.0  # "on my left" is said more loosely than any other
    other: float = 15.0  # half an hour of the clock
    given_up: float = 25.0  # beyond those, from which the other words have ruled a direction out


TOLERANCES = Tolerances()
_TURNS = np.radians(sorted(np.arange(-180, 180, 0.25), key=abs))


@dataclass(frozen=True)
class Direction:
    """Angles are in radians."""

    bearing: float = 0.0  # to the left of the heading
    tolerance: float = 0.0


@dataclass(frozen=True, eq=False)
class Aim:
    """Some part of `thing` lies in `direction`."""

    thing: MapObject
    direction: Direction = Direction()

    def miss(self, place: Array, yaw: Array | float) -> Array:
        """Return the radians by which each yaw is beyond the tolerance, from the (2,) place."""
        return misses(self.thing, self.direction, place[None], np.atleast_1d(yaw))[0]


def direction_of(constraint: Constraint, turn: float) -> Direction | None:
    """Return the direction that a constraint states, if any. The viewer then turns left by `turn` radians."""
    if constraint.relation in (Relation.FACING, Relation.SQUARE_ON):
        return Direction(-turn, math.radians(TOLERANCES.ahead))
    if constraint.relation is not Relation.BEARING:
        return None
    degrees = constraint.degrees or 0.0
    # A turn starts from having one's back to a thing. Any other bearing is given after the turn.
    bearing = math.radians(degrees) - (turn if abs(degrees) == 180 else 0.0)
    tolerance = {0.0: TOLERANCES.ahead, 90.0: TOLERANCES.aside}.get(abs(degrees), TOLERANCES.other)
    return Direction(bearing, math.radians(tolerance))


def side_of(constraint: Constraint) -> Direction | None:
    """Return the quarter circle that holds a thing on one side of the picture, whatever the lens."""
    if constraint.relation is not Relation.IN_VIEW or not constraint.across:
        return None
    return Direction(-math.copysign(math.pi / 4, constraint.across), math.pi / 4)


def find_aims(
    description: Description, meant: Mapping[Constraint, MapObject], place: Array, yaw: float
) -> tuple[Aim, ...]:
    """Return the aims of a pose that roughly fits the words. With no heading, what is gone to is faced."""
    turn = math.radians(description.turn_degrees)
    said = {constraint: thing for constraint, thing in meant.items() if constraint.count != 0}
    if any(constraint.relation in HEADINGS for constraint in said):
        aims = [Aim(thing, way) for each, thing in said.items() if (way := direction_of(each, turn))]
        return tuple(aim for aim in aims if aim.miss(place, yaw) < math.radians(TOLERANCES.given_up))
    if description.posture in (Posture.SEATED, Posture.LYING):
        return ()  # the seat says which way
    gone_to = [thing for each, thing in said.items() if each.relation is Relation.AT]
    return tuple(Aim(thing, Direction(-turn)) for thing in gone_to if thing.kind is not Kind.AREA)[-1:]


def misses(thing: MapObject, direction: Direction, places: Array, yaws: Array) -> Array:
    """Return the (places, yaws) radians beyond the tolerance. A thing lies all around a place within it."""
    to_centre = _azimuth(thing.centre[:2] - places)[:, None]
    corners = wrap_angle(_azimuth(thing.corners - places[:, None]) - to_centre)
    right, left = corners.min(1, keepdims=True), corners.max(1, keepdims=True)
    apart = np.abs(wrap_angle(yaws + direction.bearing) - wrap_angle(to_centre + (left + right) / 2))
    off_middle = np.minimum(apart, math.tau - apart)
    beyond = (off_middle - (left - right) / 2 - direction.tolerance).clip(min=0)
    return np.where(thing.distance(places)[:, None] < 1e-6, 0.0, beyond)


def turned_to(aims: Sequence[Aim], place: Array, yaw: float) -> float:
    """Return the yaw nearest `yaw` at which all the aims hold, or else the one that misses them least."""
    if not aims:
        return yaw
    yaws = yaw + _TURNS
    cost = np.sum([aim.miss(place, yaws) ** 2 for aim in aims], 0)
    return float(wrap_angle(yaws[cost.argmin()]))


def _azimuth(offsets: Array) -> Array:
    return np.arctan2(offsets[..., 1], offsets[..., 0])
