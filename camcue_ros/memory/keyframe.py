"""Frames with poses, and the ones worth remembering."""

from dataclasses import dataclass, field

from camcue_ros.geometry.arrays import Array, Depth, Image, Pose
from camcue_ros.geometry.camera import Intrinsics

Attachment = dict[str, Array]


@dataclass(frozen=True, eq=False, kw_only=True)
class PosedFrame:
    """An undistorted image, and where it was taken."""

    stamp_ns: int
    image: Image
    intrinsics: Intrinsics
    camera_pose: Pose
    depth: Depth | None = None  # registered to `image`, and of its size
    camera: str = "camera"  # tells several cameras apart
    mount: Pose | None = None  # camera-to-base, where the robot's base is known


@dataclass(frozen=True, eq=False, kw_only=True)
class Keyframe(PosedFrame):
    """A remembered frame.

    `attachments` holds what models derived from it, keyed by the model. They are in the camera's own frame,
    so they stay true when loop closure moves the keyframe.
    """

    id: int  # never reused by its memory
    attachments: dict[str, Attachment] = field(default_factory=dict)
