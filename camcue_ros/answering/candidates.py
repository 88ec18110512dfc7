"""The landmarks that a noun phrase may mean, sorted into real objects, duplicates and false detections."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from camcue_ros.answering.samples import GUESSES, Guesses, Looks
from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.boxes import overlap
from camcue_ros.grounding.reference import Resolver
from camcue_ros.language.schema import Thing
from camcue_ros.object_map.colours import named_colours
from camcue_ros.object_map.objects import MapObject

_MAX_CANDIDATES = 24
# In log odds: the least that a real object has, the share of the best one's that it needs, and one sigma.
_BAR, _BAR_RISE, _BAR_DOUBT = -0.4, 0.55, 0.6


@dataclass(frozen=True, eq=False)
class Candidates:
    looks: Looks
    weights: Array  # (objects,) that each is what the phrase says
    credibility: Array  # (objects,) that each is the one meant, wherever it is; the best has 1
    real: Mask  # (guesses, objects) taken to be a separate object that fits the phrase


def find_candidates(thing: Thing, resolver: Resolver, guesses: Guesses) -> Candidates:
    # Detectors are weak at colour words, and pixels are not.
    colourless = replace(thing, modifiers=tuple(word for word in thing.modifiers if not named_colours(word)))
    referents = resolver.resolve(colourless)[:_MAX_CANDIDATES]
    landmarks = [referent.landmark for referent in referents]
    confidence = np.array([landmark.confidence for landmark in landmarks]).clip(1e-6, 0.999)
    unqualified = {referent.landmark: referent.weight for referent in resolver.resolve(Thing(thing.noun))}
    described = np.array(
        [r.weight / (unqualified.get(r.landmark, r.landmark.confidence) + 1e-12) for r in referents]
    )
    described = described.clip(max=1)
    coloured = np.array([_colour_fit(landmark, thing) for landmark in landmarks])

    # Beside a sure detection, a faint one is seldom real. Each guess sets its own bar.
    odds = logit(confidence) + np.log(np.sqrt(described) * coloured + 1e-9) * 1.5
    odds -= _duplication(landmarks, odds)
    lead = odds - max(_BAR, _BAR_RISE * odds.max(initial=0))
    noise = guesses.random.standard_normal((GUESSES, len(landmarks) + 1))
    real = lead > _BAR_DOUBT * (noise[:, :1] + 0.7 * noise[:, 1:])

    credibility = expit(1.5 * (logit(confidence) - _BAR_RISE * logit(confidence).max(initial=0)))
    credibility = credibility * (described * coloured) ** 2 + 1e-12
    weights = confidence * np.sqrt(described) * coloured
    return Candidates(guesses.look_at(landmarks), weights, credibility / credibility.max(initial=0), real)


def named_once(landmarks: list[MapObject]) -> list[MapObject]:
    """Each object under its surest name: a detector may also call a sofa a bed, and its end a chair."""
    kept: list[MapObject] = []
    for landmark in sorted(landmarks, key=lambda landmark: -landmark.confidence):
        comparable = [other for other in kept if landmark.size.max() > 0.3 * other.size.max()]
        if all(_sameness(landmark, other) < 0.5 for other in comparable):
            kept.append(landmark)
    return kept


def _colour_fit(landmark: MapObject, thing: Thing) -> float:
    colours = named_colours(" ".join(thing.modifiers))
    if not colours or landmark.colours is None:
        return 1.0
    return 0.04 + 0.96 * min(1.0, landmark.colours[colours].sum() / 0.35) ** 2


def _duplication(landmarks: list[MapObject], odds: Array) -> Array:
    """The log odds that each loses by being a part of a likelier one, or the same one again."""
    sameness = np.zeros(len(landmarks))
    for index, landmark in enumerate(landmarks):
        likelier = [other for other, theirs in zip(landmarks, odds, strict=True) if theirs > odds[index]]
        sameness[index] = max((_sameness(landmark, other) for other in likelier), default=0)
    return 6 * ((sameness - 0.3) / 0.4).clip(0, 1)


def _sameness(landmark: MapObject, other: MapObject) -> float:
    """From 0 to 1. Frames that show both decide it; without them, how much of one lies inside the other."""
    gaps = other.distance(landmark.points[:, :2])
    level = np.abs(landmark.points[:, 2] - other.centre[2]) < other.size[2] / 2 + 0.06
    inside, adjoining = (float(np.mean(level & (gaps < reach))) for reach in (0.06, 0.3))
    if not adjoining:
        return 0.0
    theirs = {seen.frame: seen.box for seen in other.sightings}
    shared = [overlap(seen.box, theirs[seen.frame])[1] for seen in landmark.sightings if seen.frame in theirs]
    if len(shared) < 2:
        return inside
    return adjoining * float(np.median(shared))
