"""A pipeline in this process, over one recording or map."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from camcue_ros.backend.interface import Overview, Reply, Status
from camcue_ros.backend.keeper import Keeper
from camcue_ros.backend.overview import best_frame_of, frames_at, overview_of
from camcue_ros.config import Settings
from camcue_ros.files import signature_of
from camcue_ros.geometry.arrays import Image
from camcue_ros.geometry.poses import invert
from camcue_ros.memory.memory import Memory, Snapshot
from camcue_ros.object_map.file import is_map_file, read_map
from camcue_ros.progress import Progress, silent
from camcue_ros.query import Query
from camcue_ros.recordings.nerfstudio import is_nerfstudio
from camcue_ros.recordings.sources import remember
from camcue_ros.report.picture import draw_result

if TYPE_CHECKING:
    from camcue_ros.pipeline import Pipeline


def open_pipeline(source: Path, settings: Settings) -> "Pipeline":
    """Open a recording, a saved memory or a map file as the commands do, with its edits kept on disk."""
    return LocalBackend(source, settings).pipeline


class LocalBackend:
    """A `Backend`. It publishes nothing."""

    def __init__(
        self,
        source: Path,
        settings: Settings,
        camera_info: Path | None = None,
        progress: Progress = silent,
        *,
        pictures: bool = False,
    ) -> None:
        """With `pictures`, each reply has its result picture."""
        signature = signature_of(source)  # first, so that a file replaced meanwhile is another's
        is_map = is_map_file(source) and not is_nerfstudio(source)
        known = read_map(source) if is_map else remember(source, settings, progress, camera_info)
        from camcue_ros.pipeline import Pipeline  # slow, so only once the source has been read

        self._settings, self._pictures = settings, pictures
        self.pipeline = Pipeline(settings, known, settings.cache_path)
        self.objects = self.pipeline.objects
        self._snapshot = known.snapshot() if isinstance(known, Memory) else Snapshot()
        self._keeper = Keeper(source, signature, settings, known)
        self.objects.keep_in(self._keeper.journals, self._keeper.journal_name)

    def ask(self, query: Query) -> Reply:
        start = time.perf_counter()
        result = self.pipeline.ask(query)
        return Reply(
            seconds=time.perf_counter() - start,
            answer=result.answer,
            confidence=result.confidence,
            frame_id=self._keeper.world_frame,
            camera_pose=result.camera_pose,
            nav_goal=result.nav_goal,
            evidence=result.evidence,
            view=result.view.image if result.view else None,
            seen=result.view.seen if result.view else None,
            picture=draw_result(result, self.pipeline.scene()) if self._pictures else None,
        )

    def prepare(self, progress: Progress = silent) -> None:
        self.pipeline.index(progress)
        for load in progress([self.pipeline.warm_up], "Loading the models"):
            load()

    def status(self) -> Status:
        """Its revision changes only with the edits."""
        pipeline, world = self.pipeline, self._keeper.world_frame
        return Status(
            frame_id=world,
            keyframes=len(self._snapshot.keyframes),
            indexed=pipeline.indexed,
            problems=tuple(filter(None, [pipeline.fault])),
            robot_camera_pose=self._snapshot.camera_pose,
            can_answer=not pipeline.fault,
            revision=self.objects.revision,
            map_frame_id=world if pipeline.from_world is None else f"{world}, turned upright",
            map_origin=np.eye(4) if pipeline.from_world is None else invert(pipeline.from_world),
        )

    def overview(self, progress: Progress = silent) -> Overview:
        return overview_of(self.pipeline.scene(progress), self._settings)

    def frames(self, stamps_ns: Sequence[int]) -> list[Image]:
        return frames_at(self.pipeline.scene(), stamps_ns)

    def best_frame(self, identity: int) -> Image | None:
        return best_frame_of(self.pipeline.scene(), self.objects, identity)

    def keep_edits(self) -> str:
        return (
            f"The edits are saved in {self._keeper.journals.path}, and come back when this source is opened."
        )

    def close(self) -> None:
        pass
