"""Frames with poses, and the ones worth remembering."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.comparison import PosedDepth
from camcue_ros.memory.packed import Packed, shrunk, unpacked

Attachment = dict[str, Array]
THUMBNAIL_WIDTH = 96
_Value = TypeVar("_Value")


class Pixels(Generic[_Value]):
    """A dataclass field that takes an array or a `Packed` one, and always gives an array."""

    def __init__(self, optional: bool = False) -> None:
        self._optional = optional

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, pixels: _Value | Packed) -> None:
        vars(instance)[self._name] = pixels

    def __get__(self, instance: object, owner: type) -> _Value:
        if instance is None and not self._optional:
            raise AttributeError(self._name)  # which tells the dataclass that there is no default
        pixels: Any = None if instance is None else unpacked(vars(instance)[self._name])
        return pixels


@dataclass(frozen=True, eq=False, kw_only=True)
class PosedFrame:
    """An undistorted image, and where it was taken."""

    stamp_ns: int
    image: Pixels[Image] = Pixels()
    intrinsics: Intrinsics
    camera_pose: Pose
    depth: Pixels[Depth | None] = Pixels(optional=True)  # registered to `image`, and of its size
    camera: str = "camera"  # tells several cameras apart
    mount: Pose | None = None  # camera-to-base, where the robot's base is known

    @property
    def frame_key(self) -> tuple[str, int]:
        """Unlike a keyframe's id, it outlasts saving."""
        return self.camera, int(self.stamp_ns)

    @property
    def stored_image(self) -> Image | Packed:
        """As it is held, which costs no unpacking."""
        return vars(self)["image"]

    @property
    def stored_depth(self) -> Depth | Packed | None:
        return vars(self)["depth"]

    def packed(self) -> tuple[Packed, Packed | None]:
        """Its image and depth."""
        image, depth = self.stored_image, self.stored_depth
        return (
            image if isinstance(image, Packed) else Packed.image(image),
            depth if depth is None or isinstance(depth, Packed) else Packed.depth(depth),
        )

    def thumbnails(self) -> tuple[Image, Depth | None]:
        """Its image and depth, THUMBNAIL_WIDTH wide."""
        camera, depth = self.intrinsics.with_width(THUMBNAIL_WIDTH), self.stored_depth
        size = (camera.width, camera.height)
        return shrunk(self.stored_image, size), None if depth is None else shrunk(depth, size)

    def coarse(self) -> PosedDepth:
        """Return its thumbnail's depth, which is all unknown if it has none."""
        camera, stored = self.intrinsics.with_width(THUMBNAIL_WIDTH), self.stored_depth
        size = (camera.width, camera.height)
        depth = np.zeros(size[::-1], np.float32) if stored is None else shrunk(stored, size)
        return PosedDepth(camera, depth, self.camera_pose)


@dataclass(frozen=True, eq=False, kw_only=True)
class Keyframe(PosedFrame):
    """A remembered frame. A memory holds its pixels packed.

    `attachments` holds what models derived from it, keyed by the model. They are in the camera's own frame,
    so they stay true when loop closure moves the keyframe.
    """

    id: int  # higher for a newer one, and never reused by its memory
    attachments: dict[str, Attachment] = field(default_factory=dict)

    if TYPE_CHECKING:  # mypy takes an inherited field for what it accepts, not for what it gives
        image: Pixels[Image] = Pixels()
        depth: Pixels[Depth | None] = Pixels(optional=True)

    def moved(self, camera_pose: Pose) -> "Keyframe":
        """Unlike `dataclasses.replace`, it leaves the pixels packed."""
        return Keyframe(**{**vars(self), "camera_pose": camera_pose})
