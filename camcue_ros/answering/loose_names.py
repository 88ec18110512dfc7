"""An answer about a thing that only loosely has the name that was asked for says what it found."""

from dataclasses import replace

from camcue_ros.answering import wording
from camcue_ros.answering.referents import entries_for
from camcue_ros.grounding.reference import noun_of
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.question.program import Mention, parts_of
from camcue_ros.object_map.kinds import classes_of
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, PRESUMED, MapObject
from camcue_ros.stages import Answer, Situation


def loose_matches(mention: Mention, object_map: ObjectMap) -> list[MapObject]:
    """Return the things that may be meant under a looser name, such as a bag for a backpack."""
    if mention.thing is None:
        return []
    noun = noun_of(mention.thing)

    def is_loose(item: MapObject) -> bool:
        fit = max(name_fit(noun, name) for name in (item.name, *item.own_names))
        if not any(name_fit(noun, name) == FIT.same for name in item.other_names):
            return 0 < fit < FIT.same
        # Perception has seen that this chair is an armchair. It also knows both bags, and chose the other.
        return fit < FIT.specific and bool(classes_of(noun))

    return [item for item, _ in entries_for(mention, object_map) if item.is_solid and is_loose(item)]


def nearest_by_name(mention: Mention, object_map: ObjectMap) -> MapObject | None:
    """Return a listed thing with a related name, such as a plastic bag for a backpack."""
    if mention.thing is None:
        return None
    noun = noun_of(mention.thing)
    return next((item for item in object_map.things() if name_fit(noun, item.name) >= FIT.sibling), None)


def with_loose_names(answer: Answer, situation: Situation) -> Answer:
    """Return the answer, no surer than the names that it rests on. An option's text stays as it is."""
    request, object_map = situation.request, situation.building
    assert request.question is not None
    used = {item.id for item in answer.landmarks}
    for mention in dict.fromkeys(p for p in parts_of(request.question) if isinstance(p, Mention) and p.thing):
        loose = {item.id: item for item in loose_matches(mention, object_map) if item.confidence >= PRESUMED}
        if not loose:
            continue
        meant = [item for item, _ in entries_for(mention, object_map) if item.id in used]
        is_unlisted = all(item.confidence < LISTED for item, _ in entries_for(mention, object_map))
        if meant and all(item.id in loose for item in meant):
            answer = _resting_on(meant[0], mention, answer, situation)
        elif is_unlisted and not meant and mention in request.question.subjects:
            answer = _leaving_out(next(iter(loose.values())), mention, answer, situation)
    return answer


def _resting_on(item: MapObject, mention: Mention, answer: Answer, situation: Situation) -> Answer:
    assert mention.thing is not None
    request, noun = situation.request, noun_of(mention.thing)
    text = f"{answer.text}, if {wording.name_of(item, definite=True)} is the {noun}"
    if request.faces_subject and request.question and mention == request.question.subject:
        if item.confidence < LISTED:
            place = answer.text[:1].lower() + answer.text[1:]
            text = f"I saw no {noun}, but {wording.name_of(item)} is {place}"
    elif item.confidence >= LISTED:  # the map only omits the sort, as "rug" does for a floor rug
        text = answer.text
    return _amended(answer, text, item.confidence, f"{item.name} for {noun}", situation)


def _leaving_out(item: MapObject, mention: Mention, answer: Answer, situation: Situation) -> Answer:
    assert mention.thing is not None and situation.request.question is not None
    if situation.request.question.ask not in (Ask.WHETHER, Ask.COUNT):
        return answer
    noun = noun_of(mention.thing)
    text = f"{answer.text}, unless {wording.name_of(item, definite=True)} is one"
    return _amended(
        answer, text, answer.confidence * (1 - item.confidence), f"{item.name} for {noun}", situation
    )


def _amended(answer: Answer, text: str, most: float, note: str, situation: Situation) -> Answer:
    return replace(
        answer,
        text=answer.text if situation.request.query.options else text,
        confidence=min(answer.confidence, most),
        details={**answer.details, "looser_name": note},
    )
