"""Scenes of flat, patterned panels, whose picture from any camera is known exactly."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.views.view import View

CAMERA = Intrinsics.from_field_of_view(96, 72, np.radians(70))
_ids = count()


@dataclass(frozen=True)
class Panel:
    """The plane where coordinate `axis` is `at`, within `reach` of `centre` in every coordinate."""

    axis: int
    at: float
    colour: tuple
    centre: tuple = (0, 0, 0)
    reach: float = 30.0


WALL = Panel(0, 3.0, (90, 120, 150))
FLOOR = Panel(2, 0.0, (140, 110, 80))
BOARD = Panel(0, 1.5, (210, 45, 45), centre=(1.5, 0, 1), reach=0.3)


def at(x=0.0, y=0.0, z=1.0, yaw=0.0, pitch=0.0):
    """A camera pose, by default facing the wall and the board. Angles are in degrees."""
    return camera_at((x, y, z), np.radians(yaw), np.radians(pitch))


def photograph(panels, camera_pose, camera=CAMERA):
    """The image and the depth."""
    rays = camera.directions() @ camera_pose[:3, :3].T
    image, depth = np.zeros(rays.shape), np.full(rays.shape[:2], np.inf)
    for panel in panels:
        reach = (panel.at - camera_pose[panel.axis, 3]) / (rays[..., panel.axis] + 1e-12)
        points = camera_pose[:3, 3] + rays * reach[..., None]
        hit = (reach > 0) & (reach < depth) & (np.abs(points - panel.centre).max(-1) < panel.reach)
        pattern = 20 * np.sin(5 * points[hit]) + 15 * np.sin(7 * points[hit][:, [1, 2, 0]])
        image[hit], depth[hit] = panel.colour + pattern, reach[hit]
    return image.round().astype(np.uint8), np.where(np.isfinite(depth), depth, 0).astype(np.float32)


def make_view(image, depth, camera_pose, camera=CAMERA, measured=True):
    """Each view is newer than those made before it."""
    number = next(_ids)
    keyframe = Keyframe(
        id=number,
        stamp_ns=number,
        image=image,
        intrinsics=camera,
        camera_pose=camera_pose,
        depth=depth if measured else None,
    )
    return View(keyframe, depth, measured)


def view_of(panels, camera_pose, camera=CAMERA, measured=True):
    return make_view(*photograph(panels, camera_pose, camera), camera_pose, camera, measured)


def psnr(first, second):
    return 10 * np.log10(255**2 / max(np.square(first.astype(float) - second).mean(), 1e-6))


def is_board(image):
    return image[..., 0].astype(int) - image[..., 2] > 110
