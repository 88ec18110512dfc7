"""An object's upright box, and the way it faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.floor_plan import FloorPlan, main_direction
from camcue_ros.object_map.from_boxes import front_votes
from camcue_ros.object_map.kinds import Stance, is_door, least_depth, stance_of
from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.objects.detections import Detection


@dataclass(frozen=True)
class BoxFit:
    """Lengths are in metres, and the cues' weights in log odds."""

    turns: int = 12  # that are tried, in a right angle
    outliers: float = 0.01  # of the points, at each end of each axis
    padding: float = 0.1  # of each side, so that a thin box's area still counts
    square_to_room: float = 0.85  # furniture usually is, so that box wins unless another is this much smaller
    thinnest: float = 0.03
    highest_foot: float = 0.9  # a standing thing whose lowest point is higher stands on something else
    flat: float = 0.3  # a thing thinner than this shows only its front, and has no backrest
    seen_from: float = 1.0
    flat_seen_from: float = 4.0
    backrest: float = 5.0
    backrest_from: float = 0.35  # of the height, above the centre
    backrest_most: float = 0.7  # of the way from the centre to a side


BOX_FIT = BoxFit()
_TURNS = np.arange(BOX_FIT.turns) * np.pi / 2 / BOX_FIT.turns


def fit_box(points: Array, detections: Sequence[Detection], plan: FloorPlan) -> MapObject:
    """With no name and no confidence."""
    yaws = main_direction(plan.walls) + _TURNS
    axes = np.stack([[np.cos(yaws), np.sin(yaws)], [-np.sin(yaws), np.cos(yaws)]]).transpose(2, 0, 1)
    trim = int(BOX_FIT.outliers * len(points))
    low, high = np.moveaxis(np.sort(axes @ points[:, :2].T)[..., [trim, -1 - trim]], 2, 0)
    areas = np.prod(high - low + BOX_FIT.padding, axis=1)
    areas[0] *= BOX_FIT.square_to_room
    best = int(areas.argmin())
    sides, yaw = high[best] - low[best], float(yaws[best])
    if sides[1] > sides[0]:
        sides, yaw = sides[::-1], yaw + np.pi / 2
    bottom, top = np.sort(points[:, 2])[[trim, -1 - trim]]
    centre = np.append((low[best] + high[best]) / 2 @ axes[best], (bottom + top) / 2)
    size = np.append(sides, top - bottom).clip(min=BOX_FIT.thinnest)
    return MapObject(
        "", 0.0, centre, size, yaw, _front(centre, size, yaw, points, detections, plan), seen_points=points
    )


def completed(seen: MapObject, name: str, detections: Sequence[Detection], plan: FloorPlan) -> MapObject:
    """Return the box with the parts that a thing of this name has, though no sensor saw them."""
    if not detections[0].view.measured:
        return seen
    centre, size = seen.centre.copy(), seen.size.copy()
    gap = seen.bottom - plan.floor_z
    if (stance_of(name) is Stance.STANDING or is_door(name)) and 0 < gap < BOX_FIT.highest_foot:
        centre[2], size[2] = centre[2] - gap / 2, size[2] + gap
    # It goes on where no camera looked, which is away from those that saw it.
    lack = (least_depth(name) - size[:2]).clip(min=0)
    centre[:2] -= ((2 * seen.axes @ _seen_from(centre, detections)).clip(-1, 1) * lack / 2) @ seen.axes
    size[:2] += lack
    return replace(seen, centre=centre, size=size)


def _seen_from(centre: Array, detections: Sequence[Detection]) -> Array:
    """Return the mean direction to the cameras. It is short where they stood all around."""
    looks = np.array([seen.view.camera_pose[:2, 3] - centre[:2] for seen in detections])
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-9
    return np.average(looks, 0, [seen.score for seen in detections])


def _front(
    centre: Array, size: Array, yaw: float, points: Array, detections: Sequence[Detection], plan: FloorPlan
) -> Array:
    """Each side of the box is weighed by four cues; the result is short where they disagree."""
    sides, votes = front_votes(centre, size, yaw, plan)
    reach = size[[0, 1, 0, 1]] / 2

    # They were seen from the front more than from behind.
    seen_from = _seen_from(centre, detections)
    votes += sides @ seen_from * (BOX_FIT.flat_seen_from if size[1] < BOX_FIT.flat else BOX_FIT.seen_from)

    # A backrest or a headboard is the highest part.
    if size[1:].min() >= BOX_FIT.flat:
        highest = points[points[:, 2] >= centre[2] + BOX_FIT.backrest_from * size[2], :2]
        behind = sides @ (centre[:2] - highest.mean(0)) / reach
        votes += BOX_FIT.backrest * behind.clip(-BOX_FIT.backrest_most, BOX_FIT.backrest_most)

    chances = np.exp(votes - votes.max())
    return chances @ sides / chances.sum()
