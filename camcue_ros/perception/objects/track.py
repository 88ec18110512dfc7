"""The detections of one physical thing, whatever names it attracts."""

from bisect import insort
from dataclasses import dataclass, field

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.surface import Observation, thinned
from camcue_ros.views.view import View

SAMPLE = 64  # points that stand for a track or a detection when they are compared
VOTERS = 12  # its best detections, which give a track its shape and its names
_SAMPLED = 3


@dataclass(eq=False)
class Track:
    detections: list[Detection]  # best first, one to a keyframe
    profile: Array  # the weight that its detections gave to each family of common names
    id: int = 0  # until it first enters the map
    first_seen_ns: int | None = None
    box: MapObject | None = None  # its shape and colours, with no name
    fitted_to: tuple[Detection, ...] = ()
    observations: dict[View, Observation] = field(default_factory=dict)  # of its place
    hit_rate: float = 1.0  # how often it was detected when in plain sight
    is_sought: bool = False  # found by looking for one noun
    is_gone: bool = False
    entry: MapObject | None = None  # None where no name fits it

    def add(self, seen: Detection) -> None:
        """Of two in one keyframe, the better stays."""
        twin = next((other for other in self.detections if other.view is seen.view), None)
        if twin is None or twin.quality < seen.quality:
            self.detections = [other for other in self.detections if other is not twin]
            insort(self.detections, seen, key=lambda each: -each.quality)

    @property
    def voters(self) -> tuple[Detection, ...]:
        return tuple(self.detections[:VOTERS])

    @property
    def weight(self) -> float:
        return sum(seen.quality for seen in self.detections[:VOTERS])

    @property
    def best_score(self) -> float:
        return max(seen.score for seen in self.detections[:VOTERS])

    @property
    def last_keyframe(self) -> int:
        return max(seen.view.keyframe.id for seen in self.detections)

    @property
    def sample(self) -> Array:
        """(SAMPLE, 3) points on it, which need no fit."""
        return thinned(np.concatenate([seen.points for seen in self.detections[:_SAMPLED]]), SAMPLE)
