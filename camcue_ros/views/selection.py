"""Choosing the few views that best show what another camera would see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.views.source_views import SourceViews
from camcue_ros.views.view import SKETCH_WIDTH, View


@dataclass(frozen=True)
class ViewSelection:
    grid_width: int = 28  # of the target's image, as it is sampled here
    shortlist: int = 100  # views that are weighed in full
    shortlist_width: int = 12  # of the target's image, as it is sampled to choose those
    assumed_depth: float = 3.0  # metres, where no view offers a surface
    similar_angle: float = math.radians(20)
    any_view: float = 0.15  # the worth of a view that shows a surface at all
    like_view: float = 0.7  # and more, from a like angle and distance
    depthless_view: float = 0.2  # where no surface is known
    clearing_view: float = 0.9  # of one that shows an occluder to have gone


_SELECT = ViewSelection()


def select_views(views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics, count: int) -> list[View]:
    """Up to `count` views, most useful first. Each adds most to what the earlier ones leave uncovered.

    Views that show nothing of it follow in order of how near their poses are.
    """
    if not views:
        return []
    if len(views) > _SELECT.shortlist:
        views = _shortlist(views, camera_pose, intrinsics.with_width(_SELECT.shortlist_width))
    sources = SourceViews(views, camera_pose, intrinsics.with_width(_SELECT.grid_width), SKETCH_WIDTH)
    offers = _offers(sources)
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
    poses = np.array([view.camera_pose for view in views])
    turns = np.arccos(np.clip(poses[:, :3, 2] @ camera_pose[:3, 2], -1, 1))
    return turns + np.linalg.norm(poses[:, :3, 3] - camera_pose[:3, 3], axis=1) / _SELECT.assumed_depth


def _shortlist(views: Sequence[View], camera_pose: Pose, camera: Intrinsics) -> list[View]:
    """Each pixel in turn names the next nearest view that saw something in its direction."""
    order = np.argsort(pose_gaps(views, camera_pose), kind="stable")
    probes = [views[index].probes for index in order]
    eyes = np.array([views[index].camera_pose[:3, 3] for index in order]) - camera_pose[:3, 3]
    counts = list(map(len, probes))
    offsets = np.concatenate(probes) + np.repeat(eyes.astype(np.float32), counts, axis=0)
    u, v, z = (camera.matrix @ camera_pose[:3, :3].T).astype(np.float32) @ offsets.T
    u, v = u + z / 2, v + z / 2
    shown = np.flatnonzero((u > 0) & (u < camera.width * z) & (v > 0) & (v < camera.height * z))
    covers = np.zeros((len(views), camera.height + 1, camera.width + 1), bool)
    rows, columns = (v[shown] / z[shown]).astype(int), (u[shown] / z[shown]).astype(int)
    covers[np.repeat(np.arange(len(views)), counts)[shown], rows, columns] = True
    turns = np.where(covers, np.cumsum(covers, 0, np.int32), len(views) + 1).min((1, 2))
    return [views[index] for index in np.sort(order[np.argsort(turns, kind="stable")[: _SELECT.shortlist]])]


def _offers(sources: SourceViews) -> Array:
    """(views, needs): how well, from 0 to 1, each view meets each of the target's needs.

    The needs are the colour of each pixel, and proof that what once stood in front of it has gone.
    """
    surface, cleared = sources.front_surface()
    known = surface > 0
    surface[~known] = 1 / _SELECT.assumed_depth
    projection = sources.project(surface)
    angles, magnifications = sources.obliquity(surface)
    likeness = 1 / (1 + (angles / _SELECT.similar_angle) ** 2) / np.maximum(magnifications, 1)
    colours = np.where(
        known,
        sources.confirms(projection) * (_SELECT.any_view + _SELECT.like_view * likeness),
        (projection.inside & (projection.farthest == 0)) * _SELECT.depthless_view * likeness,
    )
    return np.hstack([colours, _SELECT.clearing_view * cleared[:, cleared.any(0)]]).astype(np.float32)
