"""The user's corrections, kept apart from what perception makes, and laid over it."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from camcue_ros.errors import InvalidQueryError, MapError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.object_map.file import from_fields
from camcue_ros.object_map.identity import coincidence, derived_id, share_a_sighting
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, FrameKey, Kind, MapObject

MAX_EDITS = 1000
_ANCHORS = 6
_SAME_BOX = 0.9  # a coincidence that only one thing, seen twice, reaches
_SAME_SIZE = 1.5  # a factor between the diagonals of one thing's boxes, seen in two places
_SAME_COLOUR = 0.25  # the share of it that must still have its main colour
_SETTLED_NS = 600 * 10**9  # after which a thing that has moved is not confused with a newer one like it
_PLACE_SIZE = (0.6, 0.6, 0.05)  # metres
_ORIGIN = {"centre": [0, 0, 0], "size": [1, 1, 1]}


@dataclass(frozen=True, eq=False)
class Edit:
    """One object as the user left it, and what is needed to find it again."""

    item: MapObject
    was: str  # the name that it had before any edit
    removed: bool = False
    added: bool = False
    neighbours: frozenset[int] = frozenset()  # the ids of its like nearby, which are known to be other things
    frame: FrameKey | None = None  # the keyframe that showed it best, or the newest when it was added
    made_ns: int = 0  # the newest keyframe's stamp at the time
    anchors: Mapping[FrameKey, Pose] = field(default_factory=dict)  # nearby keyframes, which it moves with


@dataclass(frozen=True, eq=False)
class Edits:
    """What a series of edits comes to: at most one for each object."""

    by_id: Mapping[int, Edit]

    @classmethod
    def of(cls, steps: Iterable[Edit]) -> "Edits":
        """A name of the user's own means one thing, so it stays only with the last that was given it."""
        steps = list(steps)
        owners = {_name_key(name): edit.item.id for edit in steps for name in edit.item.own_names}
        by_id = {}
        for identity, edit in {edit.item.id: edit for edit in steps}.items():
            item = _without_taken_names(edit.item, owners)
            is_nameless_place = item.kind is Kind.AREA and edit.item.own_names and not item.own_names
            if not (edit.added and (edit.removed or is_nameless_place)):
                by_id[identity] = edit if item is edit.item else replace(edit, item=item)
        return cls(by_id)

    @property
    def own_names(self) -> list[str]:
        return [name for edit in self.by_id.values() if not edit.removed for name in edit.item.own_names]

    @property
    def favour(self) -> dict[int, int]:
        """By id, 1 for an object that the user kept and -1 for one that they removed."""
        return {identity: -1 if edit.removed else 1 for identity, edit in self.by_id.items()}

    def over(
        self,
        objects: Sequence[MapObject],
        is_gone: Callable[[MapObject, int], bool],
        fixed_ids: Collection[int] = (),
    ) -> list[MapObject]:
        """Apply each edit to the one object that it is about, and to no other.

        `is_gone` says whether an object that is no longer found has been seen to be gone since a stamp.
        """
        if not self.by_id:
            return list(objects)
        subjects, edited = _subjects(self.by_id.values(), objects, fixed_ids), []
        for edit in (edit for edit in self.by_id.values() if not edit.removed):
            mine = edit.item
            has_left = not (edit.added or edit in subjects) and is_gone(mine, _last_known(edit))
            if has_left and (arrival := _arrival(edit, set(objects).difference(subjects.values()))):
                subjects[edit] = arrival
            now = subjects.get(edit)
            if edit.added:
                edited.append(mine)
            elif now:
                others = now.other_names if mine.name == edit.was else {}
                is_authors = mine.name == edit.was and not now.sightings  # who may correct the map file
                name = now.name if is_authors else mine.name
                renamed = replace(now, name=name, other_names=others, own_names=mine.own_names)
                edited.append(replace(renamed, id=mine.id, confidence=mine.confidence))
            elif not has_left:
                edited.append(mine)
        holders = (*edited, *(edit.item for edit in subjects if edit.removed))
        owners = {_name_key(name): item.id for item in holders for name in item.own_names}
        taken = set(subjects.values())
        rest = ((item, _without_taken_names(item, owners)) for item in objects if item not in taken)
        untouched = [now for item, now in rest if not (item.is_place and not now.own_names)]
        # A map that was numbered afresh may have given an edited object's id to another.
        return [replace(o, id=derived_id(o)) if o.id in self.by_id else o for o in untouched] + edited


def among(edit: Edit, listed: Sequence[MapObject]) -> Edit:
    """Return the edit with the ids of the listed objects that its own could later be mistaken for."""
    alike = (other for other in listed if other.id != edit.item.id and _is_alike(other, edit))
    return replace(edit, neighbours=frozenset(other.id for other in alike if _may_touch(edit.item, other)))


