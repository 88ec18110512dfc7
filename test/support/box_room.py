"""An empty room with one crate in it, drawn exactly and quickly, for tests of depth."""

from functools import cache

import cv2
import numpy as np

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import Keyframe

CAMERA = Intrinsics.from_field_of_view(96, 72, np.radians(70))
FLOOR, CEILING = -0.7, 1.9
ROOM = np.array([[-2.0, -2.2, FLOOR], [3.0, 2.2, CEILING]])
CRATE = np.array([[1.5, -0.5, FLOOR], [2.0, 0.3, FLOOR + 0.9]])


@cache
def _texture():
    noise = np.random.default_rng(0).standard_normal((256, 256)).astype(np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), 1.5)
    return smooth / smooth.std()


def draw(camera_pose, camera=CAMERA, bare=None):
    """The image and its depth. `bare` says which of the (..., 3) world points have no texture."""
    eye, rays = camera_pose[:3, 3], camera.directions() @ camera_pose[:3, :3].T + 1e-12
    exits = ((ROOM[:, None, None] - eye) / rays).max(0)
    slabs = (CRATE[:, None, None] - eye) / rays
    entries = slabs.min(0)
    on_crate = (entries.max(-1) < slabs.max(0).min(-1)) & (entries.max(-1) > 0)
    depth = np.where(on_crate, entries.max(-1), exits.min(-1))
    axis = np.where(on_crate, entries.argmax(-1), exits.argmin(-1))
    points = eye + rays * depth[..., None]
    u, v = (np.take_along_axis(points, (axis[..., None] + i) % 3, -1)[..., 0] * 30 + 128 for i in (1, 2))
    shade = cv2.remap(_texture(), u.astype(np.float32), v.astype(np.float32), cv2.INTER_LINEAR)
    if bare:
        shade[bare(points)] = 0
    colour = np.where(on_crate[..., None], (170, 70, 60), 110 + 25 * axis[..., None])
    return np.clip(colour + 25 * shade[..., None], 0, 255).astype(np.uint8), depth.astype(np.float32)


def keyframe_at(number, camera_pose, camera=CAMERA, measured=False, bare=None):
    image, depth = draw(camera_pose, camera, bare)
    return Keyframe(
        id=number,
        stamp_ns=number,
        image=image,
        intrinsics=camera,
        camera_pose=camera_pose,
        depth=depth if measured else None,
    )


def share_within(depth, truth, tolerance):
    return (np.abs(depth - truth) < tolerance * truth).mean()
