"""One query, stage by stage."""

import gc
import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from camcue_ros.config import Settings
from camcue_ros.errors import InvalidQueryError, NoFramesError
from camcue_ros.follow_up import LastViewpoint
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.language.question.embedded_viewpoint import split_viewpoint
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory
from camcue_ros.methods import Methods
from camcue_ros.navigation import PlannerGrid, base_goal
from camcue_ros.perception.backlog import urgent
from camcue_ros.progress import Progress, silent
from camcue_ros.query import Evidence, Query, Result, StageRecord
from camcue_ros.scene.scene import Scene
from camcue_ros.stages import Answer, Grounding, Imagination, QueryContext

_Outcome = TypeVar("_Outcome")
_log = logging.getLogger(__name__)


class Pipeline:
    """Answers queries from a memory. One thread calls it; others may add to the memory meanwhile."""

    def __init__(self, settings: Settings, memory: Memory, cache_folder: Path | None = None) -> None:
        self._settings, self._memory = settings, memory
        self._cache = AttachmentCache(cache_folder)
        self._scene: Scene | None = None
        self._scene_revision: int | None = None  # of the memory; None once indexing has gone further
        self._keyframe_count = 0  # at that revision
        self._last: LastViewpoint | None = None

    def ask(
        self, query: Query, on_stage: Callable[[str], None] | None = None, grids: Sequence[PlannerGrid] = ()
    ) -> Result:
        """`on_stage` hears each stage's name as it starts, and may raise to stop the query.

        The goal is one that a planner can reach in each of `grids`.
        """
        query, stages, imaginer = _unfold(query), _Stages(on_stage), self._methods.imaginer

        scene = stages.run("scene", lambda: self._scene_for(query))
        context = QueryContext(query, scene, self.imagined_camera(scene))
        if self._last and self._last.serves(query, scene):
            grounding, imagination = self._last.reuse(context)
            stages.skip("ground", "select", "imagine")
        else:
            grounding = stages.run("ground", lambda: self._ground(context))
            views = stages.run("select", lambda: imaginer.select(context, grounding.camera_pose))
            imagination = stages.run(
                "imagine", lambda: imaginer.imagine(context, grounding.camera_pose, views)
            )
            self._last = LastViewpoint.of(context, grounding, imagination)
        answer = stages.run("answer", lambda: self._answer(context, grounding, imagination))

        if left_out := self._left_out():
            context.details["not_indexed"] = f"{left_out} of {self._keyframe_count} keyframes"
            _log.info(
                "%s are not indexed yet, so the query did without them.", context.details["not_indexed"]
            )
        camera_pose, radius = grounding.camera_pose, self._settings.navigation.robot_radius
        goal = base_goal(camera_pose, self._memory.snapshot().mount, scene.floor_plan, radius, grids)
        evidence = _evidence(context, grounding, imagination, answer, stages.seconds)
        confidence = _overall_confidence(query, grounding, answer)
        return Result(query, answer.text, confidence, camera_pose, imagination.view, goal, evidence)

    def scene(self, progress: Progress = silent) -> Scene:
        """The room as the memory holds it now."""
        snapshot = self._memory.snapshot()
        if not snapshot.keyframes or snapshot.camera_pose is None:
            raise NoFramesError("No frames are remembered yet. Let the robot look around first.")
        if self._scene is None or self._scene_revision != snapshot.revision:
            views = self._methods.depth.views_for_query(snapshot.keyframes, progress)
            if not any(view.has_depth for view in views):
                raise _no_depth(snapshot.keyframes)
            self._scene = Scene(views, self._methods.recogniser, snapshot.camera_pose, earlier=self._scene)
            self._scene_revision, self._keyframe_count, self._last = (
                snapshot.revision,
                len(snapshot.keyframes),
                None,
            )
        self._scene.move_robot(snapshot.camera_pose)
        return self._scene

    @property
    def has_scene(self) -> bool:
        """Whether `scene` would cost nothing."""
        return self._scene is not None and self._scene_revision == self._memory.snapshot().revision

    def imagined_camera(self, scene: Scene) -> Intrinsics:
        """The robot's own, unless `camera.field_of_view` is set."""
        robots, degrees = scene.views[-1].intrinsics, self._settings.camera.field_of_view
        return (
            Intrinsics.from_field_of_view(robots.width, robots.height, math.radians(degrees))
            if degrees
            else robots
        )

    def index(self, progress: Progress = silent) -> None:
        """Do all the work that does not depend on the words now, so that queries need not."""
        keyframes = self._memory.snapshot().keyframes
        self._methods.depth.views(keyframes, progress)
        for keyframe in progress(keyframes, "Detecting objects"):
            self._methods.recogniser.encode(keyframe)
        self._scene_revision = None
        self._map_room()

    def index_one(self) -> bool:
        """One step of `index`, `warm_up` or finding the common objects. False when none was left."""
        keyframes, methods = self._memory.snapshot().keyframes, self._methods
        is_done = methods.recogniser.has_encoded
        if waiting := [keyframe for keyframe in keyframes if not is_done(keyframe)]:
            methods.recogniser.encode(next(urgent(keyframes, is_done), waiting[0]))
        elif not methods.depth.prepare_one(keyframes):
            return bool(keyframes) and (methods.warm_up_one() or self._map_room() or self._survey_one())
        self._scene_revision = None
        return True

    def warm_up(self) -> None:
        """Load the models that most queries need, so that the first is as quick as the rest."""
        while self._methods.warm_up_one():
            pass

    def close(self) -> None:
        """Free the models. A later query loads them again."""
        self._scene = self._last = None
        vars(self).pop("_methods", None)
        gc.collect()
        Methods.release_gpu_memory()

    @cached_property
    def _methods(self) -> Methods:
        return Methods(self._settings, self._cache)

    def _scene_for(self, query: Query) -> Scene:
        """Each new viewpoint takes a share of the backlog, so that a node that is never idle catches up."""
        if self._scene and self._left_out() and not (self._last and self._last.serves(query, self._scene)):
            keyframes = [view.keyframe for view in self._scene.views]
            if self._methods.depth.lacking or any(urgent(keyframes, self._methods.recogniser.has_encoded)):
                self._scene_revision = None
        return self.scene()

    def _left_out(self) -> int:
        """How many keyframes the scene does without, for want of their depth or of their detections."""
        return self._methods.depth.lacking + (self._scene.unsearched if self._scene else 0)

    def _map_room(self) -> bool:
        """Whether that was still to do."""
        try:
            return self.scene().prepare()
        except NoFramesError:  # a query will say so
            return False

    def _survey_one(self) -> bool:
        return self.has_scene and self.scene().survey_one()

    def _ground(self, context: QueryContext) -> Grounding:
        if context.query.camera_pose is not None:
            return Grounding(context.query.camera_pose, 1.0, "given")
        return self._methods.grounder.ground(context)

    def _answer(self, context: QueryContext, grounding: Grounding, imagination: Imagination) -> Answer:
        if not context.query.question.strip():
            return Answer("", 1.0, "none")
        for answerer in self._methods.answerers:
            if answer := answerer.answer(context, grounding, imagination):
                return answer
        raise InvalidQueryError(
            "Geometry cannot decide this question. Set answering.method to auto, or ask where things are."
        )


