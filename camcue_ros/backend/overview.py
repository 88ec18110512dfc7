"""What a viewer is shown of a scene, here or through the node's services."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from camcue_ros.backend.interface import Overview
from camcue_ros.config import Settings
from camcue_ros.errors import InvalidQueryError, NotFoundError
from camcue_ros.geometry.arrays import Image
from camcue_ros.object_map.floor_plan import FloorPlan, main_direction
from camcue_ros.query import LandmarkUsed
from camcue_ros.report.style import POSE
from camcue_ros.views.scene import Scene

if TYPE_CHECKING:
    from camcue_ros.map_editor import MapEditor

MAX_FRAMES = 16  # in one reply
_MAX_POINTS = 300_000  # 5 MB, and what a tablet still turns smoothly


def overview_of(scene: Scene, settings: Settings) -> Overview:
    known = scene.object_map
    points, colours = known.coloured_points() if scene.views else (np.empty((0, 3)), np.empty((0, 3), "u1"))
    step = 1 + len(points) // _MAX_POINTS
    views = sorted(scene.views, key=lambda view: view.keyframe.id)
    return Overview(
        points[::step],
        colours[::step],
        np.reshape([view.camera_pose[:3, 3] for view in views], (-1, 3)),
        tuple(known.listed()),
        tuple(_floor(level.floor_plan) for level in known.levels),
        scene.camera,
        settings.camera.standing_height,
        settings.camera.seated_height,
    )


def frames_at(scene: Scene, stamps_ns: Sequence[int]) -> list[Image]:
    if len(stamps_ns) > MAX_FRAMES:
        raise InvalidQueryError(f"{len(stamps_ns)} frames were asked for. Ask for {MAX_FRAMES} at a time.")
    stamps = dict.fromkeys(stamps_ns)  # cameras that are triggered together share one
    return [view.image for stamp in stamps for view in scene.views if view.keyframe.stamp_ns == stamp]


def best_frame_of(scene: Scene, objects: "MapEditor", identity: int) -> Image | None:
    try:
        item = scene.object_map.by_id(identity) or objects.entry(identity)  # a search may have found it
    except NotFoundError:
        return None
    views = {view.frame_key: view for view in scene.views}
    seen = next((each for each in item.sightings if each.frame in views), None)
    if seen is None:
        return None
    image = views[seen.frame].image.copy()
    left, top, right, bottom = (seen.box * np.tile(image.shape[1::-1], 2)).round().astype(int).tolist()
    cv2.rectangle(image, (left, top), (right, bottom), POSE, 1 + image.shape[1] // 250)
    return image


def _floor(plan: FloorPlan) -> LandmarkUsed:
    cells = plan.centres()[plan.inside] if plan.inside.any() else plan.centres().reshape(-1, 2)
    yaw = main_direction(plan.walls)
    axes = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    along = cells @ axes.T
    (x, y), (width, depth) = (along.min(0) + along.max(0)) / 2 @ axes, np.ptp(along, axis=0) + plan.resolution
    return LandmarkUsed("floor", 1.0, (x, y, plan.floor_z), (width, depth, 0.0), yaw)
