"""Fit how much less a long description of a photo is to be trusted, on descriptions of real frames."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from tqdm import tqdm

from camcue_ros.errors import CamCueError
from camcue_ros.grounding.confidence import credit_for
from camcue_ros.grounding.habits import Habits, read_habits, write_habits
from camcue_ros.grounding.modes import find_modes
from camcue_ros.language.schema import Style
from camcue_ros.offline.training import trials
from camcue_ros.offline.training.photographs import described_frames
from camcue_ros.offline.training.usage import Case

_BOUNDS = (0.0, 10.0)


@torch.no_grad()
def with_wordiness(habits: Habits, cases: Iterable[Case]) -> Habits:
    """Fit the confidence as a query gives it, which is after the credit for its landmarks."""
    rows = []
    for case in tqdm(filter(trials.is_accepted, cases), "Calibrating", disable=None):
        scores = trials.score(case, habits)
        best = find_modes(scores, habits)[0]
        detected = () if case.object_map.searched is None else scores.landmarks(best.cell).values()
        credit = credit_for(detected, scores.by_constraint(best.cell).values())
        rows.append((best.mass, scores.stated, credit, trials.is_close(best, case)))
    masses, stated, credits, right = np.array(rows).T

    def loss(wordiness: float) -> float:
        chances = credits * replace(habits, wordiness=wordiness).probability(masses, stated)
        return -float(np.log(np.where(right, chances, 1 - chances)).sum())

    return replace(habits, wordiness=float(minimize_scalar(loss, bounds=_BOUNDS).x))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m camcue_ros.offline.training.wordiness", description=__doc__
    )
    parser.add_argument("folder", type=Path, help="holds the recordings that are described")
    parser.add_argument("--out", type=Path, required=True, help="folder for habits.json")
    args, habits = parser.parse_args(argv), read_habits()
    try:
        args.out.mkdir(parents=True, exist_ok=True)  # fail before the fit, not after it
        photo = with_wordiness(habits[Style.PHOTO], described_frames(args.folder))
        write_habits({**habits, Style.PHOTO: photo}, args.out / "habits.json")
    except (CamCueError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
