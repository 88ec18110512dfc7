"""How sure each name is for one object. Evidence adds up as log odds, for all names at once."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.kinds import Stance
from camcue_ros.object_map.objects import LISTED, PRESUMED, MapObject
from camcue_ros.perception.objects.track import Track
from camcue_ros.perception.objects.vocabulary import COMMON, Vocabulary


@dataclass(frozen=True)
class Evidence:
    """Weights in log odds."""

    bias: float = 3.8
    # Of: the log of the detector's best scores; the log of the share of the views of its place that detected
    # it; the log of the share of `enough_views` that did; each model's margin over the best rival; oddness.
    weights: tuple[float, ...] = (1.1, 0.5, 0.9, 0.7, 0.6, -0.5)
    enough_views: int = 5
    best_views: int = 3
    detector_limits: tuple[float, float] = (-6.0, 1.5)
    verifier_limits: tuple[float, float] = (-9.0, 3.0)
    unverified: float = -2.0  # what the verifier usually says of a weak candidate
    sort_leeway: float = 1.0  # logits by which "armchair" may trail "chair" and still be as likely as not
    sure_sort: float = 0.9  # the chance from which an armchair is listed as one, and not as a chair
    loosely: float = 2.0  # log odds that people still call it by a sort that fits less well
    faintest: float = 0.03  # a confidence below which a name is left out
    most_names: int = 8
    runner_up: float = 0.9 * PRESUMED  # the most that a rival of the likeliest name keeps


@dataclass(frozen=True)
class Priors:
    """Log odds against a name that does not suit a size or a place. Lengths are in metres."""

    size_leeway: float = 2.0  # a factor; often only a part was seen
    per_log_size: float = 3.0
    sill: float = 0.45  # a door whose foot is in the picture, and above this, is a window
    per_metre_of_sill: float = 10.0
    foot_in_picture: float = 0.97
    hovering: float = 0.8
    per_metre_hovering: float = 4.0
    by_wall: float = 0.15
    flush: float = 0.012  # the median of its points' distances from their plane
    flush_with_wall: float = 3.0
    company: float = 1.2
    least_company: int = 2  # kinds of thing
    part: float = 3.0
    most: float = 4.0


EVIDENCE, PRIORS = Evidence(), Priors()


@dataclass(frozen=True, eq=False)
class Opinions:
    """What is known of one track, for each name."""

    detector: Array  # (voters, names) logits
    verifier: Array | None  # logits, up to a constant
    of_wholes: Mask  # the names of larger things that it lies within, and may be a mere part of
    neighbours: Array  # the indices of the detector's names for the well-seen things around it


def names_for(
    track: Track, opinions: Opinions, vocabulary: Vocabulary, plan: FloorPlan, views: int
) -> dict[str, float]:
    """Those worth keeping, the object's own first. `views` is how many the detector has seen in all."""
    *features, sort = evidence(track, opinions, vocabulary, plan, views)
    is_possible = ~(vocabulary.is_surface | opinions.of_wholes)
    of_family = expit(EVIDENCE.bias + np.dot(EVIDENCE.weights, features)) * is_possible
    best = _own_name(of_family * expit(sort), vocabulary)
    chances = of_family * expit(sort + EVIDENCE.loosely)
    beaten = np.append(vocabulary.rivals[best], np.zeros(len(chances) - COMMON, bool))
    kept = np.where(beaten, chances * EVIDENCE.runner_up, chances)
    order = dict.fromkeys(
        [best, *np.argsort(-kept[:COMMON])[: EVIDENCE.most_names], *range(COMMON, len(kept))]
    )
    return {vocabulary.names[index]: float(kept[index]) for index in order if kept[index] > EVIDENCE.faintest}


