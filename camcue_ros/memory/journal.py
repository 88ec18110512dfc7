"""The user's edits to a memory or a map, as steps that several programs can add to at once.

A step is plain JSON, which `object_map.history` reads. Two copies of a journal merge without conflict: the
result has the steps of both, less those that either has withdrawn.
"""

import json
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from camcue_ros.errors import RecordingError
from camcue_ros.memory.keyframe import Attachment

JOURNAL = "edit-journal"  # its name among a memory's attachments
DAMAGE = (LookupError, TypeError, ValueError)
_VERSION = 1
Step = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Journal:
    name: str = field(default_factory=lambda: uuid.uuid4().hex)  # shared by every save of one memory
    steps: Mapping[str, Step] = field(default_factory=dict)  # oldest first, which is how their keys sort
    withdrawn: frozenset[str] = frozenset()  # keys, kept so that an older copy cannot bring a step back
    used_ids: frozenset[int] = frozenset()  # of every object that was ever edited

    @property
    def frames(self) -> set[tuple[str, int]]:
        """The camera and stamp of each keyframe that a step was made in, or moves with."""
        keys = (key for step in self.steps.values() for key in (step.get("frame"), *step["anchors"]))
        return {(key[0], key[1]) for key in keys if key}

    def adding(self, step: Step) -> "Journal":
        # Numbered, since a robot's clock may go back. The random part tells two programs' steps apart.
        number = 1 + max((int(key.partition("-")[0]) for key in (*self.steps, *self.withdrawn)), default=0)
        steps = {**self.steps, f"{number:09}-{uuid.uuid4().hex[:8]}": step}
        return replace(self, steps=steps, used_ids=self.used_ids | {step["object"]["id"]})

    def without(self, keys: Collection[str]) -> "Journal":
        steps = {key: step for key, step in self.steps.items() if key not in keys}
        return replace(self, steps=steps, withdrawn=self.withdrawn.union(keys))

    def merged(self, other: "Journal") -> "Journal":
        """Take in what the other has. Of a step that both have, ours stays, as it fits our keyframes."""
        withdrawn, steps = self.withdrawn | other.withdrawn, {**other.steps, **self.steps}
        keys, used_ids = sorted(steps.keys() - withdrawn), self.used_ids | other.used_ids
        if (keys, withdrawn, used_ids) == (list(self.steps), self.withdrawn, self.used_ids):
            return self
        return Journal(self.name, {key: steps[key] for key in keys}, withdrawn, used_ids)

    def split(self, leaves: Callable[[Step], bool]) -> tuple["Journal", "Journal"]:
        """Return this journal without the steps that leave, and a new one that has them."""
        leaving = {key: step for key, step in self.steps.items() if leaves(step)}
        staying = self.without(leaving)
        new = Journal(withdrawn=staying.withdrawn, used_ids=self.used_ids)
        for step in leaving.values():
            new = new.adding(step)
        return staying, new

    def to_json(self) -> str:
        sets = {"withdrawn": sorted(self.withdrawn), "used_ids": sorted(self.used_ids)}
        return json.dumps({"version": _VERSION, "name": self.name, "steps": self.steps, **sets})

    def pack(self) -> Attachment:
        return {"json": np.frombuffer(self.to_json().encode(), np.uint8)}

    @classmethod
    def from_json(cls, text: bytes) -> "Journal":
        """Raises one of DAMAGE, or RecordingError for a later release's."""
        content = json.loads(text)
        if content["version"] > _VERSION:
            raise RecordingError(
                f"The edits have format version {content['version']}, and this camcue_ros reads up to "
                f"{_VERSION}. Upgrade camcue_ros."
            )
        name = uuid.UUID(content["name"]).hex  # it becomes a file's name
        steps = dict(sorted(dict(content["steps"]).items()))
        return cls(name, steps, frozenset(content["withdrawn"]), frozenset(map(int, content["used_ids"])))


def journal_in(attachments: Mapping[str, Callable[[], Attachment]]) -> Journal:
    return Journal.from_json(attachments[JOURNAL]()["json"].tobytes())


def from_version_3(edits: Attachment | None, frames: object) -> Journal:
    """Return the journal of a memory that was saved with a plain list of edits, or with none."""
    records = json.loads(edits["json"].tobytes()) if edits else []
    steps = {f"{number:09}-saved": record for number, record in enumerate(records, start=1)}
    name = name_for(frames, records)  # two files of one recording may hold different people's edits
    return Journal(name, steps, used_ids=frozenset(record["object"]["id"] for record in records))


def name_for(*identity: object) -> str:
    """Return a journal's name that is the same whenever these values are."""
    return uuid.uuid5(uuid.NAMESPACE_OID, repr(identity)).hex
