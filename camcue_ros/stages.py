"""The stages of a query, and what they hand on to each other."""

from dataclasses import dataclass, field
from typing import Protocol

from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.query import Alternative, ImaginedView, Query
from camcue_ros.scene.landmark import Landmark
from camcue_ros.scene.scene import Scene
from camcue_ros.views.view import View


@dataclass(eq=False)
class QueryContext:
    """One query's state. Any stage may add to it."""

    query: Query
    scene: Scene
    intrinsics: Intrinsics  # of the imagined camera
    details: dict[str, str] = field(default_factory=dict)  # reported in the evidence
    focus: tuple[Image, ...] = ()  # real crops of the object asked about, best first
    first_pass: object | None = None  # the learned grounder's cache, for the answerer's second pass


@dataclass(frozen=True, eq=False)
class Grounding:
    camera_pose: Pose
    confidence: float
    method: str
    alternatives: tuple[Alternative, ...] = ()
    understood: str = ""
    unused_words: tuple[str, ...] = ()
    landmarks: tuple[Landmark, ...] = ()
    astray: float = 0.0  # the chance that the true pose is near neither this one nor an alternative


@dataclass(frozen=True, eq=False)
class Imagination:
    view: ImaginedView
    trust: float  # from 0 to 1
    method: str
    context_views: tuple[View, ...]  # the real frames behind it, most useful first


@dataclass(frozen=True, eq=False)
class Answer:
    text: str
    confidence: float
    method: str
    landmarks: tuple[Landmark, ...] = ()
    allows_for_pose: bool = False  # False: the confidence supposes that the pose is right


class Grounder(Protocol):
    def ground(self, context: QueryContext) -> Grounding:
        """Raises NotUnderstoodError or NotFoundError."""
        ...


class Answerer(Protocol):
    def answer(self, context: QueryContext, grounding: Grounding, imagination: Imagination) -> Answer | None:
        """None passes the question to the next answerer."""
        ...
