"""How well each place fits a relation to one landmark. Widths are how loosely people use the words."""

import numpy as np
from scipy.special import expit

from camcue_ros.geometry.arrays import Array
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Constraint, Relation
from camcue_ros.object_map.objects import MapObject

# The usual gap to the thing, and its spread, in metres.
_GAPS = {
    Relation.NEAR: (0.45, 0.45),
    Relation.TOUCHING: (0.15, 0.25),
    Relation.AT: (0.35, 0.25),
    Relation.ENTERING: (0.55, 0.3),
    Relation.IN_FRONT_OF: (0.6, 0.5),
    Relation.BEHIND: (0.5, 0.5),
    Relation.LEFT_OF: (0.5, 0.5),
    Relation.RIGHT_OF: (0.5, 0.5),
    Relation.SIDE_TOWARD: (0.45, 0.55),
    Relation.SIDE_AWAY: (0.45, 0.55),
}
_MAX_INSET = 0.25  # metres


def bell(offset: Array, width: float | Array) -> Array:
    """Like a Gaussian near its peak, with heavier tails, since words and boxes are both rough."""
    return (1 + (offset / width) ** 2 / 6) ** -3.5


def stated_gap(metres: float, landmark: MapObject) -> float:
    """People judge a distance to the body of a thing, a little beyond its nearest point."""
    return metres - min(_MAX_INSET, landmark.size[1] / 2, metres / 3) * landmark.is_solid


def fit(places: Array, constraint: Constraint, landmark: MapObject, other: MapObject | None) -> Array:
    """(n,) likelihoods, up to a constant."""
    relation = constraint.relation
    gap = landmark.distance(places)
    offset = places - landmark.centre[:2]
    if landmark.name == ROBOT and relation in (Relation.ON, Relation.AT) and not constraint.metres:
        return bell(gap, 0.08)
    if constraint.thing.noun == ROOM and not constraint.metres and relation is not Relation.FAR_FROM:
        return _within_room(gap, constraint, landmark)
    if relation in (Relation.ON, Relation.OVER):
        return bell(gap, 0.15) * bell(np.linalg.norm(offset, axis=1), 0.25 + landmark.size[0] / 2)
    if relation is Relation.FAR_FROM:
        return bell(gap / (gap.max() + 1e-6) - 1, 0.35) * (0.2 + _side(places, landmark, landmark.front))
    if relation is Relation.LEVEL_WITH:
        lines = landmark.axes[: 1 if landmark.size[1] < 0.25 else 2]  # nobody stands in a door's own plane
        return bell(np.abs(offset @ lines.T).min(1), 0.2) * bell(gap, 1.3)
    if relation is Relation.BETWEEN and other:
        return _between(places, landmark, other)
    usual, spread = _GAPS.get(relation, _GAPS[Relation.NEAR])
    if constraint.metres is not None:
        usual, spread = stated_gap(constraint.metres, landmark), 0.15 + 0.17 * constraint.metres
    return bell(gap - usual, spread) * _direction(places, constraint, landmark, other)


def _within_room(gap: Array, constraint: Constraint, landmark: MapObject) -> Array:
    if constraint.relation is Relation.ENTERING:
        return bell(gap, 0.5)
    return bell(gap, 0.6 if constraint.thing.part else 0.3)


def _direction(places: Array, constraint: Constraint, landmark: MapObject, other: MapObject | None) -> Array:
    relation, front = constraint.relation, landmark.front
    # "Left of the sofa" is as someone facing it sees it; the robot has a left of its own.
    left = np.array([front[1], -front[0]]) * (-1 if landmark.name == ROBOT else 1)
    sides = {
        Relation.IN_FRONT_OF: front,
        Relation.ENTERING: front,
        Relation.BEHIND: -front,
        Relation.LEFT_OF: left,
        Relation.RIGHT_OF: -left,
    }
    if relation in (Relation.SIDE_TOWARD, Relation.SIDE_AWAY) and other:
        toward = other.nearest(landmark.centre[:2]) + other.centre[:2] - 2 * landmark.centre[:2]
        toward /= np.linalg.norm(toward) + 1e-9
        return _side(places, landmark, toward if relation is Relation.SIDE_TOWARD else -toward, spread=0.6)
    if relation in sides:
        return _side(places, landmark, sides[relation])
    if relation is Relation.AT or landmark.name == WALL:
        return 0.15 + _side(places, landmark, front)
    return np.ones(len(places))


def _side(places: Array, landmark: MapObject, direction: Array, spread: float = 0.3) -> Array:
    """Out from the landmark along `direction`, whose length is how sure that is."""
    sureness = float(np.linalg.norm(direction))
    if sureness < 1e-6:
        return np.ones(len(places))
    ahead = direction / sureness
    across = np.array([-ahead[1], ahead[0]])
    offset = places - landmark.centre[:2]
    half_depth, half_width = np.abs(np.stack([ahead, across]) @ landmark.axes.T) @ landmark.size[:2] / 2
    out = offset @ ahead - half_depth
    width = 0.12 + 0.6 * half_width + spread * out.clip(min=0)
    return sureness * expit((out + 0.1) / 0.08) * bell(offset @ across, width) + 0.3 * (1 - min(sureness, 1))


def _between(places: Array, first: MapObject, second: MapObject) -> Array:
    """Where the two lie in opposite directions, and most of all halfway."""
    to_first, to_second = (
        0.7 * item.nearest(places) + 0.3 * item.centre[:2] - places for item in (first, second)
    )
    near, far = np.linalg.norm(to_first, axis=1), np.linalg.norm(to_second, axis=1)
    span = np.linalg.norm(to_first - to_second, axis=1) + 1e-6
    gaps = first.distance(places), second.distance(places)
    imbalance = (gaps[0] - gaps[1]) / (gaps[0] + gaps[1] + 0.3)
    return bell(near + far - span, 0.08 + 0.05 * span) * bell(imbalance, 0.4)
