"""Listing the object map, and correcting it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from camcue_ros.errors import NotFoundError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.language.own_names import OwnNames
from camcue_ros.object_map import edits
from camcue_ros.object_map.colours import named_colours
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import plain_name
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.perception.indexer import Indexer
from camcue_ros.perception.supplied import SuppliedMap
from camcue_ros.query import Query
from camcue_ros.views.scene import Wanted

_COLOURED = 0.25  # the share of an object that must have a colour for it to be called so


class MapEditor:
    """Each edit returns the object as it then is. A refused one changes nothing."""

    def __init__(self, source: Callable[[], Indexer | SuppliedMap]) -> None:
        self._source = source

    def map(self) -> ObjectMap:
        return self._source().scene(Wanted()).object_map

    def upright(self, pose: Pose) -> Pose:
        """A pose in the world frame, in the map's, which differs only where the world is not upright."""
        return self._source().scene().upright(pose)

    def find(self, phrase: str = "") -> list[MapObject]:
        """What the phrase names, likeliest first, or else NotFoundError. With none, every listed entry."""
        if not phrase.strip():
            return self.map().listed()
        query = Query(phrase)
        names = OwnNames.within(query, self._source().own_names)
        *modifiers, head = plain_name(names.masked(query).viewpoint).split() or [""]
        noun = " ".join([*(word for word in modifiers if not named_colours(word)), head])
        wanted = Wanted(() if noun in names.aliases else (noun,))
        found = replace(self._source().scene(wanted).object_map, aliases=names.aliases).find(noun)
        if colours := named_colours(" ".join(modifiers)):
            found = [
                item for item in found if item.colours is not None and item.colours[colours].max() > _COLOURED
            ]
        if not (found := [item for item in found if item.confidence >= LISTED]):
            raise NotFoundError(f"No {phrase.strip()!r} is in the map. Drive the robot past it, or add it.")
        return found

    def add(self, name: str, centre: Sequence[float], size: Sequence[float], yaw: float = 0.0) -> MapObject:
        """An object that was missed, as an upright box in the world frame."""
        return self._added(edits.new_object(name, centre, size, yaw))

    def rename(self, identity: int, name: str) -> MapObject:
        """Say what an object really is."""
        return self._changed(edits.renamed(self._entry(identity), name))

    def remove(self, identity: int) -> MapObject:
        item, source = self._entry(identity), self._source()
        source.edit(source.edits.removing(item))
        return item

    def name(self, identity: int, name: str) -> MapObject:
        """Give an object a name of the user's own, such as "my work desk"."""
        return self._changed(edits.named(self._entry(identity), name))

    def name_place(self, name: str, position: Sequence[float], yaw: float = 0.0) -> MapObject:
        """Name the floor under a world position (x, y, z)."""
        place, here = edits.new_place(name, position, yaw), self._source().scene().object_map
        floor_z = here.levels[here.level_at(place.centre)].floor_plan.floor_z
        return self._added(replace(place, centre=np.append(place.centre[:2], floor_z + place.size[2] / 2)))

    def _entry(self, identity: int) -> MapObject:
        if item := self._source().scene().object_map.by_id(identity):
            return item
        raise NotFoundError(f"No object has the id {identity}. List the objects to see their ids.")

    def _added(self, item: MapObject) -> MapObject:
        source = self._source()
        source.scene()  # an edit needs frames to be anchored to
        item = replace(item, id=source.new_id())
        source.edit(source.edits.adding(item))
        return self._entry(item.id)

    def _changed(self, item: MapObject) -> MapObject:
        source = self._source()
        source.edit(source.edits.changing(item))
        return self._entry(item.id)
