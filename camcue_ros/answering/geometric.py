"""Answers from the room's geometry: each guess at the pose and the objects votes for a reply."""

import json
import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from camcue_ros.answering import margins
from camcue_ros.answering.appearance import crops_of, judge_colour
from camcue_ros.answering.candidates import named_once
from camcue_ros.answering.objects import PRESENT, NoReferentError, Objects
from camcue_ros.answering.samples import Guesses
from camcue_ros.answering.uncertainty import BLUNDER, doubt_about, never_found
from camcue_ros.answering.votes import Choice, reply_chances
from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Image
from camcue_ros.grounding.reference import Resolver, whole_of
from camcue_ros.language.question import schema as asked
from camcue_ros.language.question.reader import turn_in_question
from camcue_ros.language.schema import Link
from camcue_ros.object_map.objects import MapObject
from camcue_ros.stages import Answer, Deferral, Situation
from camcue_ros.views.scene import Scene

_METHOD = "geometry"
_CLEAR_COLOUR = 0.6
_LISTED = 4


class GeometricAnswerer:
    """Passes on what geometry does not decide, with crops of the object where it can."""

    def __init__(self, settings: Settings) -> None:
        self._clear_colour = 0.0 if settings.answering.method == "geometry" else _CLEAR_COLOUR

    def answer(self, situation: Situation) -> Answer | Deferral:
        question, object_map = situation.request.question, situation.scene.object_map
        if question is None:
            return Deferral()
        turn = math.radians(turn_in_question(situation.request.query.question))
        guesses = Guesses(situation, turn)
        objects = Objects(Resolver(object_map), guesses, _preference_for_view(question))
        try:
            match question:
                case asked.About():
                    return self._describe(question, objects, situation)
                case asked.What():
                    return _list(question, objects, named_once(object_map.things())) or Deferral()
                case asked.HowFar() if not question.replies:
                    return _measure(question, objects)
                case _:
                    return _choose(question, objects, situation)
        except NoReferentError as error:
            return Deferral(details={"not_found_in_question": str(error)})

    def _describe(self, question: asked.About, objects: Objects, situation: Situation) -> Answer | Deferral:
        subject = replace(question.subject, thing=whole_of(question.subject.thing))
        if objects.presence(subject) < PRESENT:
            crops = _crops_of_bearer(situation.scene, subject, objects)
            return Deferral(crops, {"not_found_in_question": subject.thing.noun})
        chances = objects.chances(subject)
        if objects.worst_fit < 0.1 and next(iter(chances)).confidence < 0.8:
            return Deferral()  # a doubtful detection, and not where the words say
        if question.aspect is asked.Aspect.COLOUR:
            colour = judge_colour(chances, situation.request.query.options)
            if colour is not None and colour[1] >= self._clear_colour:
                return Answer(colour[0], (1 - BLUNDER) * colour[1], _METHOD, objects.used())
        return Deferral(crops_of(situation.scene, chances, question.aspect is asked.Aspect.SURROUNDINGS))


def _crops_of_bearer(scene: Scene, subject: asked.Mention, objects: Objects) -> tuple[Image, ...]:
    """A detail that the detector missed, such as "the label on the jar", shows in crops of what bears it."""
    for anchor in subject.thing.anchors:
        bearer = asked.Mention(whole_of(anchor.thing), subject.places)
        with suppress(NoReferentError):
            if anchor.link is not Link.FAR and objects.presence(bearer) >= PRESENT:
                return crops_of(scene, objects.chances(bearer), surroundings=False)
    return ()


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


def _choose(question: Choice, objects: Objects, situation: Situation) -> Answer:
    view, details = situation.imagination.view if situation.imagination else None, {}
    chances = reply_chances(question, objects)
    doubt = doubt_about(question, objects, view)
    if missing := never_found(question, objects):
        details["not_found_in_question"] = ", ".join(missing)
    chances = (1 - doubt) * chances + doubt / len(chances)
    replies = dict(zip(question.replies, chances.tolist(), strict=True))
    if situation.request.query.options:
        rounded = {option: round(replies.get(option, 0.0), 3) for option in situation.request.query.options}
        details["option_probabilities"] = json.dumps(rounded)
    best = max(replies, key=replies.__getitem__)
    return Answer(best, replies[best], _METHOD, objects.used(), allows_for_pose=True, details=details)


def _measure(question: asked.HowFar, objects: Objects) -> Answer:
    metres = margins.metres(objects.found(question.subject), objects.found(question.origin))
    middle = float(np.median(metres))
    close = float(np.mean(np.abs(metres - middle) < 0.2 + 0.2 * middle))
    return Answer(f"About {middle:.1f} m", (1 - BLUNDER) * close, _METHOD, objects.used())


def _list(question: asked.What, objects: Objects, landmarks: list[MapObject]) -> Answer | None:
    """The most prominent of the common objects that are there, each name once."""
    if not landmarks:
        return None
    looks = objects.guesses.look_at(landmarks)
    margin = objects.margin(looks, question.place)
    there = margin > 0
    if not isinstance(question.place, asked.Not):
        there &= looks.unobstructed > 0.1
    if question.order is not None:
        origin = objects.found(question.origin)
        there &= np.linalg.norm(looks.centre - origin.centre, axis=-1) > 0.3  # not the origin itself
        standing = np.where(there, margins.standing(looks, question.order, origin), -np.inf)
        there &= standing == standing.max(1, keepdims=True)
    chances = there.mean(0) * [landmark.confidence for landmark in landmarks]
    prominence = chances * margin.clip(0.1, 1).mean(0) * np.sqrt(looks.size[0, :, 0] / looks.distance.mean(0))
    listed: dict[str, int] = {}
    for index in np.argsort(-prominence):
        if chances[index] > 0.6 * chances.max() and len(listed) < (1 if question.order else _LISTED):
            listed.setdefault(landmarks[index].name, index)
    if not listed:
        return None
    *names, last = (f"{'an' if name[0] in 'aeiou' else 'a'} {name}" for name in listed)
    text = f"{', '.join(names)} and {last}" if names else last
    confidence = (1 - BLUNDER) * float(chances[list(listed.values())].mean())
    return Answer(text.capitalize(), confidence, _METHOD, tuple(landmarks[i] for i in listed.values()))
