"""Two visits to one simulated flat, and the ways in which the second may differ."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from support.messages import SECOND

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.sim.drive import drive
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish

CAMERA = Intrinsics.from_field_of_view(240, 180, math.radians(70))


@cache
def flat():
    return furnish(4, rooms=2)


@cache
def _tour(area):
    frames = drive(flat(), CAMERA, 1.0, 64) if area is None else _tour(None)
    return [f for f in frames if area is None or flat().area_at(f.camera_pose[:3, 3]) is flat().areas[area]]


def first_visit():
    return _tour(0)[::2]


def second_visit():
    """From between the first visit's poses."""
    return [replace(frame, stamp_ns=frame.stamp_ns + 1000 * SECOND) for frame in _tour(0)[1:16:2]]


def other_room():
    return [replace(frame, stamp_ns=frame.stamp_ns + 1000 * SECOND) for frame in _tour(1)[4:12]]


def in_map(motion, frames):
    return [replace(frame, camera_pose=motion @ frame.camera_pose) for frame in frames]


def without_depth(frames):
    return [replace(frame, depth=None) for frame in frames]


def at_dusk(frames):
    """Dim, warm, noisy, and lit from one side."""
    light = np.linspace(0.15, 0.6, CAMERA.width)[:, None] * (1.1, 0.9, 0.6)
    noise = np.random.default_rng(0).normal(0, 2, (CAMERA.height, CAMERA.width, 3))
    return [replace(f, image=(f.image * light + noise).clip(0, 255).astype(np.uint8)) for f in frames]


def rearranged(frames):
    room, random = flat(), np.random.default_rng(0)
    for name in ("sofa", "armchair", "chair", "coffee table", "dining table", "bookshelf", "floor lamp"):
        for item in room.named(name):
            room = room.moved(item, item.pose[:2, 3] + random.uniform(-0.8, 0.8, 2), item.yaw + 0.4)
    views = [render(room, frame.camera_pose, CAMERA) for frame in frames]
    return [replace(f, image=view.image, depth=view.depth) for f, view in zip(frames, views, strict=True)]
