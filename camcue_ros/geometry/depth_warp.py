"""Depth maps drawn from another camera, as meshes, so that a magnified surface stays whole.

Everything is in inverse depth (1/z, and 0 where unknown), which is linear across the image of a plane.
"""

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.device import HOST, Device, Values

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


def warp_inverse_depths(
    inverse_depths: Values, solid: Values, transfers: Values, target: Intrinsics, device: Device = HOST
) -> Values:
    """Draw each of (n, rows, columns) maps through its `pixel_transfer`: (n, 2, height * width) layers.

    The first of each two has the `solid` surfaces. The others are drawn only from the front.
    """
    count, rows, columns = inverse_depths.shape
    moved = transfers[..., :3] @ device.put(pixel_grid(columns, rows))
    moved += transfers[..., 3:] * inverse_depths.reshape(count, 1, -1)
    u, v, scale = moved.reshape(count, 3, rows, columns).swapaxes(0, 1)
    ahead = (inverse_depths > 0) & (scale > _NEAR_PLANE * inverse_depths)
    shrink = 1 / scale.clip(min=1e-6)
    u, v, inverse = u * shrink, v * shrink, inverse_depths * shrink

    across = ~_all_corners(u < 0) & ~_all_corners(u > target.width - 1)
    down = ~_all_corners(v < 0) & ~_all_corners(v > target.height - 1)
    drawn = device.zeros((count, rows, columns), boolean=True)
    drawn[:, :-1, :-1] = _whole_cells(inverse_depths, device) & _all_corners(ahead) & across & down
    first = device.flatnonzero(drawn)
    corners = first + device.put(np.array([[0], [1], [columns], [columns + 1]]))

    layers = device.zeros((count, 2, target.height * target.width))
    is_solid = solid.take(corners).all(0)
    starts = device.whole((first // (rows * columns) * 2 + ~is_solid) * layers.shape[2])
    pixels, values = _rasterise(
        u.take(corners), v.take(corners), inverse.take(corners), is_solid, starts, target, device
    )
    device.raise_to(layers.reshape(-1), pixels, values)
    return layers


def _all_corners(mask: Values) -> Values:
    return mask[:, :-1, :-1] & mask[:, :-1, 1:] & mask[:, 1:, :-1] & mask[:, 1:, 1:]


def _whole_cells(inverse_depths: Values, device: Device) -> Values:
    """Which cells between four neighbouring pixels lie on one surface."""
    down = _joined(inverse_depths, device)
    across = _joined(inverse_depths.swapaxes(1, 2), device).swapaxes(1, 2)
    return down[:, :, :-1] & down[:, :, 1:] & across[:, :-1] & across[:, 1:]


def _joined(inverse_depths: Values, device: Device) -> Values:
    """Whether each row joins the next. A large step does if it continues a slope, as on a distant floor."""
    above, below = inverse_depths[:, :-1], inverse_depths[:, 1:]
    steps = below - above
    sizes, levels = abs(steps), device.xp.maximum(above, below)
    joined = sizes < _SMOOTH_STEP * levels
    steady = abs(steps[:, 1:] - steps[:, :-1]) < 0.3 * sizes[:, 1:]
    joined[:, 1:] |= steady
    joined[:, :-1] |= steady
    return joined & (sizes < _STEEPEST_STEP * levels)


def _rasterise(
    u: Values, v: Values, inverse: Values, solid: Values, starts: Values, target: Intrinsics, device: Device
) -> tuple[Values, Values]:
    """The flat pixel indices and inverse depths that (4, n) cell corners cover.

    Each cell fills its bounding box with its own plane, which leaves no cracks between cells.
    """
    (u_across, u_down), (v_across, v_down), (across, down) = _sides(u), _sides(v), _sides(inverse)
    area = u_across * v_down - u_down * v_across  # negative from behind
    least, most = device.xp.amin(inverse, 0), device.xp.amax(inverse, 0)
    left, width = _span(u, target.width, device)
    top, height = _span(v, target.height, device)
    sizes = width * height * ((area > 1e-6) | ((area < -1e-6) & solid & (most < 1 / _ESCAPE_RANGE)))

    area[sizes == 0] = 1
    slope_u, slope_v = (across * v_down - down * v_across) / area, (down * u_across - across * u_down) / area
    at_corner = inverse.mean(0) + slope_u * (left - u.mean(0)) + slope_v * (top - v.mean(0))

    cell = device.runs(sizes)
    place, width = device.arange(len(cell)) - device.whole(sizes.cumsum(0) - sizes)[cell], width[cell]
    row = place // width
    column = place - row * width
    values = device.real(at_corner[cell] + slope_u[cell] * column + slope_v[cell] * row)
    values *= (values > 0.99 * least[cell]) & (values < 1.01 * most[cell])  # the box overhangs the cell
    return (starts + top * target.width + left)[cell] + row * target.width + column, values


def _sides(corners: Values) -> tuple[Values, Values]:
    """The mean change across a cell and down it."""
    falling, rising = corners[3] - corners[0], corners[1] - corners[2]
    return (falling + rising) / 2, (falling - rising) / 2


def _span(coordinates: Values, size: int, device: Device) -> tuple[Values, Values]:
    """The first whole pixel between each cell's corners, and how many there are."""
    xp = device.xp
    first = device.whole(xp.ceil((xp.amin(coordinates, 0) - 1e-3).clip(0, size)))
    last = device.whole(xp.floor((xp.amax(coordinates, 0) + 1e-3).clip(-1, size - 1)))
    return first, last - first + 1
