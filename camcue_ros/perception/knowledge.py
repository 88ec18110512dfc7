"""The perceived map and the user's edits to it, which a memory carries from one run to the next."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from functools import cache, partial

from camcue_ros.config import Settings
from camcue_ros.errors import MapError
from camcue_ros.memory.journal import DAMAGE, JOURNAL, journal_in
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory, Snapshot
from camcue_ros.object_map import packed
from camcue_ros.object_map.findings import Finding
from camcue_ros.object_map.history import History
from camcue_ros.object_map.identity import FIRST_ADDED_ID
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject

_log = logging.getLogger(__name__)


class Knowledge:
    """For one filling of a memory: loading or clearing it calls for a new one."""

    def __init__(self, settings: Settings, memory: Memory, snapshot: Snapshot, last_id: int = 0) -> None:
        """`last_id` is the highest that perception gave out for an earlier filling."""
        self._memory, self.lineage = memory, snapshot.lineage
        # Left out at its default, so that a map saved before there was such a setting still serves.
        self._makers = repr((settings.detector, settings.depth)).replace(", precision='auto'", "").encode()
        self.history, self.perceived = History.of(journal_in(snapshot.attachments)), ObjectMap((), ())
        self._made_from, self.last_id = "", last_id
        try:
            if stored := snapshot.attachments.get(packed.MAP):
                self.perceived, notes = packed.unpack_map(stored())
                self._made_from, self.last_id = notes["made_from"], max(last_id, notes["last_id"])
        except (MapError, *DAMAGE) as error:
            _log.warning("The saved map is damaged (%s), so it is made again from the keyframes.", error)
        self.saved_ids = {item.id for item in self.perceived.objects if item.sightings}  # until found again
        if self.perceived.objects:  # without a saved map, numbering anew gives each object its id again
            edited = (identity for identity in self.history.journal.used_ids if identity < FIRST_ADDED_ID)
            self.last_id = max([self.last_id, *edited])
        self.ids = iter(self._next_id, None)

    def is_of(self, keyframes: Sequence[Keyframe]) -> bool:
        """Whether the perceived map is complete, and was made from just these by the same models."""
        return bool(self._made_from) and self._made_from == self._digest(keyframes)

    def perceive(self, perceived: ObjectMap, complete_for: Sequence[Keyframe] | None) -> None:
        self.perceived, self._made_from = perceived, self._digest(complete_for) if complete_for else ""
        self.saved_ids = set() if complete_for else self.saved_ids
        notes = {"made_from": self._made_from, "last_id": self.last_id}
        self._memory.attach(packed.MAP, cache(partial(packed.pack_map, perceived, notes)), self.lineage)

    def edit(self, history: History, keyframes: Sequence[Keyframe]) -> None:
        """Take up the edits, moved as the keyframes have been."""
        if history.steps:
            history = history.following({each.frame_key: each.camera_pose for each in keyframes})
        if history is not self.history:
            self.history = history
            self._memory.attach(JOURNAL, history.journal.pack, self.lineage)

    def edited(
        self, is_gone: Callable[[MapObject, int], bool], findings: Sequence[Finding] = ()
    ) -> ObjectMap:
        """Return the perceived map with the findings laid over it, and then the edits."""
        objects: Sequence[MapObject] = self.perceived.objects
        for finding in findings:
            objects = finding.over(objects)
        return self.perceived.with_objects(self.history.edits.over(objects, is_gone))

    def corrected(self, entries: list[MapObject]) -> list[MapObject]:
        """Return these and the saved objects that have yet to be found again, all with the edits."""
        saved = [item for item in self.perceived.objects if item.id in self.saved_ids]
        return [item for each in (entries, saved) for item in self.history.edits.over(each, lambda *_: False)]

    def _next_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def _digest(self, keyframes: Sequence[Keyframe]) -> str:
        digest = hashlib.sha256(self._makers)
        for each in keyframes:
            digest.update(
                repr((each.frame_key, each.stored_depth is None)).encode() + each.camera_pose.tobytes()
            )
        return digest.hexdigest()
