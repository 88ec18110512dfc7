"""The perceived map and the user's edits to it, which a memory carries from one run to the next."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count

from camcue_ros.config import Settings
from camcue_ros.errors import MapError, RecordingError
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import EDITS, Memory, Snapshot
from camcue_ros.object_map import packed
from camcue_ros.object_map.edits import Edits
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject

_DAMAGE = (LookupError, TypeError, ValueError, MapError)
_log = logging.getLogger(__name__)


class Knowledge:
    """For one filling of a memory: loading or clearing it calls for a new one."""

    def __init__(self, settings: Settings, memory: Memory, snapshot: Snapshot) -> None:
        self._memory, self.lineage = memory, snapshot.lineage
        self._makers = repr((settings.detector, settings.depth)).encode()
        self.edits, self.perceived = Edits(), ObjectMap((), ())
        self._made_from, last_id = "", 0
        try:
            if stored := snapshot.attachments.get(EDITS):
                self.edits = packed.unpack_edits(stored())
        except _DAMAGE as error:
            raise RecordingError(
                f"The saved memory's edits are damaged ({error}). Restore its file from a backup."
            ) from None
        try:
            if stored := snapshot.attachments.get(packed.MAP):
                self.perceived, notes = packed.unpack_map(stored())
                self._made_from, last_id = notes["made_from"], notes["last_id"]
        except _DAMAGE as error:
            _log.warning("The saved map is damaged (%s), so it is made again from the keyframes.", error)
        self.saved_ids = {item.id for item in self.perceived.objects if item.sightings}  # until found again
        self._last_id = max([last_id, *self.edits.by_id])
        self.ids = map(self._issued, count(self._last_id + 1))  # never one that was used before

    def is_of(self, keyframes: Sequence[Keyframe]) -> bool:
        """Whether the perceived map is complete, and was made from just these by the same models."""
        return bool(self._made_from) and self._made_from == self._digest(keyframes)

    def perceive(self, perceived: ObjectMap, complete_for: Sequence[Keyframe] | None) -> None:
        self.perceived, self._made_from = perceived, self._digest(complete_for) if complete_for else ""
        self.saved_ids = set() if complete_for else self.saved_ids
        notes = {"made_from": self._made_from, "last_id": self._last_id}
        self._memory.attach(packed.MAP, cache(partial(packed.pack_map, perceived, notes)), self.lineage)

    def edit(self, edits: Edits, keyframes: Sequence[Keyframe]) -> None:
        """Take up the edits, moved as the keyframes have been."""
        edits = (
            edits.following({each.frame_key: each.camera_pose for each in keyframes})
            if edits.by_id
            else edits
        )
        if edits is not self.edits:
            self.edits = edits
            self._memory.attach(EDITS, cache(partial(packed.pack_edits, edits)), self.lineage)

    def edited(self, is_gone: Callable[[MapObject], bool]) -> ObjectMap:
        return self.perceived.with_objects(self.edits.over(self.perceived.objects, is_gone))

    def _issued(self, identity: int) -> int:
        self._last_id = identity
        return identity

    def _digest(self, keyframes: Sequence[Keyframe]) -> str:
        digest = hashlib.sha256(self._makers)
        for each in keyframes:
            digest.update(
                repr((each.frame_key, each.stored_depth is None)).encode() + each.camera_pose.tobytes()
            )
        return digest.hexdigest()
