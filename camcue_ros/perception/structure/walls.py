"""Walls: straight runs of tall, upright surface."""

import numpy as np
from scipy.ndimage import gaussian_filter

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.floor_plan import Wall, main_direction
from camcue_ros.object_map.objects import POINT_SPACING
from camcue_ros.perception.surface.surface import Cloud

_ANGLE_BINS = 72
_THICKNESS = 0.15  # how far a point may lie from its wall
_MAX_GAP = 1.5  # a door or a window does not end a wall
_MIN_LENGTH = 0.8
_SQUARE_BONUS = 2.0  # or two walls that are a little out of line pass for one slanted wall
_LONG = 2.0
_MIN_AREA = 0.5  # square metres seen
_MAX_WALLS = 60


def walls_among(cloud: Cloud, floor_z: float) -> tuple[Wall, ...]:
    """Look above most furniture, unless the camera saw nothing that high."""
    heights = cloud.points[:, 2] - floor_z
    upright = np.linalg.norm(cloud.normals[:, :2], axis=1) > 0.7
    if not upright.any():
        return ()
    chosen = upright & (heights > min(1.1, 0.6 * np.percentile(heights[upright], 98)))
    return find_walls(cloud.points[chosen, :2], cloud.normals[chosen, :2], POINT_SPACING)


def find_walls(places: Array, normals: Array, spacing: float) -> tuple[Wall, ...]:
    """Return them largest first. They need not meet at right angles.

    The (n, 2) places are under points about `spacing` apart, whose normals point toward the cameras.
    """
    walls: list[Wall] = []
    for _ in range(_MAX_WALLS):
        if len(places) * spacing**2 < _MIN_AREA:
            break
        normal, on_line = _strongest_line(places, normals)
        if on_line.sum() * spacing**2 < _MIN_AREA / 2:
            break
        walls += _runs(places[on_line], normals[on_line], normal, spacing)
        places, normals = places[~on_line], normals[~on_line]
    # A short run askew to the rest is a plant or an open door.
    askew = [
        abs(np.sin(2 * (np.arctan2(*wall.normal[::-1]) - main_direction(walls)))) > 0.25 for wall in walls
    ]
    kept = [wall for wall, odd in zip(walls, askew, strict=True) if wall.length > _LONG or not odd]
    return tuple(sorted(kept, key=lambda wall: -wall.area))


def _strongest_line(places: Array, normals: Array) -> tuple[Array, Array]:
    """The normal of the line that most points lie on and agree with, and which points those are."""
    places = places - places.mean(0)
    square = np.angle(np.sum((normals @ (1, 1j)) ** 4)) / 4
    angles = square + np.arange(_ANGLE_BINS) * 2 * np.pi / _ANGLE_BINS
    directions = np.stack([np.cos(angles), np.sin(angles)], 1)
    stride = max(1, len(places) // 3000)
    point, angle = np.nonzero(normals[::stride] @ directions.T > 0.65)
    offsets = np.einsum("ij,ij->i", places[::stride][point], directions[angle])
    bins = np.round((offsets - offsets.min()) / POINT_SPACING).astype(int)
    votes = np.zeros((_ANGLE_BINS, bins.max() + 1))
    np.add.at(votes, (angle, bins), 1)
    votes[:: _ANGLE_BINS // 4] *= _SQUARE_BONUS
    best_angle, best_bin = np.unravel_index(
        gaussian_filter(votes, (0, 1), mode="constant").argmax(), votes.shape
    )
    normal, offset = directions[best_angle], offsets.min() + best_bin * POINT_SPACING
    for _ in range(2):
        members = places[(np.abs(places @ normal - offset) < _THICKNESS) & (normals @ normal > 0.5)]
        if len(members) < 3:
            break
        thinnest = np.linalg.eigh(np.cov(members.T))[1][:, 0]
        if abs(thinnest @ normal) > np.cos(np.pi / _ANGLE_BINS):
            normal = thinnest * np.sign(thinnest @ normal)
        offset = np.median(members @ normal)
    return normal, (np.abs(places @ normal - offset) < 1.5 * _THICKNESS) & (normals @ normal > 0.3)


def _runs(places: Array, normals: Array, normal: Array, spacing: float) -> list[Wall]:
    along = np.array([-normal[1], normal[0]])
    order = np.argsort(places @ along)
    walls = []
    for members in np.split(order, np.flatnonzero(np.diff(places[order] @ along) > _MAX_GAP) + 1):
        run = places[members]
        if np.std(run @ normal) > 0.7 * _THICKNESS and np.median(normals[members] @ normal) < 0.85:
            continue  # a slice through foliage or clutter
        start, end = np.percentile(run @ along, [0.5, 99.5])
        area = len(run) * spacing**2
        if end - start >= _MIN_LENGTH and area >= max(_MIN_AREA, 0.25 * (end - start)):
            centre = np.median(run @ normal) * normal + (start + end) / 2 * along
            walls.append(Wall(centre, normal, float(end - start), area))
    return walls
