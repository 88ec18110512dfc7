"""Drawing a room with a z-buffer in NumPy. Light does not depend on the viewpoint."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.sim.raycast import intersect, normals
from camcue_ros.sim.room import CEILING, Room
from camcue_ros.sim.solids import UNIT_CORNERS, Solid

NO_ITEM = -1
_NEAR = 0.01
_SHADOW_CELL = 0.02
_EDGES = np.array([pair for pair in combinations(range(8), 2) if (pair[0] ^ pair[1]).bit_count() == 1])


@dataclass(frozen=True, eq=False)
class Rendering:
    image: Image
    depth: Depth
    instances: Array  # (height, width) index into `room.items`; NO_ITEM on walls, floors and ceilings


@dataclass(frozen=True, eq=False)
class _Stage:
    """A room's solids in the building's frame, and its light."""

    solids: list[Solid]
    poses: Array  # (n, 4, 4)
    corners: Array  # (n, 8, 3)
    instances: Array  # (n,)
    lamps: Array  # (n, 3) the one that lights each solid
    shadow: Array  # how much of the light furniture keeps from the floor, on the room's grid
    shadow_origin: Array


def render(room: Room, camera_pose: Pose, intrinsics: Intrinsics) -> Rendering:
    stage, camera = _stage(room), invert(room.pose) @ camera_pose
    rays = np.ascontiguousarray(intrinsics.directions().transpose(2, 0, 1))
    depth, nearest = _z_buffer(stage, camera, intrinsics, rays)

    colours = np.zeros((depth.size, 3), np.float32)
    points = (rays * depth).reshape(3, -1)
    order = np.argsort(nearest.ravel(), kind="stable")
    starts = np.searchsorted(nearest.ravel()[order], np.arange(len(stage.solids) + 1))
    for index in np.flatnonzero(np.diff(starts)).tolist():
        pixels = order[starts[index] : starts[index + 1]]
        local = _move(invert(stage.poses[index]) @ camera, points.take(pixels, axis=1))
        colours[pixels] = _shade(stage, index, local)
    image = cv2.convertScaleAbs(cv2.GaussianBlur(colours.reshape(*depth.shape, 3), (3, 3), 0.6))  # a lens
    return Rendering(image, depth, np.where(nearest < 0, NO_ITEM, stage.instances[nearest]))


@lru_cache(maxsize=4)
def _stage(room: Room) -> _Stage:
    to_building = invert(room.pose)
    owners = [*enumerate(room.items), *((NO_ITEM, part) for part in room.structure)]
    solids = [solid for _, item in owners for solid in item.solids]
    poses = np.array([to_building @ item.pose @ solid.pose for _, item in owners for solid in item.solids])
    corners = np.array(
        [transform(pose, UNIT_CORNERS * s.half) for pose, s in zip(poses, solids, strict=True)]
    )
    instances = np.array([instance for instance, item in owners for _ in item.solids], np.int32)
    lamps = np.array([[*area.centre, CEILING - 0.5] for area in room.areas])
    starts = [area.low[0] - 0.06 for area in room.areas[1:]]

    grid = room.grid(_SHADOW_CELL)
    origin = transform(to_building, np.append(grid[0, 0], room.floor_z))[:2]
    shadow = np.zeros(grid.shape[:2], np.float32)
    for solid_corners in corners[(instances >= 0) & (corners[..., 2].max(1) > 0.05)]:
        if solid_corners[:, 2].min() < 0.8:
            outline = np.round((solid_corners[:, :2] - origin) / _SHADOW_CELL).astype(np.int32)
            cv2.fillConvexPoly(shadow, cv2.convexHull(outline), 0.5)
    shadow = cv2.GaussianBlur(shadow, (0, 0), 0.1 / _SHADOW_CELL)
    return _Stage(
        solids, poses, corners, instances, lamps[np.digitize(poses[:, 0, 3], starts)], shadow, origin
    )


def _move(pose: Pose, points: Array) -> Array:
    matrix = pose.astype(np.float32)
    return matrix[:3, :3] @ points + matrix[:3, 3:]


def _windows(corners: Array, intrinsics: Intrinsics) -> Array:
    """(n, 4) left, top, right, bottom of the pixels that (n, 8, 3) camera-frame boxes may cover."""
    start, end = corners[:, _EDGES[:, 0]], corners[:, _EDGES[:, 1]]
    crosses = (start[..., 2] > _NEAR) != (end[..., 2] > _NEAR)
    share = (_NEAR - start[..., 2]) / np.where(crosses, end[..., 2] - start[..., 2], 1)
    pixels = intrinsics.project(np.concatenate([corners, start + share[..., None] * (end - start)], axis=1))
    ahead = np.concatenate([corners[..., 2] > _NEAR, crosses], axis=1)[..., None]
    low, high = np.where(ahead, pixels, np.inf).min(1), np.where(ahead, pixels, -np.inf).max(1)
    size = (intrinsics.width, intrinsics.height)
    return np.hstack([np.ceil(low).clip(0, size), np.floor(high + 1).clip(0, size)]).astype(int)


def _z_buffer(stage: _Stage, camera: Pose, intrinsics: Intrinsics, rays: Array) -> tuple[Depth, Array]:
    """The depth at each pixel, and the index of the solid there or -1."""
    depth = np.full(rays.shape[1:], np.inf, np.float32)
    nearest = np.full(depth.shape, -1, np.int16)
    corners = transform(invert(camera), stage.corners)
    windows, closest = _windows(corners, intrinsics), corners[..., 2].min(1)
    for index in np.argsort(closest, kind="stable"):
        left, top, right, bottom = windows[index]
        window = np.s_[top:bottom, left:right]
        if left >= right or top >= bottom or depth[window].max() < closest[index]:
            continue
        to_solid = invert(stage.poses[index]) @ camera
        local_rays = to_solid[:3, :3].astype(np.float32) @ rays[:, top:bottom, left:right].reshape(3, -1)
        reach = intersect(stage.solids[index], to_solid[:3, 3], local_rays).reshape(depth[window].shape)
        np.copyto(nearest[window], index, where=reach < depth[window], casting="unsafe")
        np.minimum(depth[window], reach, out=depth[window])
    return np.where(nearest < 0, np.float32(0), depth), nearest


def _shade(stage: _Stage, index: int, points: Array) -> Array:
    """(n, 3) colours of (3, n) points in a solid's own frame."""
    solid, pose = stage.solids[index], stage.poses[index]
    normal = normals(solid, points)
    colours = _texture(solid, points, normal, shift=0.37 * index)
    if solid.surface.glows:
        return colours
    points, normal = _move(pose, points), pose[:3, :3].astype(np.float32) @ normal
    to_lamp = stage.lamps[index, :, None].astype(np.float32) - points
    distance = np.sqrt(np.einsum("ij,ij->j", to_lamp, to_lamp))
    direct = np.maximum(np.einsum("ij,ij->j", to_lamp, normal), 0) / (distance + 0.08 * distance**2 + 0.2)
    light = 0.68 + 0.4 * direct + np.array([0.05, 0.02, 0.06], np.float32) @ normal
    columns, rows = ((points[:2] - stage.shadow_origin[:, None]) / _SHADOW_CELL + 0.5).astype(np.int32)
    shadow = stage.shadow.take(np.ravel_multi_index((rows, columns), stage.shadow.shape, mode="clip"))
    light *= 1 - shadow * np.clip(1 - points[2] / 0.45, 0, 1)
    return colours * light[:, None]


def _texture(solid: Solid, points: Array, normal: Array, shift: float) -> Array:
    """Project the surface's texture along whichever axis each point faces most."""
    surface = solid.surface
    half = solid.half.astype(np.float32)[:, None]
    x, y, z = points / surface.period + np.float32(shift % 1) if surface.period else points / half / 2
    facing = np.abs(normal)
    across = np.where((facing[0] > facing[1]) & (facing[0] > facing[2]), y, x)
    down = np.where((facing[2] >= facing[0]) & (facing[2] >= facing[1]), y, -z)
    height, width = surface.texture.shape[:2]
    cells = (
        np.floor((down + 0.5) * height).astype(np.int32),
        np.floor((across + 0.5) * width).astype(np.int32),
    )
    texels = np.ravel_multi_index(cells, (height, width), mode="wrap" if surface.period else "clip")
    return surface.texture.reshape(-1, 3).take(texels, axis=0) * np.array(surface.tint, np.float32)
