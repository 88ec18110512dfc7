"""How much of a place the camera has seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.object_map.floor_plan import HEAD_HEIGHT, STEP_HEIGHT, STOREY, FloorPlan
from camcue_ros.object_map.objects import MapObject
from camcue_ros.views.view import Frusta, View


@dataclass(frozen=True)
class Probing:
    """Lengths are in metres."""

    beyond_frontier: float = 1.0  # how far the floor is taken to go on, where nothing was seen to end it
    sight: float = 4.0  # from farther away, the detector misses most things
    around: float = 1.5  # a place that is given by an object lies within this of it
    behind: float = 4.5  # errors of depth behind a surface, within which a thing would show past it
    probes: int = 4000


PROBING = Probing()


@dataclass(frozen=True, eq=False)
class Place:
    """Part of a level. With no fields it is all of it."""

    contains: Callable[[Array], Mask] | None = None  # which of (n, 3) world points are in it
    anchor: MapObject | None = None  # it lies around this object
    is_enclosed: bool = False  # it is in or under the anchor, and not in the open


@dataclass(frozen=True, eq=False)
class Coverage:
    share: float  # of the place, that was seen
    unseen: Array  # (n, 3) world points, spread evenly over the rest


def coverage_of(place: Place, plan: FloorPlan, views: Sequence[View]) -> Coverage:
    """Scatter points wherever a thing could be in the place, and count those that some view shows."""
    points = _probes(place, plan)
    if place.contains is not None:
        points = points[place.contains(points)]
    if not len(points):  # as behind someone whose back is to a wall
        return Coverage(1.0, points)
    unseen = points
    for view in Frusta(views).facing(points):
        seen = view.coarse.compare(unseen)
        is_near = np.linalg.norm(unseen[seen.indices] - view.camera_pose[:3, 3], axis=1) < PROBING.sight
        is_shown = seen.excess > (0 if place.is_enclosed else -PROBING.behind)
        unseen = np.delete(unseen, seen.indices[is_near & is_shown], 0)
    share = 1 - len(unseen) / len(points)
    if place.contains is None:
        # In a direction that the camera never faced, the level is as likely as not to go on much farther.
        share *= (1 + _share_faced(views)) / 2
    return Coverage(share, unseen)


def _probes(place: Place, plan: FloorPlan) -> Array:
    """Return (n, 3) points over the floor that was seen, and over that just past its frontiers."""
    border = round(PROBING.beyond_frontier / plan.resolution) + 1
    inside, height = np.pad(plan.inside, border), np.pad(plan.height, border)
    ended = ndimage.binary_dilation(np.pad(plan.wall, border) | (height > 0))
    frontier = inside & ~ndimage.binary_erosion(inside) & ~ndimage.binary_dilation(ended)
    floor = inside | ndimage.binary_dilation(frontier, iterations=border - 1 or 1, mask=~inside & ~ended)

    cells = np.argwhere(np.ones_like(floor) if place.is_enclosed else floor)
    places = plan.origin + (cells[:, ::-1] - border) * plan.resolution
    top = HEAD_HEIGHT
    if place.anchor is not None:
        is_near = place.anchor.distance(places) < (plan.resolution if place.is_enclosed else PROBING.around)
        cells, places = cells[is_near], places[is_near]
        if place.anchor.is_solid:  # what is on a wardrobe is over one's head
            top = max(top, min(STOREY, place.anchor.top - plan.floor_z + 2 * STEP_HEIGHT))
    if not len(cells):
        return np.empty((0, 3))
    random = np.random.default_rng(0)  # the same query always gets the same answer
    chosen = random.integers(len(cells), size=PROBING.probes)
    heights = random.uniform(0 if place.is_enclosed else STEP_HEIGHT, top, PROBING.probes)
    points = np.column_stack([places[chosen], plan.floor_z + heights])
    return points if place.is_enclosed else points[heights > height[tuple(cells[chosen].T)]]


def _share_faced(views: Sequence[View]) -> float:
    """Return the share of the compass that was ever in the picture."""
    compass = np.radians(np.arange(0, 360, 5))[:, None]
    yaws = np.array([yaw_of(view.camera_pose) for view in views])
    half_widths = np.array([view.intrinsics.horizontal_fov / 2 for view in views])
    return float((np.cos(compass - yaws) > np.cos(half_widths)).any(1).mean())
