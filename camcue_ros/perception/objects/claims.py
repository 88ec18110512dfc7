"""Which patches of the surface a view shows, and which of those each of its boxes claims."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.comparison import Comparison
from camcue_ros.geometry.poses import transform
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.kinds import Stance
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.vocabulary import Vocabulary
from camcue_ros.perception.surface.samples import unit
from camcue_ros.perception.surface.tiles import Tile
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Claiming:
    hidden: float = 1.5  # errors of depth, by which a patch that is shown may lie behind the view's surface,
    seen_through: float = 3.0  # and in front of it
    above_measured_floor: float = 0.06  # metres
    above_estimated_floor: float = 0.12
    near: float = 0.2  # metres from a patch, within which a pixel is still on the surface
    missing: float = 0.3  # the share of a box's pixels that are not, from which its thing has gone
    box_margin: float = 0.05  # of its size
    contained: float = 0.7  # the share of a superpoint that must be in the box, or else it is background
    least_span: float = (
        0.3  # of the box, that the rest must span; or else it frames a part of a larger surface
    )
    central_spread: float = 0.3  # of the weights that favour a box's middle
    least_wall: float = (
        0.3  # the share of a door's or a window's box from which it is taken to be on that wall
    )
    sparse: tuple[float, float] = (0.04, 0.4)  # the share of a thin thing's box that is in front of the wall
    of_height: float = 0.7  # how much a box's height says of a thing's depth, beside its width
    depth_window: tuple[float, float] = (0.05, 0.5)  # metres, and a share of the box's size


CLAIMING = Claiming()
_MIDDLE = np.stack(np.meshgrid(*[np.linspace(0.2, 0.8, 6)] * 2), -1).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Claim:
    detection: Detection
    patches: Array  # ascending indices into its view's tiles' patches
    beyond: Array  # those in its box that lie too near or too far, as the other end of a long thing may


@dataclass(frozen=True, eq=False)
class ViewClaims:
    view: View
    detections: Sequence[Detection]
    tiles: tuple[Tile, ...]
    shown: Array  # ascending indices into the tiles' patches
    structure: Mask  # (2, shown): which of those were floor, and which wall
    claims: tuple[Claim, ...]

    def hold_for(self, detections: Sequence[Detection], tiles: tuple[Tile, ...], plan: FloorPlan) -> bool:
        """Whether `claims_of` would make just these again, as it does far from a new keyframe."""
        if not tiles or (detections, tiles) != (self.detections, self.tiles):
            return False
        return np.array_equal(self.structure, _structure(tiles, _offsets(tiles), self.shown, plan))


def claims_of(
    view: View, detections: Sequence[Detection], tiles: tuple[Tile, ...], plan: FloorPlan, names: Vocabulary
) -> ViewClaims:
    if not tiles:
        return ViewClaims(view, detections, tiles, np.empty(0, int), np.empty((2, 0), bool), ())
    shown = _Shown(view, tiles, plan)
    claims = (
        shown.claim(seen, names.stances[seen.name], names.is_openwork[seen.name]) for seen in detections
    )
    return ViewClaims(view, detections, tiles, shown.indices, shown.structure, tuple(filter(None, claims)))


def _offsets(tiles: Sequence[Tile]) -> Array:
    """Return (3, n) positions of the tiles' patches, from the first tile's origin."""
    origin = tiles[0].origin
    return np.hstack([t.patches.offsets + (t.origin - origin).astype(np.float32)[:, None] for t in tiles])


def _structure(tiles: Sequence[Tile], offsets: Array, chosen: Array, plan: FloorPlan) -> Mask:
    """Return which of the chosen patches are floor, and which are wall."""
    points = offsets[:, chosen].T + tiles[0].origin
    is_measured = np.concatenate([tile.patches.is_measured for tile in tiles])[chosen]
    above = np.where(is_measured, CLAIMING.above_measured_floor, CLAIMING.above_estimated_floor)
    return np.array([points[:, 2] < plan.floor_z + above, plan.wall[plan.cells(points[:, :2])]])


class _Shown:
    """The patches that one view shows."""

    def __init__(self, view: View, tiles: Sequence[Tile], plan: FloorPlan) -> None:
        origin, offsets = tiles[0].origin, _offsets(tiles)
        seen = view.coarse.compare_offsets(offsets, origin)
        excess = seen.against(unit(np.hstack([tile.patches.normals for tile in tiles])))[0]
        is_shown = (excess > -CLAIMING.hidden) & (excess < CLAIMING.seen_through)
        is_shown |= ~seen.is_measured & _is_foremost(seen)
        self.indices = seen.indices[is_shown].astype(np.int32)
        self._where, self._depth = seen.where[:, is_shown], seen.depth[is_shown]
        self._areas = np.concatenate([tile.counts for tile in tiles])[self.indices]
        labels = np.concatenate([tile.superpoints * len(tiles) + n for n, tile in enumerate(tiles)])
        self._superpoints = np.unique(labels[self.indices], return_inverse=True)[1]
        self._superpoint_areas = np.bincount(self._superpoints, self._areas)
        self.structure = _structure(tiles, offsets, self.indices, plan)
        self._is_floor, self._is_wall = self.structure
        self._view, self._centres = view, cKDTree(offsets[:, self.indices].T + origin, balanced_tree=False)

    def claim(self, seen: Detection, stance: Stance, is_thin: bool) -> Claim | None:
        """Return None where the box shows nothing that a thing of that stance could be."""
        if self._missing_share(seen.box) > CLAIMING.missing:
            return None  # it would claim whatever stood behind a thing that has gone
        size = seen.box[2:] - seen.box[:2]
        off_centre = np.abs(self._where - (seen.box[:2] + size / 2).astype(np.float32)[:, None])
        reach = np.maximum(off_centre[0] / (size[0] + 1e-9), off_centre[1] / (size[1] + 1e-9))
        inside = np.flatnonzero(reach < 0.5)
        spread = ((off_centre[:, inside] / size[:, None]) ** 2).sum(0) / CLAIMING.central_spread**2
        weights = np.exp(-spread / 2) * self._areas[inside] / self._depth[inside] ** 2
        is_contained = self._is_contained(reach < 0.5 + CLAIMING.box_margin)[inside]
        may_be = self._is_floor[inside] == (stance is Stance.FLAT)
        if not may_be.any():
            return None
        if stance is Stance.FLAT:
            return Claim(seen, self.indices[inside[may_be]], self.indices[:0])
        on_wall = may_be & self._is_wall[inside]
        if stance is Stance.IN_WALL and weights[on_wall].sum() > CLAIMING.least_wall * weights[may_be].sum():
            may_be = on_wall  # the rest stands in front of it, or is seen through its glass
        in_front = weights[may_be & ~on_wall].sum() / weights[may_be].sum()
        if is_thin and CLAIMING.sparse[0] < in_front < CLAIMING.sparse[1]:
            may_be &= ~on_wall  # which shows between its leaves or its legs
        if self._span(inside[may_be & is_contained]) > CLAIMING.least_span * self._span(inside[may_be]):
            may_be &= is_contained
        inside, weights = inside[may_be], weights[may_be]
        is_in_window = self._is_in_window(seen, inside, weights)
        return Claim(seen, self.indices[inside[is_in_window]], self.indices[inside[~is_in_window]])

    def _missing_share(self, box: Array) -> float:
        """Return the share of a box's middle in which the sensor found what is no longer on the surface."""
        view, camera = self._view, self._view.coarse_intrinsics
        if not view.measured:
            return 0.0
        columns, rows = ((box[:2] + _MIDDLE * (box[2:] - box[:2])) * (camera.width, camera.height)).T.astype(
            int
        )
        columns, rows = columns.clip(max=camera.width - 1), rows.clip(max=camera.height - 1)
        depth = (view.coarse_depth * view.coarse_sure)[rows, columns]
        local = np.column_stack(
            [(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(len(rows))]
        )
        points = transform(view.camera_pose, (local * depth[:, None])[depth > 0])
        return float(
            np.isinf(self._centres.query(points, distance_upper_bound=CLAIMING.near)[0]).sum() / len(rows)
        )

    def _span(self, chosen: Array) -> float:
        """Return the area of the image's rectangle around these patches."""
        return float(np.ptp(self._where[:, chosen], axis=1).prod() + 1e-6) if len(chosen) else 0.0

    def _is_contained(self, is_inside: Mask) -> Mask:
        areas = np.bincount(self._superpoints[is_inside], self._areas[is_inside], len(self._superpoint_areas))
        return (areas > CLAIMING.contained * self._superpoint_areas)[self._superpoints]

    def _is_in_window(self, seen: Detection, chosen: Array, weights: Array) -> Mask:
        """A thing is no deeper than it is large, so the rest is in front of it or behind."""
        depth = self._depth[chosen]
        order = np.argsort(depth)
        middle = depth[order[np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]]
        width, height = seen.sides
        least, share = CLAIMING.depth_window
        return np.abs(depth - middle) < least + share * max(width, CLAIMING.of_height * height) * middle


def _is_foremost(seen: Comparison) -> Mask:
    """Return which patches have no other in front of them. That serves where a view has only a guess."""
    nearest = np.full(seen.frame.depth.shape, np.inf, np.float32)
    np.minimum.at(nearest.reshape(-1), seen.pixels, seen.depth)
    nearest = cv2.erode(nearest, None)  # patches lie a few pixels apart
    return seen.depth < nearest.take(seen.pixels) + CLAIMING.hidden * seen.error
