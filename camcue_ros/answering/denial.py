"""An answer that says that a thing is not there is only as sure as its place has been seen."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.answering.coverage import PROBING, Coverage, Place, coverage_of
from camcue_ros.answering.referents import EVERYWHERE, FLOORS, Referents, UndecidedError
from camcue_ros.answering.samples import PoseSamples
from camcue_ros.answering.wording import name_of
from camcue_ros.errors import CannotTellError
from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.language.question.labels import Ask, Role
from camcue_ros.language.question.program import VIEWER, Filter, Mention, Program, Relation
from camcue_ros.object_map.kinds import contents_of
from camcue_ros.object_map.objects import LISTED, Kind, MapObject
from camcue_ros.object_map.sight import Horizon
from camcue_ros.object_map.sizes import is_conspicuous
from camcue_ros.stages import Answer, Situation
from camcue_ros.views.scene import Scene


@dataclass(frozen=True)
class Shares:
    """Shares of a place that must have been seen: for any denial, for one at 0.5, and for a sure one."""

    of_level: tuple[float, float, float] = (0.55, 0.7, 1.0)  # also for what is under or inside furniture
    for_conspicuous: tuple[float, float, float] = (0.26, 0.27, 1.0)  # a piano is rare, and hard to overlook
    of_part: tuple[float, float, float] = (0.35, 0.7, 0.95)


SHARES = Shares()
_CONFIDENCES = (0.3, 0.5, 1.0)  # at most, at each of those shares
_POSE_SAMPLES = 8
_UNDERNEATH = 0.2  # metres above the bottom of a box
_DOORSTEP = 0.3  # metres from an area, within which the camera has been in it
_COUNTS = (Ask.COUNT, Ask.PARITY, Ask.DIVISIBLE, Ask.DIVISOR, Ask.MOST)
_NOT_PLACES = (Relation.COLOURED, Relation.SAME_COLOUR, Relation.SAME_SIZE, Relation.EXCEEDS)
_CONTACT = (Relation.ON, Relation.IN, Relation.ABOVE, Relation.BELOW, Relation.NEAR, Relation.WITH)
_ELSEWHERE = re.compile(r"(?i)\b(?:outside|outdoors|upstairs|downstairs|next door|elsewhere)\b")
_NONE = re.compile(r"(?i)\W*(?:no|none|nothing|nobody|zero|0|there (?:is|are) no\w*)\b")


def held_to_what_was_seen(answer: Answer, situation: Situation) -> Answer:
    """Lower the confidence in a denial or a count. Raises CannotTellError if too little was seen to deny."""
    program = situation.request.question
    if program is None or not situation.scene.is_perceived:
        return answer
    is_denial = "not_found_in_question" in answer.details or _denies(program, answer)
    if not is_denial and program.ask not in _COUNTS and not _is_bounded(program, answer):
        return answer
    if is_denial:
        check_rooms_found(program, situation.scene.whole)
        if elsewhere := _ELSEWHERE.search(situation.request.query.question):
            raise CannotTellError(
                f"None was seen, but the map does not say what is {elsewhere[0]!r}. "
                "Name a room or an object there."
            )
    filters = _place_filters(program, answer)
    scene, place = _place_of(filters, situation) if filters else (situation.scene.whole, Place())
    coverage = _coverage(place, scene)
    shares = _shares_for(program, place)
    if is_denial and coverage.share < shares[0]:
        raise CannotTellError(_too_little(coverage, place, scene))
    if is_denial and place.anchor is not None and not _was_entered(place.anchor, scene):
        raise CannotTellError(
            f"The robot has not been in {name_of(place.anchor, True)}, so it cannot say what is not there. "
            "Send it there, and ask again."
        )
    most = float(np.interp(coverage.share, shares, _CONFIDENCES))
    details = {**answer.details, "place_seen": f"{coverage.share:.0%}"}
    return replace(answer, confidence=min(answer.confidence, most), details=details)


def check_rooms_found(program: Program, scene: Scene) -> None:
    """Raises CannotTellError if the question asks what is in a room that the robot has yet to find."""
    inside = [each for each in (*program.subject.filters, *program.filters) if each.relation is Relation.IN]
    nouns = [other.thing.noun for each in inside for other in each.others if other.thing]
    for noun in nouns if scene.is_perceived else ():
        if contents_of(noun) and scene.object_map.presence(noun) < LISTED:
            seen = _how_much(_coverage(Place(), scene), Place(), scene)
            raise CannotTellError(f"No {noun} has been found yet. {seen} Look there, and ask again.")


def unexplored(scene: Scene) -> str:
    """Return a sentence on what is still to be seen, or nothing where that is little."""
    if not scene.is_perceived:
        return ""
    coverage = _coverage(Place(), scene)
    return "" if coverage.share >= SHARES.of_level[1] else _how_much(coverage, Place(), scene)


def _says_none(program: Program, answer: Answer) -> bool:
    choice = next((each for each in program.choices if each.text == answer.text), None)
    if choice is None:
        return bool(_NONE.match(answer.text))
    is_zero = choice.span is not None and choice.span.high == 0
    return is_zero or choice.verdict in (Role.NO, Role.NEITHER, Role.ABSENT)


def _denies(program: Program, answer: Answer) -> bool:
    """Return whether the answer rests on having found nothing, and not on where a known thing is."""
    says_none = _says_none(program, answer)
    if program.ask in (Ask.WHETHER, Ask.LOOK_WHETHER):
        is_open = any(map(_is_any, program.subjects or [Mention()])) or _holder(program) is not None
        if any(each.number and each.number.high == 0 for each in program.subjects):  # "Is there no fridge?"
            return not says_none
        return says_none and is_open and not program.every
    if program.ask in (Ask.WHAT, Ask.LIST):  # a model is asked only when the map has nothing there
        return says_none or (answer.method != "geometry" and not answer.landmarks)
    if program.ask is Ask.WHICH:
        return says_none and any(_is_any(each) for choice in program.choices for each in choice.mentions)
    return says_none and program.ask is Ask.COUNT


def _is_bounded(program: Program, answer: Answer) -> bool:
    """Return whether one more such thing could undo a Yes, as with "at most five" or "every"."""
    at_most = any(
        each.number and math.isfinite(each.number.high) and _is_any(each) for each in program.subjects
    )
    return program.ask is Ask.WHETHER and (at_most or program.every) and not _says_none(program, answer)


def _is_any(mention: Mention) -> bool:
    return not mention.definite and mention != VIEWER


def _holder(program: Program) -> Mention | None:
    """Return the desk of "Does the desk have a lamp?", which asks for the lamp."""
    has = any(each.relation is Relation.WITH and any(map(_is_any, each.others)) for each in program.filters)
    return program.subject if has and program.subject.definite else None


def _place_filters(program: Program, answer: Answer) -> list[Filter]:
    """Return what the question says of where the thing would be."""
    says_never = any(each.verdict is Role.ABSENT and each.text == answer.text for each in program.choices)
    if says_never and "not_found_in_question" in answer.details:
        return []
    if holder := _holder(program):
        return [Filter(Relation.NEAR, (holder,))]

    def is_place(each: Filter) -> bool:
        is_anywhere = any(o.thing and o.thing.noun in EVERYWHERE and not o.filters for o in each.others)
        return each.relation not in _NOT_PLACES and not each.negated and not is_anywhere

    return list(filter(is_place, (*program.subject.filters, *program.filters)))


def _place_of(filters: list[Filter], situation: Situation) -> tuple[Scene, Place]:
    """Return the level, and the part of it where a thing would have passed the filters."""
    program, scene = situation.request.question, situation.scene
    assert program is not None
    referents = Referents(situation, PoseSamples(situation, program.turn_degrees, _POSE_SAMPLES), 1.0)
    filters = [each for each in filters if all(map(referents.exists, each.others))]
    if not filters:
        return scene.whole, Place()
    contact = next(filter(_is_by_an_object, filters), None)
    anchor = next(iter(referents.chances(contact.others[0]))) if contact else None
    if anchor is not None and not situation.request.needs_viewer:
        scene = scene.whole.on_level(scene.whole.object_map.level_at(anchor.centre))
    plan = scene.object_map.floor_plan

    def contains(points: Array) -> Mask:
        is_in, others = np.ones(len(points), bool), filters
        if anchor is not None and anchor.kind is Kind.AREA:
            # An area's box holds only what was seen of it, so all around it counts, up to the walls.
            is_in = Horizon(plan, anchor.centre[:2]).reaches(points[:, :2])
            others = [each for each in filters if each is not contact]
        elif anchor is not None and contact is not None and contact.relation is Relation.BELOW:
            is_in = (
                points[:, 2] < anchor.bottom + _UNDERNEATH
            )  # most of a sofa's box is the air over its seat
        looks = referents.samples.look_at_points(points, plan.floor_z)
        try:
            margins = referents.margin(looks, others, any_other=True)
        except UndecidedError:
            return is_in
        return is_in & ((margins > 0).mean(0) >= 0.5)

    is_enclosed = False
    if contact and anchor and anchor.is_solid:
        is_enclosed = contact.relation in (Relation.IN, Relation.BELOW)
    return scene, Place(contains, anchor, is_enclosed)


def _is_by_an_object(each: Filter) -> bool:
    thing = each.others[0].thing if each.others else None
    return (
        each.relation in _CONTACT and thing is not None and thing.noun not in (*FLOORS, *EVERYWHERE, "wall")
    )


def _coverage(place: Place, scene: Scene) -> Coverage:
    """Of several levels, the least seen one decides."""
    levels = map(scene.on_level, range(len(scene.object_map.levels)))
    each = (coverage_of(place, level.object_map.floor_plan, level.views) for level in levels)
    return min(each, key=lambda coverage: coverage.share)


def _shares_for(program: Program, place: Place) -> tuple[float, float, float]:
    if place.contains is not None:
        return SHARES.of_level if place.is_enclosed else SHARES.of_part
    nouns = [each.thing.noun if each.thing else "" for each in program.subjects]
    return SHARES.for_conspicuous if nouns and all(map(is_conspicuous, nouns)) else SHARES.of_level


def _was_entered(anchor: MapObject, scene: Scene) -> bool:
    """Only a room has to be. Furniture, and a spot that the user named, are seen from outside."""
    if anchor.kind is not Kind.AREA or anchor.own_names:
        return True
    return any(anchor.distance(view.camera_pose[:2, 3]) < _DOORSTEP for view in scene.views)


def _too_little(coverage: Coverage, place: Place, scene: Scene) -> str:
    return (
        f"None was seen, which proves little. {_how_much(coverage, place, scene)} Look there, and ask again."
    )


def _how_much(coverage: Coverage, place: Place, scene: Scene) -> str:
    if place.anchor is None:
        what = "the place" if place.contains is None else "the space that was asked about"
    else:
        what = ("the space at " if place.anchor.is_solid else "") + name_of(place.anchor, definite=True)
    seen = f"About {coverage.share:.0%} of {what} has been seen"
    if not len(coverage.unseen):
        return f"{seen}, and the camera has yet to turn round."
    squares, counts = np.unique(np.round(coverage.unseen / PROBING.around), axis=0, return_counts=True)
    gaps = np.linalg.norm(coverage.unseen - squares[counts.argmax()] * PROBING.around, axis=1)
    spot = coverage.unseen[gaps.argmin()]
    things = [item for item in scene.object_map.things() if item.level == scene.object_map.level_at(spot)]
    nearest = min(things, key=lambda item: float(item.distance(spot[:2])) - item.size.max() / 2, default=None)
    x, y, _ = spot if scene.from_world is None else transform(invert(scene.from_world), spot)
    landmark = f", near {name_of(nearest, definite=True)}" if nearest and place.anchor is None else ""
    return f"{seen}; the largest unexplored part is around x = {x:.1f}, y = {y:.1f}{landmark}."
