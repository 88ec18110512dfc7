"""Make the pose scorer's numbers: from statistics of people's usage, and from simulated rooms."""

import argparse
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import logit
from tqdm import tqdm

from camcue_ros.errors import CamCueError
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.grounding.habits import Habits, read_habits, write_habits
from camcue_ros.grounding.modes import find_modes
from camcue_ros.language.schema import Style
from camcue_ros.language.viewpoint.tagged import TaggerParser
from camcue_ros.offline.training import trials, usage
from camcue_ros.offline.training.layouts import simulated_cases
from camcue_ros.offline.training.usage import Case


@dataclass(frozen=True)
class Recipe:
    cases: int = 400  # simulated ones, of each style
    learning_rate: float = 0.04
    near_metres: float = 0.3  # how close to the truth a pose must be to count in the loss
    near_radians: float = 0.25
    bins: int = 8  # of the table that confidence is calibrated on
    every: int = 5  # of SQA3D's situations, for that table


RECIPE = Recipe()
_TRUST = ("misheard", "per_instance", "weight")  # one value of each for a whole style


def with_usage(habits: Habits, statistics: Mapping[str, Any]) -> Habits:
    """A use with too few cases of its own keeps its numbers."""
    measured = {use: usage.habit_of(summary) for use, summary in statistics["uses"].items()}
    for use in list(measured):
        if (plain := use.split("/")[0]) not in measured and not use.endswith("/seated"):
            measured[plain] = measured[use]
    return replace(
        habits,
        uses={**habits.uses, **measured},
        along_walls=statistics["along_walls"],
        off_walls=usage.width_of(statistics["median_off_walls"]),
    )


def with_trust(habits: Habits, cases: Iterable[Case], count: int) -> Habits:
    """How far to believe each constraint, by the likelihood of the true poses on faulty maps."""
    raw = torch.tensor([-2.5, 0.0, 2.0], requires_grad=True)  # logits of _TRUST
    optimiser = torch.optim.Adam([raw], RECIPE.learning_rate)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, count)

    def trusting(values: Iterable[Any]) -> Habits:
        changes = dict(zip(_TRUST, values, strict=True))
        return replace(habits, uses={use: replace(each, **changes) for use, each in habits.uses.items()})

    for case in tqdm(islice(filter(trials.is_accepted, cases), count), "Fitting", count, disable=None):
        scores = trials.score(case, trusting(raw.sigmoid()))
        metres = np.linalg.norm(scores.grid.places - case.place, axis=1) / RECIPE.near_metres
        turns = wrap_angle(scores.grid.yaws - case.yaw) / RECIPE.near_radians
        loss = -(scores.log_posterior - scores.grid.tensor(metres[:, None] ** 2 + turns**2) / 2).logsumexp(
            (0, 1)
        )
        if loss.requires_grad:
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return trusting(raw.sigmoid().tolist())


def reliability(habits: Habits, cases: Iterable[Case]) -> list[list[float]]:
    """Rows of equal counts: the posterior's mass at its best pose, and how often that pose was right."""
    outcomes = []
    with torch.no_grad():
        for case in tqdm(filter(trials.is_accepted, cases), "Calibrating", disable=None):
            best = find_modes(trials.score(case, habits), habits)[0]
            outcomes.append((best.mass, trials.is_close(best, case)))
    bins = np.array_split(np.array(sorted(outcomes)), min(RECIPE.bins, len(outcomes)))
    return [each.mean(0).round(3).tolist() for each in bins]


def with_calibration(habits: Habits, table: Sequence[Sequence[float]]) -> Habits:
    masses, right = np.array(table).clip(0.01, 0.99).T

    def loss(line: np.ndarray) -> float:
        odds = line[0] * logit(masses) + line[1]
        return float(right @ np.logaddexp(0, -odds) + (1 - right) @ np.logaddexp(0, odds))

    sharpness, bias = minimize(loss, [1.0, 0.0]).x.tolist()
    return replace(habits, sharpness=sharpness, bias=bias)


def train(statistics: dict[str, Any], sqa3d: Path | None, count: int) -> dict[Style, Habits]:
    """With `sqa3d`, the `statistics` are measured anew, in place."""
    people = list(usage.read_cases(sqa3d, TaggerParser())) if sqa3d else []
    if people:
        statistics.update(usage.summarise(people))
    habits = {**read_habits(), Style.SITUATION: with_usage(read_habits()[Style.SITUATION], statistics)}
    habits = {style: with_trust(each, simulated_cases(style), count) for style, each in habits.items()}
    if people:
        statistics["reliability"] = reliability(habits[Style.SITUATION], people[:: RECIPE.every])
    photos = reliability(habits[Style.PHOTO], islice(simulated_cases(Style.PHOTO, seed=1), count))
    tables = {Style.SITUATION: statistics["reliability"], Style.PHOTO: photos}
    return {style: with_calibration(each, tables[style]) for style, each in habits.items()}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m camcue_ros.offline.training.scorer", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="folder for habits.json and usage.json")
    parser.add_argument("--sqa3d", type=Path, help="a folder of its cases and rooms, to measure usage anew")
    parser.add_argument("--cases", type=int, default=RECIPE.cases, help="simulated ones, of each style")
    args = parser.parse_args(argv)
    if args.cases < RECIPE.bins:
        parser.error(f"--cases must be at least {RECIPE.bins}")
    statistics = json.loads(usage.SHIPPED.read_text(encoding="utf-8"))
    try:
        args.out.mkdir(parents=True, exist_ok=True)  # fail before the training, not after it
        write_habits(train(statistics, args.sqa3d, args.cases), args.out / "habits.json")
        (args.out / usage.SHIPPED.name).write_text(json.dumps(statistics) + "\n", encoding="utf-8")
    except (CamCueError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
