"""Everything that an evaluation found, and results.json."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from camcue_ros import __version__
from camcue_ros.config import Settings, entries
from camcue_ros.offline.datasets.examples import Example
from camcue_ros.offline.evaluation.data import groups
from camcue_ros.offline.evaluation.rows import Row
from camcue_ros.offline.evaluation.scores import Case, Score, gather, score, score_chance
from camcue_ros.offline.evaluation.setups import Setup
from camcue_ros.offline.evaluation.trials import Trials

VERSION = 1
_MEANINGS = {
    "train": "training examples",
    "val": "unseen targets in training scenes",
    "test": "unseen scenes",
}


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    examples: list[Example]
    cases: dict[Row, list[Case]]
    scores: list[Score]

    @property
    def posed(self) -> bool:
        return self.examples[0].target is not None

    @property
    def title(self) -> str:
        return f"{self.name}: {_MEANINGS[self.name]}" if self.posed else self.name

    @property
    def questions(self) -> Counter[str]:
        """By type."""
        return Counter(example.type for example in self.examples if example.question.strip())

    @property
    def sizes(self) -> dict[str, int]:
        return {
            "examples": len(self.examples),
            "questions": self.questions.total(),
            "groups": len(groups(self.examples)),
            "scenes": len({example.scene for example in self.examples} - {""}),
        }


@dataclass(frozen=True, eq=False)
class Results:
    about: dict[str, Any]  # what was run
    splits: list[Split]

    def to_json(self) -> dict[str, Any]:
        splits = {
            split.name: split.sizes | {"types": split.questions, "rows": list(map(asdict, split.scores))}
            for split in self.splits
        }
        return {"version": VERSION, **self.about, "splits": splits}


def collect(trials: Trials) -> Results:
    rows, data, splits = trials.finished_rows(), trials.data, []
    for name, examples in data.splits.items():
        cases = gather(trials, rows, examples)
        scores = [score_chance(examples, data.seed), *(score(row, cases[row], data.seed) for row in cases)]
        splits.append(Split(name, examples, cases, scores))
    return Results(_about(trials, rows), splits)


def _about(trials: Trials, rows: list[Row]) -> dict[str, Any]:
    data, setups = trials.data, trials.setups
    usual = {entry.name: entry.value for entry in entries(Settings())}
    changed = {
        entry.name: entry.value for entry in entries(setups.settings) if entry.value != usual[entry.name]
    }
    return {
        "camcue_version": __version__,
        "data": str(data.path),
        "limit": data.limit or None,
        "seed": data.seed,
        "settings": changed,
        "models": {row.method: _model(setups.of(row.method)) for row in rows},
    }


def _model(setup: Setup) -> dict[str, str]:
    trained = {"checkpoint": setup.checkpoint.name, "weights": setup.weights} if setup.checkpoint else {}
    return {"backbone": setup.settings.vlm.model} | trained
