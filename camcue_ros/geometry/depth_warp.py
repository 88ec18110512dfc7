"""Depth maps drawn from another camera, as meshes, so that a magnified surface stays whole.

Everything is in inverse depth (1/z, and 0 where unknown), which is linear across the image of a plane.
"""

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.camera import Intrinsics

_NEAR_PLANE = 0.1  # metres
_ESCAPE_RANGE = 0.5  # metres; nearer backs of surfaces are not drawn, so a camera just inside a wall sees out
_SMOOTH_STEP = 0.06  # a relative step between neighbours that is never an edge
_STEEPEST_STEP = 0.35  # and one that always is


def pixel_transfer(relative_poses: Array, origins: Array, destinations: Array) -> Array:
    """(..., 3, 4) matrices from (u, v, 1, 1/z) in one camera to (u', v', 1) z'/z in another.

    `relative_poses` are origin-to-destination; `origins` and `destinations` are camera matrices.
    """
    homographies = destinations @ relative_poses[..., :3, :3] @ np.linalg.inv(origins)
    return np.concatenate([homographies, destinations @ relative_poses[..., :3, 3:]], -1).astype(np.float32)


def pixel_grid(width: int, height: int) -> Array:
    """(3, height * width) homogeneous pixels (u, v, 1), row by row."""
    v, u = np.indices((height, width), np.float32).reshape(2, -1)
    return np.stack([u, v, np.ones_like(u)])


def warp_inverse_depths(inverse_depths: Array, solid: Mask, transfers: Array, target: Intrinsics) -> Array:
    """Draw each of (n, rows, columns) maps through its `pixel_transfer`: (n, height * width) layers.

    Surfaces that are not `solid` are drawn only from the front.
    """
    count, rows, columns = inverse_depths.shape
    moved = transfers[..., :3] @ pixel_grid(columns, rows)
    moved += transfers[..., 3:] * inverse_depths.reshape(count, 1, -1)
    u, v, scale = moved.reshape(count, 3, rows, columns).swapaxes(0, 1)
    ahead = (inverse_depths > 0) & (scale > _NEAR_PLANE * inverse_depths)
    shrink = 1 / np.maximum(scale, 1e-6)
    u, v, inverse = u * shrink, v * shrink, inverse_depths * shrink

    drawn = _whole_cells(inverse_depths) & ~_all_corners(u < 0) & ~_all_corners(u > target.width - 1)
    drawn &= _all_corners(ahead) & ~_all_corners(v < 0) & ~_all_corners(v > target.height - 1)
    first = np.flatnonzero(np.pad(drawn, ((0, 0), (0, 1), (0, 1))))
    corners = first + np.array([[0], [1], [columns], [columns + 1]])

    layers = np.zeros((count, target.height * target.width), np.float32)
    starts = (first // (rows * columns) * layers.shape[1]).astype(np.int32)
    pixels, values = _rasterise(
        u.take(corners), v.take(corners), inverse.take(corners), solid.take(first), starts, target
    )
    np.maximum.at(layers.reshape(-1), pixels, values)
    return layers


def _all_corners(mask: Mask) -> Mask:
    return mask[:, :-1, :-1] & mask[:, :-1, 1:] & mask[:, 1:, :-1] & mask[:, 1:, 1:]


def _whole_cells(inverse_depths: Array) -> Mask:
    """Which cells between four neighbouring pixels lie on one surface."""
    down = _joined(inverse_depths)
    across = _joined(inverse_depths.swapaxes(1, 2)).swapaxes(1, 2)
    return down[:, :, :-1] & down[:, :, 1:] & across[:, :-1] & across[:, 1:]


def _joined(inverse_depths: Array) -> Mask:
    """Whether each row joins the next. A large step does if it continues a slope, as on a distant floor."""
    steps = np.diff(inverse_depths, axis=1)
    sizes, levels = np.abs(steps), np.maximum(inverse_depths[:, 1:], inverse_depths[:, :-1])
    joined = sizes < _SMOOTH_STEP * levels
    steady = np.abs(np.diff(steps, axis=1)) < 0.3 * sizes[:, 1:]
    joined[:, 1:] |= steady
    joined[:, :-1] |= steady
    return joined & (sizes < _STEEPEST_STEP * levels)


def _rasterise(
    u: Array, v: Array, inverse: Array, solid: Mask, starts: Array, target: Intrinsics
) -> tuple[Array, Array]:
    """The flat pixel indices and inverse depths that (4, n) cell corners cover.

    Each cell fills its bounding box with its own plane, which leaves no cracks between cells.
    """
    (u_across, u_down), (v_across, v_down), (across, down) = _sides(u), _sides(v), _sides(inverse)
    area = u_across * v_down - u_down * v_across  # negative from behind
    least, most = inverse.min(0), inverse.max(0)
    left, width = _span(u, target.width)
    top, height = _span(v, target.height)
    sizes = width * height * ((area > 1e-6) | ((area < -1e-6) & solid & (most < 1 / _ESCAPE_RANGE)))

    area[sizes == 0] = 1
    slope_u, slope_v = (across * v_down - down * v_across) / area, (down * u_across - across * u_down) / area
    at_corner = inverse.mean(0) + slope_u * (left - u.mean(0)) + slope_v * (top - v.mean(0))

    cell = np.repeat(np.arange(len(sizes)), sizes)
    row, column = np.divmod(np.arange(len(cell)) - (np.cumsum(sizes) - sizes)[cell], width[cell])
    values = (at_corner[cell] + slope_u[cell] * column + slope_v[cell] * row).astype(np.float32)
    values *= (values > 0.99 * least[cell]) & (values < 1.01 * most[cell])  # the box overhangs the cell
    return (starts + top * target.width + left)[cell] + row * target.width + column, values


def _sides(corners: Array) -> tuple[Array, Array]:
    """The mean change across a cell and down it."""
    falling, rising = corners[3] - corners[0], corners[1] - corners[2]
    return (falling + rising) / 2, (falling - rising) / 2


def _span(coordinates: Array, size: int) -> tuple[Array, Array]:
    """The first whole pixel between each cell's corners, and how many there are."""
    first = np.ceil(np.clip(coordinates.min(0) - 1e-3, 0, size)).astype(np.int32)
    last = np.floor(np.clip(coordinates.max(0) + 1e-3, -1, size - 1)).astype(np.int32)
    return first, last - first + 1
