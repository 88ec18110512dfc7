"""How sure each name is for each proposal. `python -m camcue_ros.offline.naming` fits the weights."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.kinds import COMMON_NAMES, FILLINGS
from camcue_ros.object_map.objects import LISTED, PRESUMED
from camcue_ros.perception.objects.evidence import Evidence
from camcue_ros.perception.objects.vocabulary import COMMON, Vocabulary

WEIGHTS = Path(__file__).with_name("naming.json")
_SURE_SORT = 0.6  # the chance from which an armchair is listed as one, and not as a chair
_BEST_SORT, _LEAST_LEEWAY, _MOST_LEEWAY = 3.5, 0.5, 7.0  # log odds
_FILLING = 0.75  # the share of its chance that counts, when an entry's own name is chosen
_IS_FILLING = np.isin(COMMON_NAMES, FILLINGS)
_FAINTEST = 0.03  # a confidence below which a name is left out
_MOST_NAMES = 8
_RUNNER_UP = 0.9 * PRESUMED  # the most that a rival of the likeliest name keeps

Weights = dict[str, float]


@dataclass(frozen=True, eq=False)
class Chances:
    """The last two are (proposals, names)."""

    thing: Array  # (proposals,) that it is a thing at all
    family: Array  # that it is a thing of the name's family
    sort: Array  # the log odds of the name within that family

    @cached_property
    def loose(self) -> Array:
        """The chance that people would call each proposal by each name.

        They use a sort's name loosely, for whichever of the family fits it best: "throw cushion" for any
        cushion, but "armchair" for a plain chair only where there is no better one.
        """
        best = np.where(self.family > PRESUMED, self.sort, -np.inf).max(0, initial=-np.inf)
        return self.family * expit(self.sort + (_BEST_SORT - best).clip(_LEAST_LEEWAY, _MOST_LEEWAY))


@cache
def fitted(is_verified: bool) -> Weights:
    """Return the weights for a proposal that the verifier has seen, or for one that it has not."""
    return json.loads(WEIGHTS.read_text())["verified" if is_verified else "unverified"]


def chances(evidence: Evidence, weights: Weights, vocabulary: Vocabulary) -> Chances:
    """A logistic regression says whether it is a thing, and a softmax over the names says which."""
    is_thing = expit(sum(weights[key] * values for key, values in evidence.of_thing.items()))
    scores = np.asarray(sum(weights[key] * values for key, values in evidence.of_name.items()))
    odds = np.exp(scores.astype(float)) + 1e-30
    common = odds[:, :COMMON]
    # Whatever speaks for "armchair" speaks for "chair", and the other way round.
    family = common @ vocabulary.kin.T + odds * (np.arange(odds.shape[1]) >= COMMON)
    family *= np.exp(weights["lenience"])
    share = family / (
        family + common @ vocabulary.rivals.T + np.exp(weights["no name"]) * (1 - is_thing[:, None])
    )
    others = np.exp(weights["plain"]) * (common @ vocabulary.generals.T) + common @ vocabulary.siblings.T
    sort = weights["sort"] * np.log(odds / (others + 1e-30))
    sort[:, ~vocabulary.generals.any(1)] = np.inf
    return Chances(is_thing, is_thing[:, None] * share * ~vocabulary.is_surface, sort)


def names_for(result: Chances, row: int, vocabulary: Vocabulary) -> dict[str, float]:
    """Return one proposal's names that are worth keeping. Its own comes first."""
    best = _own_name(result.family[row] * expit(result.sort[row]), vocabulary)
    loose = result.loose[row]
    beaten = np.append(vocabulary.rivals[best], np.zeros(len(loose) - COMMON, bool))
    kept = np.where(beaten, np.minimum(loose, _RUNNER_UP), loose)
    order = dict.fromkeys([best, *np.argsort(-kept[:COMMON])[:_MOST_NAMES], *range(COMMON, len(kept))])
    return {vocabulary.names[index]: float(kept[index]) for index in order if kept[index] > _FAINTEST}


def _own_name(chances: Array, vocabulary: Vocabulary) -> int:
    best = int((chances[:COMMON] * np.where(_IS_FILLING, _FILLING, 1)).argmax())
    if chances[best] < LISTED:  # or else the list would depend on what had been asked
        return int(chances.argmax())
    sorts = chances[:COMMON] * vocabulary.generals[:COMMON, best]
    return int(sorts.argmax()) if sorts.max() > _SURE_SORT * chances[best] else best
