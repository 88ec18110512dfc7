"""A question about some pictures, with its truth. The pictures stay on disk until they are needed."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image

from camcue_ros.errors import DatasetError
from camcue_ros.geometry.arrays import Array, Depth, Image
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.camcue.sample import Camera, Picture, Sample

DEPTH_UNIT = 0.001  # metres, in a 16-bit PNG


@dataclass(frozen=True, eq=False)
class Shot:
    """One picture, as a file or as a file's content."""

    image: Path | bytes
    camera: Camera | None = None
    depth: Path | None = None

    def content(self) -> bytes:
        return _content(self.image)

    def read(self) -> Image:
        return _decode(self.image, "RGB")

    def read_depth(self) -> Depth | None:
        return None if self.depth is None else _decode(self.depth, "I").astype(np.float32) * DEPTH_UNIT

    def posed_frame(self, stamp_ns: int = 0) -> PosedFrame:
        if self.camera is None:
            raise DatasetError("These pictures have no poses. Use a folder that `camcue curate` wrote.")
        return PosedFrame(
            stamp_ns=stamp_ns,
            image=self.read(),
            intrinsics=self.camera.intrinsics,
            camera_pose=self.camera.camera_pose,
            depth=self.read_depth(),
        )


@dataclass(frozen=True, eq=False)
class Example:
    """Examples that share a `target` are a group. Without a question, only the pose is asked for."""

    id: str
    context: tuple[Shot, ...]
    question: str = ""
    options: tuple[str, ...] = ()
    answer: str = ""  # one of the options, where given
    type: str = ""  # of the question
    viewpoint: str = ""
    style: str = ""  # of the viewpoint
    target: Shot | None = None  # the true view from the viewpoint
    scene: str = ""
    split: str = ""
    in_overall: bool = True  # a benchmark may score a type apart

    def sample(self, see: Callable[[Shot], Picture] = Shot.read) -> Sample:
        """What the network is given, with none of the truth."""
        cameras = tuple(shot.camera for shot in self.context if shot.camera)
        return Sample(tuple(map(see, self.context)), cameras, self.viewpoint, self.question, self.options)


def _content(file: Path | bytes) -> bytes:
    try:
        return file if isinstance(file, bytes) else file.read_bytes()
    except OSError as error:
        raise DatasetError(f"Cannot read {error.filename}: {error.strerror}. Restore the file.") from None


def _decode(file: Path | bytes, mode: str) -> Array:
    try:
        return np.array(PIL.Image.open(io.BytesIO(_content(file))).convert(mode))
    except (OSError, PIL.Image.DecompressionBombError):
        name = "A picture in the data set" if isinstance(file, bytes) else file
        raise DatasetError(f"{name} is damaged, or is no picture. Restore the file.") from None
