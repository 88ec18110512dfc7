"""What the node holds between configuration and clean-up."""

import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header

from camcue_ros.config import Settings
from camcue_ros.errors import BusyError, InvalidQueryError, ModelError, NoFramesError, SensorError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert
from camcue_ros.memory.memory import Memory
from camcue_ros.query import Query, Result
from camcue_ros.report.picture import draw_result
from camcue_ros.ros.archive import Archive
from camcue_ros.ros.grids import Grids
from camcue_ros.ros.inputs import Inputs
from camcue_ros.ros.messages import from_pose
from camcue_ros.ros.outputs import Outputs, imagined_frame
from camcue_ros.ros.replies import STILL_INDEXING, explain
from camcue_ros.ros.room_outputs import RoomOutputs
from camcue_ros.ros.worker import Job
from camcue_ros.sensors.intake import Intake
from camcue_ros.views.scene import Scene

if TYPE_CHECKING:
    from camcue_ros.map_editor import MapEditor
    from camcue_ros.object_map.map import ObjectMap
    from camcue_ros.pipeline import Pipeline

_Outcome = TypeVar("_Outcome")
_MAX_FRAME_NAME = 256
_RETRY_SECONDS = 60.0


class Session:
    """`intake`, `inputs` and `grids` belong to the executor's thread, and the pipeline to the worker's."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.settings = settings
        self.memory = Memory(settings.memory)
        self.archive = Archive(settings, self.memory, node.get_fully_qualified_name())
        self.intake = Intake(settings, self.memory, self.archive.origin)
        self.inputs = Inputs(node, settings.input, self.intake, imagined_frame(node))
        self.grids = Grids(node, settings, self.intake, self.memory)
        self.outputs = Outputs(node, settings)
        self.room = RoomOutputs(node, self.outputs)
        self._pipeline: Pipeline | None = None
        self._index_problem, self._retry_at = "", 0.0
        self._frames_set_aside = 0
        self.indexed = 0  # keyframes, when the worker last looked
        self._is_idle, self._last_work = False, uuid.uuid4()
        self.from_world: Pose | None = None  # to the map's frame, where the world is not upright

    @property
    def readiness(self) -> str:
        """One of loading, indexing and ready."""
        if self._is_idle and self.indexed == len(self.memory):
            return "ready"
        return "indexing" if self.indexed else "loading"

    @property
    def revision(self) -> str:
        """Changes with the keyframes, and with any work that may have changed the map."""
        return f"{self.memory.snapshot().revision}-{self._last_work}"

    def problems(self) -> list[str]:
        """Everything that is wrong now, each with its cause and remedy. For the executor's thread."""
        slow_work = filter(None, [self._index_problem, self.archive.problem])
        return [*self.intake.status().problems, *self.inputs.problems(), *self.grids.problems, *slow_work]

    def in_world(self, message: PoseStamped) -> Pose | None:
        """A request's pose by the latest TF; None if it gives none. For the executor's thread."""
        frame, world = message.header.frame_id.strip(), self.settings.world_frame
        if not frame and message.pose == PoseMessage():
            return None
        if not 0 < len(frame) <= _MAX_FRAME_NAME:
            raise InvalidQueryError(
                f"The pose's header.frame_id names no frame. Give one, such as {world!r}."
            )
        try:
            pose = from_pose(message.pose)
            return self.intake.lookup(world, frame) @ pose
        except ValueError:
            raise InvalidQueryError(
                "The pose is not usable. Give finite numbers and a unit quaternion."
            ) from None
        except SensorError as error:
            raise InvalidQueryError(f"The pose cannot be placed. {error}") from None

    def wait_limit(self) -> Callable[[], bool]:
        """Return a test of whether a query that arrives now has waited too long for the index.

        While frames keep arriving, `detector.query_seconds` limits the wait instead. The index may then never
        be whole, so that asking again would not help.
        """
        deadline, newest = time.monotonic() + self.settings.node.max_wait, self.memory.newest_id
        return lambda: (
            time.monotonic() > deadline
            and self.indexed < len(self.memory)
            and self.memory.newest_id == newest
        )

    # The rest runs on the worker's thread.

    def answer(
        self,
        query: Query,
        job: Job,
        on_stage: Callable[[str], None],
        publish_goal: bool,
        is_overdue: Callable[[], bool],
    ) -> tuple[Header, Result]:
        """Run the query and publish its result.

        It raises BusyError if `is_overdue` between two steps of indexing. It does not answer from the map
        so far, whose unchecked objects would give more answers that are sure and wrong.
        """
        pipeline = self._loaded_pipeline()

        def begin_stage(name: str) -> None:
            job.stop_if_cancelled()
            on_stage(name)

        def progress(items: Iterable[_Outcome], label: str, total: int | None = None) -> Iterator[_Outcome]:
            said = ""
            for item in items:
                job.stop_if_cancelled()
                self.indexed = pipeline.indexed
                doing = f"{label.lower()}; indexed {self.indexed} of {len(self.memory)}"
                if is_overdue():
                    raise BusyError(f"{STILL_INDEXING} ({doing}). Ask again, or raise node.max_wait.")
                if said != (said := doing):
                    on_stage(f"scene: {doing}")
                yield item

        self._review()
        with self.memory.held():  # frames keep arriving, and each would make the scene anew
            result, scene = pipeline.ask(query, begin_stage, self.grids.placed, progress), pipeline.scene()
        self._note_work(pipeline)
        picture = draw_result(result, scene)
        job.stop_if_cancelled()  # a withdrawn query must not send a planner its goal
        header = self.outputs.publish_result(result, scene, picture)
        if publish_goal:
            self.outputs.publish_goal(header, result, scene, _robots_floor(scene.object_map))
        if self.room.is_due:
            self.room.show(scene)
        return header, result

    def with_map(self, work: Callable[["MapEditor"], _Outcome]) -> tuple[Header, _Outcome]:
        """List or edit the object map, and show what that changed. The header is that of its objects."""
        pipeline = self._loaded_pipeline()
        self._review()
        with self.memory.held():
            outcome = work(pipeline.objects)
            self.room.show(scene := pipeline.scene())
        self._note_work(pipeline)
        return self.outputs.map_header(scene.from_world), outcome

    def scene(self) -> Scene:
        """As it is now, with no search for objects."""
        pipeline = self._loaded_pipeline()
        self._review()
        with self.memory.held():
            scene = pipeline.scene()
        self.from_world = scene.from_world
        return scene

    def at_eye_level(self, camera_pose: Pose) -> Pose:
        """Raised to a standing person's eyes, on the robot's storey."""
        scene = self.scene()
        raised = scene.upright(camera_pose).copy()
        raised[2, 3] = _robots_floor(scene.object_map) + self.settings.camera.standing_height
        return invert(scene.upright(np.eye(4))) @ raised

    def load(self, name: str) -> str:
        outcome = self.archive.load(name)
        self._forget_room()
        return outcome

    def clear(self) -> str:
        self.archive.clear()
        self._forget_room()
        return "The memory is empty."

    def idle(self) -> bool:
        """One step of the work that makes later queries quick. False when none is left."""
        self._review()
        if time.monotonic() < self._retry_at:
            return False
        try:
            pipeline = self._loaded_pipeline()
            with self.memory.held():
                is_edited = pipeline.objects.refresh()  # by another program that has the same file open
                more = pipeline.index_one() or is_edited
                if (pipeline.has_scene or not more) and self.room.is_due:
                    with suppress(NoFramesError):  # colour alone gives no cloud until the robot moves
                        self.room.show(pipeline.scene())
        except Exception as error:
            self._index_problem = f"Frames are remembered but not indexed. {explain(error)[1]}"
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            raise
        self._index_problem, self.indexed, self._is_idle = pipeline.fault, pipeline.indexed, not more
        if more:
            self._note_work(pipeline)
        return more

    def close(self) -> None:
        """Save, and free the models."""
        self.archive.autosave()
        if self._pipeline is not None:
            self._pipeline.close()

    def _loaded_pipeline(self) -> "Pipeline":
        if self._pipeline is None:
            try:
                from camcue_ros.pipeline import Pipeline  # torch takes seconds, and frames arrive meanwhile
            except ImportError as error:
                raise ModelError(
                    f"{sys.executable} cannot load the models: {error}. Activate the environment that holds "
                    "requirements/core.txt before starting the node."
                ) from error
            self._pipeline = Pipeline(self.settings, self.memory)
            self._pipeline.objects.keep_in(self.archive.journals)
        return self._pipeline

    def _note_work(self, pipeline: "Pipeline") -> None:
        self.indexed, self._last_work = pipeline.indexed, uuid.uuid4()
        self.from_world = pipeline.from_world

    def _review(self) -> None:
        """Part the frames of two maps before anything is made of them."""
        self.archive.review()
        before, self._frames_set_aside = self._frames_set_aside, self.archive.origin.frames_set_aside
        if self._frames_set_aside not in (0, before):
            self._forget_room()

    def _forget_room(self) -> None:
        self.outputs.erase()
        self.room.erase()


def _robots_floor(known: "ObjectMap") -> float:
    """The world's z at the floor of the robot's storey."""
    level = 0 if known.robot_camera_pose is None else known.level_at(known.robot_camera_pose[:3, 3])
    return known.levels[level].floor_plan.floor_z
