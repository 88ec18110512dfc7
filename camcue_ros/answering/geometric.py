"""The executor: runs a question's program over the object map, in many samples of the pose."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from camcue_ros.answering import descriptions, votes, wording
from camcue_ros.answering.appearance import crops_of, judge_colour
from camcue_ros.answering.confidence import calibrated
from camcue_ros.answering.descriptions import Reply
from camcue_ros.answering.referents import FLOORS, Referents, UndecidedError
from camcue_ros.answering.samples import PoseSamples
from camcue_ros.config import Settings
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.question.program import Mention, Program, Relation
from camcue_ros.stages import Answer, Deferral, Situation

_METHOD = "geometry"


def _colour(program: Program, referents: Referents) -> Reply | None:
    if program.subject.part:
        return None
    chances = referents.chances(votes.subject_of(program))
    judged = judge_colour(chances, [choice.text for choice in program.choices])
    return Reply(*judged) if judged else None


def _measured(program: Program, referents: Referents) -> votes.Ballot:
    return votes.measured(program, descriptions.lengths(program, referents))


@dataclass(frozen=True)
class Operation:
    """How one kind of question is answered."""

    choose: votes.Scorer | None = None  # among the question's choices
    describe: Callable[[Program, Referents], Reply | None] | None = None  # where there are none
    preference_for_view: float = 2.5  # how many times likelier an object is to be meant when it is in view
    model_is_better_below: float = 0.0  # with less support than this, a picture tells more than the map


OPERATIONS = {
    Ask.WHETHER: Operation(votes.whether),
    Ask.WALK: Operation(votes.walk),
    Ask.COUNT: Operation(votes.count),
    Ask.PARITY: Operation(votes.parity),
    Ask.DIVISIBLE: Operation(votes.divisible),
    Ask.DIVISOR: Operation(votes.divisor),
    Ask.MOST: Operation(votes.most),
    Ask.WHICH: Operation(votes.which, descriptions.what),
    Ask.WHAT: Operation(votes.which, descriptions.what, model_is_better_below=0.2),
    Ask.LIST: Operation(votes.which, descriptions.inventory),
    Ask.WHERE: Operation(votes.where, descriptions.direction, 1.0),
    Ask.WAY: Operation(votes.where, descriptions.direction, 1.0),
    Ask.SUPPORT: Operation(votes.where, descriptions.whereabouts),
    Ask.ROOM: Operation(None, descriptions.room),
    Ask.DISTANCE: Operation(_measured, descriptions.length),
    Ask.ELEVATION: Operation(_measured, descriptions.length),
    Ask.HEIGHT: Operation(_measured, descriptions.length),
    Ask.SIZE: Operation(_measured, descriptions.length),
    Ask.LAST_SEEN: Operation(None, descriptions.last_seen),
    Ask.COLOUR: Operation(None, _colour, 20.0, model_is_better_below=0.6),
    Ask.SHAPE: Operation(None, descriptions.shape, 20.0, model_is_better_below=1.1),
    Ask.LOOK: Operation(preference_for_view=20.0),
    Ask.LOOK_WHETHER: Operation(preference_for_view=20.0),
}
_SIDE_BY_SIDE = 8.0  # the preference for view, where two objects are placed against each other


class GeometricAnswerer:
    """Passes on what the map does not decide, with crops of the object where it can."""

    def __init__(self, settings: Settings) -> None:
        self._is_alone = settings.answering.method == "geometry"

    def answer(self, situation: Situation) -> Answer | Deferral:
        program = situation.request.question
        assert program is not None
        operation = _operation(program, situation)
        referents = Referents(
            situation, PoseSamples(situation, program.turn_degrees), operation.preference_for_view
        )
        try:
            reply, details = (None, {}) if program.unread else _run(operation, program, referents)
        except UndecidedError:
            reply = None
        has_model = bool(situation.scene.views) and not self._is_alone
        if reply is None or (has_model and reply.support < operation.model_is_better_below):
            return _deferral(program, referents, situation)
        used = tuple(dict.fromkeys((*referents.used(), *reply.objects)))
        confidence = calibrated(program, reply.support, used, referents, situation)
        text = reply.text if situation.request.query.options else wording.sentence(reply.text)
        return Answer(text, confidence, _METHOD, used, allows_for_pose=True, details=details)


def _operation(program: Program, situation: Situation) -> Operation:
    operation = OPERATIONS[program.ask]
    if any(choice.order for choice in program.choices) and program.ask in (Ask.SIZE, Ask.HEIGHT):
        return Operation(None, descriptions.large_or_small)
    if situation.request.faces_subject:
        return replace(operation, describe=descriptions.whereabouts)
    if any(each.relation is Relation.BESIDE for choice in program.choices for each in choice.filters):
        return replace(operation, preference_for_view=_SIDE_BY_SIDE)
    return operation


def _run(operation: Operation, program: Program, referents: Referents) -> tuple[Reply | None, dict[str, str]]:
    if operation.choose and (program.choices or not operation.describe):
        choices, scores = operation.choose(program, referents)
        shares = votes.tally(scores, referents.plausibility)
        best = int(shares.argmax())
        details = {
            "option_probabilities": json.dumps(
                {c.text: round(s, 3) for c, s in zip(choices, shares, strict=True)}
            )
        }
        return Reply(choices[best].text, float(shares[best])) if shares[best] else None, details
    reply = operation.describe(program, referents) if operation.describe else None
    if reply is None or not program.choices:
        return reply, {}
    said = re.compile(rf"(?i)(?<!\w){re.escape(reply.text.removeprefix('the '))}(?!\w)")
    offered = [choice.text for choice in program.choices if said.search(choice.text)]
    return replace(reply, text=offered[0]) if offered else None, {}


def _deferral(program: Program, referents: Referents, situation: Situation) -> Deferral:
    """With the object that is asked about, or else the one that it is said to be at."""
    subject = votes.subject_of(program) if program.ask is not Ask.WHETHER else program.subject
    anchors = [other for each in (*program.subject.filters, *program.filters) for other in each.others]

    def is_shown(mention: Mention) -> bool:
        return mention.thing is not None and mention.thing.noun not in FLOORS and referents.exists(mention)

    is_one = program.ask not in (Ask.COUNT, Ask.LIST) and (subject.definite or program.ask is not Ask.WHETHER)
    shown = next(filter(is_shown, [*[subject] * is_one, *anchors]), None)
    if shown is None or not situation.scene.views:
        return Deferral()
    around = shown is not subject or bool(subject.part and program.ask is Ask.COLOUR)
    try:
        return Deferral(crops_of(situation.scene, referents.chances(shown), around))
    except UndecidedError:  # nor does the map say which one is meant
        return Deferral()
