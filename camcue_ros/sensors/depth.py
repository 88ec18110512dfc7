"""Depth in metres, as the colour camera sees it."""

import math

import cv2
import numpy as np

from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Array, Depth, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import transform

_MAX_RANGE = 65.0  # metres; drivers mark "too far" with 65535 mm
_MAX_SPLAT = 8
_ASPECT_SLACK = 0.02
_SOLID_SHARE = 0.1  # of the readings that have readings all round, below which depth is sparse
_ALONG_RING, _BETWEEN_RINGS = math.radians(2), math.radians(5)  # the widest gaps that are bridged
_SAME_SURFACE = 1.2  # the most that depth changes across a gap, as a factor


def to_metres(values: Array, scale: float) -> Depth:
    """`scale` is in metres per unit. NaN, infinities and saturated values become 0, which is unknown."""
    if values.ndim != 2:
        raise SensorError("The depth image is in colour. Use the one that holds distances, not its preview.")
    with np.errstate(over="ignore", invalid="ignore"):
        depth = values.astype(np.float32) * np.float32(scale)
        known = (depth > 0) & (depth < _MAX_RANGE)
    if values.dtype == np.uint16:
        known &= values < 65535
    depth[~known] = 0
    return depth


def resized_like(depth: Depth, target: Intrinsics, remedy: str) -> Depth:
    """Return aligned depth at the colour image's size. Raises SensorError if it has another shape."""
    height, width = depth.shape
    if abs(width * target.height / (height * target.width) - 1) > _ASPECT_SLACK:
        raise SensorError(f"Depth is {width}x{height} and colour {target.width}x{target.height}. {remedy}")
    return cv2.resize(depth, (target.width, target.height), interpolation=cv2.INTER_NEAREST_EXACT)


def densified(depth: Depth, camera: Intrinsics) -> Depth:
    """The rings or dots of a lidar, joined into surfaces. A depth camera's image is returned as it is."""
    known = (depth > 0).astype(np.uint8)
    if not known.any() or cv2.erode(known, np.ones((3, 3), np.uint8)).sum() > _SOLID_SHARE * known.sum():
        return depth
    return _bridged(_bridged(depth.T, _ALONG_RING * camera.fx).T, _BETWEEN_RINGS * camera.fy)


def _bridged(depth: Depth, widest: float) -> Depth:
    """Gaps down each column: straight in inverse depth, as a plane is, or with a step at an outline."""
    rows = np.arange(len(depth))[:, None]
    above = np.maximum.accumulate(np.where(depth > 0, rows, 0))
    below = np.minimum.accumulate(np.where(depth > 0, rows, len(depth) - 1)[::-1])[::-1]
    first, second = np.take_along_axis(depth, above, 0), np.take_along_axis(depth, below, 0)
    is_gap = (depth == 0) & (first > 0) & (second > 0) & (below - above <= widest)
    first, second, share = (
        first[is_gap],
        second[is_gap],
        ((rows - above) / np.maximum(below - above, 1))[is_gap],
    )
    is_outline = np.maximum(first, second) > _SAME_SURFACE * np.minimum(first, second)
    filled = depth.copy()
    filled[is_gap] = np.where(
        is_outline, np.where(share < 0.5, first, second), 1 / ((1 - share) / first + share / second)
    )
    return filled


def register(depth: Depth, source: Intrinsics, target: Intrinsics, source_to_target: Pose) -> Depth:
    """What the `target` camera would measure of the surfaces that the `source` camera measured."""
    if np.allclose(source_to_target, np.eye(4), atol=1e-5):
        if source == target:
            return depth
        rays = target.directions()
        return cv2.remap(depth, source.project(rays).astype(np.float32), None, cv2.INTER_NEAREST)
    points = transform(source_to_target, source.unproject(depth)[depth > 0])
    points = points[target.contains(points)]
    # A coarser source pixel covers a square of target pixels, so that no gaps open between them.
    side = min(math.ceil(max(target.fx / source.fx, target.fy / source.fy) - 0.02), _MAX_SPLAT) or 1
    columns, rows = np.rint(target.project(points) - (side - 1) % 2 / 2).astype(np.intp).T
    rows, columns = rows.clip(0, target.height - 1), columns.clip(0, target.width - 1)
    farthest_first = np.argsort(-points[:, 2])
    nearest = np.full((target.height, target.width), _MAX_RANGE, np.float32)
    nearest[rows[farthest_first], columns[farthest_first]] = points[farthest_first, 2]
    nearest = cv2.erode(nearest, np.ones((side, side), np.uint8))
    # Rounding leaves cracks one pixel wide, through which a hidden surface may show.
    closed = cv2.morphologyEx(nearest, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    nearest = np.where(closed < 0.95 * nearest, closed, nearest)
    nearest[nearest >= _MAX_RANGE] = 0
    return nearest
