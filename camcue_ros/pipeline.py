"""One query, stage by stage."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from camcue_ros.answering import answerability
from camcue_ros.answering.vantage import ground_question
from camcue_ros.config import Settings
from camcue_ros.follow_up import LastViewpoint
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.grounding.levels import ground
from camcue_ros.grounding.reference import wanted_for
from camcue_ros.language.request import Request, read_request
from camcue_ros.map_editor import MapEditor
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.methods import Methods
from camcue_ros.navigation import Goal, PlannerGrid, find_goal, with_tables
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.perception.supplied import SuppliedMap
from camcue_ros.progress import Progress, silent
from camcue_ros.query import Query, Result
from camcue_ros.results import StageClock, make_result
from camcue_ros.stages import Grounding, Situation
from camcue_ros.views.scene import Scene


class Pipeline:
    """Answers queries from a memory or a map. One thread calls it; others may add to the memory meanwhile."""

    def __init__(
        self, settings: Settings, memory: Memory | ObjectMap, cache_folder: Path | None = None
    ) -> None:
        self._settings, self._cache = settings, AttachmentCache(cache_folder)
        self._source = memory if isinstance(memory, Memory) else SuppliedMap(settings, memory)
        self._methods = Methods(settings, self._source, self._cache)
        self._last: LastViewpoint | None = None
        self.objects = MapEditor(lambda: self._methods.indexer)

    def ask(
        self,
        query: Query,
        on_stage: Callable[[str], None] | None = None,
        grids: Sequence[PlannerGrid] = (),
        progress: Progress = silent,
    ) -> Result:
        """`on_stage` hears each stage's name as it starts, and `progress` any indexing. Both may raise.

        The goal is one that a planner can reach in each of `grids`.
        """
        stage, methods, last = StageClock(on_stage), self._methods, self._last
        with stage("scene"):
            self.objects.refresh()
            request = read_request(query, methods.parser, methods.reader, methods.indexer.own_names)
            answerability.check_words(request, methods.asks_server)
            building = self._scene_for(request, progress)
        with (
            stage("ground"),
            request.own_names.in_errors(),
            answerability.premises_checked(request, building),
        ):
            grounding = self._ground(request, building)
            pose = grounding.camera_pose
            scene = building.on_level(building.object_map.level_at(pose[:3, 3]))
        with stage("select"):
            imagination = last.imagination_for(pose, building) if last else None
            views = [] if imagination or not scene.views else methods.imaginer.select(scene, pose)
        with stage("imagine"):
            imagination = methods.imaginer.imagine(scene, pose, views) if views else imagination
            self._last = LastViewpoint(request, building, grounding, imagination)
        with stage("answer"), request.own_names.in_errors():
            situation = Situation(request, scene, building.object_map, grounding, imagination)
            answer = answerability.answer(situation, methods.answerers)
        goal = self._goal(grounding, scene, grids) if request.has_viewpoint or grounding.landmarks else None
        result = make_result(query, situation, answer, goal, stage)
        return result if scene.from_world is None else result.moved(invert(scene.from_world))

    def scene(self, progress: Progress = silent) -> Scene:
        """The map and the views as they are now, with no search for objects."""
        self.objects.refresh()
        return self._methods.indexer.scene(progress=progress)

    @property
    def has_scene(self) -> bool:
        """Whether `scene` would cost nothing."""
        return self._methods.indexer.is_current

    @property
    def indexed(self) -> int:
        """How many keyframes need no more searching for objects."""
        return self._methods.indexer.indexed

    @property
    def fault(self) -> str:
        """Why the frames were last found not to fit together, and the remedy. Queries are then refused."""
        return self._methods.indexer.fault

    @property
    def from_world(self) -> Pose | None:
        """To the upright frame that the map is in. None where the world frame is upright."""
        return self._methods.indexer.from_world

    def index(self, progress: Progress = silent) -> None:
        """Do all the work that does not depend on the words now, so that queries need not."""
        self._methods.indexer.finish(progress)

    def index_one(self) -> bool:
        """One step of `index` or of `warm_up`. False when none was left."""
        has_frames = isinstance(self._source, Memory) and len(self._source) > 0
        return self._methods.indexer.step() or (has_frames and self._methods.warm_up_one())

    def warm_up(self) -> None:
        """Load the models that most queries need, so that the first is as quick as the rest."""
        while self._methods.warm_up_one():
            pass

    def close(self) -> None:
        """Free the models. A later query loads them again."""
        self._last, self._methods = None, Methods(self._settings, self._source, self._cache)
        gc.collect()
        Methods.release_gpu_memory()

    def _scene_for(self, request: Request, progress: Progress) -> Scene:
        wanted = wanted_for(request.things) if request.needs_objects else None
        scene = self._methods.indexer.scene(wanted, progress)
        return replace(scene, object_map=replace(scene.object_map, aliases=request.own_names.aliases))

    def _ground(self, request: Request, scene: Scene) -> Grounding:
        if request.query.camera_pose is not None:
            return Grounding(scene.upright(request.query.camera_pose), 1.0, "given")
        if not request.has_viewpoint:
            return ground_question(request, scene)
        again = self._last.grounding_for(request, scene) if self._last else None
        return again or ground(self._methods.grounder, request, scene)

    def _goal(self, grounding: Grounding, scene: Scene, grids: Sequence[PlannerGrid]) -> Goal | None:
        mount = self._source.snapshot().mount if isinstance(self._source, Memory) else None
        if (turn := scene.from_world) is not None:
            grids = [replace(g, origin=turn @ g.origin, robot=transform(turn, g.robot)) for g in grids]
        plan = with_tables(scene.object_map)
        return find_goal(grounding, mount, plan, self._settings.navigation.robot_radius, grids)
