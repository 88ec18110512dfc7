"""Headings and bearings, apart from the product's, so that a fault in those cannot hide itself."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.records import Record
from camcue_ros.geometry.arrays import Array


def heading_of(quaternion: Sequence[float]) -> float:
    """The heading of a camera's optical axis, in degrees."""
    forward = Rotation.from_quat(quaternion).apply([0, 0, 1])
    return float(np.degrees(np.arctan2(forward[1], forward[0])))


def degrees_between(first: Array, second: Array) -> float:
    """The angle between two directions on the floor plan. It is 90 where one has no length."""
    cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def pose_hits(reply: Record, position: Sequence[float], heading: float) -> dict[str, bool]:
    """Whether the reply's camera is within each limit of the true place on the floor, and heading."""
    metres = degrees = np.inf
    if not reply["error_code"]:
        metres = float(np.linalg.norm(np.subtract(reply["camera_pose"][:2], position[:2])))
        degrees = abs((heading_of(reply["camera_pose"][3:]) - heading + 180) % 360 - 180)
    return {"0.5m": metres <= 0.5, "1m": metres <= 1, "15deg": degrees <= 15, "30deg": degrees <= 30}
