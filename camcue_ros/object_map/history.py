"""A journal's steps as edits to the map, in the order that they were made."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from camcue_ros.errors import InvalidQueryError, MapError, RecordingError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.memory.journal import DAMAGE, Journal, Step
from camcue_ros.object_map.edits import MAX_EDITS, Edit, Edits, followed
from camcue_ros.object_map.objects import FrameKey
from camcue_ros.object_map.packed import from_record, to_record

MAX_UNDOS = 1000


@dataclass(frozen=True, eq=False)
class History:
    """A change gives a new history."""

    journal: Journal
    steps: Mapping[str, Edit]  # by the journal's keys

    @classmethod
    def of(cls, journal: Journal) -> "History":
        return cls(journal, {}).reading(journal)

    @cached_property
    def edits(self) -> Edits:
        return Edits.of(self.steps.values())

    def reading(self, journal: Journal) -> "History":
        """Return the history of another state of the journal."""
        try:
            steps = {key: self.steps.get(key) or _edit(step) for key, step in journal.steps.items()}
        except (MapError, *DAMAGE) as error:
            raise RecordingError(
                f"The saved edits are damaged ({error}). Restore them from a backup."
            ) from None
        return History(journal, steps)

    def then(self, edit: Edit) -> "History":
        journal = self.journal.adding(_step(edit))
        history = History(journal, {**self.steps, max(journal.steps): edit})
        if len(history.edits.by_id) > max(MAX_EDITS, len(self.edits.by_id)):
            raise InvalidQueryError(
                f"The map has {MAX_EDITS} edited objects, which is the limit. Remove some that you added."
            )
        old = list(history.steps)[:-MAX_UNDOS]
        # What the oldest steps came to stays, since undoing all the others leads back to it.
        then = Edits.of(history.steps[key] for key in old).by_id
        last = {history.steps[key].item.id: key for key in old}
        return history.reading(journal.without(set(old) - {last[identity] for identity in then}))

    def undone(self) -> tuple["History", Edit]:
        """Return the history without its newest step, and that step."""
        if not self.steps:
            raise InvalidQueryError("There is no edit to undo.")
        key = max(self.steps)
        return self.reading(self.journal.without([key])), self.steps[key]

    def following(self, poses: Mapping[FrameKey, Pose]) -> "History":
        """Move the edits as their anchors were moved, and anchor them anew where those have gone."""
        steps = {key: followed(edit, poses) for key, edit in self.steps.items()} if poses else self.steps
        if changed := {key: _step(edit) for key, edit in steps.items() if edit is not self.steps[key]}:
            return History(replace(self.journal, steps={**self.journal.steps, **changed}), steps)
        return self


def _step(edit: Edit) -> Step:
    return {
        "object": to_record(edit.item),
        "removed": edit.removed,
        "added": edit.added,
        "was": edit.was,
        "neighbours": sorted(edit.neighbours),
        "frame": edit.frame and list(edit.frame),
        "made_ns": edit.made_ns,
        "anchors": [[*key, pose.tolist()] for key, pose in edit.anchors.items()],
    }


def _edit(step: Step) -> Edit:
    """Edits from a memory of version 3 have only `object`, `removed`, `added` and `anchors`."""
    item, frame = from_record(step["object"]), step.get("frame")
    return Edit(
        item,
        step.get("was", item.name),
        step["removed"],
        step["added"],
        frozenset(step.get("neighbours", ())),
        (frame[0], frame[1]) if frame else None,
        step.get("made_ns", 0),
        {(camera, stamp_ns): np.array(pose) for camera, stamp_ns, pose in step["anchors"]},
    )
