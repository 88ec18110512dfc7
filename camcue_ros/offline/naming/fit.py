"""The weights under which the labels are likeliest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.perception.objects.evidence import Evidence
from camcue_ros.perception.objects.naming import Weights, chances
from camcue_ros.perception.objects.vocabulary import Vocabulary

_MISS = 2.5  # how many times as much a missed name costs as a false one
_RIDGE = 0.5  # which pulls each weight toward 0, or toward its prior:
_PRIOR: Weights = {
    "detector": 1,
    "verifier": 1,
    "detector, in doubt": 1,
    "sort": 1,
    "no name": -2,
    # The rooms hold few examples of these faults, so they start from what is physically possible.
    "like a wall": -1,
    "standing in the air": -3,
    "too wide": -2,
    "too tall": -3,
    "too low": -3,
    "too small": -4,
    "bulky but flush": -4,
}
_LABEL_NOISE = 0.01  # so that a name which neither model can see does not pull the weights


@dataclass(frozen=True, eq=False)
class Examples:
    evidence: Evidence
    is_true: Mask  # (proposals, names)

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        def stacked(tables: Sequence[dict[str, Array]]) -> dict[str, Array]:
            return {key: np.concatenate([table[key] for table in tables]) for key in tables[0]}

        of_thing, of_name = [p.evidence.of_thing for p in parts], [p.evidence.of_name for p in parts]
        return cls(Evidence(stacked(of_thing), stacked(of_name)), np.concatenate([p.is_true for p in parts]))


def log_loss(examples: Examples, weights: Weights, vocabulary: Vocabulary) -> float:
    """Return the sum, over every proposal and every name, of the surprise at its label."""
    result = chances(examples.evidence, weights, vocabulary)
    chance = result.family * expit(result.sort)
    surprise = -np.log(np.where(examples.is_true, chance, 1 - chance) * (1 - _LABEL_NOISE) + _LABEL_NOISE)
    return float(np.where(examples.is_true, _MISS * surprise, surprise).sum())


def fit(examples: Examples, vocabulary: Vocabulary) -> Weights:
    keys = [*examples.evidence.of_thing, *examples.evidence.of_name, "no name", "lenience", "plain", "sort"]

    def cost(values: Array) -> float:
        weights = dict(zip(keys, values, strict=True))
        return log_loss(examples, weights, vocabulary) + _RIDGE * float(((values - start) ** 2).sum())

    start = np.array([_PRIOR.get(key, 0.0) for key in keys])
    best = minimize(cost, start, method="BFGS", options={"gtol": 0.05, "eps": 1e-6}).x
    return dict(zip(keys, best.round(2).tolist(), strict=True))