def _subjects(
    edits: Iterable[Edit], objects: Sequence[MapObject], fixed_ids: Collection[int]
) -> dict[Edit, MapObject]:
    """Match edits and objects one to one. An id alone is no proof, as a recording is numbered at each run."""
    ids, centres = {item.id for item in objects}, np.reshape([item.centre for item in objects], (-1, 3))
    radii = np.linalg.norm(np.reshape([item.size for item in objects], (-1, 3)), axis=1) / 2
    fixed = {item.id: item for item in objects if item.id in fixed_ids}
    pairs: list[tuple[tuple[float, ...], Edit, MapObject]] = []
    for edit in edits:
        if (same := fixed.get(edit.item.id)) and _is_alike(same, edit):  # wherever its author has moved it
            pairs.append(((False, True, 0.0), edit, same))
        gaps = np.linalg.norm(centres - edit.item.centre, axis=1) - radii
        for index in np.flatnonzero(gaps < np.linalg.norm(edit.item.size) / 2).tolist():
            if rank := _rank(objects[index], edit, is_id_in_use=edit.item.id in ids):
                pairs.append((rank, edit, objects[index]))
    subjects: dict[Edit, MapObject] = {}
    taken: set[MapObject] = set()
    for _, edit, item in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if edit not in subjects and item not in taken:
            subjects[edit] = item
            taken.add(item)
    return subjects


def _last_known(edit: Edit) -> int:
    return max(edit.made_ns, edit.item.last_seen_ns or 0)


def _arrival(edit: Edit, objects: Iterable[MapObject]) -> MapObject | None:
    """Return the edit's object in its new place: the first like it to appear, unless another soon did."""
    mine = edit.item
    fitting = [
        item
        for item in objects
        if item.confidence >= LISTED
        and (item.first_seen_ns or 0) > _last_known(edit)
        and _is_alike(item, edit)
        and abs(math.log(np.linalg.norm(item.size) / np.linalg.norm(mine.size))) < math.log(_SAME_SIZE)
        and (
            item.colours is None or mine.colours is None or item.colours[mine.colours.argmax()] > _SAME_COLOUR
        )
    ]
    first_ns = min((item.first_seen_ns or 0 for item in fitting), default=0)
    earliest = [item for item in fitting if (item.first_seen_ns or 0) < first_ns + _SETTLED_NS]
    return earliest[0] if len(earliest) == 1 else None


def _rank(item: MapObject, edit: Edit, is_id_in_use: bool) -> tuple[float, ...] | None:
    """Return how well a nearby object fits as the edit's subject, or None if it is another thing."""
    mine = edit.item
    if item.kind is not mine.kind:
        return None
    fit, is_alike = coincidence(item, mine), _is_alike(item, edit)
    if item.id == mine.id:
        # A map file without ids is numbered by its order, so the next entry may now have this id.
        may_be = bool(fit or share_a_sighting(item, mine) or (is_alike and item.sightings))
    elif item.id in edit.neighbours:
        may_be = is_id_in_use and is_alike and fit > _SAME_BOX and not edit.added
    else:
        may_be = is_alike and fit > 0 and not item.own_names and not (edit.added and mine.kind is Kind.AREA)
    # Only another entry that has the very same box takes the edit from the one that has its id.
    is_same_box = fit > _SAME_BOX
    return (is_same_box, item.id == mine.id, fit) if may_be else None


def _is_alike(item: MapObject, edit: Edit) -> bool:
    """Whether its name is the one that the edited object had or has, or a sort of it."""
    fits = (max(name_fit(name, item.name), name_fit(item.name, name)) for name in (edit.was, edit.item.name))
    return max(fits) >= FIT.general


def _may_touch(first: MapObject, second: MapObject) -> bool:
    reach = (np.linalg.norm(first.size) + np.linalg.norm(second.size)) / 2
    return bool(np.linalg.norm(first.centre - second.centre) < reach)


def _name_key(name: str) -> str:
    """Names are the same if they differ only in letter case, what parts their words, or a leading "the"."""
    return re.sub(r"[\s_-]+", " ", name.casefold().strip()).replace("\u2019", "'").removeprefix("the ")


def _without_taken_names(item: MapObject, owners: Mapping[str, int]) -> MapObject:
    names = tuple(name for name in item.own_names if owners.get(_name_key(name), item.id) == item.id)
    return item if names == item.own_names else replace(item, own_names=names)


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
    others = (other for other in item.own_names if _name_key(other) != _name_key(name))
    return replace(item, own_names=(" ".join(name.split()), *others))


def _checked(fields: Mapping[str, object]) -> MapObject:
    try:
        return from_fields(dict(fields))
    except MapError as error:
        raise InvalidQueryError(f"The edit cannot be made, for its {error}") from None


def followed(edit: Edit, poses: Mapping[FrameKey, Pose]) -> Edit:
    """Return the edit moved with its anchors, and anchored anew where any has gone."""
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
