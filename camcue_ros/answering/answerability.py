"""The one rule on whether a question may be answered at all, whichever method would answer it.

1. It is in English, asks one thing, is about what can be seen, and was read with confidence.
2. Everything that it takes for granted is on the map, once every frame has been searched.
3. Only a method that reads the whole of it answers; and a model is no surer than it was measured to be.
4. No answer is surer than the camera allows: of colours, of places that it never saw, or of a thing's name.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from camcue_ros.answering import colourless, wording
from camcue_ros.answering.denial import check_rooms_found, held_to_what_was_seen, unexplored
from camcue_ros.answering.loose_names import loose_matches, nearest_by_name, with_loose_names
from camcue_ros.answering.referents import EVERYWHERE, FLOORS, entries_for
from camcue_ros.errors import CannotTellError, NotFoundError, NotUnderstoodError
from camcue_ros.language.question.labels import Ask, Role
from camcue_ros.language.question.program import VIEWER, Filter, Mention, Program, Relation, parts_of
from camcue_ros.language.request import Request
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import LISTED, PRESUMED
from camcue_ros.stages import Answer, Answerer, Deferral, Situation
from camcue_ros.views.scene import Scene


@dataclass(frozen=True)
class Trust:
    """docs/results.md says how well these hold."""

    reading: float = 0.12  # the least probability of a program that is run
    free_text: float = 0.45  # the most confidence in a model's own words
    absence: float = 0.85  # in the option which says that a thing was never seen


TRUST = Trust()
_STRUCTURE = (*FLOORS, *EVERYWHERE, "wall", "ceiling", "corner")  # there whether or not it was seen
_MAY_FIND_NONE = (Ask.WHETHER, Ask.COUNT, Ask.PARITY, Ask.DIVISIBLE, Ask.DIVISOR, Ask.MOST, Ask.LIST)
_NO_ANTECEDENT = "This leans on an earlier query, and each stands alone. Ask it in full, naming the thing."
_REFUSED = {
    Ask.UNKNOWABLE: (
        CannotTellError,
        "Nothing that the robot saw can decide this. Ask where things are, or what they look like.",
    ),
    Ask.FOLLOW_UP: (CannotTellError, _NO_ANTECEDENT),
    Ask.PLACE: (
        NotUnderstoodError,
        "The question asks nothing. Ask something, or give a place as the viewpoint.",
    ),
    Ask.SEVERAL: (NotUnderstoodError, "This asks more than one thing. Ask them one at a time."),
}


def check_words(request: Request, has_server: bool) -> None:
    """What can be refused before anything is looked up. A server reads for itself what the reader cannot."""
    if request.foreign:
        raise NotUnderstoodError(
            f"The {request.foreign} seems to be in another language. Only English is read: translate it."
        )
    program = request.question
    if program is None:
        return
    if program.ask in _REFUSED:
        error, message = _REFUSED[program.ask]
        raise error(message)
    if any(subject.stands_for is Role.PRONOUN for subject in program.subjects):
        raise CannotTellError(_NO_ANTECEDENT)
    if request.probability < TRUST.reading and not has_server:
        raise NotUnderstoodError(
            "The question was only partly understood. Put it more simply, as in 'Is the lamp on my left?'."
        )


@contextmanager
def premises_checked(request: Request, scene: Scene) -> Iterator[None]:
    """Raises NotFoundError for what is taken for granted and was never seen, unless an option says so.

    Here and inside the block, nothing is called absent while there are frames that nobody has looked at.
    """
    mentions = [p for p in parts_of(request.question) if isinstance(p, Mention)] if request.question else []
    colourless.check_request(request, scene.object_map)
    try:
        if scene.left_out and not all(_is_on_map(mention, scene.object_map) for mention in mentions):
            raise NotFoundError
        _option_for_absence(request, scene.object_map)
        yield
    except NotFoundError as error:
        if scene.left_out:
            raise CannotTellError(
                f"Something that this names is not on the map yet, and {scene.not_indexed} are still to be "
                "searched. Ask again in a moment."
            ) from None
        if request.question and request.question.ask in _MAY_FIND_NONE:
            check_rooms_found(request.question, scene)
        if rest := unexplored(scene):
            raise NotFoundError(f"{error} {rest}") from None
        raise


def answer(situation: Situation, answerers: Sequence[Answerer]) -> Answer:
    """From the first of `answerers` that may and can."""
    if situation.request.question is None:
        return Answer("", 1.0, "none")
    found = _first_answer(situation, answerers)
    if found.method != "geometry":
        colourless.check_reply(found.text, situation.request, situation.building)
    return with_loose_names(held_to_what_was_seen(found, situation), situation)


def _first_answer(situation: Situation, answerers: Sequence[Answerer]) -> Answer:
    request = situation.request
    assert request.question is not None
    details = {"program": str(request.question)}
    if absence := _option_for_absence(request, situation.building):
        return replace(absence, details={**details, **absence.details})
    if request.probability < TRUST.reading:
        answerers = answerers[-1:]  # the server
    deferral = Deferral()
    for answerer in answerers:
        outcome = answerer.answer(replace(situation, focus=deferral.focus))
        if isinstance(outcome, Answer):
            is_free_text = outcome.method != "geometry" and not request.query.options
            confidence = min(outcome.confidence, TRUST.free_text) if is_free_text else outcome.confidence
            return replace(
                outcome, confidence=confidence, details={**details, **deferral.details, **outcome.details}
            )
        deferral = outcome
    unread = f", because of {' '.join(request.question.unread)!r}" * bool(request.question.unread)
    remedy = (
        "Set answering.method to auto" if situation.scene.views else "Ask of a recording, which has pictures"
    )
    raise CannotTellError(
        f"The map alone cannot decide this question{unread}. {remedy}, or ask where things are."
    )


def _option_for_absence(request: Request, object_map: ObjectMap) -> Answer | None:
    """None where nothing is missing."""
    program = request.question
    if program is None or request.probability < TRUST.reading:
        return None
    least = LISTED if request.faces_subject else PRESUMED  # a robot is sent only to what is listed
    missing = [mention for mention in _presumed(program) if not _is_on_map(mention, object_map, least)]
    if not missing:
        return None
    names = " or ".join(dict.fromkeys(map(_name, missing)))
    is_sight = [each.relation for each in program.filters] == [Relation.VISIBLE] and len(
        program.subjects
    ) == 1
    unseen = Role.YES if is_sight and program.filters[0].negated else Role.NO
    verdicts = [Role.ABSENT, *[unseen] * (is_sight and program.ask is Ask.WHETHER)]
    offered = [
        c for verdict in verdicts for c in program.choices if c.verdict is verdict and request.query.options
    ]
    if not offered:
        alike = nearest_by_name(missing[0], object_map)
        only = f", only {wording.name_of(alike)}" if alike else ""
        raise NotFoundError(f"No {names} was ever seen{only}. Show it to the camera, or add it to the map.")
    confidence = TRUST.absence if offered[0].verdict is Role.ABSENT else (1 + TRUST.free_text) / 2
    return Answer(
        offered[0].text,
        confidence,
        "geometry",
        allows_for_pose=True,
        details={"not_found_in_question": names},
    )


def _presumed(program: Program) -> Iterator[Mention]:
    """ "Is there a piano?" takes no piano for granted. "Where is a piano?" and "Is it on the piano?" do."""
    for subject in program.subjects:
        if program.ask not in _MAY_FIND_NONE or (subject.definite and program.ask is Ask.WHETHER):
            yield subject
    ranked = program.choices if program.ask is Ask.WHICH and (program.order or program.subject.order) else ()
    yield from (mention for choice in ranked for mention in choice.mentions)
    shared = [
        [other for each in choice.filters for other in each.others]
        for choice in program.choices
        if choice.filters
    ]
    if len(shared) > 1:
        yield from (other for other in shared[0] if all(other in others for others in shared))
    if VIEWER in program.subjects:  # "Am I in the bathroom?"
        return
    for part in parts_of(replace(program, choices=tuple(ranked))):
        if isinstance(part, Filter) and part.relation is not Relation.WITH:
            yield from (other for other in part.others if other.definite)
        if isinstance(part, Filter | Mention | Program) and part.origin:
            yield part.origin


def _is_on_map(mention: Mention, object_map: ObjectMap, least: float = LISTED) -> bool:
    if mention.thing is None and not mention.serving:
        return True
    if mention.stands_for or (mention.thing and mention.thing.noun in _STRUCTURE):
        return True
    if mention.definite and any(item.confidence >= PRESUMED for item in loose_matches(mention, object_map)):
        return True  # the answer says what it found, and is too unsure to send a robot there
    return any(item.confidence >= least for item, _ in entries_for(mention, object_map))


def _name(mention: Mention) -> str:
    return mention.thing.noun if mention.thing else f"thing for {mention.purpose!r}"