def evidence(track: Track, opinions: Opinions, vocabulary: Vocabulary, plan: FloorPlan, views: int) -> Array:
    """A row for each of `Evidence.weights`, and then the log odds of the name among its own family."""
    detector, weights = opinions.detector, np.array([seen.quality for seen in track.voters])
    reliability = np.array([seen.score for seen in track.voters]) / expit(detector[:, :COMMON].max(1))
    scores = np.sort(expit(detector) * reliability.clip(max=1)[:, None], axis=0)[::-1] + 1e-9
    best_views = min(EVIDENCE.best_views, views)
    peak = np.log(scores[:best_views].sum(0) / best_views)
    # A name that does not suit the place is no rival, and one that its surroundings explain is a strong one.
    oddness = _oddness(track, vocabulary, plan) - vocabulary.frequencies - _in_company(opinions, vocabulary)
    prior = PRIORS.part * opinions.of_wholes - oddness
    first, first_sort = _margins(weights @ detector / weights.sum() + prior / 2, vocabulary)
    second, second_sort = np.full_like(first, EVIDENCE.unverified), first_sort
    if opinions.verifier is not None:
        second, second_sort = _margins(opinions.verifier + prior, vocabulary)
    return np.array(
        [
            _of_family(peak, vocabulary),
            np.full_like(peak, np.log(track.hit_rate)),
            np.full_like(peak, np.log(min(1, len(track.detections) / min(EVIDENCE.enough_views, views)))),
            first.clip(*EVIDENCE.detector_limits),
            second.clip(*EVIDENCE.verifier_limits),
            oddness,
            first_sort + second_sort,
        ]
    )


def lead(logits: Array, name: int, vocabulary: Vocabulary) -> Array:
    """By how much a name beats its best rival, in each row of (..., names) logits."""
    return logits[..., name] - logits[..., :COMMON][..., vocabulary.rivals[name]].max(-1)


def _own_name(chances: Array, vocabulary: Vocabulary) -> int:
    best = int(chances[:COMMON].argmax())
    if chances[best] < LISTED:  # or else the list would depend on what had been asked
        return int(chances.argmax())
    sorts = chances[:COMMON] * vocabulary.generals[:COMMON, best]
    return int(sorts.argmax()) if sorts.max() > EVIDENCE.sure_sort * chances[best] else best


def _of_family(values: Array, vocabulary: Vocabulary) -> Array:
    """Whatever speaks for "armchair" speaks for "chair", and the other way round."""
    return np.maximum(values, _best(values, vocabulary.kin))


def _margins(logits: Array, vocabulary: Vocabulary) -> tuple[Array, Array]:
    """By how much each name's family beats its rivals, and the name the rest of its family."""
    general = _best(logits, vocabulary.generals)
    others = (
        vocabulary.kin & vocabulary.generals.any(1, keepdims=True) & ~np.eye(len(logits), COMMON, dtype=bool)
    )
    sibling = _best(logits, others & ~vocabulary.generals)
    return _of_family(logits, vocabulary) - _best(logits, vocabulary.rivals), logits - np.maximum(
        general - EVIDENCE.sort_leeway, sibling
    )


def _best(values: Array, among: Array) -> Array:
    return np.where(among, values[:COMMON], -np.inf).max(1)


def _in_company(opinions: Opinions, vocabulary: Vocabulary) -> Array:
    """A black box among a sink and a counter is a microwave, and not a television."""
    around = vocabulary.companies[opinions.neighbours].sum(0)
    if around.max() < PRIORS.least_company:
        return np.zeros(len(vocabulary.names))
    belongs = vocabulary.companies[:, around > 0].any(1)
    return PRIORS.company * (
        1.0 * vocabulary.companies[:, around.argmax()] - (vocabulary.companies.any(1) & ~belongs)
    )


def _oddness(track: Track, vocabulary: Vocabulary, plan: FloorPlan) -> Array:
    box: MapObject | None = track.box
    assert box
    misfit = np.nan_to_num(np.abs(np.log(box.size.max() / vocabulary.sizes)))
    oddness = PRIORS.per_log_size * np.maximum(misfit - np.log(PRIORS.size_leeway), 0)
    bottom = box.bottom - plan.floor_z
    if any(seen.box[3] < PRIORS.foot_in_picture for seen in track.voters):
        oddness += vocabulary.is_door * PRIORS.per_metre_of_sill * max(0.0, bottom - PRIORS.sill)
    aloft = PRIORS.per_metre_hovering * max(0.0, bottom - PRIORS.hovering)
    oddness += aloft * (vocabulary.stances == Stance.STANDING)
    if track.voters[0].view.measured and _is_flush(box, plan):  # as what a poster shows is
        oddness += PRIORS.flush_with_wall * vocabulary.is_bulky
    return np.minimum(oddness, PRIORS.most)


def _is_flush(box: MapObject, plan: FloorPlan) -> bool:
    """Whether most of it lies in one plane, along a wall."""
    walls = [wall for wall in plan.walls if wall.distance(box.centre[:2]) < PRIORS.by_wall]
    depths = [(box.points[:, :2] - wall.centre) @ wall.normal for wall in walls]
    return any(np.median(np.abs(each - np.median(each))) < PRIORS.flush for each in depths)
