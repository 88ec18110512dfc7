"""An instance's upright box, and the way it faces."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.floor_plan import FloorPlan, main_direction
from camcue_ros.object_map.from_boxes import front_votes
from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.objects.detections import Detection

_TURNS = np.radians(np.arange(0, 90, 7.5))
_SQUARE_TO_ROOM = 0.85  # furniture usually is, so that box wins unless another is this much smaller


def fit_box(name: str, points: Array, sightings: Sequence[Detection], plan: FloorPlan) -> MapObject:
    """Its confidence is left at zero."""
    yaws = main_direction(plan.walls) + _TURNS
    axes = np.stack([[np.cos(yaws), np.sin(yaws)], [-np.sin(yaws), np.cos(yaws)]]).transpose(2, 0, 1)
    low, high = np.percentile(np.einsum("yij,nj->nyi", axes, points[:, :2]), [2, 98], axis=0)
    areas = np.prod(high - low + 0.1, axis=1)
    areas[0] *= _SQUARE_TO_ROOM
    best = int(areas.argmin())
    sides, yaw = high[best] - low[best], float(yaws[best])
    if sides[1] > sides[0]:
        sides, yaw = sides[::-1], yaw + np.pi / 2
    bottom, top = np.percentile(points[:, 2], [2, 98])
    centre = np.append((low[best] + high[best]) / 2 @ axes[best], (bottom + top) / 2)
    size = np.append(sides, top - bottom).clip(min=0.03)
    front = _front(centre, size, yaw, points, sightings, plan)
    return MapObject(name, 0.0, centre, size, yaw, front, seen_points=points)


def _front(
    centre: Array, size: Array, yaw: float, points: Array, sightings: Sequence[Detection], plan: FloorPlan
) -> Array:
    """Each side of the box is weighed by four cues; the result is short where they disagree."""
    sides, votes = front_votes(centre, size, yaw, plan)
    reach = size[[0, 1, 0, 1]] / 2

    # They were seen from the front more than from behind.
    looks = np.array([sighting.view.camera_pose[:2, 3] - centre[:2] for sighting in sightings])
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-9
    seen_from = np.average(looks, 0, [sighting.score for sighting in sightings])
    votes += sides @ seen_from * (4.0 if size[1] < 0.3 else 1.0)

    # A backrest or a headboard is the highest part.
    highest = points[points[:, 2] >= centre[2] + 0.35 * size[2], :2]
    if size[1] >= 0.3 and size[2] >= 0.3:
        votes += 5 * np.clip(sides @ (centre[:2] - highest.mean(0)) / reach, -0.7, 0.7)

    chances = np.exp(votes - votes.max())
    return chances @ sides / chances.sum()
