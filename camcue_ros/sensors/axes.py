"""Whether a camera's frame is optical (z forward) or, as is common in simulators, has other axes."""

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import OPTICAL_TO_BODY

# The optical frame's pose in a camera's frame, by that frame's axes.
OPTICAL_IN: dict[str, Pose] = {
    "optical": np.eye(4),
    "body": OPTICAL_TO_BODY,
    "opengl": np.diag([1.0, -1, -1, 1]),
}


def looks_like_body(frame_pose: Pose) -> bool:
    """A camera's body frame has y level and z upward; its optical frame has y downward."""
    _, y_up, z_up = frame_pose[2, :3]
    return bool(abs(y_up) < 0.25 and z_up > 0.3)


def optical_in_frame(frame: str, frame_pose: Pose, setting: str) -> Pose:
    """The optical frame's pose in the images' frame."""
    if setting == "auto":
        setting = "body" if "optical" not in frame.lower() and looks_like_body(frame_pose) else "optical"
    return OPTICAL_IN[setting]


def facing_forward(frame_to_camera: Pose) -> Pose:
    """The pose of a depth sensor's optical frame, given that it looks about where the colour camera does."""
    x_forward, _, z_forward = frame_to_camera[2, :3]
    return frame_to_camera @ OPTICAL_TO_BODY if x_forward > max(z_forward, 0.7) else frame_to_camera
