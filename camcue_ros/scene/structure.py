"""Walls, rooms and the robot as landmarks, so that words relate to them as they do to furniture."""

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.language.schema import ROBOT, ROOM, WALL
from camcue_ros.scene.floor_plan import FloorPlan
from camcue_ros.scene.landmark import Landmark
from camcue_ros.scene.walls import main_direction

_ROOM_HEIGHT = 2.4
_DOORWAY = 1.4  # a gap narrower than this divides two rooms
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
            float(min(1.0, wall.area / 3)),
            np.append(wall.centre, plan.floor_z + _ROOM_HEIGHT / 2),
            np.array([wall.length, 0.05, _ROOM_HEIGHT]),
            float(np.arctan2(wall.along[1], wall.along[0])),
            wall.normal,
        )
        for wall in plan.walls
    ]


def rooms(plan: FloorPlan) -> list[Landmark]:
    """Largest first."""
    clearance = ndimage.distance_transform_edt(plan.inside) * plan.resolution
    cores, count = ndimage.label(clearance > _DOORWAY / 2)
    masks = [cores == label for label in range(1, count + 1)]
    masks = [mask for mask in masks if mask.sum() * plan.resolution**2 > _MIN_CORE]
    margin = _DOORWAY if masks else 0.0
    masks = sorted(masks, key=lambda mask: -mask.sum()) or [plan.inside]
    yaw = main_direction(plan.walls)
    axes = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    found = []
    for mask in masks:
        low, high = np.percentile(plan.centres()[mask] @ axes.T, [2, 98], axis=0)
        centre = np.append((low + high) / 2 @ axes, plan.floor_z + _ROOM_HEIGHT / 2)
        size = np.append(high - low + margin + plan.resolution, _ROOM_HEIGHT)
        found.append(box(ROOM, float(mask.sum() / masks[0].sum()), centre, size, yaw, np.zeros(2)))
    return found


def robot(camera_pose: Pose) -> Landmark:
    yaw = yaw_of(camera_pose)
    return box(ROBOT, 1.0, camera_pose[:3, 3], np.full(3, 0.1), yaw, np.array([np.cos(yaw), np.sin(yaw)]))
