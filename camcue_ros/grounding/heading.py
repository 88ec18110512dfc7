"""How well each pose's heading fits a relation to one landmark."""

from functools import partial

import numpy as np
from scipy.special import expit

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.device import Device, Values
from camcue_ros.grounding.grid import HEADINGS, PoseGrid
from camcue_ros.grounding.place import bell, stated_gap
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Constraint, Relation
from camcue_ros.object_map.objects import MapObject

RELATIONS = (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG, Relation.BEARING, Relation.IN_VIEW)
_UNIT = np.stack([np.cos(HEADINGS), np.sin(HEADINGS)])


def _around(device: Device, yaws: float | Array, width: float | Array) -> Values:
    """(n, headings): near each of the n yaws. Narrow ones peak higher, so no place gains by being vague."""
    yaws, widths = np.atleast_1d(yaws).astype(np.float32), device.put(np.atleast_1d(width)[:, None])
    cosines = device.put(np.stack([np.cos(yaws), np.sin(yaws)], 1)) @ device.put(_UNIT)
    return device.xp.exp((cosines - 1) / widths**2) / widths


def fit(grid: PoseGrid, constraint: Constraint, landmark: MapObject, half_fov: float, turn: float) -> Values:
    """(n, headings) likelihoods, up to a constant. `turn` is added to where the camera is aimed."""
    places, around, relation = grid.places, partial(_around, grid.device), constraint.relation
    gap = landmark.distance(places)
    offset = landmark.centre[:2] - places
    if landmark.name == WALL:
        offset = 0.3 * offset + 0.7 * (landmark.nearest(places) - places)
    bearing = _yaw(offset)
    # How wide it looks: any part of a near thing will do.
    across = np.stack([-np.sin(bearing), np.cos(bearing)], 1)
    half_width = np.abs(across @ landmark.axes.T) @ landmark.size[:2] / 2
    extent = np.arctan2(half_width, np.linalg.norm(offset, axis=1) + 1e-6).clip(max=0.9)

    if relation is Relation.ALONG:
        headings = sum(around(landmark.yaw + flip + turn, 0.22) for flip in (0, np.pi))
        headings, usual = headings * (0.3 + around(bearing, 1.0)), bell(gap, 1.0)
    elif relation is Relation.SQUARE_ON:
        sides = sum(around(landmark.yaw + side * np.pi / 2 + turn, 0.13) for side in range(4))
        headings, usual = sides * around(bearing + turn, 0.3 + 0.5 * extent), _viewing(gap)
    elif relation is Relation.BEARING:
        degrees = constraint.degrees or 0.0
        behind = abs(degrees) > 150
        headings = around(bearing - np.radians(degrees) + turn * behind, 0.38 + 0.3 * extent)
        usual = 0.12 + bell(gap, 1.0)  # people place themselves by what is close
    elif relation is Relation.IN_VIEW:
        aside = np.arctan((constraint.across or 0.0) * np.tan(half_fov))
        width = 0.65 * half_fov if constraint.across is None else 0.2
        headings, usual = around(bearing + aside, width + 0.4 * extent), _viewing(gap)
    else:
        headings, usual = around(bearing + turn, 0.17 + 0.3 * extent), _viewing(gap)

    if constraint.metres is not None:
        usual = bell(gap - stated_gap(constraint.metres, landmark), 0.15 + 0.2 * constraint.metres)
    elif "far" in constraint.thing.modifiers and relation is not Relation.ALONG:
        usual = 0.05 + (gap / (gap.max() + 1e-6)) ** 2
    elif landmark.name == WALL or (constraint.thing.noun == ROOM and constraint.thing.part):
        usual = expit((gap - 0.7) / 0.3)
        if landmark.name == WALL and not constraint.thing.modifiers and not constraint.thing.anchors:
            usual = 0.1 + bell(gap, 1.2)  # plain "the wall" is the nearest
    elif landmark.name == ROOM:
        usual = np.ones(len(places))
    is_beside = relation is Relation.BEARING and constraint.thing.part is None
    if landmark.size[1] < 0.25 and (is_beside or relation in (Relation.FACING, Relation.IN_VIEW)):
        # A flat thing is looked at, or had at one's back or side, from in front of it and not edge on.
        usual = usual * np.exp(
            -1.5 * (np.stack([np.cos(bearing), np.sin(bearing)], 1) @ landmark.front) - 1.5
        )
    return headings * grid.device.put(usual[:, None])


def natural(
    grid: PoseGrid, relation: Relation, whole: MapObject, part: MapObject, turn: float
) -> Values | None:
    """(n, headings) for the way that someone so placed faces unless told otherwise; None if any way."""
    places, around = grid.places, partial(_around, grid.device)
    toward = 0.5 * (part.nearest(places) + part.centre[:2]) - places
    if whole.name == ROOM:
        return around(_yaw(whole.centre[:2] - places) + turn, 0.6) if part is not whole else None
    if relation is Relation.ON or (whole.name == ROBOT and relation is not Relation.FAR_FROM):
        return _along(grid.device, whole.front, turn, 0.05 if whole.name == ROBOT else 0.25)
    if relation is Relation.ENTERING:
        return _along(grid.device, whole.front, turn, 0.3) * around(_yaw(-toward) + turn, 0.8)
    if relation is Relation.AT:
        return around(_yaw(toward if part is whole else whole.centre[:2] - places) + turn, 0.3)
    if relation is Relation.TOUCHING:  # people lean with their backs
        return around(_yaw(places - part.nearest(places) + 0.1 * part.front) + turn, 0.5) + 0.3
    if relation in (Relation.IN_FRONT_OF, Relation.BEHIND, Relation.FAR_FROM):
        return around(_yaw(toward) + turn, 0.4) + 0.5
    return None


def _along(device: Device, front: Array, turn: float, width: float) -> Values:
    sureness = min(1.0, float(np.linalg.norm(front)))
    return sureness * _around(device, _yaw(front) + turn, width) + 0.4 * (1 - sureness)


def _viewing(gap: Array) -> Array:
    """People look at things from outside them, and seldom from very far."""
    return expit((gap - 0.25) / 0.15) * (0.15 + bell(np.maximum(gap - 1.5, 0), 1.8))


def _yaw(vectors: Array) -> Array:
    return np.arctan2(vectors[..., 1], vectors[..., 0])
