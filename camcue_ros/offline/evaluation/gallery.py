"""Single cases with their pictures, chosen by rank alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.poses import yaw_of
from camcue_ros.offline.evaluation.results import Split
from camcue_ros.offline.evaluation.rows import Row
from camcue_ros.offline.evaluation.scores import DEGREES, METRES, Case

_RANKS = {"Best": 0.0, "Worst": 1.0, "Median": 0.5, "Better quartile": 0.25, "Worse quartile": 0.75}
_FEATURED = ("full", "pose-only", "true-view", "qa-only", "base")  # the first of these in each context
_SCALE_BARS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class CameraMark:
    """In the drawing's units, with y down and angles clockwise."""

    kind: str
    x: float
    y: float
    degrees: float


@dataclass(frozen=True)
class Plan:
    """The cameras from above."""

    cameras: list[CameraMark]
    bar_metres: float
    bar_length: float


@dataclass(frozen=True, eq=False)
class Card:
    rank: str
    place: int
    case: Case
    figures: list[str]
    answers: dict[str, Case]  # of every method, in the same context
    plan: Plan | None


@dataclass(frozen=True, eq=False)
class Gallery:
    name: str
    order: str
    total: int
    cards: list[Card]


def galleries(split: Split) -> Iterator[Gallery]:
    for row in _featured(split):
        cases = split.cases[row]
        by_pose = any(case.outcome.camera_pose or case.outcome.refusal for case in cases)
        order = "pose error" if by_pose else "confidence, from surely right to surely wrong"
        name = f"{row.method}, {row.context} context" if split.posed else row.method
        cards = [_card(split, row, *pick) for pick in by_rank(cases, by_pose)]
        yield Gallery(name, order, len(cases), cards)


def by_rank(cases: Sequence[Case], by_pose: bool) -> list[tuple[str, int, Case]]:
    """The best, the worst, the median and the quartiles, each with its name and its place from 1."""
    ranked = sorted(cases, key=_pose_badness if by_pose else _answer_badness)
    names: dict[int, str] = {}
    for name, share in _RANKS.items():
        names.setdefault(round(share * (len(ranked) - 1)), name)
    return [(names[place], place + 1, ranked[place]) for place in sorted(names)]


def _pose_badness(case: Case) -> float:
    degrees, metres = case.errors
    return degrees / DEGREES[-1] + metres / METRES[-1]


def _answer_badness(case: Case) -> float:
    return (case.outcome.confidence or 0.0) * (-1 if case.is_right else 1)


def _featured(split: Split) -> list[Row]:
    firsts: dict[str, Row] = {}
    for method in _FEATURED:
        for row in split.cases:
            if row.method == method:
                firsts.setdefault(row.context, row)
    return [*firsts.values(), *(row for row in split.cases if row.method == "pipeline")]


def _card(split: Split, row: Row, rank: str, place: int, case: Case) -> Card:
    outcome = case.outcome
    degrees, metres = case.errors
    figures = [f"{degrees:.1f}\N{DEGREE SIGN} and {metres:.2f} m off"] if outcome.camera_pose else []
    figures += [] if outcome.psnr is None else [f"{outcome.psnr:.1f} dB", f"SSIM {outcome.ssim:.2f}"]
    figures += [outcome.licence] if outcome.licence else []
    answers = {
        other_row.method: other
        for other_row, others in split.cases.items()
        if other_row.context == row.context
        for other in others
        if other.example.id == case.example.id and other.outcome.answer is not None
    }
    return Card(rank, place, case, figures, answers, _plan(case))


def _plan(case: Case) -> Plan | None:
    example, predicted = case.example, case.camera_pose
    if not (example.target and example.target.camera):
        return None
    cameras = [("context", shot.camera.camera_pose) for shot in example.context if shot.camera]
    cameras += [("true", example.target.camera.camera_pose)]
    cameras += [] if predicted is None else [("predicted", predicted)]
    places = np.array([pose[:2, 3] for _, pose in cameras])
    centre, scale = (places.min(0) + places.max(0)) / 2, 76 / max(np.ptp(places, axis=0).max(), 0.5)
    bar = max((metres for metres in _SCALE_BARS if metres * scale <= 50), default=_SCALE_BARS[0])
    marks = [
        CameraMark(kind, float(x), -float(y), -math.degrees(yaw_of(pose)))
        for (kind, pose), (x, y) in zip(cameras, (places - centre) * scale, strict=True)
    ]
    return Plan(marks, bar, float(bar * scale))
