"""The building's level floor and ceiling and its upright walls, fitted to every view's confirmed points."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import HalfspaceIntersection, cKDTree

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import transform
from camcue_ros.perception.depth.consistency import NearnessMap
from camcue_ros.perception.depth.pixels import reciprocal
from camcue_ros.perception.structure.walls import find_walls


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
    neighbours: int = 40  # points that give a normal,
    flattening: float = 0.5  # among which a difference in height counts this much
    min_wall_cells: int = 40  # of surface seen
    min_wall_height: float = 1.0
    wall_reach: float = 2.5  # how far a wall is taken to go on where nothing says otherwise
    under_camera: float = 0.03  # the floor is at least this far below the lowest camera
    over_camera: float = 0.1
    surface_contrast: float = 1.5  # points at a level, against those just beyond it


_FIT = LayoutFit()


@dataclass(frozen=True, eq=False)
class Segment:
    """Upright, between two (x, y) points."""

    start: Array
    end: Array


@dataclass(frozen=True, eq=False)
class RoomLayout:
    floor: float | None = None  # z
    ceiling: float | None = None
    walls: tuple[Segment, ...] = ()
    outline: tuple[Segment, ...] = ()  # stands in where no wall was found

    def floor_nearness(self, camera: Intrinsics, camera_pose: Pose) -> Array:
        return _level_nearness(self.floor, camera, camera_pose)

    def nearness(self, camera: Intrinsics, camera_pose: Pose) -> Array:
        """What a camera would see if the building were empty."""
        walls, outline = (_wall_nearness(part, camera, camera_pose) for part in (self.walls, self.outline))
        levels = np.maximum(*(_level_nearness(z, camera, camera_pose) for z in (self.floor, self.ceiling)))
        return np.maximum(levels, np.where(walls > 0, walls, outline))


def _wall_nearness(walls: Sequence[Segment], camera: Intrinsics, camera_pose: Pose) -> Array:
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
    return RoomLayout(floor, ceiling, _walls(points[between], eyes[between]), _outline(inside, eyes))


def _outline(points: Array, eyes: Array) -> tuple[Segment, ...]:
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
    return tuple(map(Segment, corners, np.roll(corners, 1, axis=0)))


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


def _walls(points: Array, eyes: Array) -> tuple[Segment, ...]:
    """Stereo finds only the marks and the edges of a bare wall, so each wall is drawn on beyond those."""
    is_near = np.linalg.norm(points - np.median(eyes, 0), axis=1) < _FIT.max_radius if len(points) else []
    if np.count_nonzero(is_near) < _FIT.min_points:
        return ()
    points, eyes = points[is_near], eyes[is_near]
    firsts = np.unique(np.floor(points / _FIT.cell), axis=0, return_index=True)[1]
    cells = points[firsts]
    segments = []
    for wall in find_walls(cells[:, :2], _upright_normals(cells, eyes[firsts]), _FIT.cell):
        members = cells[np.abs((cells[:, :2] - wall.centre) @ wall.normal) <= _FIT.wall_thickness]
        if len(members):
            segments += _solid_stretches(wall.centre, wall.normal, members, points, eyes)
    return tuple(segments)


def _upright_normals(points: Array, eyes: Array) -> Array:
    """Seen from above, a wall's points lie along a line. Return its normal at each, toward the camera."""
    places = (points[:, :2] - points[0, :2]) @ (1, 1j)
    spread = np.column_stack([places.real, places.imag, points[:, 2] * _FIT.flattening])
    near = places[cKDTree(spread).query(spread, min(len(spread), _FIT.neighbours))[1]]
    along = np.angle(((near - near.mean(1, keepdims=True)) ** 2).sum(1)) / 2
    normals = np.column_stack([-np.sin(along), np.cos(along)])
    return normals * np.sign((normals * (eyes - points)[:, :2]).sum(1, keepdims=True))


def _solid_stretches(
    origin: Array, normal: Array, members: Array, points: Array, eyes: Array
) -> list[Segment]:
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
            stretches.append(Segment(origin + low * along, origin + high * along))
    return stretches
