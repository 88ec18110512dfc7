"""From a box in one image to points on the object."""

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import transform
from camcue_ros.scene.floor_plan import FloorPlan
from camcue_ros.scene.landmark import Sighting
from camcue_ros.scene.view import View

_SIDE = 14
_ACROSS, _DOWN = (axis.ravel() for axis in np.meshgrid(*[(np.arange(_SIDE) + 0.5) / _SIDE] * 2))
_CENTRALITY = np.exp(-((_ACROSS - 0.5) ** 2 + (_DOWN - 0.5) ** 2) / (2 * 0.3**2))


def lift(view: View, box: Array, score: float, plan: FloorPlan) -> Sighting | None:
    """None where the box has no depth."""
    camera = view.intrinsics
    columns = ((box[0] + _ACROSS * (box[2] - box[0])) * camera.width).astype(int).clip(0, camera.width - 1)
    rows = ((box[1] + _DOWN * (box[3] - box[1])) * camera.height).astype(int).clip(0, camera.height - 1)
    depth = view.depth[rows, columns].astype(np.float64)
    known = depth > 0
    if known.sum() < _SIDE:
        return None
    rays = np.stack(
        [(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(len(rows))], 1
    )
    coarse = view.coarse_intrinsics
    sure = view.coarse_sure[rows * coarse.height // camera.height, columns * coarse.width // camera.width]
    if _share(sure, known) > 0.3:
        known &= sure
    else:  # dark or shiny, or far away: its depth was filled in
        depth = np.minimum(depth, _depth_of_walls(view.camera_pose, rays, plan))
        score *= 0.6
    points = transform(view.camera_pose, rays * depth[:, None])

    # A box also holds floor and wall, unless that is nearly all it holds, as with a rug or a picture.
    raised = known & (points[:, 2] > plan.floor_z + (0.06 if view.measured else 0.12))
    chosen = raised if _share(raised, known) > 0.3 else known & ~raised
    clear = chosen & ~plan.wall[plan.cells(points[:, :2])]
    if _share(clear, chosen) > 0.45:
        chosen = clear

    # An object is about as deep as it is wide; the rest is in front of it or behind.
    middle = _weighted_quantile(depth[chosen], _CENTRALITY[chosen], 0.4)
    width = middle * max(
        (box[2] - box[0]) * camera.width / camera.fx, (box[3] - box[1]) * camera.height / camera.fy
    )
    chosen &= np.abs(depth - middle) < 0.1 + 0.6 * width
    return Sighting(view, box, score, points[chosen])


def _depth_of_walls(camera_pose: Pose, rays: Array, plan: FloorPlan) -> Array:
    """Where each ray meets the front of a wall; infinite if it meets none."""
    start, directions = camera_pose[:2, 3], rays @ camera_pose[:2, :3].T
    nearest = np.full(len(rays), np.inf)
    for wall in plan.walls:
        depth = (start - wall.centre) @ wall.normal / np.maximum(-directions @ wall.normal, 1e-6)
        hits = (depth > 0) & (wall.distance(start + directions * depth[:, None]) < 0.1)
        nearest = np.where(hits, np.minimum(nearest, depth), nearest)
    return nearest


def _share(part: Array, whole: Array) -> float:
    return float(_CENTRALITY[part].sum() / _CENTRALITY[whole].sum())


def _weighted_quantile(values: Array, weights: Array, quantile: float) -> float:
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(cumulative, quantile * cumulative[-1])])
