"""What one camera sees of a room's items."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import wrap_angle, yaw_of
from camcue_ros.sim.render import render
from camcue_ros.sim.room import Room
from camcue_ros.sim.solids import Item

_PLAINLY_VISIBLE = 0.003  # of the picture
_WIDTH = 160
_NARROW, _WIDE = 1.2, 0.8  # zooms: an item at the picture's edge is neither shown nor hidden
_IN_FRONT = 0.3  # metres by which a real surface must be nearer than an item, to hide it


class Outlook:
    def __init__(self, room: Room, camera_pose: Pose, intrinsics: Intrinsics, depth: Depth | None = None):
        """`depth` is the real view's, where `room` is only a survey of it and lacks what hides things."""
        self.room, self.camera_pose, self.intrinsics = room, camera_pose, intrinsics
        self.position = camera_pose[:2, 3]
        narrow, wide = self._coverage(_NARROW, depth), self._coverage(_WIDE, None)
        self.shown = [room.items[index] for index in np.flatnonzero(narrow > _PLAINLY_VISIBLE)]
        self.hidden = [room.items[index] for index in np.flatnonzero(wide == 0)]
        self.share = dict(zip(room.items, narrow.tolist(), strict=True))  # of the picture

    def bearing(self, item: Item) -> float:
        """Degrees to the left of straight ahead."""
        x, y = item.centre[:2] - self.position
        return float(np.degrees(wrap_angle(np.arctan2(y, x) - yaw_of(self.camera_pose))))

    def in_this_room(self, items: Iterable[Item]) -> list[Item]:
        here = self.room.area_at(self.position)
        return [item for item in items if self.room.area_at(item.centre) is here]

    def _coverage(self, zoom: float, depth: Depth | None) -> Array:
        small = self.intrinsics.with_width(_WIDTH)
        zoomed = replace(small, fx=small.fx * zoom, fy=small.fy * zoom)
        drawn = render(self.room, self.camera_pose, zoomed)
        counted = drawn.instances >= 0
        if depth is not None:
            columns, rows = np.moveaxis(
                self.intrinsics.project(zoomed.directions()).round().astype(int), -1, 0
            )
            real = depth[rows.clip(0, depth.shape[0] - 1), columns.clip(0, depth.shape[1] - 1)]
            counted &= real > drawn.depth - _IN_FRONT
        return np.bincount(drawn.instances[counted], minlength=len(self.room.items)) / counted.size
