"""Walls, rooms and the robot as landmarks, so that words relate to them as they do to furniture."""

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.language.schema import ROBOT, ROOM, WALL
from camcue_ros.perception.structure.floor_plan import FloorPlan
from camcue_ros.perception.structure.walls import Wall, main_direction
from camcue_ros.scene.landmark import Landmark

_ROOM_HEIGHT = 2.4
_DOORWAY = 1.4  # a gap narrower than this divides two rooms
_DOUBLE_DOOR = 1.9
_AREA_REACH = 3.0
_WIDEST_CORRIDOR = 2.6
_MIN_CORRIDOR = 1.5  # square metres
_MIN_CORE = 1.0  # square metres of a room that are clear of every wall


def box(name: str, confidence: float, centre: Array, size: Array, yaw: float, front: Array) -> Landmark:
    """A landmark that no detector saw."""
    if size[1] > size[0]:
        size, yaw = size[[1, 0, 2]], yaw + np.pi / 2
    return Landmark(name, confidence, centre, size, yaw, front, centre[None])


def walls(plan: FloorPlan) -> list[Landmark]:
    return [
        box(
            WALL,
            _sureness(wall),
            np.append(wall.centre, plan.floor_z + _ROOM_HEIGHT / 2),
            np.array([wall.length, 0.05, _ROOM_HEIGHT]),
            float(np.arctan2(wall.along[1], wall.along[0])),
            wall.normal,
        )
        for wall in plan.walls
    ]


def _sureness(wall: Wall) -> float:
    return float(min(1.0, wall.area / 3))


def rooms(plan: FloorPlan) -> list[Landmark]:
    """Largest first."""
    clearance = ndimage.distance_transform_edt(plan.inside) * plan.resolution
    cores, count = ndimage.label(clearance > _DOORWAY / 2)
    masks = [cores == label for label in range(1, count + 1)]
    masks = [mask for mask in masks if mask.sum() * plan.resolution**2 > _MIN_CORE]
    margin = _DOORWAY if masks else 0.0
    masks = sorted(masks, key=lambda mask: -mask.sum()) or [plan.inside]
    yaw = main_direction(plan.walls)
    shares = [float(mask.sum() / masks[0].sum()) for mask in masks]
    return [
        _around(plan.centres()[mask], margin + plan.resolution, ROOM, share**0.2, yaw, plan)
        for mask, share in zip(masks, shares, strict=True)
    ]


def corridors(plan: FloorPlan, name: str) -> list[Landmark]:
    """Stretches of floor that are narrow across, and run on for twice as far."""
    yaw, centres = main_direction(plan.walls), plan.centres()
    spans = [_span(plan, yaw + turn) for turn in (0, np.pi / 2)]
    found = []
    for along, across in (spans, spans[::-1]):
        labels, count = ndimage.label((across <= _WIDEST_CORRIDOR) & (along > np.maximum(2 * across, 3)))
        for label in range(1, count + 1):
            places = centres[labels == label]
            area = len(places) * plan.resolution**2
            if area >= _MIN_CORRIDOR:
                found.append(_around(places, plan.resolution, name, area / (area + 1), yaw, plan))
    return found


def _span(plan: FloorPlan, yaw: float) -> Array:
    """For each cell, how far the floor runs through it along `yaw`, up to a few metres each way."""
    places, span = plan.centres()[plan.inside], np.zeros(plan.inside.shape)
    for direction in np.outer((1, -1), (np.cos(yaw), np.sin(yaw))):
        unblocked = np.ones(len(places), bool)
        for distance in np.arange(plan.resolution, 2 * _WIDEST_CORRIDOR, plan.resolution):
            unblocked &= plan.inside[plan.cells(places + distance * direction)]
            span[plan.inside] += plan.resolution * unblocked
    return span


def openings(plan: FloorPlan, name: str, confidence: float) -> list[Landmark]:
    """Gaps of a door's width where the floor runs through the line of a wall. No detector sees a gap."""
    found: list[Landmark] = []
    for wall in plan.walls:
        steps = np.arange(-wall.length / 2 - 2 * _DOORWAY, wall.length / 2 + 2 * _DOORWAY, plan.resolution)
        line = wall.centre + steps[:, None] * wall.along
        across = line + np.array([-0.3, 0, 0.3])[:, None, None] * wall.normal
        passable = plan.inside[plan.cells(across)].all(0) & (plan.height[plan.cells(line)] == 0)
        for (run,) in ndimage.find_objects(ndimage.label(passable)[0]):
            width, middle = (run.stop - run.start + 1) * plan.resolution, line[run].mean(0)
            jambs = line[[max(run.start - 2, 0), min(run.stop + 1, len(line) - 1)]]
            walled = ~plan.inside[plan.cells(jambs)] | (plan.height[plan.cells(jambs)] > 1.2)
            is_new = all(known.distance(middle) > 0.5 for known in found)
            if 0.6 <= width <= _DOUBLE_DOOR and walled.any() and wall.distance(middle) < _DOORWAY and is_new:
                centre, size = np.append(middle, plan.floor_z + 1), np.array([width, 0.1, 2.0])
                yaw = float(np.arctan2(wall.along[1], wall.along[0]))
                found.append(box(name, confidence * _sureness(wall), centre, size, yaw, 0.7 * wall.normal))
    return found


def area(name: str, contents: list[Landmark], plan: FloorPlan) -> list[Landmark]:
    """A box around each cluster of the things that mark out such an area, with room to stand."""
    yaw, found = main_direction(plan.walls), []
    remaining = sorted(contents, key=lambda item: -item.confidence)
    while remaining and remaining[0].confidence > 0.3:
        seed = remaining[0]
        cluster = [item for item in remaining if seed.distance(item.centre[:2]) < _AREA_REACH]
        remaining = [item for item in remaining if item not in cluster]
        sure = [item for item in cluster if item.confidence > 0.7 * seed.confidence]
        outline = np.vstack([item.corners + step * item.front for item in sure for step in (0, 1.2)])
        # Different things bear each other out; two of one thing may be the same mistake.
        best = {item.name: item.confidence for item in reversed(cluster)}
        confidence = seed.confidence * (1 - 0.4 ** (sum(best.values()) / seed.confidence))
        found.append(_around(outline, 0.6, name, confidence, yaw, plan))
    return sorted(found, key=lambda item: -item.confidence)


def _around(
    places: Array, margin: float, name: str, confidence: float, yaw: float, plan: FloorPlan
) -> Landmark:
    axes = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    low, high = np.percentile(places @ axes.T, [2, 98], axis=0)
    centre = np.append((low + high) / 2 @ axes, plan.floor_z + _ROOM_HEIGHT / 2)
    return box(name, confidence, centre, np.append(high - low + margin, _ROOM_HEIGHT), yaw, np.zeros(2))


def robot(camera_pose: Pose) -> Landmark:
    yaw = yaw_of(camera_pose)
    return box(ROBOT, 1.0, camera_pose[:3, 3], np.full(3, 0.1), yaw, np.array([np.cos(yaw), np.sin(yaw)]))
