"""A map that came from outside, in the indexer's place. There is nothing to perceive."""

import math
from itertools import count

from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.object_map.edits import Edits
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.progress import Progress, silent
from camcue_ros.views.scene import Scene, Wanted

_WIDTH, _HEIGHT, _DEGREES = 640, 480, 70.0  # an ordinary camera's


class SuppliedMap:
    is_current, indexed, fault, from_world = True, 0, "", None

    def __init__(self, settings: Settings, object_map: ObjectMap) -> None:
        degrees = settings.camera.field_of_view or _DEGREES
        self._camera = Intrinsics.from_field_of_view(_WIDTH, _HEIGHT, math.radians(degrees))
        self._supplied = self._map = object_map
        self._ids = count(max((item.id for item in object_map.objects), default=0) + 1)
        self.edits = Edits()

    def edit(self, edits: Edits) -> None:
        self.edits = edits
        self._map = self._supplied.with_objects(edits.over(self._supplied.objects, lambda _: False))

    def new_id(self) -> int:
        return next(self._ids)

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
