"""Single cases with their pictures, chosen by rank alone."""

import math
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.offline.evaluation.markup import figure, tag
from camcue_ros.offline.evaluation.results import Split
from camcue_ros.offline.evaluation.rows import Row
from camcue_ros.offline.evaluation.scores import DEGREES, METRES, Case
from camcue_ros.offline.evaluation.thumbnails import thumbnail

_RANKS = {"Best": 0.0, "Worst": 1.0, "Median": 0.5, "Better quartile": 0.25, "Worse quartile": 0.75}
_FEATURED = ("full", "pose-only", "true-view", "qa-only", "base")  # the first of these in each context
_CONTEXT_SIDE = 240
_SCALE_BARS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)


def galleries(split: Split) -> Iterator[Element]:
    for number, row in enumerate(_featured(split)):
        cases = split.cases[row]
        by_pose = any(case.outcome.camera_pose or case.outcome.refusal for case in cases)
        order = "pose error" if by_pose else "confidence, from surely right to surely wrong"
        name = f"{row.method}, {row.context} context" if split.posed else row.method
        cards = [_card(split, row, *pick) for pick in by_rank(cases, by_pose)]
        summary = tag("summary", f"Cases: {name}", tag("small", f"all {len(cases)} ranked by {order}"))
        yield tag("details", summary, *cards, **({} if number else {"open": ""}))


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


def _card(split: Split, row: Row, rank: str, place: int, case: Case) -> Element:
    example, outcome = case.example, case.outcome
    degrees, metres = case.errors
    figures = [f"{degrees:.1f}\N{DEGREE SIGN} and {metres:.2f} m off"] if outcome.camera_pose else []
    figures += [] if outcome.psnr is None else [f"{outcome.psnr:.1f} dB", f"SSIM {outcome.ssim:.2f}"]
    words = tag(
        "div.words",
        tag("p.rank", tag("b", rank), f"{place} of {len(split.cases[row])}", tag("code", example.id)),
        tag("p.viewpoint", example.viewpoint) if example.viewpoint else None,
        tag("p.errors", " \N{MIDDLE DOT} ".join(figures)) if figures else None,
        tag("p.wrong", f"Refused: {outcome.refusal}") if outcome.refusal else None,
        *(_answers(split, row, case) if example.question.strip() else ()),
    )
    imagined = case.imagined()
    views = tag(
        "div.views",
        figure(imagined, "imagined") if imagined else None,
        figure(thumbnail(example.target.read()), "true view") if example.target else None,
        _plan(case),
    )
    shots = enumerate(example.context, 1)
    context = [figure(thumbnail(shot.read(), _CONTEXT_SIDE), f"context {number}") for number, shot in shots]
    return tag("article", words, tag("div", views if len(views) else None, tag("div.context", *context)))


def _answers(split: Split, row: Row, case: Case) -> Iterator[Element]:
    """Every method's, in the same context."""
    example = case.example
    yield tag("p.question", example.question)
    yield tag("p.options", *(tag("span", option) for option in example.options))
    lines = [tag("dt", "truth"), tag("dd.truth", example.answer)]
    for other_row, others in split.cases.items():
        for other in others if other_row.context == row.context else ():
            if other.example.id == example.id and other.outcome.answer is not None:
                verdict, mark = ("right", "\N{CHECK MARK}") if other.is_right else ("wrong", "\N{BALLOT X}")
                lines += [tag("dt", other_row.method), tag(f"dd.{verdict}", f"{mark} {other.outcome.answer}")]
    yield tag("dl", *lines)


def _plan(case: Case) -> Element | None:
    """The cameras from above."""
    example, predicted = case.example, case.camera_pose
    if not (example.target and example.target.camera):
        return None
    cameras = [("context", shot.camera.camera_pose) for shot in example.context if shot.camera]
    cameras += [("true", example.target.camera.camera_pose)]
    cameras += [] if predicted is None else [("predicted", predicted)]
    places = np.array([pose[:2, 3] for _, pose in cameras])
    centre, scale = (places.min(0) + places.max(0)) / 2, 76 / max(np.ptp(places, axis=0).max(), 0.5)
    bar = max((metres for metres in _SCALE_BARS if metres * scale <= 50), default=_SCALE_BARS[0])
    drawing = tag(
        "svg",
        *(_camera(kind, pose, centre, scale) for kind, pose in cameras),
        tag("path.scale", d=f"M-74 53h{bar * scale:.1f}"),
        tag("text", f"{bar:g} m", x=-74, y=49),
        viewBox="-80 -60 160 120",
        role="img",
        aria_label="The cameras from above",
    )
    legend = [tag(f"span.{kind}", kind) for kind in dict(reversed(cameras))]
    return tag("figure", drawing, tag("figcaption", *legend))


def _camera(kind: str, pose: Pose, centre: Array, scale: float) -> Element:
    x, y = (pose[:2, 3] - centre) * scale
    placed = f"translate({x:.1f} {-y:.1f}) rotate({-math.degrees(yaw_of(pose)):.0f})"
    return tag(f"g.{kind}", tag("path", d="M0 0L15 -8V8Z"), tag("circle", r=2), transform=placed)
