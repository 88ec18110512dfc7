"""Images and cameras in the form that LVSM was trained on."""

from collections.abc import Sequence

import numpy as np
import PIL.Image

from camcue_ros.geometry.arrays import Array, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, make_pose
from camcue_ros.geometry.rays import plucker_rays
from camcue_ros.memory.keyframe import PosedFrame

_MARGIN = 1.35  # the farthest camera ends up at 1 / 1.35
_LEAST_EXTENT = 0.01  # metres; cameras closer together than this coincide, and their offsets are noise
_LEAST_AGREEMENT = 1e-3  # a mean of unit vectors shorter than this has no direction


def network_inputs(
    frames: Sequence[PosedFrame], camera_pose: Pose, intrinsics: Intrinsics, size: int, patch: int
) -> tuple[Array, Array]:
    """The frames' (views, size, size, 3) 8-bit squares, and their rays followed by the target's."""
    images = np.stack([square_image(frame.image, size, patch) for frame in frames])
    poses, squares = network_cameras(frames, camera_pose, intrinsics, size, patch)
    return images, np.stack([plucker_rays(pose, each) for pose, each in zip(poses, squares, strict=True)])


def network_cameras(
    frames: Sequence[PosedFrame], camera_pose: Pose, intrinsics: Intrinsics, size: int, patch: int
) -> tuple[Array, list[Intrinsics]]:
    """(views + 1, 4, 4) normalised poses and their squares' intrinsics, the target's last."""
    poses = normalise_poses(np.stack([*(frame.camera_pose for frame in frames), camera_pose]))
    return poses, [square_camera(each, size, patch) for each in (*(f.intrinsics for f in frames), intrinsics)]


def square_camera(intrinsics: Intrinsics, size: int, patch: int) -> Intrinsics:
    """The camera of `square_image`'s result."""
    width, height, left, top = _layout(intrinsics.width, intrinsics.height, size, patch)
    return intrinsics.resized(width, height).cropped(left, top, size, size)


def square_image(image: Image, size: int, patch: int) -> Image:
    """Scale the shorter side to `size`, and keep the central square."""
    width, height, left, top = _layout(image.shape[1], image.shape[0], size, patch)
    resized = PIL.Image.fromarray(image).resize((width, height), PIL.Image.Resampling.LANCZOS)
    return np.asarray(resized)[top : top + size, left : left + size]


def _layout(width: int, height: int, size: int, patch: int) -> tuple[int, int, int, int]:
    """The resized width and height, in whole patches, and the square's left and top."""
    scale = size / min(width, height)
    width, height = (max(size, round(int(scale * side) / patch) * patch) for side in (width, height))
    return width, height, (width - size) // 2, (height - size) // 2


def normalise_poses(camera_poses: Array) -> Array:
    """(n, 4, 4) poses, the target's last, in the frame of their mean camera and at unit scale."""
    relative = invert(make_pose(_mean_rotation(camera_poses), camera_poses[:, :3, 3].mean(0))) @ camera_poses
    relative[:, :3, 3] /= _MARGIN * max(np.abs(relative[:, :3, 3]).max(), _LEAST_EXTENT)
    return relative


def _mean_rotation(camera_poses: Array) -> Array:
    _, down, forward = camera_poses[:, :3, :3].mean(0).T
    right = np.cross(down, forward)
    if np.linalg.norm(right) < _LEAST_AGREEMENT:  # opposed cameras cancel out, so the target's axes serve
        return camera_poses[-1, :3, :3]
    right, forward = right / np.linalg.norm(right), forward / np.linalg.norm(forward)
    return np.stack([right, np.cross(forward, right), forward], axis=1)
