"""The view that the second pass is given, drawn from an example's context views as at a query."""

import itertools
from dataclasses import replace
from functools import lru_cache

from camcue_ros.answering.vlm import without_filler
from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe, PosedFrame
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.perception.depth.source import DepthSource
from camcue_ros.query import ImaginedView
from camcue_ros.synthesis.imaginer import Imaginer
from camcue_ros.views.view import View

SECOND = 10**9  # a frame's stamp is its place in a list, in seconds


class ImaginedViews:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._imaginer = Imaginer(settings)
        self._depth = DepthSource(settings, AttachmentCache(settings.cache_path))
        self._ids = itertools.count()
        self._views = lru_cache(1)(self._with_depth)

    def draw(self, example: Example, camera_pose: Pose) -> ImaginedView:
        """Of the target, only the camera's intrinsics are used."""
        assert example.target and example.target.camera
        return self._imaginer.draw(
            self._views(example.context), camera_pose, example.target.camera.intrinsics
        )

    def _with_depth(self, shots: tuple[Shot, ...]) -> list[View]:
        frames = [frame_of(shot, place, self._settings) for place, shot in enumerate(shots)]
        return self._depth.views([Keyframe(id=next(self._ids), **vars(frame)) for frame in frames])


def as_shown(view: ImaginedView) -> Image:
    return without_filler(view) if view.seen.any() else view.image


def frame_of(shot: Shot, place: int, settings: Settings) -> PosedFrame:
    return (shot if settings.input.use_depth else replace(shot, depth=None)).posed_frame(place * SECOND)
