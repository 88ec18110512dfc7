"""Where rays meet a solid. Everything is in the solid's own frame, with x, y and z on the first axis."""

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.sim.solids import Solid

_NEWTON_STEPS = 6


def intersect(solid: Solid, origin: Array, rays: Array) -> Array:
    """How far along each of the (3, n) rays from `origin` the solid begins; infinite for a miss."""
    half = solid.half.astype(np.float32)
    with np.errstate(divide="ignore", invalid="ignore"):
        if solid.shape == "box":
            reach = _unit_box((origin / half).astype(np.float32), rays / half[:, None])
        else:  # thin, distant ones need double precision
            unit = origin / solid.half, rays / solid.half[:, None]
            reach = _unit_ball(*unit) if solid.shape == "ball" else _unit_cone(*unit, *solid.radii)
        reach = np.where(reach > 0, reach, np.inf).astype(np.float32, copy=False)
    return _round_off(solid, origin.astype(np.float32), rays, reach) if solid.rounding else reach


def normals(solid: Solid, points: Array) -> Array:
    """(3, n) unit normals at points on the surface."""
    half = solid.half.astype(np.float32)[:, None]
    if solid.shape == "box":
        outward = np.copysign(_beyond_core(solid, points), points)
    else:
        unit = points / half
        if solid.shape == "cone":
            bottom, top = solid.radii
            on_cap = np.abs(unit[2]) > 0.9999
            slope = np.hypot(unit[0], unit[1]) * (bottom - top) / 2
            unit = np.stack([unit[0] * ~on_cap, unit[1] * ~on_cap, np.where(on_cap, unit[2], slope)])
        outward = unit / half
    return outward / (_length(outward) + 1e-12)


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->j", vectors, vectors))


def _beyond_core(solid: Solid, points: Array) -> Array:
    core = (solid.half - max(solid.rounding, 0.001)).astype(np.float32)
    return np.maximum(np.abs(points) - core[:, None], 0)


def _unit_box(origin: Array, rays: Array) -> Array:
    inverse = 1 / (rays + np.float32(1e-20))
    middle, spread = -origin[:, None] * inverse, np.abs(inverse)
    enter, leave = (middle - spread).max(0), (middle + spread).min(0)
    return np.where(enter <= leave, enter, np.float32(np.inf))


def _entry(a: Array, half_b: Array, c: float) -> Array:
    """The root at which a quadratic turns negative."""
    return (-half_b - np.sqrt(half_b**2 - a * c)) / a


def _unit_ball(origin: Array, rays: Array) -> Array:
    return _entry((rays**2).sum(0), origin @ rays, origin @ origin - 1)


def _unit_cone(origin: Array, rays: Array, bottom: float, top: float) -> Array:
    slope = (top - bottom) / 2
    radius, widening = (top + bottom) / 2 + slope * origin[2], slope * rays[2]
    flat_origin, flat_rays = origin[:2], rays[:2]
    side = _entry(
        (flat_rays**2).sum(0) - widening**2,
        flat_origin @ flat_rays - radius * widening,
        flat_origin @ flat_origin - radius**2,
    )
    side = np.where(np.abs(origin[2] + side * rays[2]) <= 1, side, np.inf)
    if abs(origin[2]) <= 1:
        return side
    cap = (np.sign(origin[2]) - origin[2]) / rays[2]
    on_cap = _length(flat_origin[:, None] + cap * flat_rays) <= (top if origin[2] > 0 else bottom)
    return np.where(on_cap, cap, side)


def _round_off(solid: Solid, origin: Array, rays: Array, reach: Array) -> Array:
    """Go on from the sharp box to the rounded one inside it, by Newton's method on the distance to it."""
    pending = np.flatnonzero(np.isfinite(reach))
    for _ in range(_NEWTON_STEPS):
        points = origin[:, None] + rays[:, pending] * reach[pending]
        outward = np.copysign(_beyond_core(solid, points), points)
        length = _length(outward)
        gap, approach = length - solid.rounding, -(outward * rays[:, pending]).sum(0) / length
        outside, closing = gap > 2e-4, approach > 1e-4
        reach[pending[outside & ~closing]] = np.inf  # the distance is convex, so it only grows from here
        pending = pending[outside & closing]
        reach[pending] += gap[outside & closing] / approach[outside & closing]
    reach[pending] = np.inf
    return reach