class _Stages:
    """Announces and times each stage."""

    def __init__(self, on_stage: Callable[[str], None] | None) -> None:
        self._on_stage = on_stage
        self.seconds: dict[str, float] = {}

    def run(self, name: str, stage: Callable[[], _Outcome]) -> _Outcome:
        if self._on_stage:
            self._on_stage(name)
        start = time.perf_counter()
        outcome = stage()
        self.seconds[name] = time.perf_counter() - start
        return outcome

    def skip(self, *names: str) -> None:
        for name in names:
            self.run(name, lambda: None)


def _no_depth(keyframes: Sequence[Keyframe]) -> NoFramesError:
    if any(depth is not None and depth.any() for _, depth in map(Keyframe.thumbnails, keyframes)):
        remedy = "What was measured is out of range: check input.depth_scale and depth.max_range."
    else:
        remedy = "Without a sensor it comes from travel, not from turning: drive a metre, in good light."
    return NoFramesError(f"None of the {len(keyframes)} remembered frames has depth. {remedy}")


def _unfold(query: Query) -> Query:
    """Take the viewpoint out of a question such as "If I stand at the door, is the bin on my right?"."""
    if query.viewpoint.strip() or query.camera_pose is not None:
        return query
    viewpoint, question = split_viewpoint(query.question)
    if not viewpoint:
        raise InvalidQueryError(
            "The viewpoint is empty, and the question does not give one. Say where the camera is, as in "
            "'at the desk, facing the window' or 'from where you are', or give a pose."
        )
    return replace(query, viewpoint=viewpoint, question=question or query.question)


def _overall_confidence(query: Query, grounding: Grounding, answer: Answer) -> float:
    """From a wrong pose, an answer is no better than a guess."""
    wrong = grounding.astray if answer.allows_for_pose else 1 - grounding.confidence
    guess = min(answer.confidence, 1 / len(query.options)) if query.options else 0.0
    return (1 - wrong) * answer.confidence + wrong * guess


def _evidence(
    context: QueryContext,
    grounding: Grounding,
    imagination: Imagination,
    answer: Answer,
    seconds: dict[str, float],
) -> Evidence:
    measured = all(view.measured for view in context.scene.views)
    methods = {
        "scene": "measured depth" if measured else "estimated depth",
        "ground": grounding.method,
        "select": "coverage",
        "imagine": imagination.method,
        "answer": answer.method,
    }
    landmarks = dict.fromkeys(landmark.summary() for landmark in (*grounding.landmarks, *answer.landmarks))
    return Evidence(
        pose_confidence=grounding.confidence,
        alternatives=grounding.alternatives,
        view_trust=imagination.trust,
        understood=grounding.understood,
        unused_words=grounding.unused_words,
        landmarks=tuple(landmarks),
        context_stamps_ns=tuple(view.keyframe.stamp_ns for view in imagination.context_views),
        stages=tuple(StageRecord(name, methods[name], spent) for name, spent in seconds.items()),
        details=context.details,
    )
