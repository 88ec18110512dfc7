"""The user's corrections, kept apart from what perception makes, and laid over it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from camcue_ros.errors import InvalidQueryError, MapError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.object_map.file import from_fields
from camcue_ros.object_map.identity import coincidence
from camcue_ros.object_map.names import name_fit, plain_name
from camcue_ros.object_map.objects import FrameKey, Kind, MapObject

MAX_EDITS = 1000
_ANCHORS = 6
_PLACE_SIZE = (0.6, 0.6, 0.05)  # metres
_ORIGIN = {"centre": [0, 0, 0], "size": [1, 1, 1]}


@dataclass(frozen=True, eq=False)
class Edit:
    item: MapObject  # as the user left it
    removed: bool = False
    added: bool = False
    anchors: Mapping[FrameKey, Pose] = field(default_factory=dict)  # nearby keyframes, which it moves with


@dataclass(frozen=True, eq=False)
class Edits:
    """At most one to an object. A change gives new edits."""

    by_id: Mapping[int, Edit] = field(default_factory=dict)

    @property
    def own_names(self) -> list[str]:
        return [name for edit in self.by_id.values() if not edit.removed for name in edit.item.own_names]

    def adding(self, item: MapObject) -> "Edits":
        return self._with(Edit(item, added=True))

    def removing(self, item: MapObject) -> "Edits":
        if item.id in self.by_id and self.by_id[item.id].added:
            return Edits({number: edit for number, edit in self.by_id.items() if number != item.id})
        return self._with(Edit(item, removed=True))

    def changing(self, item: MapObject) -> "Edits":
        """Whatever the user has renamed or named is certain to be there."""
        added = item.id in self.by_id and self.by_id[item.id].added
        return self._with(Edit(replace(item, confidence=1.0), added=added))

    def following(self, poses: Mapping[FrameKey, Pose]) -> "Edits":
        """Moved as their anchors were, and anchored anew where those have gone."""
        if not poses:
            return self
        edits = {number: _followed(edit, poses) for number, edit in self.by_id.items()}
        return self if all(edits[number] is edit for number, edit in self.by_id.items()) else Edits(edits)

    def over(self, objects: Sequence[MapObject], is_gone: Callable[[MapObject], bool]) -> list[MapObject]:
        """`is_gone` says whether the place of an object that is no longer found has been seen empty."""
        untouched, edited = list(objects), []
        for edit in self.by_id.values():
            mine = edit.item
            same = [item for item in untouched if item.id == mine.id or self._is_again(item, edit)]
            untouched = [item for item in untouched if item not in same]
            if edit.removed or (not same and not edit.added and is_gone(mine)):
                continue
            if same and not edit.added:
                now = max(same, key=lambda item: (item.id == mine.id, item.confidence))
                names = {"name": mine.name, "other_names": mine.other_names, "own_names": mine.own_names}
                mine = replace(now, id=mine.id, confidence=mine.confidence, **names)  # type: ignore[arg-type]
            edited.append(mine)
        return untouched + edited

    def _is_again(self, item: MapObject, edit: Edit) -> bool:
        """Whether perception has found the edited object anew, under another id."""
        if item.id in self.by_id or edit.item.kind is Kind.AREA or not coincidence(item, edit.item):
            return False
        # Another thing may really stand where a phantom was.
        return not edit.removed or name_fit(edit.item.name, item.name) > 0

    def _with(self, edit: Edit) -> "Edits":
        """A name of the user's own means one thing, so it leaves whatever had it before."""
        if len(self.by_id) >= MAX_EDITS and edit.item.id not in self.by_id:
            raise InvalidQueryError(
                f"The map has {MAX_EDITS} edits, which is the limit. Remove some of yours."
            )
        taken, edits = set(map(plain_name, edit.item.own_names)), {}
        for number, other in self.by_id.items():
            names = tuple(name for name in other.item.own_names if plain_name(name) not in taken)
            if names or not (other.added and other.item.kind is Kind.AREA and other.item.own_names):
                edits[number] = replace(other, item=replace(other.item, own_names=names))
        return Edits({**edits, edit.item.id: edit})


def new_object(name: str, centre: Sequence[float], size: Sequence[float], yaw: float) -> MapObject:
    if not all(side > 0 for side in size):
        raise InvalidQueryError("The size is not positive. Give its three sides in metres.")
    return _checked({"name": name, "centre": list(centre), "size": list(size), "yaw": yaw})


def new_place(name: str, position: Sequence[float], yaw: float) -> MapObject:
    """`position` is on the floor."""
    fields = {"name": "place", "kind": Kind.AREA.value, "centre": list(position), "size": _PLACE_SIZE}
    return named(_checked(fields | {"yaw": yaw}), name)


def renamed(item: MapObject, name: str) -> MapObject:
    return replace(item, name=_checked(_ORIGIN | {"name": name}).name, other_names={})


def named(item: MapObject, name: str) -> MapObject:
    _checked(_ORIGIN | {"name": name})
    others = (other for other in item.own_names if plain_name(other) != plain_name(name))
    return replace(item, own_names=(" ".join(name.split()), *others))


def _checked(fields: Mapping[str, object]) -> MapObject:
    try:
        return from_fields(dict(fields))
    except MapError as error:
        raise InvalidQueryError(f"The edit cannot be made, for its {error}") from None


def _followed(edit: Edit, poses: Mapping[FrameKey, Pose]) -> Edit:
    kept = [key for key in edit.anchors if key in poses]
    item = edit.item
    if kept and not np.array_equal(poses[kept[0]], edit.anchors[kept[0]]):
        item = moved(item, poses[kept[0]] @ invert(edit.anchors[kept[0]]))
    elif kept and len(kept) == len(edit.anchors):
        return edit
    nearest = sorted(poses, key=lambda key: float(np.linalg.norm(poses[key][:3, 3] - item.centre)))
    keys = list(dict.fromkeys([*(seen.frame for seen in item.sightings if seen.frame in poses), *nearest]))
    return replace(edit, item=item, anchors={key: poses[key] for key in keys[:_ANCHORS]})


def moved(item: MapObject, motion: Pose) -> MapObject:
    return replace(
        item,
        centre=transform(motion, item.centre),
        yaw=item.yaw + math.atan2(motion[1, 0], motion[0, 0]),
        front=motion[:2, :2] @ item.front,
        seen_points=None if item.seen_points is None else transform(motion, item.seen_points),
    )
