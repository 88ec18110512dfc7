"""From a box in one image to points on the object."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask
from camcue_ros.geometry.poses import transform
from camcue_ros.object_map.kinds import Stance
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.structure.layout import LevelLayout
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Lifting:
    """Lengths are in metres, and shares are of a box's pixels, weighted toward its middle."""

    side: int = 16  # samples along each side of a box
    central_spread: float = 0.3
    core: float = 0.4  # the weight from which a sample is in the middle
    most_points: int = 192
    well_sensed: float = 0.8  # below this share, other views' depth is drawn on
    sensed: float = 0.3  # and below this, the depth is a guess
    guessed_weight: float = 0.6
    above_measured_floor: float = 0.06
    above_estimated_floor: float = 0.12
    flat_raised: float = 0.6  # the most of a rug's box that is above the floor
    least_raised: float = 0.08
    thin_weight: float = 0.5
    thin_percentile: float = 15
    wall_thickness: float = 0.06
    wall_overrun: float = 0.1
    in_wall: float = 0.3  # shares on a wall from which the thing is taken to be there: if it should be,
    hung: float = 0.72  # if it may be,
    standing_against: float = 0.85  # and if it should not
    layer_gap: float = 0.08  # and as much for each metre of the box's width
    layer_depth: float = 0.15
    layer_depth_per_width: float = 0.8
    estimated_depth_per_width: float = 0.22  # it runs on into what is before and behind, with no gap


LIFTING = Lifting()
_ACROSS, _DOWN = (axis.ravel() for axis in np.meshgrid(*[(np.arange(LIFTING.side) + 0.5) / LIFTING.side] * 2))
_CENTRALITY = np.exp(-((_ACROSS - 0.5) ** 2 + (_DOWN - 0.5) ** 2) / (2 * LIFTING.central_spread**2))


