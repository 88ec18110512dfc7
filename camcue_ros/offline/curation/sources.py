"""Where a scene's frames, and what is known of its geometry, come from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.offline.curation.survey import survey
from camcue_ros.offline.curation.writers import GeometryWriter
from camcue_ros.pipeline import Pipeline
from camcue_ros.progress import Progress
from camcue_ros.recordings.sources import read_frames, remember
from camcue_ros.sim.roam import roam
from camcue_ros.sim.room import KINDS, Room, furnish

_CAMERA = Intrinsics.from_field_of_view(320, 240, math.radians(70))
_KINDS = (*KINDS, "flat")
_ROOMS_IN_A_FLAT = 3


class Source(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """The same in every run."""
        ...

    def check(self) -> None:
        """Raises CamCueError if not even one frame can be read."""
        ...

    def frames(self, progress: Progress) -> Iterable[PosedFrame]:
        """With depth."""
        ...

    def writer(self, progress: Progress) -> GeometryWriter: ...


@dataclass
class Simulation:
    """The seed also decides the kind."""

    seed: int
    count: int

    @property
    def name(self) -> str:
        return f"{self._kind.replace(' ', '_')}_{self.seed}"

    @property
    def identity(self) -> str:
        return f"simulation {self.seed}"

    def check(self) -> None:
        pass

    def frames(self, progress: Progress) -> Iterable[PosedFrame]:
        frames = roam(self._room, _CAMERA, self.count, np.random.default_rng(self.seed))
        return progress(frames, "Rendering", self.count)

    def writer(self, progress: Progress) -> GeometryWriter:
        return GeometryWriter([self._room], surveyed=False)

    @property
    def _kind(self) -> str:
        return _KINDS[self.seed % len(_KINDS)]

    @cached_property
    def _room(self) -> Room:
        is_flat = self._kind not in KINDS
        return furnish(self.seed, _ROOMS_IN_A_FLAT) if is_flat else furnish(self.seed, first=self._kind)


@dataclass
class Recording:
    """Its frames are the keyframes that a robot would keep, with estimated depth where none was measured."""

    path: Path
    settings: Settings
    camera_info: Path | None = None
    _pipeline: Pipeline | None = None

    @property
    def name(self) -> str:
        return self.path.resolve().stem

    @property
    def identity(self) -> str:
        return str(self.path.resolve())

    def check(self) -> None:
        next(read_frames(self.path, self.settings, self.camera_info), None)

    def frames(self, progress: Progress) -> Iterable[PosedFrame]:
        for view in self._opened(progress).scene(progress).views:
            yield PosedFrame(
                stamp_ns=view.keyframe.stamp_ns,
                image=view.image,
                intrinsics=view.intrinsics,
                camera_pose=view.camera_pose,
                depth=view.depth,
            )

    def writer(self, progress: Progress) -> GeometryWriter:
        pipeline = self._opened(progress)
        pipeline.index(progress)
        return GeometryWriter(survey(pipeline.objects.map()), surveyed=True)

    def _opened(self, progress: Progress) -> Pipeline:
        if self._pipeline is None:
            memory = remember(self.path, self.settings, progress, self.camera_info)
            self._pipeline = Pipeline(self.settings, memory, self.settings.cache_path)
        return self._pipeline
