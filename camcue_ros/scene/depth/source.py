"""Depth for each keyframe, kept up to date as keyframes come and go."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.progress import Progress, silent
from camcue_ros.scene.depth.measured import mend
from camcue_ros.scene.view import View


class DepthSource:
    def __init__(self, settings: Settings, cache: AttachmentCache) -> None:
        self._max_range = settings.depth.max_range
        self._views: dict[int, View] = {}

    def views(self, keyframes: Sequence[Keyframe], progress: Progress = silent) -> list[View]:
        """One view for each keyframe, in order."""
        self._views = {keyframe.id: self._view(keyframe) for keyframe in progress(keyframes, "Depth")}
        return list(self._views.values())

    def prepare_one(self, keyframes: Sequence[Keyframe]) -> bool:
        """Do one keyframe's pending work. False when none is left."""
        for keyframe in keyframes:
            if keyframe.id not in self._views:
                self._views[keyframe.id] = self._view(keyframe)
                return True
        return False

    def _view(self, keyframe: Keyframe) -> View:
        view = self._views.get(keyframe.id)
        if view is not None and view.image is keyframe.image:
            return view if view.keyframe is keyframe else View(keyframe, view.depth, view.measured)
        if keyframe.depth is None:
            return View(keyframe, np.full(keyframe.image.shape[:2], 2.5, np.float32), measured=False)
        return View(keyframe, mend(keyframe.depth, keyframe.image, keyframe.intrinsics, self._max_range))