class Lifter:
    """For the boxes of one view."""

    def __init__(self, view: View, layout: LevelLayout) -> None:
        self._view, self._layout, self._plan = view, layout, layout.level.floor_plan
        eye, reach = view.camera_pose[:2, 3], np.linalg.norm(np.ptp(view.bounds[:, :2], axis=0))
        facing = (wall for wall in self._plan.walls if (eye - wall.centre) @ wall.normal > 0)
        rows = [[*(w.centre - eye), *w.normal, w.length] for w in facing if w.distance(eye) < reach]
        self._walls = np.reshape(rows, (-1, 5))

    def lift(self, box: Array, score: float, stance: Stance, rows: Array) -> Detection | None:
        """None where the box has no depth, or cannot hold a thing that stands so."""
        view, plan, camera = self._view, self._plan, self._view.intrinsics
        rays, depth, sure = self._sampled(box)
        chosen = depth > 0
        if chosen.sum() < LIFTING.side:
            return None

        def detection(points: Array, weight: float = 1.0) -> Detection:
            kept = np.linspace(0, len(points) - 1, min(len(points), LIFTING.most_points)).astype(int)
            return Detection(view, box, weight * score, points[kept], rows)

        if _share(sure, chosen) > LIFTING.sensed:
            chosen &= sure
        else:  # dark, shiny or far away, so its depth was filled in
            score *= LIFTING.guessed_weight
        behind_wall = self._depth_of_walls(rays)
        is_trusted = sure & view.measured & (stance is not Stance.IN_WALL)  # sensors see through glass
        depth = np.where(is_trusted, depth, np.minimum(depth, behind_wall))
        points = transform(view.camera_pose, rays * depth[:, None])

        above = LIFTING.above_measured_floor if view.measured else LIFTING.above_estimated_floor
        raised = chosen & (points[:, 2] > plan.floor_z + above)
        if stance is Stance.FLAT:
            return (
                detection(points[chosen & ~raised]) if _share(raised, chosen) < LIFTING.flat_raised else None
            )
        if _share(raised, chosen) < LIFTING.least_raised:
            # Only floor was measured: the thing is small, thin or dark, and stands at the box's lower edge.
            nearest = np.percentile(depth[chosen], LIFTING.thin_percentile)
            return detection(
                transform(view.camera_pose, rays[LIFTING.core < _CENTRALITY] * nearest), LIFTING.thin_weight
            )

        on_wall = plan.wall[plan.cells(points[:, :2])] | (depth > behind_wall - LIFTING.wall_thickness)
        wall_share = _share(on_wall, raised)
        if stance is Stance.IN_WALL:
            chosen = raised & on_wall if wall_share > LIFTING.in_wall else raised
        else:
            most = LIFTING.standing_against if stance is Stance.STANDING else LIFTING.hung
            chosen = raised & ~on_wall if wall_share < most else raised
        width = max((box[2:] - box[:2]) * (camera.width / camera.fx, camera.height / camera.fy))
        deep = LIFTING.layer_depth_per_width if view.measured else LIFTING.estimated_depth_per_width
        return detection(points[_main_layer(depth, chosen, width, deep)])

    def _sampled(self, box: Array) -> tuple[Array, Array, Mask]:
        """Rays through a grid in the box, their depths, and which of those are more than a guess."""
        view, camera, coarse = self._view, self._view.intrinsics, self._view.coarse_intrinsics
        columns = (
            ((box[0] + _ACROSS * (box[2] - box[0])) * camera.width).astype(int).clip(0, camera.width - 1)
        )
        rows = ((box[1] + _DOWN * (box[3] - box[1])) * camera.height).astype(int).clip(0, camera.height - 1)
        rays = np.stack(
            [(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(len(rows))], 1
        )
        depth = view.depth[rows, columns].astype(np.float64)
        coarse_pixels = rows * coarse.height // camera.height, columns * coarse.width // camera.width
        sure = view.coarse_sure[coarse_pixels] & (depth > 0)
        if sure.mean() < LIFTING.well_sensed:
            fused = self._fused_depth[coarse_pixels]
            return rays, np.where(~sure & np.isfinite(fused), fused, depth), sure | np.isfinite(fused)
        return rays, depth, sure

    @cached_property
    def _fused_depth(self) -> Depth:
        return self._layout.depth_from(self._view)

    def _depth_of_walls(self, rays: Array) -> Array:
        """Where each ray meets the front of a wall; infinite if it meets none."""
        centres, normals, lengths = self._walls[:, :2], self._walls[:, 2:4], self._walls[:, 4]
        directions, along = rays @ self._view.camera_pose[:2, :3].T, normals[:, ::-1] * (-1, 1)
        depths = -(centres * normals).sum(1) / np.maximum(-directions @ normals.T, 1e-6)
        aside = np.abs(depths * (directions @ along.T) - (centres * along).sum(1))
        return depths.min(1, where=aside < lengths / 2 + LIFTING.wall_overrun, initial=np.inf)


def _main_layer(depth: Array, chosen: Mask, width: float, depth_per_width: float) -> Array:
    """Indices of the run of depths that fills the middle of the box; the rest is in front or behind.

    `width` is the box's, per metre of depth.
    """
    order = np.flatnonzero(chosen)[np.argsort(depth[chosen])]
    steps = np.diff(depth[order]) > LIFTING.layer_gap * (1 + width * depth[order[1:]])
    layer = max(np.split(order, np.flatnonzero(steps) + 1), key=lambda run: _CENTRALITY[run].sum())
    middle = depth[layer] @ _CENTRALITY[layer] / _CENTRALITY[layer].sum()
    reach = LIFTING.layer_depth + depth_per_width * width * middle
    offsets = np.abs(depth[layer] - middle)
    return np.sort(layer[offsets <= max(reach, offsets.min())])


def _share(part: Mask, whole: Mask) -> float:
    return float(_CENTRALITY[part & whole].sum() / _CENTRALITY[whole].sum())
