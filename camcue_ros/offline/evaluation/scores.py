"""From outcomes to the paper's figures. A refusal is a wrong answer, and a pose infinitely far off."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import (
    angle_between,
    distance_between,
    mean_pose,
    pose_from_values,
    pose_to_values,
)
from camcue_ros.offline.datasets.examples import Example
from camcue_ros.offline.evaluation.bootstrap import Bootstrap, Estimate
from camcue_ros.offline.evaluation.data import group_of
from camcue_ros.offline.evaluation.outcomes import Ledger, Outcome
from camcue_ros.offline.evaluation.rows import Row
from camcue_ros.offline.evaluation.trials import Trials

DEGREES, METRES = (5, 10, 20), (0.1, 0.3, 0.5)
_GIVE_POSES = ("context mean", "pose-only", "full", "shuffled", "pipeline")
_GIVE_NO_ANSWERS = ("context mean", "shuffled")


@dataclass(frozen=True, eq=False)
class Case:
    """An outcome beside its truth."""

    example: Example  # with the context views of the row
    outcome: Outcome
    kept_in: tuple[Ledger, str] | None = None

    @property
    def is_right(self) -> bool:
        given, true = self.outcome.answer, self.example.answer
        if given is None or self.example.options:
            return given == true
        return re.findall(r"\w+", given.casefold()) == re.findall(r"\w+", true.casefold())

    @property
    def camera_pose(self) -> Pose | None:
        return pose_from_values(self.outcome.camera_pose) if self.outcome.camera_pose else None

    @property
    def errors(self) -> tuple[float, float]:
        """Degrees and metres."""
        target, pose = self.example.target, self.camera_pose
        if pose is None or target is None or target.camera is None:
            return math.inf, math.inf
        truth = target.camera.camera_pose
        return math.degrees(angle_between(pose, truth)), distance_between(pose, truth)

    def imagined(self) -> bytes | None:
        return self.kept_in[0].view(self.kept_in[1]) if self.kept_in else None


@dataclass(frozen=True)
class Score:
    """One row of results.json. A part that does not apply is empty."""

    method: str
    context: str
    examples: int
    refusals: int = 0  # of the viewpoint
    views: int = 0  # that were drawn
    accuracy: Estimate | None = None  # percent
    accuracy_by_type: dict[str, Estimate] = field(default_factory=dict)
    pose: dict[str, Estimate] = field(default_factory=dict)
    view: dict[str, Estimate] = field(default_factory=dict)


def gather(trials: Trials, rows: Sequence[Row], examples: Sequence[Example]) -> dict[Row, list[Case]]:
    """The cases of finished rows, each context's after those of its mean pose."""
    gathered: dict[Row, list[Case]] = {}
    for row in rows:
        in_context = [trials.in_context(example, row.context) for example in examples]
        if trials.data.posed and Row("context mean", row.context) not in gathered:
            gathered[Row("context mean", row.context)] = list(map(_guess_the_mean, in_context))
        gathered[row] = [
            Case(given, trial.outcome, (trial.ledger, trial.digest))
            for example, given in zip(examples, in_context, strict=True)
            if (trial := trials.of(row, example)) and trial.outcome
        ]
    return {row: cases for row, cases in gathered.items() if cases}


def score_chance(examples: Sequence[Example], seed: int) -> Score:
    cases = [Case(example, Outcome()) for example in examples]
    overall, by_type = _accuracy(cases, lambda case: 1 / (len(case.example.options) or math.inf), seed)
    return Score("chance", "", len(cases), accuracy=overall, accuracy_by_type=by_type)


def score(row: Row, cases: Sequence[Case], seed: int) -> Score:
    answered = [] if row.method in _GIVE_NO_ANSWERS else cases
    overall, by_type = _accuracy(answered, lambda case: case.is_right, seed)
    drawn = [case for case in cases if case.outcome.psnr is not None]
    return Score(
        row.method,
        row.context,
        examples=len(cases),
        refusals=sum(bool(case.outcome.refusal) and case.camera_pose is None for case in cases),
        views=len(drawn),
        accuracy=overall,
        accuracy_by_type=by_type,
        pose=_pose(cases, seed) if row.method in _GIVE_POSES and cases[0].example.target else {},
        view=_view(drawn, seed) if drawn else {},
    )


def _guess_the_mean(example: Example) -> Case:
    pose = mean_pose([shot.camera.camera_pose for shot in example.context if shot.camera])
    return Case(example, Outcome(camera_pose=pose_to_values(pose)))


def _bootstrap(cases: Sequence[Case], seed: int) -> Bootstrap:
    return Bootstrap([group_of(case.example) for case in cases], seed)


def _accuracy(
    cases: Sequence[Case], credit: Callable[[Case], float], seed: int
) -> tuple[Estimate | None, dict[str, Estimate]]:
    def percent(some: Sequence[Case]) -> Estimate:
        return _bootstrap(some, seed).mean([100 * credit(case) for case in some])

    asked = [case for case in cases if case.example.question.strip()]
    kinds = sorted({case.example.type for case in asked} - {""}, key=str.casefold)
    by_type = {kind: percent([case for case in asked if case.example.type == kind]) for kind in kinds}
    overall = [case for case in asked if case.example.in_overall]
    return percent(overall) if overall else None, by_type


def _pose(cases: Sequence[Case], seed: int) -> dict[str, Estimate]:
    bootstrap = _bootstrap(cases, seed)
    degrees, metres = np.array([case.errors for case in cases]).T
    mean_degrees, mean_metres = np.array([_guess_the_mean(case.example).errors for case in cases]).T
    return {
        **{f"R@{limit}": bootstrap.mean(100.0 * (degrees <= limit)) for limit in DEGREES},
        **{f"t@{limit}": bootstrap.mean(100.0 * (metres <= limit)) for limit in METRES},
        "median_degrees": bootstrap.median(degrees),
        "median_metres": bootstrap.median(metres),
        "rotation_ratio": bootstrap.ratio_of_medians(degrees, mean_degrees),
        "translation_ratio": bootstrap.ratio_of_medians(metres, mean_metres),
    }


def _view(cases: Sequence[Case], seed: int) -> dict[str, Estimate]:
    bootstrap = _bootstrap(cases, seed)
    psnr, ssim, seen = np.array([(c.outcome.psnr, c.outcome.ssim, c.outcome.seen) for c in cases]).T
    return {"psnr": bootstrap.mean(psnr), "ssim": bootstrap.mean(ssim), "seen": bootstrap.mean(100 * seen)}
