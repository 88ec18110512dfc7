"""Frames from a camera on its side or upside down, turned upright, as models and people expect them."""

from dataclasses import replace

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import PosedFrame

_QUARTER: Pose = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], np.float64)
_LEAST_UPRIGHT = 0.5  # of an edge of the image; a camera that looks straight down has no top


def quarter_turns(up: Array) -> int:
    """How often an image must be turned anticlockwise to bring `up`, in the optical frame, to its top."""
    tops = np.array([-up[1], up[0], up[1], -up[0]])
    return int(tops.argmax()) if tops.max() > _LEAST_UPRIGHT else 0


def rolled_pose(pose: Pose, turns: int) -> Pose:
    return pose @ np.linalg.matrix_power(_QUARTER, turns) if turns else pose


def rolled(frame: PosedFrame, turns: int) -> PosedFrame:
    if not turns:
        return frame
    camera = frame.intrinsics
    for _ in range(turns):
        camera = Intrinsics(
            camera.height, camera.width, camera.fy, camera.fx, camera.cy, camera.width - 1 - camera.cx
        )
    return replace(
        frame,
        image=np.ascontiguousarray(np.rot90(frame.image, turns)),
        depth=None if frame.depth is None else np.ascontiguousarray(np.rot90(frame.depth, turns)),
        intrinsics=camera,
        camera_pose=rolled_pose(frame.camera_pose, turns),
        mount=None if frame.mount is None else rolled_pose(frame.mount, turns),
    )
