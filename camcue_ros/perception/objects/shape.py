"""An object's upright box, and the way it faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.floor_plan import FloorPlan, main_direction
from camcue_ros.object_map.from_boxes import front_votes
from camcue_ros.object_map.kinds import Stance, has_top, is_door, is_openwork, reflects, stance_of
from camcue_ros.object_map.names import FIT, is_seat, name_fit
from camcue_ros.object_map.objects import MapObject, box
from camcue_ros.object_map.sizes import size_limits
from camcue_ros.perception.objects.detections import Detection


@dataclass(frozen=True)
class BoxFit:
    """Lengths are in metres, and the cues' weights in log odds."""

    turns: int = 12  # that are tried, in a right angle
    outliers: float = 0.02  # of the points, at each end of each horizontal axis
    upright_outliers: float = 0.01
    rim: float = 0.02
    padding: float = 0.1  # of each side, so that a thin box's area still counts
    square_to_room: float = 0.8  # furniture usually is, so that box wins unless another is this much smaller
    thinnest: float = 0.03
    slack: float = 0.08
    highest_foot: float = 0.9  # a standing thing that was first seen higher up stands on something else
    recess: float = 0.3  # how far a window may be set into its wall
    top_thickness: float = 0.06
    least_top: int = 100  # points
    below_rim: float = 0.7  # the share of a sink's points
    bowl: float = 0.18  # its least height
    flat: float = 0.3  # a thing thinner than this shows only its front, and has no backrest
    seen_from: float = 1.0
    flat_seen_from: float = 4.0
    backrest: float = 5.0
    backrest_from: float = 0.35  # of the height, above the centre
    backrest_most: float = 0.7  # of the way from the centre to a side


BOX_FIT = BoxFit()
_TURNS = np.arange(BOX_FIT.turns) * np.pi / 2 / BOX_FIT.turns


def fit_box(points: Array, plan: FloorPlan) -> MapObject:
    """Return the box around the (n, 3) points, with no name, confidence or front."""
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
    trim = int(BOX_FIT.upright_outliers * len(points))
    bottom, top = np.sort(points[:, 2])[[trim, -1 - trim]]
    centre = np.append((low[best] + high[best]) / 2 @ axes[best], (bottom + top) / 2)
    size = (np.append(sides, top - bottom) + BOX_FIT.rim).clip(min=BOX_FIT.thinnest)
    return MapObject("", 0.0, centre, size, yaw, np.zeros(2), seen_points=points)


def share_inside(points: Array, item: MapObject) -> float:
    """Return the share of the (n, 3) points that lie in the item's box, or just outside it."""
    offsets = points - item.centre
    local = np.column_stack([offsets[:, :2] @ item.axes.T, offsets[:, 2]])
    return float((np.abs(local) < item.size / 2 + BOX_FIT.slack).all(1).mean())


def completed(
    seen: MapObject, claimed: Array, tops: Array, name: str, detections: Sequence[Detection], plan: FloorPlan
) -> MapObject:
    """Return the box with its front, and with the parts that a thing of this name has though unseen."""
    looks = np.array([each.view.camera_pose[:2, 3] - seen.centre[:2] for each in detections])
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-9
    seen_from = np.average(looks, 0, [each.score for each in detections])
    if stance_of(name) is Stance.IN_WALL:
        seen = fit_box(_on_wall(claimed, detections[0].view.camera_pose[:3, 3], plan, reflects(name)), plan)
    points = seen.points
    seen = _under_top(seen, tops, plan) if has_top(name) else seen
    seen = _under_tap(seen) if name_fit("sink", name) >= FIT.general else seen
    centre, size = seen.centre.copy(), seen.size.copy()
    gap = seen.bottom - plan.floor_z
    highest = np.inf if is_openwork(name) else BOX_FIT.highest_foot
    if (stance_of(name) is Stance.STANDING or is_door(name)) and 0 < gap < highest:
        centre[2], size[2] = centre[2] - gap / 2, size[2] + gap
    front = _front(replace(seen, name=name, centre=centre, size=size, seen_points=points), seen_from, plan)
    # It goes on where no camera looked, which is away from those that saw it.
    lack = (size_limits(name).least_depth - size[:2]).clip(min=0)
    centre[:2] -= ((2 * seen.axes @ seen_from).clip(-1, 1) * lack / 2) @ seen.axes
    size[:2] += lack
    return replace(box(name, 0.0, centre, size, seen.yaw, front, seen.kind), seen_points=points)


