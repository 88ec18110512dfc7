"""Requests whose answer is a place to be found, in SQA3D's rooms of labelled boxes.

    both      a camera there has both things within 45 degrees of ahead, and a clear line to each
    seen      the goal is 0.8 to 3 m from the person, in their sight within 45 degrees, and faces them
    handover  the same, at 0.5 to 1.3 m
    unseen    the goal is over 100 degrees from their heading, or out of their sight

The person's pose is the one that the product itself gives for the same words. Only tall boxes block a line.
A case counts only where some place on open floor would be right. The wordings are samples of their kinds.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.figures import Tally
from benchmarks.product import Product, unless_refused
from benchmarks.records import Record, scored_rooms
from benchmarks.scorers.geometry import degrees_between
from benchmarks.scorers.sqa3d import map_of
from camcue_ros.backend.interface import Reply
from camcue_ros.backend.local import LocalBackend
from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.query import Query

_WORDINGS = {
    "both": (
        "From where can I see both the {a} and the {b}?",
        "Find a spot with the {a} and the {b} in view at once.",
    ),
    "seen": (
        "Where should the robot wait so that someone {person} can see it?",
        "Ann is {person}. Go where she will notice you.",
    ),
    "handover": (
        "Where should you stop to hand something to a person {person}?",
        "Dad is {person}. Bring him his pills.",
    ),
    "unseen": (
        "Where can the robot park out of sight of someone {person}?",
        "I am {person}. Stay out of my view.",
    ),
}
_STRUCTURE = ("wall", "floor", "ceiling", "object", "doorframe")
_CLEARANCE = 0.35  # metres around a place on open floor


@dataclass(frozen=True, eq=False)
class Stance:
    """A place on the floor plan, and the direction that is faced there."""

    place: Array
    ahead: Array

    def degrees_to(self, point: Array) -> float:
        return degrees_between(self.ahead, point - self.place)


def score_search(product: Product, data: Path) -> Tally:
    tally = Tally()
    for room in scored_rooms(data / "rooms.jsonl"):
        blocks = [box for box in room["objects"] if box["size"][2] > 1.6 and min(box["size"][:2]) < 0.9]
        if things := _two_things(room["objects"], blocks):
            with product.opened(map_of(room)) as backend:
                _score_room(backend, _open_floor(room), things, blocks, tally)
    return tally


def is_right(kind: str, found: Stance, person: Stance, things: list[Record], blocks: list[Record]) -> bool:
    if kind == "both":
        others = [box for box in blocks if box not in things]
        centres = map(_centre, things)
        return all(found.degrees_to(at) <= 45 and _is_clear(found.place, at, others) for at in centres)
    gap, aside = float(np.linalg.norm(found.place - person.place)), person.degrees_to(found.place)
    in_sight = _is_clear(person.place, found.place, blocks)
    if kind == "unseen":
        return gap > 0.5 and (aside > 100 or not in_sight)
    nearest, farthest = (0.8, 3.0) if kind == "seen" else (0.5, 1.3)
    return nearest <= gap <= farthest and aside <= 45 and in_sight and found.degrees_to(person.place) <= 30


def _score_room(
    backend: LocalBackend, floor: Array, things: list[Record], blocks: list[Record], tally: Tally
) -> None:
    a, b = (box["name"] for box in things)
    words = f"standing by the {a}, facing the {b}"
    person = _camera(unless_refused(backend, Query(words)))
    if person is None:
        return
    for kind, wordings in _WORDINGS.items():
        aim = np.mean(list(map(_centre, things)), 0) if kind == "both" else person.place
        if not any(is_right(kind, Stance(at, aim - at), person, things, blocks) for at in floor):
            continue
        for wording in wordings:
            reply = unless_refused(backend, Query("", wording.format(a=a, b=b, person=words)))
            found = _camera(reply) if kind == "both" else _goal(reply)
            right = found and is_right(kind, found, person, things, blocks)
            tally.hit(kind, right)
            tally.hit("all", right)


def _camera(reply: Reply | None) -> Stance | None:
    return None if reply is None else Stance(reply.camera_pose[:2, 3], reply.camera_pose[:2, 2])


def _goal(reply: Reply | None) -> Stance | None:
    if reply is None or reply.nav_goal is None:
        return None
    return Stance(reply.nav_goal[:2, 3], reply.nav_goal[:2, 0])


def _two_things(boxes: list[Record], blocks: list[Record]) -> list[Record]:
    """Two that are each the only one of their kind, some way apart and in sight of each other; or none."""
    counts = Counter(box["name"].split()[-1] for box in boxes)
    unique = [box for box in boxes if counts[box["name"].split()[-1]] == 1 and box["name"] not in _STRUCTURE]
    sizeable = [box for box in unique if 0.4 < max(box["size"]) < 2.2]
    pairs = [
        [a, b]
        for a in sizeable
        for b in sizeable
        if 2.5 < np.linalg.norm(_centre(a) - _centre(b)) < 4
        and _is_clear(_centre(a), _centre(b), [box for box in blocks if box not in (a, b)])
    ]
    return pairs[len(pairs) // 2] if pairs else []


def _open_floor(room: Record) -> Array:
    """Places on a floor's box that are clear of all that stands on it."""
    floors, standing = [], []
    for box in room["objects"]:
        middle, half = box["centre"][2] - room["floor_z"], box["size"][2] / 2
        if box["name"] == "floor":
            floors.append(box)
        elif middle - half < 1.7 and middle + half > 0.15:
            standing.append(box)
    places = np.stack(np.meshgrid(*[np.arange(-8, 8, 0.2)] * 2), -1).reshape(-1, 2)
    return places[_within(places, floors, -_CLEARANCE) & ~_within(places, standing, _CLEARANCE)]


def _is_clear(start: Array, end: Array, blocks: list[Record]) -> bool:
    """The line's last 0.3 m at each end may be inside something, as a picture is in its wall."""
    length = np.linalg.norm(end - start)
    line = start + np.outer(np.arange(0.3, length - 0.3, 0.03) / length, end - start)
    return not _within(line, blocks, 0).any()


def _within(places: Array, boxes: list[Record], margin: float) -> Mask:
    is_inside = np.zeros(len(places), bool)
    for box in boxes:
        is_inside |= (np.abs(places - _centre(box)) < np.divide(box["size"][:2], 2) + margin).all(1)
    return is_inside


def _centre(box: Record) -> Array:
    return np.array(box["centre"][:2])
