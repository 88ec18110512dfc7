"""The stages of a query, and the frozen values that they hand on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.grounding.aims import Aim
from camcue_ros.language.request import Request
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject
from camcue_ros.query import Alternative, ImaginedView
from camcue_ros.views.scene import Scene
from camcue_ros.views.view import View

Details = Mapping[str, str]  # reported in the evidence


@dataclass(frozen=True, eq=False)
class Grounding:
    camera_pose: Pose
    confidence: float
    method: str
    alternatives: tuple[Alternative, ...] = ()
    understood: str = ""
    unused_words: tuple[str, ...] = ()
    landmarks: tuple[MapObject, ...] = ()
    astray: float = 0.0  # the chance that the true pose is near neither this one nor an alternative
    first_pass: object | None = None  # the learned grounder's cache, for the answerer's second pass
    details: Details = field(default_factory=dict)
    aims: tuple[Aim, ...] = ()  # what is gone to or faced, and any other bearing that the words give
    is_named_place: bool = False  # the pose is over a place that the user named
    short_by: float = 0.0  # metres by which the pose itself stops short of its aim, for lack of free floor


@dataclass(frozen=True, eq=False)
class Imagination:
    view: ImaginedView
    trust: float  # from 0 to 1
    method: str
    context_views: tuple[View, ...]  # the real frames behind it, most useful first
    details: Details = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Situation:
    """All that an answerer is handed."""

    request: Request
    scene: Scene  # the level that the pose is on
    building: ObjectMap  # every level
    grounding: Grounding
    imagination: Imagination | None  # None where there are no frames
    focus: tuple[Image, ...] = ()  # real crops of the object asked about, best first


@dataclass(frozen=True, eq=False)
class Answer:
    text: str
    confidence: float
    method: str
    landmarks: tuple[MapObject, ...] = ()
    allows_for_pose: bool = False  # False: the confidence supposes that the pose is right
    details: Details = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Deferral:
    """Passes the question to the next answerer."""

    focus: tuple[Image, ...] = ()
    details: Details = field(default_factory=dict)


class Grounder(Protocol):
    def ground(self, request: Request, scene: Scene) -> Grounding:
        """In a scene of one level. Raises NotUnderstoodError or NotFoundError."""
        ...


class Answerer(Protocol):
    def answer(self, situation: Situation) -> Answer | Deferral: ...
