"""Which way a request's pose looks, when it is given in a frame whose z axis points forward."""

import re

import numpy as np
from geometry_msgs.msg import PoseStamped

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import to_target_pose
from camcue_ros.ros.messages import from_pose

# REP-155's gaze frames, and REP-103's optical ones. Either may have a prefix such as robot1/.
_Z_FORWARD = re.compile(r"(^|/)gaze_[^/]+$|_optical(_|$)")


def with_x_forward(given: PoseStamped, placed: Pose, to_upright: Pose | None) -> Pose:
    """Return `placed`, which is `given` in the world frame, with x along the way that it is meant to look.

    In a gaze or an optical frame, a pose looks along its z axis, as the frame does. The exception is one that
    is nearer level with x forward, as is any x-forward pose that was only transformed into that frame.
    """
    if not _Z_FORWARD.search(given.header.frame_id.strip()):
        return placed
    upright = placed if to_upright is None else to_upright @ placed
    # A level camera's sideways axis is horizontal. That axis is x with z forward, and y with x forward.
    x_tilt, y_tilt = np.abs(upright[2, :2])
    is_unturned = np.allclose(from_pose(given.pose)[:3, :3], np.eye(3), atol=1e-3)
    return to_target_pose(placed) if is_unturned or x_tilt < y_tilt else placed