def _on_wall(points: Array, eye: Array, plan: FloorPlan, is_mirror: bool) -> Array:
    """A sensor sees through glass, so what it found beyond a wall is brought back along its rays."""
    rays, shares = points - eye, np.ones(len(points))
    is_astray = np.all([wall.distance(points[:, :2]) > BOX_FIT.recess for wall in plan.walls], 0)
    is_astray |= is_mirror  # which shows walls of its own
    for wall in plan.walls:
        ahead, depths = (eye[:2] - wall.centre) @ wall.normal, -rays[:, :2] @ wall.normal
        is_beyond = is_astray & (ahead > 0) & (depths > ahead)
        reach = np.where(is_beyond, ahead / np.maximum(depths, 1e-6), 1)
        crosses = wall.distance(eye[:2] + rays[:, :2] * reach[:, None]) < BOX_FIT.slack
        shares = np.where(crosses, np.minimum(shares, reach), shares)
    return eye + rays * shares[:, None]


def _under_top(seen: MapObject, tops: Array, plan: FloorPlan) -> MapObject:
    """Return the box under a table's top, without the chairs around it or the things on it."""
    heights = np.sort(tops[:, 2])
    counts = np.searchsorted(heights, heights + BOX_FIT.top_thickness) - np.arange(len(heights))
    if counts.max(initial=0) < BOX_FIT.least_top or heights[counts.argmax()] < seen.centre[2]:
        return seen
    lowest = heights[counts.argmax()]
    top = fit_box(tops[(tops[:, 2] >= lowest) & (tops[:, 2] < lowest + BOX_FIT.top_thickness)], plan)
    return replace(
        top,
        centre=np.append(top.centre[:2], (seen.bottom + top.top) / 2),
        size=np.append(top.size[:2], top.top - seen.bottom),
    )


def _under_tap(seen: MapObject) -> MapObject:
    """A detector's box of a sink holds the tap above it, and a camera seldom sees down into the bowl."""
    rim = float(np.quantile(seen.points[:, 2], BOX_FIT.below_rim))
    height = max(rim - seen.bottom, BOX_FIT.bowl)
    return replace(
        seen, centre=np.append(seen.centre[:2], rim - height / 2), size=np.append(seen.size[:2], height)
    )


def _front(item: MapObject, seen_from: Array, plan: FloorPlan) -> Array:
    """Each side of the box is weighed by four cues; the result is short where they disagree."""
    centre, size, points = item.centre, item.size, item.points
    sides, votes = front_votes(centre, size, item.yaw, plan)
    is_flat = size[1] < BOX_FIT.flat or stance_of(item.name) is Stance.IN_WALL

    # It was seen from the front more than from behind.
    votes += sides @ seen_from * (BOX_FIT.flat_seen_from if is_flat else BOX_FIT.seen_from)

    # A backrest or a headboard is the highest part.
    has_back = is_seat(item.name) or name_fit("bed", item.name) >= FIT.general
    highest = points[points[:, 2] >= centre[2] + BOX_FIT.backrest_from * size[2], :2]
    if has_back and not is_flat and size[2] >= BOX_FIT.flat and len(highest):
        behind = sides @ (centre[:2] - highest.mean(0)) / (size[[0, 1, 0, 1]] / 2)
        votes += BOX_FIT.backrest * behind.clip(-BOX_FIT.backrest_most, BOX_FIT.backrest_most)

    chances = np.exp(votes - votes.max())
    return chances @ sides / chances.sum()
