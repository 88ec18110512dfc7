"""What the network reads, in training and at a query alike. A batch is a list of samples."""

from dataclasses import dataclass
from typing import TypeAlias

from torch import Tensor

from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.models.backbones.choices import BE_BRIEF, letter_reply, list_options

SECOND_PROMPT = "This is the view from that viewpoint. Answer the question."

Picture: TypeAlias = Image | Tensor  # or its (rows, columns, width) visual tokens, where they are cached


@dataclass(frozen=True, eq=False)
class Camera:
    intrinsics: Intrinsics
    camera_pose: Pose


@dataclass(frozen=True, eq=False)
class Sample:
    """Poses are in any one world frame, in metres."""

    images: tuple[Picture, ...]  # the context views
    cameras: tuple[Camera, ...] = ()  # one for each image, or none
    viewpoint: str = ""
    question: str = ""
    options: tuple[str, ...] = ()
    # The rest is for training.
    answer: str = ""  # one of the options, where given
    camera_pose: Pose | None = None  # of the viewpoint
    target_image: Picture | None = None  # with one, the second pass gives the answer, not the first

    def __post_init__(self) -> None:
        if (self.cameras or self.camera_pose is not None) and len(self.cameras) != len(self.images):
            raise ValueError("a sample with poses needs one camera for each image")
        if self.answer and self.options and self.answer not in self.options:
            raise ValueError(f"the answer {self.answer!r} is not among the options")

    @property
    def listed_options(self) -> list[str]:
        """Sorted, so that the caller's order changes neither the pose nor the answer."""
        return sorted(self.options)

    @property
    def viewpoint_text(self) -> str:
        """Comes before the views, so that its states depend on nothing else and training can cache them."""
        return f"Viewpoint: {self.viewpoint.strip()}\n" if self.viewpoint.strip() else ""

    @property
    def question_text(self) -> str:
        instruction = list_options(self.listed_options) if self.options else BE_BRIEF
        return f"Question: {self.question.strip()}{instruction}" if self.question.strip() else ""

    @property
    def reply(self) -> str:
        return letter_reply(self.listed_options.index(self.answer)) if self.options else self.answer
