"""Pictures from all over a room, as a person scanning it by hand would take them."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.sim.render import render
from camcue_ros.sim.room import Room

_HEIGHTS = (1.2, 1.6)
_PITCHES = np.radians((-22.0, -6.0))
_ELBOW_ROOM = 0.2  # metres from walls and furniture
_LEAST_VIEW = 1.5  # metres to the wall ahead; nearer, a picture shows little else


def roam(room: Room, intrinsics: Intrinsics, count: int, rng: Generator) -> Iterator[PosedFrame]:
    grid = room.grid()
    places = grid[room.clearance(grid) > _ELBOW_ROOM]
    taken = 0
    while taken < count:
        place, yaw = rng.choice(places) + rng.uniform(-0.05, 0.05, 2), rng.uniform(-np.pi, np.pi)
        if room.within(room.area_at(place), place + _LEAST_VIEW * np.array([np.cos(yaw), np.sin(yaw)])):
            pose = camera_at((*place, room.floor_z + rng.uniform(*_HEIGHTS)), yaw, rng.uniform(*_PITCHES))
            drawn = render(room, pose, intrinsics)
            yield PosedFrame(
                stamp_ns=taken, image=drawn.image, intrinsics=intrinsics, camera_pose=pose, depth=drawn.depth
            )
            taken += 1
