"""Everyday requests: what a household or a task planner sends, in their own words.

Each line of the requests' file has a `kind`, and what to `expect`:

    answer   a pattern that the answer must match
    refused  true for a deliberate refusal, or "or" for either that or the rest
    place    [x, y, metres] of the imagined camera
    height   [lowest, highest] of it
    goal     [x, y, metres]: nav_goal is that near the point, and faces it within 35 degrees
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.figures import Tally
from benchmarks.product import Product
from benchmarks.records import Record, read_lines
from benchmarks.scorers.cases import said
from benchmarks.scorers.geometry import degrees_between
from camcue_ros.errors import ErrorCode

_DELIBERATE = (ErrorCode.INVALID_QUERY, ErrorCode.NOT_FOUND, ErrorCode.NOT_UNDERSTOOD, ErrorCode.CANNOT_TELL)
_ASKED = ("viewpoint", "question", "options")
_SURE = 0.5


def score_requests(product: Product, room: Path, requests: Path) -> Tally:
    cases, tally = read_lines(requests), Tally()
    asked = [{key: value for key, value in case.items() if key in _ASKED} for case in cases]
    replies = product.replies(room, [{"id": str(number), **words} for number, words in enumerate(asked)])
    for case, words, reply in zip(cases, asked, replies.values(), strict=True):
        right = is_right(reply, case["expect"])
        tally.hit("right", right)
        tally.fault("sure_and_wrong", not right and reply["confidence"] >= _SURE)
        if not right:
            tally.notes.append(f"{case['kind']} {words}: {said(reply)}; wanted {case['expect']}")
    return tally


def is_right(reply: Record, expect: Record) -> bool:
    if reply["error_code"] or expect.get("refused") is True:
        return bool(expect.get("refused")) and reply["error_code"] in _DELIBERATE
    pose = reply["camera_pose"]
    checks: dict[str, Callable[[Any], object]] = {
        "refused": lambda _: True,
        "answer": lambda pattern: re.search(pattern, reply["answer"], re.IGNORECASE),
        "place": lambda at: np.linalg.norm(np.subtract(pose[:2], at[:2])) <= at[2],
        "height": lambda span: span[0] <= pose[2] <= span[1],
        "goal": lambda at: reply["nav_goal"] and _faces(reply["nav_goal"], *at),
    }
    return all(checks[name](value) for name, value in expect.items())


def _faces(goal: list[float], x: float, y: float, metres: float) -> bool:
    to_point = np.subtract([x, y], goal[:2])
    ahead = Rotation.from_quat(goal[3:]).apply([1, 0, 0])[:2]
    return bool(np.linalg.norm(to_point) <= metres) and degrees_between(ahead, to_point) <= 35
