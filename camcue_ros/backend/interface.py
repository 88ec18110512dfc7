"""What an edge may ask of a pipeline, whether that is in this process or in a node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from camcue_ros.geometry.arrays import Array, Image, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import to_target_pose
from camcue_ros.object_map.objects import MapObject
from camcue_ros.progress import Progress, silent
from camcue_ros.query import Evidence, LandmarkUsed, Query


@dataclass(frozen=True, eq=False)
class Reply:
    answer: str
    confidence: float  # in the answer, or in the pose when nothing was asked
    frame_id: str  # the world frame, which every pose here is in
    camera_pose: Pose  # optical axes
    nav_goal: Pose | None  # of the base; None when no free floor is known
    evidence: Evidence
    view: Image | None  # the imagined view
    picture: Image | None  # the floor plan, context frames, view and answer in one
    seen: Mask | None = None  # False where no frame saw the surface, and the view's pixel is filler
    seconds: float = 0.0  # that the query took

    @property
    def target_pose(self) -> Pose:
        """The camera's place with x forward."""
        return to_target_pose(self.camera_pose)


@dataclass(frozen=True, eq=False)
class Status:
    frame_id: str
    keyframes: int  # 0 for a map file
    indexed: int  # the keyframes that have been searched for objects
    problems: tuple[str, ...]
    robot_camera_pose: Pose | None
    can_answer: bool  # False for a node with no frames yet
    revision: str  # changes whenever the overview may have
    map_frame_id: str  # of the objects and the overview: the world's, unless that is not upright
    map_origin: Pose  # of that frame, in the world


@dataclass(frozen=True, eq=False)
class Overview:
    """The remembered place, for drawing."""

    points: Array  # (n, 3) on what was seen; none for a map file
    colours: Array  # (n, 3) uint8
    path: Array  # (keyframes, 3) where each was taken, oldest first
    objects: tuple[MapObject, ...]
    floors: tuple[LandmarkUsed, ...]  # a flat box for each level, along its walls
    camera: Intrinsics  # the imagined one
    standing_height: float
    seated_height: float


class Objects(Protocol):
    """See `MapEditor`."""

    def find(self, phrase: str = "") -> list[MapObject]: ...
    def rename(self, identity: int, name: str) -> MapObject: ...
    def remove(self, identity: int) -> MapObject: ...
    def name(self, identity: int, name: str) -> MapObject: ...
    def name_place(self, name: str, position: Sequence[float], yaw: float = 0.0) -> MapObject: ...
    def undo(self) -> MapObject: ...


class Backend(Protocol):
    """One thread calls it. A refusal raises its CamCueError."""

    @property
    def objects(self) -> Objects: ...

    def ask(self, query: Query) -> Reply: ...

    def prepare(self, progress: Progress = silent) -> None:
        """Do now what the first query would wait for."""

    def status(self) -> Status: ...

    def overview(self, progress: Progress = silent) -> Overview:
        """As far as it is known, with no search for objects."""

    def frames(self, stamps_ns: Sequence[int]) -> list[Image]:
        """Those of them that are still remembered."""

    def best_frame(self, identity: int) -> Image | None:
        """With the object's box drawn in. None if no remembered frame shows it."""

    def keep_edits(self) -> str:
        """Return a sentence on where the edits are kept. Each is on disk before it is acknowledged."""

    def close(self) -> None: ...
