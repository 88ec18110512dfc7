"""The building's level floor and ceiling and its upright walls, fitted to every view's confirmed points."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import HalfspaceIntersection

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import transform
from camcue_ros.perception.depth.consistency import NearnessMap
from camcue_ros.perception.depth.pixels import reciprocal


@dataclass(frozen=True)
class LayoutFit:
    """Lengths are in metres."""

    max_points: int = 60_000
    min_points: int = 100
    level_thickness: float = 0.025  # metres either side, like the next
    wall_thickness: float = 0.06
    min_headroom: float = 2.0
    cell: float = 0.1
    outline_percent: float = 99.5  # of the points, in each direction; the rest are strays
    clearance: float = 0.15  # between a camera and the outline
    max_radius: float = 50.0  # within which walls are sought, so that a wild pose cannot exhaust the memory
    wall_trials: int = 40
    min_wall_cells: int = 40  # of surface seen
    min_wall_height: float = 1.0
    wall_reach: float = 2.5  # how far a wall is taken to go on where nothing says otherwise
    under_camera: float = 0.03  # the floor is at least this far below the lowest camera
    over_camera: float = 0.1
    surface_contrast: float = 1.5  # points at a level, against those just beyond it


_FIT = LayoutFit()


@dataclass(frozen=True, eq=False)
class Wall:
    """Upright, between two (x, y) points."""

    start: Array
    end: Array


@dataclass(frozen=True, eq=False)
class RoomLayout:
    floor: float | None = None  # z
    ceiling: float | None = None
    walls: tuple[Wall, ...] = ()
    outline: tuple[Wall, ...] = ()  # stands in where no wall was found

    def floor_nearness(self, camera: Intrinsics, camera_pose: Pose) -> Array:
        return _level_nearness(self.floor, camera, camera_pose)

    def nearness(self, camera: Intrinsics, camera_pose: Pose) -> Array:
        """What a camera would see if the building were empty."""
        walls, outline = (_wall_nearness(part, camera, camera_pose) for part in (self.walls, self.outline))
        levels = np.maximum(*(_level_nearness(z, camera, camera_pose) for z in (self.floor, self.ceiling)))
        return np.maximum(levels, np.where(walls > 0, walls, outline))


def _wall_nearness(walls: Sequence[Wall], camera: Intrinsics, camera_pose: Pose) -> Array:
    rays = camera.directions() @ camera_pose[:2, :3].T.astype(np.float32)
    nearest = np.zeros(rays.shape[:2], np.float32)
    for wall in walls:
        start, end = wall.start - camera_pose[:2, 3], wall.end - camera_pose[:2, 3]
        if abs(start[0] * end[1] - start[1] * end[0]) > 1e-3:
            # A ray between the two ends is a positive mix of them, whose weights add up to its nearness.
            mix = rays @ np.linalg.inv([start, end]).astype(np.float32)
            first, second = mix[..., 0], mix[..., 1]
            nearest = np.maximum(nearest, (first + second) * ((first >= 0) & (second >= 0)))
    return nearest


def _level_nearness(z: float | None, camera: Intrinsics, camera_pose: Pose) -> Array:
    rise = 0.0 if z is None else z - camera_pose[2, 3]
    climb = camera.directions() @ camera_pose[2, :3].astype(np.float32)
    return reciprocal(float(rise) * np.divide(1, climb, out=np.zeros_like(climb), where=climb != 0))


def fit_layout(maps: Sequence[NearnessMap]) -> RoomLayout:
    random = np.random.default_rng(0)
    clouds = []
    for view in maps:
        local = view.points()
        chosen = random.random(len(local)) < _FIT.max_points / len(maps) / view.nearness.size
        clouds.append(transform(view.camera_pose, local[chosen].astype(np.float64)))
    if sum(map(len, clouds)) < _FIT.min_points:
        return RoomLayout()
    points = np.concatenate(clouds)
    eyes = np.repeat([view.camera_pose[:3, 3] for view in maps], list(map(len, clouds)), axis=0)
    heights = points[:, 2]
    floor, _ = _lowest_level(heights, below=eyes[:, 2].min() - _FIT.under_camera)
    bottom = heights.min() if floor is None else floor
    top, is_surface = _lowest_level(
        -heights, below=-max(bottom + _FIT.min_headroom, eyes[:, 2].max() + _FIT.over_camera)
    )
    ceiling = -top if top is not None and is_surface else None
    between = (heights > bottom + _FIT.cell) & (
        heights < (np.inf if ceiling is None else ceiling - _FIT.cell)
    )
    inside = points[heights > bottom - _FIT.cell]
    return RoomLayout(floor, ceiling, _find_walls(points[between], eyes[between]), _outline(inside, eyes))


def _outline(points: Array, eyes: Array) -> tuple[Wall, ...]:
    """The convex outline of all that was seen. A wall too bare to match stands where the floor ends."""
    centre = eyes[0, :2]
    angles = np.radians(np.arange(0, 360, 3))
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = np.percentile(
        normals @ (points[:: 1 + len(points) // 20_000, :2] - centre).T, _FIT.outline_percent, axis=1
    )
    reach = np.maximum(reach, (normals @ (np.unique(eyes[:, :2], axis=0) - centre).T).max(1) + _FIT.clearance)
    corners = HalfspaceIntersection(np.column_stack([normals, -reach]), np.zeros(2)).intersections
    corners = corners[np.argsort(np.arctan2(corners[:, 1], corners[:, 0]))].astype(np.float32)
    corners = cv2.approxPolyDP(corners, _FIT.wall_thickness / 2, closed=True).reshape(-1, 2) + centre
    return tuple(map(Wall, corners, np.roll(corners, 1, axis=0)))


def _lowest_level(heights: Array, below: float) -> tuple[float | None, bool]:
    """The height with the most points at it and the fewest under it, and whether they form a surface."""
    heights = np.sort(heights)
    levels = heights[heights < below]
    if not len(levels):
        return None, False

    def count(low: float, high: float) -> Array:
        return np.searchsorted(heights, levels + high) - np.searchsorted(heights, levels + low)

    at = count(-_FIT.level_thickness, _FIT.level_thickness)
    scores = at - count(-np.inf, -4 * _FIT.level_thickness)
    best = scores.argmax()
    if scores[best] < _FIT.min_points / 5:
        return None, False
    level = np.median(heights[np.abs(heights - levels[best]) < _FIT.level_thickness])
    return float(level), bool(
        at[best] > _FIT.surface_contrast * count(5 * _FIT.level_thickness, 7 * _FIT.level_thickness)[best]
    )


def _find_walls(points: Array, eyes: Array) -> tuple[Wall, ...]:
    """A Hough transform of the points seen from above, taking the strongest line each time."""
    if not len(points):
        return ()
    centre = np.append(np.median(points[:, :2], axis=0), 0)
    nearby = np.linalg.norm((points - centre)[:, :2], axis=1) < _FIT.max_radius
    if nearby.sum() < _FIT.min_points:
        return ()
    points, eyes = points[nearby] - centre, eyes[nearby] - centre
    cells = points[np.unique(np.floor(points / _FIT.cell), axis=0, return_index=True)[1]]
    angles = np.radians(np.arange(180))
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    radius = np.linalg.norm(cells[:, :2], axis=1).max()
    width = int(2 * radius / _FIT.wall_thickness) + 3

    def votes(voters: Array) -> Array:
        bins = ((voters[:, :2] @ normals.T + radius) / _FIT.wall_thickness).astype(int) + np.arange(
            180
        ) * width
        return np.bincount(bins.ravel(), minlength=180 * width).reshape(180, width)

    walls, tally = [], votes(cells)
    for _ in range(_FIT.wall_trials):
        paired = tally[:, :-1] + tally[:, 1:]
        angle, offset = np.unravel_index(paired.argmax(), paired.shape)
        if paired[angle, offset] < _FIT.min_wall_cells:
            break
        normal = normals[angle]
        origin = normal * ((offset + 1) * _FIT.wall_thickness - radius)
        for _ in range(3):
            members = cells[np.abs((cells[:, :2] - origin) @ normal) <= _FIT.wall_thickness]
            origin = members[:, :2].mean(0)
            normal = np.linalg.eigh(np.cov(members[:, :2].T))[1][:, 0]
        for start, end in _solid_stretches(origin, normal, members, points, eyes):
            walls.append(Wall(start + centre[:2], end + centre[:2]))
        taken = np.abs((cells[:, :2] - origin) @ normal) < 2 * _FIT.wall_thickness
        tally -= votes(cells[taken])
        cells = cells[~taken]
    return tuple(walls)


def _solid_stretches(origin: Array, normal: Array, members: Array, points: Array, eyes: Array) -> list[Array]:
    """The ends of those parts of a line that stand tall and that no camera sees through."""
    along = np.array([-normal[1], normal[0]])
    places = (members[:, :2] - origin) @ along
    edges = np.arange(places.min() - _FIT.wall_reach, places.max() + _FIT.wall_reach, _FIT.cell)
    point_side, eye_side = (points[:, :2] - origin) @ normal, (eyes[:, :2] - origin) @ normal
    through = (point_side * eye_side < 0) & (np.abs(point_side) > 4 * _FIT.wall_thickness)
    share = eye_side[through] / (eye_side - point_side)[through]
    crossings = eyes[through, :2] + share[:, None] * (points - eyes)[through, :2]
    on_line = points[np.abs(point_side) < _FIT.wall_thickness, :2]
    passed, stopped = (
        ndimage.uniform_filter1d(np.histogram((spots - origin) @ along, edges)[0].astype(float), 3)
        for spots in (crossings, on_line)
    )
    stretches = []
    for (run,) in ndimage.find_objects(ndimage.label(passed < 1 + stopped / 3)[0]):
        inside = (places >= edges[run.start]) & (places < edges[run.stop])
        if inside.sum() < _FIT.min_wall_cells:
            continue
        if np.ptp(np.percentile(members[inside, 2], [3, 97])) > _FIT.min_wall_height:
            low = max(edges[run.start] - _FIT.cell, places[inside].min() - _FIT.wall_reach)
            high = min(edges[run.stop] + _FIT.cell, places[inside].max() + _FIT.wall_reach)
            stretches.append(origin + np.outer([low, high], along))
    return stretches
