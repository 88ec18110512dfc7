"""Who words the viewpoints and the questions for a target view."""

import json
import logging
import re
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, Protocol

from numpy.random import Generator

from camcue_ros.errors import InvalidQueryError
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.chat import ChatModel
from camcue_ros.offline.curation.descriptions import STYLES, Describer
from camcue_ros.offline.curation.survey import room_at
from camcue_ros.query import Query
from camcue_ros.sim.naming import Names
from camcue_ros.sim.outlook import Outlook
from camcue_ros.sim.questions import Examiner, Question
from camcue_ros.sim.room import Room

_DRAFTS = 2  # questions of each type for a description, so that answers can be balanced
_ATTEMPTS = 2
_PROMPT = """Write for someone who knows this room but cannot see the picture.

Give {count} descriptions of where the camera is and which way it faces. Use these styles in turn:
- layout: by the room's walls and corners
- landmark: by its place among several objects
- object: by one large piece of furniture

Give {questions} multiple-choice questions that need this viewpoint, and that no description gives away.
Vary the answers: make "No" as common as "Yes". Use these types in turn:
- attribute: an object's colour, material or shape
- count: how many of something are in view
- distance_order: which of two objects is closer to the camera
- relative_relation: where one object is relative to another
- visibility: whether an object is in view

Reply with JSON alone:
{{"descriptions": [{{"style": "layout", "text": "The camera is ..."}}],
 "questions": [{{"type": "count", "question": "...", "options": ["1", "2", "3", "4"], "answer": "2"}}]}}"""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Draft:
    style: str
    viewpoint: str
    questions: list[Question]  # to choose from


class Writer(Protocol):
    def write(self, target: PosedFrame, count: int, rng: Generator) -> list[Draft]:
        """Up to `count`."""
        ...


class GeometryWriter:
    def __init__(self, rooms: list[Room], surveyed: bool) -> None:
        """`surveyed` rooms are made of detections, and the others are the simulator's truth."""
        self._rooms, self._surveyed = rooms, surveyed

    def write(self, target: PosedFrame, count: int, rng: Generator) -> list[Draft]:
        if not self._rooms:
            return []
        room = room_at(self._rooms, target.camera_pose[:2, 3])
        outlook = Outlook(
            room, target.camera_pose, target.intrinsics, target.depth if self._surveyed else None
        )
        names = Names(room, rng)
        describer, first, drafts = Describer(outlook, names, rng), int(rng.integers(len(STYLES))), []
        for style in islice(cycle(STYLES), first, first + count):
            names.said.clear()
            if viewpoint := describer.describe(style):
                examiner = Examiner(outlook, names, rng, given_away=names.said)
                questions = map(examiner.ask, Examiner.TYPES * _DRAFTS)
                drafts.append(Draft(style, viewpoint, [question for question in questions if question]))
        return drafts


class ModelWriter:
    """Shows a model the target view. A faulty reply is sent back once, and then the view is passed over."""

    def __init__(self, model: ChatModel) -> None:
        self._model = model

    def write(self, target: PosedFrame, count: int, rng: Generator) -> list[Draft]:
        prompt, complaint = _PROMPT.format(count=count, questions=2 * count), ""
        for _ in range(_ATTEMPTS):
            reply = self._model.complete(prompt + complaint, [target.image])
            try:
                return _read_draft(reply, count)
            except (ValueError, TypeError, KeyError, InvalidQueryError, RecursionError) as error:
                fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
                complaint = f"\n\nAn earlier reply could not be used: {fault}"
        _log.warning("A view was passed over, because the model's reply could not be used: %s", fault)
        return []


def _read_draft(reply: str, count: int) -> list[Draft]:
    found = re.search(r"\{.*\}", reply, re.DOTALL)  # models add code fences and remarks
    content = json.loads(found.group() if found else reply)
    descriptions = [(_one_of(STYLES, each["style"]), _text(each["text"])) for each in content["descriptions"]]
    for _, text in descriptions:
        Query(text)  # what the node would refuse is no use for training
    if not descriptions:
        raise ValueError("there are no descriptions")
    questions = [_question(each) for each in content["questions"]]
    return [Draft(style, text, questions) for style, text in descriptions[:count]]


def _question(fields: dict[str, Any]) -> Question:
    text, options = _text(fields["question"]), tuple(dict.fromkeys(map(_text, fields["options"])))
    if not isinstance(fields["options"], list) or len(options) < 2:
        raise ValueError("a question needs a list of two or more options")
    Query(question=text, options=options)
    return Question(
        _one_of(Examiner.TYPES, fields["type"]), text, options, _one_of(options, fields["answer"])
    )


def _text(value: object) -> str:
    if not isinstance(value, str | int):
        raise TypeError(f"{value!r} is not text")
    return str(value).strip()


def _one_of(choices: tuple[str, ...], value: object) -> str:
    for choice in choices:
        if choice.casefold() == _text(value).casefold():
            return choice
    raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
