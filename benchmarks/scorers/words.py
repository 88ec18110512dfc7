"""The reading of words, on rooms of labelled boxes: Nr3D's descriptions, and VSI-Bench's exact questions."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Tally
from benchmarks.product import Product, unless_refused
from benchmarks.records import Record, scored_rooms
from benchmarks.scorers.geometry import degrees_between
from benchmarks.scorers.sqa3d import NUMBERS
from camcue_ros.backend.local import LocalBackend
from camcue_ros.errors import CamCueError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.query import Query

_MOST_CASES = 25  # in a room, spread evenly
_METRES = {"cm": 0.01, "centimet": 0.01, "mm": 0.001, "m": 1.0}
_SURE = 0.5  # from which a robot would drive


def score_nr3d(product: Product, data: Path) -> Tally:
    """People's descriptions of one object among its like.

    `find`: it is the first that `objects.find` returns. `go`: told to go to it, it is the first of its kind
    among the landmarks, and the goal faces it.
    """
    tally = Tally()
    for backend, boxes, case in _cases(product, data / "nr3d.jsonl"):
        target = next(box for box in boxes if box["id"] == case["target"])
        try:
            is_found = backend.objects.find(case["text"])[0].id == target["id"]
        except CamCueError:
            is_found = False
        tally.hit("find.right", is_found)
        if case["from_a_view"]:
            tally.hit("find.from_a_view", is_found)
        _go_to(backend, case["text"], target, [box for box in boxes if box["name"] == target["name"]], tally)
    return tally


def score_vsi(product: Product, data: Path) -> Tally:
    """Questions with one exact answer, and the viewpoint inside them."""
    tally = Tally()
    for backend, _, case in _cases(product, data / "vsi.jsonl"):
        reply = unless_refused(backend, Query("", case["question"], tuple(case["options"])))
        right = reply and is_right(reply.answer, case)
        tally.hit(case["kind"], right)
        tally.hit("all", right)
        if reply and reply.confidence >= _SURE:
            tally.hit("right_when_sure", right)
    return tally


def is_right(answer: str, case: Record) -> bool:
    """An option or a count must be exact. A length counts within a tenth, or within 0.1 m."""
    if case["options"]:
        return answer == case["answer"]
    text = " ".join(str(NUMBERS.index(word)) if word in NUMBERS else word for word in answer.lower().split())
    if not (number := re.search(r"(\d+(?:\.\d+)?) ?(cm|centimet|mm|m)?", text)):
        return False
    value, true = float(number[1]), float(case["answer"])
    if case["kind"] == "counting":
        return value == true
    unit = 0.01 if case["kind"] == "size" else 1.0  # that the question asks for
    return abs(value * _METRES.get(number[2], unit) - true * unit) <= max(0.1 * true * unit, 0.1)


def _cases(product: Product, path: Path) -> Iterator[tuple[LocalBackend, list[Record], Record]]:
    """Each scored case, after its open room and that room's boxes."""
    for room in scored_rooms(path):
        with product.opened(room["map"]) as backend:
            for case in room["cases"][:: math.ceil(len(room["cases"]) / _MOST_CASES)]:
                yield backend, room["map"]["objects"], case


def _go_to(backend: LocalBackend, text: str, target: Record, alike: list[Record], tally: Tally) -> None:
    reply = unless_refused(backend, Query(f"go to {text}"))
    if reply is None:
        tally.hit("go.right", False)
        return
    marks = reply.evidence.landmarks
    used = [box for mark in marks for box in alike if np.allclose(mark.centre, box["centre"], atol=0.02)]
    right = used[:1] == [target] and reply.nav_goal is not None and _faces(reply.nav_goal, target)
    tally.hit("go.right", right)
    tally.hit("go.sent", reply.confidence >= _SURE)
    if reply.confidence >= _SURE:
        tally.hit("go.right_when_sent", right)


def _faces(goal: Pose, box: Record) -> bool:
    """Whether it is within 30 degrees of the box's centre or of its nearest point."""
    place, centre, half = goal[:2, 3], np.array(box["centre"][:2]), np.array(box["size"][:2]) / 2
    aims = centre, place.clip(centre - half, centre + half)
    return any(degrees_between(goal[:2, 0], aim - place) < 30 for aim in aims)
