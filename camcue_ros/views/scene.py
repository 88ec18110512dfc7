"""What a query is answered from: the map, and the frames behind it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.geometry.boxes import crop
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import FrameKey, MapObject
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Wanted:
    """What a query needs looked up, beside the common objects."""

    nouns: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()  # to compare objects' looks with


@dataclass(frozen=True, eq=False)
class Scene:
    object_map: ObjectMap
    camera: Intrinsics  # the imagined one
    views_by_level: tuple[tuple[View, ...], ...] = ()  # each oldest first; none for a map file
    left_out: int = 0  # keyframes that the map does without as yet,
    keyframes: int = 0  # of this many
    from_world: Pose | None = None  # to the upright frame that all this is in, where the world is not upright
    building: "Scene | None" = None  # of which this is one level

    @property
    def whole(self) -> "Scene":
        """The scene with all its levels."""
        return self.building or self

    @property
    def is_perceived(self) -> bool:
        """Whether the map holds only what a camera saw, unlike a map file, which lists all there is."""
        return any(level.points is not None for level in self.object_map.levels)

    def upright(self, pose: Pose) -> Pose:
        """A pose in the world frame, in this scene's."""
        return pose if self.from_world is None else self.from_world @ pose

    @property
    def not_indexed(self) -> str:
        return f"{self.left_out} of {self.keyframes} keyframes" if self.left_out else ""

    @cached_property
    def views(self) -> tuple[View, ...]:
        return tuple(view for views in self.views_by_level for view in views)

    def on_level(self, index: int) -> "Scene":
        if len(self.object_map.levels) == 1:
            return self
        views = self.views_by_level[index : index + 1]
        return replace(self, object_map=self.object_map.on_level(index), views_by_level=views, building=self)

    def crops(self, item: MapObject, count: int, margin: float) -> tuple[Image, ...]:
        """The object in its best real frames, with `margin` times its size around it."""
        kept = [seen for seen in item.sightings if seen.frame in self._by_frame][:count]
        return tuple(crop(self._by_frame[seen.frame].image, seen.box, margin) for seen in kept)

    def views_showing(self, text: str, count: int) -> list[View]:
        """Those that best show what the text names; and for want of them, views from all along the tour."""
        scores = dict.fromkeys(self._by_frame, 0.0)
        words = dict.fromkeys(re.findall(r"\w{3,}", text.lower()))
        for item in (item for word in words for item in self.object_map.find(word)):
            for seen in (seen for seen in item.sightings if seen.frame in scores):
                scores[seen.frame] += item.confidence * seen.score
        best = [self._by_frame[key] for key in sorted(scores, key=lambda key: -scores[key]) if scores[key]]
        spread = np.linspace(0, len(self.views) - 1, min(count, len(self.views))).astype(int)
        return list(dict.fromkeys([*best, *(self.views[index] for index in spread)]))[:count]

    @cached_property
    def _by_frame(self) -> dict[FrameKey, View]:
        return {view.frame_key: view for view in self.views}
