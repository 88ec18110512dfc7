"""Answers from the room's geometry: each guess at the pose and the objects votes for a reply."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from camcue_ros.answering import margins
from camcue_ros.answering.appearance import crops_of, judge_colour
from camcue_ros.answering.guesses import GUESSES, Guesses
from camcue_ros.answering.objects import NoReferentError, Objects
from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Array
from camcue_ros.language import question_schema as asked
from camcue_ros.language.question import parse_question, turn_in_question
from camcue_ros.language.question_schema import All, Aspect, Mention, Place, Span
from camcue_ros.scene.reference import whole_of
from camcue_ros.stages import Answer, Grounding, Imagination, QueryContext

_METHOD = "geometry"
_BLUNDER = 0.12  # how often the words or the objects are misread in a way that no guess covers
_PRESENT = 0.3  # below this, nothing that the words could mean was seen
_CLEAR_COLOUR = 0.6
_LISTED = 4


class GeometricAnswerer:
    """Passes on what geometry does not decide, with crops of the object in `context.focus` where it can."""

    def __init__(self, settings: Settings) -> None:
        self._last_resort = settings.answering.method == "geometry"

    def answer(self, context: QueryContext, grounding: Grounding, imagination: Imagination) -> Answer | None:
        question = parse_question(context.query.question, context.query.options)
        if question is None:
            return None
        turn = math.radians(turn_in_question(context.query.question))
        objects = Objects(
            context.scene, Guesses(context, grounding, imagination.view, turn), _preference_for_view(question)
        )
        try:
            return self._answer(question, objects, context, imagination)
        except NoReferentError as error:
            context.details["not_found_in_question"] = str(error)
            return None

    def _answer(
        self, question: asked.Question, objects: Objects, context: QueryContext, imagination: Imagination
    ) -> Answer | None:
        match question:
            case asked.About():
                return _about(question, objects, context, self._last_resort)
            case asked.What():
                return _what(question, objects, context)
            case asked.HowFar() if not question.replies:
                return _distance(question, objects)
            case asked.HowFar(subject, origin, replies):
                metres = margins.metres(objects.meant(subject), objects.meant(origin))[:, 0]
                scores = [
                    margins.within(metres * objects.guesses.uniform(0.9, 1.1)[:, 0], span)
                    for span in replies.values()
                ]
            case asked.HowMany():
                return _how_many(question, objects)
            case asked.Whether():
                scores = _whether(question, objects)
            case asked.Where():
                scores = _where(question, objects)
            case asked.Which():
                scores = _which(question, objects)
            case asked.Ranking():
                scores = _ranking(question, objects)
        return _vote(list(question.replies), np.stack(scores, 1), objects)


def _preference_for_view(question: asked.Question) -> float:
    """Some questions are nearly always asked of things in view, and others of things anywhere."""
    match question:
        case asked.About():
            return 20.0
        case asked.Where(_, replies):
            return 1.0 if all(isinstance(place, asked.Toward) for place in replies.values()) else 8.0
        case asked.Which():
            return 1.0
    return 2.5


def _vote(replies: Sequence[str], scores: Array, objects: Objects, counts: Array | float = 1.0) -> Answer:
    """Each guess votes for the reply that it scores highest, with a weight of `counts`."""
    winners = scores >= scores.max(1, keepdims=True)
    votes = (objects.plausibility * counts) @ (winners / winners.sum(1, keepdims=True))
    chances = (1 - _BLUNDER) * votes / votes.sum() + _BLUNDER / len(replies)
    return Answer(replies[chances.argmax()], float(chances.max()), _METHOD, objects.used())


def _holds(mention: Mention, place: Place, objects: Objects) -> Array:
    """(guesses,) margins for "it is there". What was never seen is nowhere, and is not visible either."""
    if isinstance(place, asked.Not) and isinstance(place.place, asked.Visible):
        return -_holds(mention, place.place, objects)
    if not mention.definite:
        return objects.count(mention, place) - 0.5
    if objects.presence(mention) == 0:
        return np.full(GUESSES, -1.0)
    margin = objects.margin(objects.meant(mention), place)[:, 0]
    # "The" lamp suggests that there is one, so less evidence is needed than for "a" lamp.
    exists = objects.guesses.uniform(0.4, 1.6)[:, 0] * _PRESENT < objects.presence(mention)
    return np.where(exists, margin, np.minimum(margin, -0.5))


def _whether(question: asked.Whether, objects: Objects) -> list[Array]:
    if question.count is None:
        each = [_holds(subject, question.place, objects) for subject in question.subjects]
        margin = np.max(each, 0) if question.either else np.min(each, 0)
    else:
        margin = margins.within(objects.count(question.subjects[0], question.place), question.count) + 0.5
    return [margin if yes else -margin for yes in question.replies.values()]


def _where(question: asked.Where, objects: Objects) -> list[Array]:
    looks = objects.meant(question.subject)
    return [objects.margin(looks, place)[:, 0] for place in question.replies.values()]


def _which(question: asked.Which, objects: Objects) -> list[Array]:
    candidates = dict.fromkeys(mention for named in question.replies.values() for mention in named)
    held = {mention: _holds(mention, question.place, objects) for mention in candidates}
    # A reply says that its own objects are there and that the others are not.
    return [
        np.min([margin if mention in named else -margin for mention, margin in held.items()], 0)
        for named in question.replies.values()
    ]


def _ranking(question: asked.Ranking, objects: Objects) -> list[Array]:
    origin = objects.meant(question.origin)
    scores = []
    for named in question.replies.values():
        standings = [margins.standing(objects.meant(m), question.order, origin)[:, 0] for m in named]
        leads = [first - second for first, second in pairwise(standings)]
        scores.append(np.min(leads, 0) if leads else standings[0] if standings else np.full(GUESSES, -np.inf))
    return scores


def _how_many(question: asked.HowMany, objects: Objects) -> Answer:
    counts = objects.count(question.subject, All())
    scores = np.stack([np.minimum(0, margins.within(counts, span)) for span in question.replies.values()], 1)
    # A guess whose count is not on offer is probably a wrong one.
    return _vote(list(question.replies), scores, objects, counts=0.3 ** -scores.max(1))


def _distance(question: asked.HowFar, objects: Objects) -> Answer:
    metres = margins.metres(objects.meant(question.subject), objects.meant(question.origin))[:, 0]
    middle = float(np.median(metres))
    close = margins.within(metres, Span(0.8 * middle - 0.2, 1.2 * middle + 0.2)) > 0
    return Answer(f"About {middle:.1f} m", (1 - _BLUNDER) * float(close.mean()), _METHOD, objects.used())


def _what(question: asked.What, objects: Objects, context: QueryContext) -> Answer | None:
    landmarks = context.scene.inventory()
    if not landmarks:
        return None
    looks = objects.guesses.look_at(landmarks)
    margin = objects.margin(looks, question.place)
    there = (margin > 0) & (looks.unobstructed > 0.1)
    if question.order is not None:
        origin = objects.meant(question.origin)
        standing = margins.standing(looks, question.order, origin)
        there &= standing == np.where(there, standing, -np.inf).max(1, keepdims=True)
    chances = there.mean(0) * [landmark.confidence for landmark in landmarks]
    prominence = chances * margin.mean(0).clip(0.1, 1) * np.sqrt(looks.size[0, :, 0] / looks.distance.mean(0))
    best = [index for index in np.argsort(-prominence) if chances[index] > 0.5 * chances.max() > 0]
    listed = list({landmarks[index].name: index for index in best[::-1]}.values())
    listed = sorted(listed, key=best.index)[:_LISTED]
    if not listed:
        return None
    *names, last = [f"{'an' if landmarks[i].name[0] in 'aeiou' else 'a'} {landmarks[i].name}" for i in listed]
    text = f"{', '.join(names)} and {last}" if names else last
    confidence = (1 - _BLUNDER) * float(chances[listed].mean())
    return Answer(text.capitalize(), confidence, _METHOD, tuple(landmarks[index] for index in listed))


def _about(
    question: asked.About, objects: Objects, context: QueryContext, last_resort: bool
) -> Answer | None:
    subject = replace(question.subject, thing=whole_of(question.subject.thing))
    if objects.presence(subject) < _PRESENT:
        return None
    chances = objects.chances(subject)
    colour = judge_colour(chances, context.query.options) if question.aspect is Aspect.COLOUR else None
    if colour is not None and (colour[1] >= _CLEAR_COLOUR or last_resort):
        return Answer(colour[0], (1 - _BLUNDER) * colour[1], "pixels", objects.used())
    context.focus = crops_of(chances, question.aspect is Aspect.SURROUNDINGS)
    return None
