"""What a click in the 3D view means: an object, a place on the floor, or nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.floor_plan import STEP_HEIGHT
from camcue_ros.object_map.objects import MapObject
from camcue_ros.query import LandmarkUsed

_LABEL_ANGLE = math.radians(0.6)  # about a label's height, in a laptop's window
_LABELS_APART = 0.7  # metres
_MARGIN = 0.3  # metres beyond the floor that was seen


@dataclass(frozen=True, eq=False)
class Ray:
    origin: Array
    direction: Array  # of length 1

    def at_height(self, z: float) -> Array | None:
        """Where it crosses that level, if it does."""
        rise = z - self.origin[2]
        if rise * self.direction[2] <= 0:
            return None
        return self.origin + self.direction * rise / self.direction[2]

    def span(self, item: MapObject) -> tuple[float, float] | None:
        """The distances at which it enters and leaves the object's box."""
        offset = self.origin - item.centre
        start, step = (np.append(item.axes @ each[:2], each[2]) for each in (offset, self.direction))
        ends = (np.outer([-0.5, 0.5], item.size) - start) / np.where(step == 0, 1e-12, step)
        enters, leaves = ends.min(0).max(), ends.max(0).min()
        return (enters, leaves) if 0 < enters <= leaves else None

    def angle_to(self, point: Array) -> float:
        offset = point - self.origin
        return math.atan2(np.linalg.norm(np.cross(offset, self.direction)), offset @ self.direction)


def label_position(item: MapObject) -> Array:
    return np.append(item.centre[:2], item.top)


def labelled(objects: Sequence[MapObject]) -> list[MapObject]:
    """The user's own names first, then the largest. One that would cover another label goes without."""
    chosen: list[MapObject] = []
    for item in sorted(objects, key=lambda item: (not item.own_names, -item.confidence * item.size.sum())):
        gaps = (np.linalg.norm(item.centre[:2] - other.centre[:2]) for other in chosen)
        if item.own_names or min(gaps, default=math.inf) > _LABELS_APART:
            chosen.append(item)
    return chosen


def object_under(ray: Ray, objects: Sequence[MapObject], floor_z: float) -> MapObject | None:
    """A rug or a named place is floor to stand on, except at its label."""
    nearest = min(labelled(objects), key=lambda item: ray.angle_to(label_position(item)), default=None)
    if nearest is not None and ray.angle_to(label_position(nearest)) < _LABEL_ANGLE:
        return nearest
    solid = (item for item in objects if item.is_solid and item.top > floor_z + STEP_HEIGHT)
    hits = {item: span for item in solid if (span := ray.span(item))}
    if not hits:
        return None
    leaves_first = min(hits.values())[1]
    # A cushion lies inside its sofa's box.
    return min((item for item in hits if hits[item][0] <= leaves_first), key=lambda item: item.size.prod())


def is_over(floor: LandmarkUsed, points: Array, margin: float = _MARGIN) -> Array:
    """Which of the (..., 3) points are above or below that floor."""
    return np.max(beyond(floor, points), -1) <= margin


def beyond(floor: LandmarkUsed, points: Array) -> Array:
    """(..., 2) metres past its edges, along its own axes."""
    cos, sin = math.cos(floor.yaw), math.sin(floor.yaw)
    local = (points[..., :2] - floor.centre[:2]) @ np.array([[cos, -sin], [sin, cos]])
    return np.abs(local) - np.divide(floor.size[:2], 2)


def floor_under(ray: Ray, floor: LandmarkUsed) -> Array | None:
    place = ray.at_height(floor.centre[2])
    return place if place is not None and is_over(floor, place) else None
