"""Seeded rooms of boxes, of any size and at any angle to the world's axes."""

import json

import numpy as np

from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.object_map.file import parse_map

# Each has its width, depth, height and underside, in metres.
FURNITURE = {
    "door": (0.9, 0.06, 2.0, 0.0),
    "sofa": (1.9, 0.9, 0.8, 0.0),
    "tv": (1.0, 0.1, 0.6, 0.8),
    "desk": (1.2, 0.6, 0.74, 0.0),
    "floor lamp": (0.3, 0.3, 1.6, 0.0),
    "fridge": (0.7, 0.7, 1.8, 0.0),
}


class RandomRoom:
    """One of each piece of furniture stands against a wall."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.size, self.yaw, self.origin = (
            rng.uniform(5.5, 7.5, 2),
            rng.uniform(-1.5, 1.5),
            rng.uniform(-20, 20, 2),
        )
        objects = [self._entry("floor", (0, 0), (*self.size, 0.04), -0.04)]
        for (name, (width, depth, height, underside)), slot in zip(
            FURNITURE.items(), rng.permutation(8), strict=False
        ):
            across, side, half = slot % 2, (-1) ** (slot // 2), (-1) ** (slot // 4)
            centre, size = np.zeros(2), np.full(2, width)
            centre[across], size[across] = side * (self.size[across] - depth) / 2, depth
            centre[1 - across] = half * rng.uniform(1.0, self.size[1 - across] / 2 - 1.0 - width / 4)
            objects.append(self._entry(name, centre, (*size, height), underside))
        self.map = parse_map(json.dumps({"floor_z": 0, "objects": objects}))

    def __getitem__(self, name):
        return self.map.find(name)[0]

    def world(self, place):
        """Return a place that is given from the room's centre, along its walls."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return self.origin + np.array(place) @ [[cos, sin], [-sin, cos]]

    def open_place(self):
        return self.world(self.rng.uniform(-1, 1, 2) * (self.size / 2 - 1.5))

    def _entry(self, name, place, size, underside):
        centre = [*self.world(place), underside + size[2] / 2]
        return {"name": name, "centre": centre, "size": list(size), "yaw": self.yaw}


def degrees_off(thing, place, yaw):
    """Return the angle from a direction to the nearest part of a thing."""
    x, y = (thing.points[:, :2] - place).T
    return float(np.degrees(np.abs(wrap_angle(np.arctan2(y, x) - yaw)).min()))


def heading_of(goal):
    return float(np.arctan2(goal[1, 0], goal[0, 0]))
