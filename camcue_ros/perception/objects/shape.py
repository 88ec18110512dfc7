"""An instance's upright box, and the way it faces."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.structure.floor_plan import FloorPlan
from camcue_ros.perception.structure.walls import main_direction
from camcue_ros.scene.landmark import Landmark, Sighting

_TURNS = np.radians(np.arange(0, 90, 7.5))
_SQUARE_TO_ROOM = 0.85  # furniture usually is, so that box wins unless another is this much smaller


def fit_landmark(name: str, points: Array, sightings: Sequence[Sighting], plan: FloorPlan) -> Landmark:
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
    return Landmark(name, 0.0, centre, size, yaw, front, points, tuple(sightings))


def _front(
    centre: Array, size: Array, yaw: float, points: Array, sightings: Sequence[Sighting], plan: FloorPlan
) -> Array:
    """Each side of the box is weighed by four cues; the result is short where they disagree."""
    angles = yaw + np.arange(4) * np.pi / 2
    sides = np.stack([np.cos(angles), np.sin(angles)], 1)
    reach = size[[0, 1, 0, 1]] / 2

    # Things face across their length.
    votes = np.array([-1.0, 0, -1, 0]) * min(4.0, 3 * np.log(size[0] / size[1]))

    # They were seen from the front more than from behind.
    looks = np.array([sighting.view.camera_pose[:2, 3] - centre[:2] for sighting in sightings])
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-9
    seen_from = np.average(looks, 0, [sighting.score for sighting in sightings])
    votes += sides @ seen_from * (4.0 if size[1] < 0.3 else 1.0)

    # They stand with their backs to walls, and open floor ahead.
    beyond = centre[:2] + sides[:, None] * (reach[:, None] + np.arange(0.2, 1.0, 0.1))[..., None]
    openness = plan.inside[plan.cells(beyond)].mean(1)
    votes += 2.5 * openness - np.roll(openness, 2)

    # A backrest or a headboard is the highest part.
    highest = points[points[:, 2] >= centre[2] + 0.35 * size[2], :2]
    if size[1] >= 0.3 and size[2] >= 0.3:
        votes += 5 * np.clip(sides @ (centre[:2] - highest.mean(0)) / reach, -0.7, 0.7)

    chances = np.exp(votes - votes.max())
    return chances @ sides / chances.sum()
