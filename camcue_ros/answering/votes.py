"""How well each reply fits each guess. Every function gives one (guesses,) score for each reply."""

from itertools import pairwise

import numpy as np

from camcue_ros.answering import margins
from camcue_ros.answering.objects import FAINT, PRESENT, NoReferentError, Objects
from camcue_ros.answering.samples import GUESSES
from camcue_ros.geometry.arrays import Array
from camcue_ros.language.question.schema import (
    All,
    Beside,
    HowFar,
    HowMany,
    Mention,
    Not,
    Place,
    Ranking,
    Side,
    Visible,
    Where,
    Whether,
    Which,
)

Choice = Whether | Where | Which | Ranking | HowMany | HowFar
_NONE_THERE = 0.4  # people seldom ask for a count of what is not there


def reply_chances(question: Choice, objects: Objects) -> Array:
    """The share of the guesses that vote for each reply."""
    scores = np.stack(_scores(question, objects), 1)
    best = scores.max(1, keepdims=True)
    weights = objects.plausibility
    if isinstance(question, HowMany):  # a guess whose count is not on offer is probably a wrong one
        weights = weights * 0.3 ** -best[:, 0].clip(min=-9)
        weights = weights * np.where(objects.count(question.subject, All()) > 0, 1, _NONE_THERE)
    votes = weights @ ((scores == best) / (scores == best).sum(1, keepdims=True))
    return votes / votes.sum()


def _scores(question: Choice, objects: Objects) -> list[Array]:
    match question:
        case Whether():
            return _whether(question, objects)
        case Where(subject, replies):
            return _where(subject, list(replies.values()), objects)
        case Which():
            return _which(question, objects)
        case Ranking():
            return _ranking(question, objects)
        case HowMany(subject, replies):
            counts = objects.count(subject, All())
            return [np.minimum(0, margins.within(counts, span)) for span in replies.values()]
        case HowFar(subject, origin, replies):
            metres = margins.metres(objects.found(subject), objects.found(origin))[:, 0]
            return [margins.within(metres, span) for span in replies.values()]


def _holds(mention: Mention, place: Place, objects: Objects) -> Array:
    """(guesses,) margins for "it is there". What was never seen is nowhere, so it is out of sight."""
    if isinstance(place, Not) and isinstance(place.place, Visible):
        return -_holds(mention, place.place, objects)
    if not mention.definite:
        return objects.count(mention, place) - 0.5
    # "The" lamp suggests that there is one, so it takes less evidence than "a" lamp.
    exists = objects.guesses.vague(FAINT, 3 * FAINT)[:, 0] < objects.presence(mention)
    if not exists.any():
        return np.full(GUESSES, -1.0)
    margin = objects.margin(objects.meant(mention), place)[:, 0]
    return np.where(exists, margin, np.minimum(margin, -0.5))


def _whether(question: Whether, objects: Objects) -> list[Array]:
    if question.count is None:
        each = [_holds(subject, question.place, objects) for subject in question.subjects]
        margin = np.max(each, 0) if question.either else np.min(each, 0)
    else:
        margin = margins.within(objects.count(question.subjects[0], question.place), question.count) + 0.5
    return [margin if yes else -margin for yes in question.replies.values()]


def _where(subject: Mention, places: list[Place], objects: Objects) -> list[Array]:
    if Not(Visible()) in places:
        return [_holds(subject, place, objects) for place in places]
    looks = objects.found(subject)
    return [objects.margin(looks, _from_what_was_found(place, objects))[:, 0] for place in places]


def _from_what_was_found(place: Place, objects: Objects) -> Place:
    """What is on the left of the view is probably left of an object in it that was never found."""
    if isinstance(place, Beside) and place.side in (Side.LEFT, Side.RIGHT) and objects.lacks(place.other):
        return Beside(place.side, None)
    return place


def _which(question: Which, objects: Objects) -> list[Array]:
    candidates = dict.fromkeys(mention for named in question.replies.values() for mention in named)
    held = {mention: _holds(mention, question.place, objects) for mention in candidates}
    if all(question.replies.values()) and all(objects.presence(mention) < PRESENT for mention in candidates):
        raise NoReferentError(", ".join(mention.thing.noun for mention in candidates))
    # A reply says that its own objects are there and that the others are not.
    return [
        np.min([margin if mention in named else -margin for mention, margin in held.items()], 0)
        for named in question.replies.values()
    ]


def _ranking(question: Ranking, objects: Objects) -> list[Array]:
    origin = objects.found(question.origin)
    scores = []
    for named in question.replies.values():
        standings = [margins.standing(objects.found(item), question.order, origin)[:, 0] for item in named]
        leads = [first - second for first, second in pairwise(standings)] or standings
        scores.append(np.min(leads, 0) if leads else np.full(GUESSES, -np.inf))
    return scores
