"""A floor plan from the surfaces that were seen."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.poses import invert
from camcue_ros.object_map.floor_plan import HEAD_HEIGHT, RESOLUTION, STEP_HEIGHT, FloorPlan
from camcue_ros.object_map.objects import POINT_SPACING
from camcue_ros.perception.structure.walls import walls_among
from camcue_ros.perception.surface.surface import Cloud
from camcue_ros.views.view import View

_LONGEST_LEG = 1.0  # metres between two keyframes, within which the robot went straight
_HALF_WIDTH = 0.35  # of the lane that it needed
_APEX_CELLS = 4


def find_floor(cloud: Cloud, views: Sequence[View]) -> float:
    """The height of the lowest large surface that faces up."""
    eyes = np.median([view.camera_pose[2, 3] for view in views])  # the lowest may be on the stairs
    below = cloud.points[:, 2] < eyes
    heights = cloud.points[below & (cloud.normals[:, 2] > 0.7), 2]
    if len(heights) * POINT_SPACING**2 < 0.2:
        return float(np.percentile(cloud.points[below, 2], 2)) if below.any() else float(eyes)
    counts, edges = np.histogram(heights, np.arange(heights.min() - 0.1, heights.max() + 0.1, 0.02))
    density = ndimage.gaussian_filter1d(counts.astype(float), 2)
    peaks = (density == ndimage.maximum_filter1d(density, 11)) & (density > 0.3 * density.max())
    return float(np.median(heights[np.abs(heights - edges[peaks.argmax()]) < 0.08]))


def map_floor(cloud: Cloud, views: Sequence[View]) -> FloorPlan:
    floor_z = find_floor(cloud, views)
    walls = walls_among(cloud, floor_z)
    cameras = np.array([view.camera_pose[:2, 3] for view in views])
    places = np.concatenate([cloud.points[:, :2], cameras])
    # The grid begins at a round number, so that a stray point shifts none of its cells.
    corner = np.floor(places.min(0) / RESOLUTION) * RESOLUTION
    plan = FloorPlan.blank(np.array([corner, places.max(0)]), floor_z, walls)
    inside, free, wall = plan.inside, plan.free, plan.wall

    visited = _mark(plan, cameras)
    heights = cloud.points[:, 2] - floor_z
    standing = (heights > STEP_HEIGHT) & (heights < HEAD_HEIGHT)
    feet = cloud.points[standing, :2]
    np.maximum.at(plan.height, plan.cells(feet), heights[standing])
    voxels = _count(plan, feet)
    plan.height[ndimage.convolve(voxels, np.ones((3, 3), int)) < 3] = 0  # a lone voxel is noise

    upright = voxels * POINT_SPACING > 0.5  # so a lintel does not close its doorway
    centres = plan.centres()[upright]
    for line in plan.walls:
        wall[upright] |= line.distance(centres) < 1.5 * plan.resolution
    inside |= _enclosed(_looked_over(plan, views), plan, visited)

    floor = _mark(plan, cloud.points[np.abs(heights) < STEP_HEIGHT, :2]) | _driven_over(plan, views)
    free |= ndimage.binary_closing(floor, iterations=3) & inside & (plan.height == 0)
    return plan


def _count(plan: FloorPlan, places: Array) -> Array:
    cells = np.ravel_multi_index(plan.cells(places), plan.inside.shape)
    return np.bincount(cells, minlength=plan.inside.size).reshape(plan.inside.shape)


def _mark(plan: FloorPlan, places: Array) -> Mask:
    return _count(plan, places) > 0


def _driven_over(plan: FloorPlan, views: Sequence[View]) -> Mask:
    """The floor that the robot stood on, which a camera that looks ahead never sees."""
    # A camera with no base may be held in a hand, over a table.
    bases = [
        view.camera_pose @ invert(view.keyframe.mount) for view in views if view.keyframe.mount is not None
    ]
    if not bases:
        return ndimage.binary_dilation(_mark(plan, np.array([view.camera_pose[:2, 3] for view in views])))
    places = np.array([pose[:2, 3] for pose in bases])
    is_leg = np.linalg.norm(np.diff(places, axis=0), axis=1) < _LONGEST_LEG
    legs = np.linspace(places[:-1][is_leg], places[1:][is_leg], round(_LONGEST_LEG / plan.resolution))
    path = _mark(plan, np.concatenate([places, legs.reshape(-1, 2)]))
    return ndimage.distance_transform_edt(~path) * plan.resolution <= _HALF_WIDTH


def _looked_over(plan: FloorPlan, views: Sequence[View]) -> Mask:
    """Cells that some line of sight crossed."""
    crossed = np.zeros(plan.inside.shape, np.uint8)
    corners = np.stack(plan.cells(np.concatenate([view.outline for view in views]))[::-1], 1).astype(np.int32)
    for outline in np.split(corners, np.cumsum([len(view.outline) for view in views[:-1]], dtype=int)):
        cv2.fillPoly(crossed, [outline], 1)
    return crossed > 0


def _enclosed(seen: Mask, plan: FloorPlan, visited: Mask) -> Mask:
    """The seen cells that can be reached without passing through a wall or a window."""
    open_space = (ndimage.binary_closing(seen, iterations=3) | seen) & ~plan.wall
    # Sight lines that slip through a crack leave thin streaks. A view is as thin where it leaves the camera.
    by_camera = ndimage.binary_dilation(visited, np.ones((3, 3)), _APEX_CELLS, mask=~plan.wall)
    open_space = ndimage.binary_opening(open_space, np.ones((3, 3))) | (open_space & by_camera) | visited
    regions, _ = ndimage.label(open_space)
    return np.isin(regions, regions[by_camera & open_space])
