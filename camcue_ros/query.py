"""What goes into the pipeline and what comes out."""

from dataclasses import dataclass, field, replace

import numpy as np

from camcue_ros.errors import InvalidQueryError
from camcue_ros.geometry.arrays import Depth, Image, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics

MAX_TEXT_LENGTH = 2000
MAX_OPTIONS = 26
MAX_OPTION_LENGTH = 200
MAX_COORDINATE = 1e8  # metres: room for Earth-fixed frames


@dataclass(frozen=True, eq=False)
class Query:
    """A viewpoint, in words or as a pose, and an optional question. Invalid ones cannot be made."""

    viewpoint: str = ""
    question: str = ""
    options: tuple[str, ...] = ()
    camera_pose: Pose | None = None  # replaces grounding

    def __post_init__(self) -> None:
        self._check_sizes()
        if self.camera_pose is not None:
            _check_pose(self.camera_pose)
        elif not self.viewpoint.strip() and not self.question.strip():
            raise InvalidQueryError(
                "The viewpoint is empty. Say where the camera is, as in 'at the desk, facing the window', "
                "or give a pose."
            )
        if self.options and not self.question.strip():
            raise InvalidQueryError("There are options but no question. Add the question, or drop them.")
        if not all(option.strip() for option in self.options):
            raise InvalidQueryError("An option is empty. Fill it in, or remove it.")

    def _check_sizes(self) -> None:
        sizes = [
            ("The viewpoint", len(self.viewpoint), MAX_TEXT_LENGTH, "characters"),
            ("The question", len(self.question), MAX_TEXT_LENGTH, "characters"),
            ("The list of options", len(self.options), MAX_OPTIONS, "entries"),
            ("An option", max(map(len, self.options), default=0), MAX_OPTION_LENGTH, "characters"),
        ]
        for name, size, limit, unit in sizes:
            if size > limit:
                raise InvalidQueryError(f"{name} has {size} {unit}. Shorten it to {limit} or fewer.")


def _check_pose(pose: Pose) -> None:
    if pose.shape != (4, 4) or not (np.abs(pose) < MAX_COORDINATE).all():
        raise InvalidQueryError(
            f"The pose is not finite. Give a 4x4 transform within {MAX_COORDINATE:g} m of the origin."
        )
    rotation = pose[:3, :3]
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) or np.linalg.det(rotation) < 0:
        raise InvalidQueryError("The pose's orientation is not a rotation. Build it from a unit quaternion.")


@dataclass(frozen=True, eq=False)
class ImaginedView:
    """What a camera at `camera_pose` would see."""

    image: Image
    intrinsics: Intrinsics
    camera_pose: Pose
    seen: Mask  # (height, width); False where no keyframe saw the surface and the pixel is filler
    depth: Depth | None = None
    similarity: float | None = None  # its expected SSIM with a real photograph, where the method can tell
    licence: str = ""  # a notice to show with it, where the model that drew it restricts its use


@dataclass(frozen=True)
class LandmarkUsed:
    """An upright box around an object that the result rests on, in the world frame."""

    name: str
    confidence: float
    centre: tuple[float, float, float]
    size: tuple[float, float, float]  # along `yaw`, across it, and up
    yaw: float


@dataclass(frozen=True, eq=False)
class Alternative:
    """Another pose that fits the words."""

    camera_pose: Pose
    confidence: float


@dataclass(frozen=True)
class StageRecord:
    name: str  # scene, ground, select, imagine or answer
    method: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """How a result came about."""

    pose_confidence: float
    alternatives: tuple[Alternative, ...]
    view_trust: float
    understood: str
    unused_words: tuple[str, ...]
    landmarks: tuple[LandmarkUsed, ...]
    context_stamps_ns: tuple[int, ...]
    stages: tuple[StageRecord, ...]
    details: dict[str, str] = field(default_factory=dict)

    def moved(self, motion: Pose) -> "Evidence":
        """In another frame. Its landmarks keep their sizes and headings."""
        alternatives = (replace(each, camera_pose=motion @ each.camera_pose) for each in self.alternatives)
        landmarks = (
            replace(each, centre=tuple((motion @ (*each.centre, 1))[:3].tolist())) for each in self.landmarks
        )
        return replace(self, alternatives=tuple(alternatives), landmarks=tuple(landmarks))


@dataclass(frozen=True, eq=False)
class Result:
    query: Query
    answer: str  # one of the options where given; empty when nothing was asked
    confidence: float  # in the answer, or when nothing was asked, in an errand's goal or else the pose
    camera_pose: Pose
    view: ImaginedView | None  # None from a map, which has no frames
    nav_goal: Pose | None  # base-to-world, x forward, level; None when no free floor is known
    evidence: Evidence
    goal_match: float = 1.0  # falls from 1 as the goal is moved far from the pose, to reach free floor

    @property
    def goal_confidence(self) -> float:
        """That `nav_goal` is the place meant."""
        return self.evidence.pose_confidence * self.goal_match

    def moved(self, motion: Pose | None) -> "Result":
        """In another frame."""
        if motion is None:
            return self
        return replace(
            self,
            camera_pose=motion @ self.camera_pose,
            view=self.view and replace(self.view, camera_pose=motion @ self.view.camera_pose),
            nav_goal=None if self.nav_goal is None else motion @ self.nav_goal,
            evidence=self.evidence.moved(motion),
        )
