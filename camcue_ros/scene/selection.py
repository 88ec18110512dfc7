"""Choosing the few views that best show what another camera would see."""

import math
from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.scene.view import View
from camcue_ros.scene.witnesses import Witnesses

_GRID_WIDTH = 28  # of the target's image, as it is sampled here
_MESH_WIDTH = 40  # of the views' depth maps
_ASSUMED_DEPTH = 3.0  # metres, where no view offers a surface
_SIMILAR_ANGLE = math.radians(20)


def select_views(views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics, count: int) -> list[View]:
    """Up to `count` views, most useful first. Each adds most to what the earlier ones leave uncovered.

    Views that show nothing of it follow in order of how near their poses are.
    """
    if not views:
        return []
    witnesses = Witnesses(views, camera_pose, intrinsics.with_width(_GRID_WIDTH), _MESH_WIDTH)
    offers = _offers(witnesses)
    tie_breaks = 1e-3 / (1 + pose_gaps(views, camera_pose))
    wanted = np.ones(offers.shape[1], np.float32)
    chosen: list[int] = []
    for _ in range(min(count, len(views))):
        gains = offers @ wanted + tie_breaks
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        wanted *= 1 - offers[chosen[-1]]
    return [views[index] for index in chosen]


def pose_gaps(views: Sequence[View], camera_pose: Pose) -> Array:
    """How far each view is from the pose, in radians: its turn, plus the parallax of its offset."""
    poses = np.stack([view.camera_pose for view in views])
    turns = np.arccos(np.clip(poses[:, :3, 2] @ camera_pose[:3, 2], -1, 1))
    return turns + np.linalg.norm(poses[:, :3, 3] - camera_pose[:3, 3], axis=1) / _ASSUMED_DEPTH


def _offers(witnesses: Witnesses) -> Array:
    """(views, needs): how well, from 0 to 1, each view meets each of the target's needs.

    The needs are the colour of each pixel, and proof that what once stood in front of it has gone.
    """
    surface, cleared = witnesses.front_surface()
    known = surface > 0
    surface[~known] = 1 / _ASSUMED_DEPTH
    sighting = witnesses.sight(surface)
    angles, magnifications = witnesses.obliquity(surface)
    likeness = 1 / (1 + (angles / _SIMILAR_ANGLE) ** 2) / np.maximum(magnifications, 1)
    colours = np.where(
        known,
        witnesses.confirms(sighting) * (0.15 + 0.7 * likeness),
        (sighting.inside & (sighting.farthest == 0)) * 0.2 * likeness,
    )
    return np.hstack([colours, 0.9 * cleared[:, cleared.any(0)]]).astype(np.float32)
