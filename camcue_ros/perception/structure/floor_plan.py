"""The room from above."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.perception.structure.cloud import Cloud
from camcue_ros.perception.structure.voxels import VOXEL
from camcue_ros.perception.structure.walls import Wall, find_walls
from camcue_ros.views.view import View

_RESOLUTION = 0.1
_MAX_SIDE = 1000  # cells; a larger place gets coarser ones
_STEP_HEIGHT = 0.15  # anything lower is floor
_HEAD_HEIGHT = 1.7  # anything higher is in nobody's way


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Grids indexed [row, column], with columns along the world's x and rows along its y."""

    origin: Array  # (2,) world position of the centre of cell [0, 0]
    resolution: float
    floor_z: float
    inside: Mask  # within the room, as far as it was seen
    free: Mask  # floor that was seen or driven over, with nothing standing there
    wall: Mask
    height: Array  # of whatever stands in each cell, above the floor
    walls: tuple[Wall, ...] = ()

    def centres(self) -> Array:
        """(rows, columns, 2) world position of every cell."""
        rows, columns = np.indices(self.inside.shape)
        return self.origin + self.resolution * np.stack([columns, rows], -1)

    def cells(self, places: Array) -> tuple[Array, Array]:
        """The row and column nearest each of the (..., 2) world positions."""
        index = np.round((places - self.origin) / self.resolution).astype(int)
        rows, columns = self.inside.shape
        return index[..., 1].clip(0, rows - 1), index[..., 0].clip(0, columns - 1)


def find_floor(cloud: Cloud, views: Sequence[View]) -> float:
    """The height of the lowest large surface that faces up."""
    lowest_camera = min(view.camera_pose[2, 3] for view in views)
    below = cloud.points[:, 2] < lowest_camera
    heights = cloud.points[below & (cloud.normals[:, 2] > 0.7), 2]
    if len(heights) * VOXEL**2 < 0.2:
        return float(np.percentile(cloud.points[below, 2], 2)) if below.any() else float(lowest_camera)
    counts, edges = np.histogram(heights, np.arange(heights.min() - 0.1, heights.max() + 0.1, 0.02))
    density = ndimage.gaussian_filter1d(counts.astype(float), 2)
    peaks = (density == ndimage.maximum_filter1d(density, 11)) & (density > 0.3 * density.max())
    return float(np.median(heights[np.abs(heights - edges[peaks.argmax()]) < 0.08]))


def map_floor(cloud: Cloud, views: Sequence[View]) -> FloorPlan:
    floor_z = find_floor(cloud, views)
    walls = find_walls(cloud, floor_z)
    cameras = np.array([view.camera_pose[:2, 3] for view in views])
    places = np.concatenate([cloud.points[:, :2], cameras])
    low, high = places.min(0) - 0.5, places.max(0) + 0.5
    resolution = max(_RESOLUTION, float((high - low).max()) / _MAX_SIDE)
    shape = tuple(np.ceil((high - low)[::-1] / resolution).astype(int) + 1)
    inside, free, wall = np.zeros((3, *shape), bool)
    plan = FloorPlan(low, resolution, floor_z, inside, free, wall, np.zeros(shape), walls)

    visited = _mark(plan, cameras)
    heights = cloud.points[:, 2] - floor_z
    standing = (heights > _STEP_HEIGHT) & (heights < _HEAD_HEIGHT)
    feet = cloud.points[standing, :2]
    np.maximum.at(plan.height, plan.cells(feet), heights[standing])
    voxels = _count(plan, feet)
    plan.height[ndimage.convolve(voxels, np.ones((3, 3), int)) < 3] = 0  # a lone voxel is noise

    upright = voxels * VOXEL > 0.5  # so a lintel does not close its doorway
    centres = plan.centres()[upright]
    for line in plan.walls:
        wall[upright] |= line.distance(centres) < 1.5 * resolution
    inside |= _enclosed(_looked_over(plan, views), plan, visited)

    floor = _mark(plan, cloud.points[np.abs(heights) < _STEP_HEIGHT, :2]) | ndimage.binary_dilation(visited)
    free |= ndimage.binary_closing(floor, iterations=3) & inside & (plan.height == 0)
    return plan


def _count(plan: FloorPlan, places: Array) -> Array:
    cells = np.ravel_multi_index(plan.cells(places), plan.inside.shape)
    return np.bincount(cells, minlength=plan.inside.size).reshape(plan.inside.shape)


def _mark(plan: FloorPlan, places: Array) -> Mask:
    return _count(plan, places) > 0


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
    # Sight lines that slip through a crack leave thin streaks.
    open_space = ndimage.binary_opening(open_space, np.ones((3, 3))) | visited
    regions, _ = ndimage.label(open_space)
    return np.isin(regions, regions[visited])
