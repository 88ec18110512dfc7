"""Listing the object map, and correcting it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import count

import numpy as np

from camcue_ros.errors import NotFoundError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.language.own_names import OwnNames
from camcue_ros.memory.journal import Journal
from camcue_ros.memory.journal_folder import JournalFolder
from camcue_ros.object_map import edits
from camcue_ros.object_map.colours import named_colours
from camcue_ros.object_map.edits import Edit
from camcue_ros.object_map.history import History
from camcue_ros.object_map.identity import FIRST_ADDED_ID, FIRST_DERIVED_ID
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
        self._journals: JournalFolder | None = None

    def map(self) -> ObjectMap:
        return self._current().scene(Wanted()).object_map

    def upright(self, pose: Pose) -> Pose:
        """A pose in the world frame, in the map's, which differs only where the world is not upright."""
        return self._source().scene().upright(pose)

    def find(self, phrase: str = "") -> list[MapObject]:
        """What the phrase names, likeliest first, or else NotFoundError. With none, every listed entry."""
        if not phrase.strip():
            return self.map().listed()
        query = Query(phrase)
        names = OwnNames.within(query, self._current().own_names)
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

    def entry(self, identity: int) -> MapObject:
        """The object with this id, or else NotFoundError."""
        source = self._current()
        source.scene(None if source.scene().object_map.by_id(identity) else Wanted())
        if item := source.entry(identity):
            return item
        raise NotFoundError(f"No object has the id {identity}. List the objects to see their ids.")

    def add(self, name: str, centre: Sequence[float], size: Sequence[float], yaw: float = 0.0) -> MapObject:
        """An object that was missed, as an upright box in the world frame."""
        item = edits.new_object(name, centre, size, yaw)
        self.map()  # so that its neighbours are known, and none is later taken for it
        return self._add(item)

    def rename(self, identity: int, name: str) -> MapObject:
        """Say what an object really is."""
        return self._change(identity, lambda item: edits.renamed(item, name))

    def remove(self, identity: int) -> MapObject:
        with self._editing(identity):
            item = self.entry(identity)
            self._make(replace(self._edit_of(item), removed=True))
        return item

    def name(self, identity: int, name: str) -> MapObject:
        """Give an object a name of the user's own, such as "my work desk"."""
        return self._change(identity, lambda item: edits.named(item, name))

    def name_place(self, name: str, position: Sequence[float], yaw: float = 0.0) -> MapObject:
        """Name the floor under a world position (x, y, z)."""
        place, here = edits.new_place(name, position, yaw), self._source().scene().object_map
        floor_z = here.levels[here.level_at(place.centre)].floor_plan.floor_z
        return self._add(replace(place, centre=np.append(place.centre[:2], floor_z + place.size[2] / 2)))

    def undo(self) -> MapObject:
        """Take back the latest edit. Returns its object as it now is, or as it was if it had been added."""
        self.map()
        with self._editing():
            history, edit = self._source().history.undone()
            self._commit(history)
        return self._source().entry(edit.item.id) or edit.item

    def keep_in(self, journals: JournalFolder, name: str | None = None) -> None:
        """Write each edit to this folder before it is acknowledged, and take up those that are there.

        `name` is the journal's, for a source that has none of its own.
        """
        self._journals = journals
        if name is not None and name != self._source().history.journal.name:
            self._source().edit(History.of(Journal(name)))

    @property
    def revision(self) -> str:
        """It changes with each edit and each undo, whichever program made it."""
        journal = self._current().history.journal
        return f"{len(journal.steps)}-{len(journal.withdrawn)}"

    def refresh(self) -> bool:
        """Take up the edits that other programs have made. False if there were none."""
        if self._journals is None:
            return False
        history = self._source().history
        if (journal := self._journals.updated(history.journal)) is history.journal:
            return False
        self._source().edit(history.reading(journal))
        return True

    def _current(self) -> Indexer | SuppliedMap:
        self.refresh()
        return self._source()

    @contextmanager
    def _editing(self, identity: int | None = None) -> Iterator[None]:
        """Other programs' edits wait meanwhile, so the slow work of mapping is done first."""
        self._source().scene()
        if identity is not None:
            self.entry(identity)
        with self._journals.locked() if self._journals else nullcontext():
            self.refresh()
            yield

    def _add(self, item: MapObject) -> MapObject:
        with self._editing():
            source = self._source()
            used = {
                *source.history.journal.used_ids,
                *(each.id for each in source.scene().object_map.objects),
            }
            last = max((each for each in used if each < FIRST_DERIVED_ID), default=0)
            item = replace(item, id=next(n for n in count(max(last + 1, FIRST_ADDED_ID)) if n not in used))
            self._make(replace(self._edit_of(item), added=True))
        return self._source().entry(item.id) or item

    def _change(self, identity: int, change: Callable[[MapObject], MapObject]) -> MapObject:
        """Whatever the user has renamed or named is certain to be there."""
        with self._editing(identity):
            edit = self._edit_of(item := self.entry(identity))
            self._make(replace(edit, item=(item := replace(change(item), confidence=1.0))))
        return self._source().entry(identity) or item

    def _edit_of(self, item: MapObject) -> Edit:
        """Return an edit that leaves the object as it is, and carries on from any earlier one."""
        source = self._source()
        scene, earlier = source.scene(), source.history.edits.by_id.get(item.id)
        newest = max((view.keyframe for view in scene.views), key=lambda each: each.id, default=None)
        frame = item.sightings[0].frame if item.sightings else newest.frame_key if newest else None
        edit = earlier or Edit(item, item.name, frame=frame)
        return replace(edit, item=item, anchors={}, made_ns=int(newest.stamp_ns) if newest else 0)

    def _make(self, edit: Edit) -> None:
        source = self._source()
        self._commit(source.history.then(edits.among(edit, source.scene().object_map.listed())))

    def _commit(self, history: History) -> None:
        source = self._source()
        before = source.history
        source.edit(history)  # which anchors it
        try:
            if self._journals:
                self._journals.write(source.history.journal)
        except BaseException:
            source.edit(before)
            raise
