"""A map that came from outside, in the indexer's place. There is nothing to perceive."""

import math

from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.journal import Journal
from camcue_ros.object_map.history import History
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject
from camcue_ros.progress import Progress, silent
from camcue_ros.views.scene import Scene, Wanted

_WIDTH, _HEIGHT, _DEGREES = 640, 480, 70.0  # an ordinary camera's


class SuppliedMap:
    is_current, indexed, fault, from_world = True, 0, "", None

    def __init__(self, settings: Settings, object_map: ObjectMap) -> None:
        degrees = settings.camera.field_of_view or _DEGREES
        self._camera = Intrinsics.from_field_of_view(_WIDTH, _HEIGHT, math.radians(degrees))
        self._supplied = self._map = object_map
        self.history = History.of(Journal())

    def edit(self, history: History) -> None:
        self.history, self._map = history, self._supplied
        if history.steps:  # an object that its author has since taken out of the file is gone
            self._map = self._supplied.with_objects(
                history.edits.over(self._supplied.objects, lambda *_: True, self._supplied.fixed_ids)
            )

    def entry(self, identity: int) -> MapObject | None:
        return self._map.by_id(identity)

    @property
    def own_names(self) -> list[str]:
        return [name for item in self._map.objects for name in item.own_names]

    def scene(self, wanted: Wanted | None = None, progress: Progress = silent) -> Scene:
        return Scene(self._map, self._camera)

    def finish(self, progress: Progress = silent) -> None:
        pass

    def step(self) -> bool:
        return False

    def warm_up(self) -> None:
        pass
