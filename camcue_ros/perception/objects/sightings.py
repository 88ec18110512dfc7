"""From a box in one image to points on the object."""

from collections.abc import Callable

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask, Pose
from camcue_ros.geometry.poses import transform
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.kinds import Stance
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.views.view import View

_SIDE = 16
_ACROSS, _DOWN = (axis.ravel() for axis in np.meshgrid(*[(np.arange(_SIDE) + 0.5) / _SIDE] * 2))
_CENTRALITY = np.exp(-((_ACROSS - 0.5) ** 2 + (_DOWN - 0.5) ** 2) / (2 * 0.3**2))


def lift(
    view: View,
    box: Array,
    score: float,
    stance: Stance,
    plan: FloorPlan,
    fused_depth: Callable[[View], Depth],
) -> Detection | None:
    """None where the box has no depth, or cannot hold a thing that stands so."""
    camera, coarse = view.intrinsics, view.coarse_intrinsics
    columns = ((box[0] + _ACROSS * (box[2] - box[0])) * camera.width).astype(int).clip(0, camera.width - 1)
    rows = ((box[1] + _DOWN * (box[3] - box[1])) * camera.height).astype(int).clip(0, camera.height - 1)
    rays = np.stack(
        [(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(len(rows))], 1
    )
    depth = view.depth[rows, columns].astype(np.float64)
    coarse_pixels = rows * coarse.height // camera.height, columns * coarse.width // camera.width
    sure = view.coarse_sure[coarse_pixels] & (depth > 0)
    if sure.mean() < 0.8:  # other views may have measured what this one missed
        fused = fused_depth(view)[coarse_pixels]
        depth, sure = np.where(~sure & np.isfinite(fused), fused, depth), sure | np.isfinite(fused)
    chosen = depth > 0
    if chosen.sum() < _SIDE:
        return None

    if _share(sure, chosen) > 0.3:
        chosen &= sure
    else:  # dark, shiny or far away, so its depth was filled in
        score *= 0.6
    behind_wall = _depth_of_walls(view.camera_pose, rays, plan)
    if stance is Stance.IN_WALL:  # a sensor sees through glass and open doors
        depth = np.minimum(depth, behind_wall)
    else:
        depth = np.where(sure & view.measured, depth, np.minimum(depth, behind_wall))
    points = transform(view.camera_pose, rays * depth[:, None])

    raised = chosen & (points[:, 2] > plan.floor_z + (0.06 if view.measured else 0.12))
    if stance is Stance.FLAT:
        return Detection(view, box, score, points[chosen & ~raised]) if _share(raised, chosen) < 0.6 else None
    if _share(raised, chosen) < 0.08:
        # Only floor was measured: the thing is small, thin or dark, and stands at the box's lower edge.
        upright = transform(view.camera_pose, rays[_CENTRALITY > 0.4] * np.percentile(depth[chosen], 15))
        return Detection(view, box, 0.5 * score, upright)

    on_wall = raised & (plan.wall[plan.cells(points[:, :2])] | (depth > behind_wall - 0.06))
    wall_share = _share(on_wall, raised)
    if stance is Stance.IN_WALL:
        chosen = on_wall if wall_share > 0.3 else raised
    else:
        chosen = raised & ~on_wall if wall_share < (0.85 if stance is Stance.STANDING else 0.72) else raised
    width = max((box[2] - box[0]) * camera.width / camera.fx, (box[3] - box[1]) * camera.height / camera.fy)
    return Detection(view, box, score, points[_main_layer(depth, chosen, width)])


def _main_layer(depth: Array, chosen: Mask, width: float) -> Array:
    """Indices of the run of depths that fills the middle of the box; the rest is in front or behind.

    `width` is the box's, per metre of depth.
    """
    order = np.flatnonzero(chosen)[np.argsort(depth[chosen])]
    steps = np.diff(depth[order]) > 0.08 + 0.08 * width * depth[order[1:]]
    layer = max(np.split(order, np.flatnonzero(steps) + 1), key=lambda run: _CENTRALITY[run].sum())
    middle = np.average(depth[layer], weights=_CENTRALITY[layer])
    return layer[np.abs(depth[layer] - middle) < 0.15 + 0.8 * width * middle]


def _depth_of_walls(camera_pose: Pose, rays: Array, plan: FloorPlan) -> Array:
    """Where each ray meets the front of a wall; infinite if it meets none."""
    start, directions = camera_pose[:2, 3], rays @ camera_pose[:2, :3].T
    nearest = np.full(len(rays), np.inf)
    for wall in plan.walls:
        depth = (start - wall.centre) @ wall.normal / np.maximum(-directions @ wall.normal, 1e-6)
        hits = (depth > 0) & (wall.distance(start + directions * depth[:, None]) < 0.1)
        nearest = np.where(hits, np.minimum(nearest, depth), nearest)
    return nearest


def _share(part: Mask, whole: Mask) -> float:
    return float(_CENTRALITY[part & whole].sum() / _CENTRALITY[whole].sum())
