"""Places that the user named. They are exact, so a viewpoint at one leaves only its heading to be found."""

import re
from dataclasses import dataclass, replace

from camcue_ros.errors import NotUnderstoodError
from camcue_ros.grounding.habits import HEADINGS
from camcue_ros.language.request import Request
from camcue_ros.language.schema import Constraint, Description, Relation
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import PRESUMED, MapObject

_THERE = (Relation.AT, Relation.ON, Relation.OVER, Relation.TOUCHING, Relation.ENTERING)
_LOOKING = re.compile(r"(?i)\b(?:fac|look|watch|see|view|gaz|star[ei]|point|aim|turn|orient|photo|shot)")
_GOING = re.compile(r"(?i)(?<!next )(?<!close )\bto the\s*$")
_RETURNING = re.compile(r"(?i)\s*(?:(?:go|come|head|get)\s+)?back\s+(?:to\s+)?the\s*")
_SHUNNING = re.compile(
    r"(?i)n['\u2019]t\b|\b(?:not|dont|never|avoid\w*)\b|\b(?:leav\w+|off|out of|away from) the\s*$"
)
_ANGLE = re.compile(r"(?i)\d\s*(?:deg|rad|\u00b0)")
_SAME_SPOT = 1.5  # metres from a thing, within which a place is by it


@dataclass(frozen=True, eq=False)
class Stay:
    """A viewpoint at a named place."""

    place: MapObject
    said: Constraint  # that the viewer is there
    rest: Description  # with only the constraints that give a heading

    @property
    def description(self) -> Description:
        return replace(self.rest, constraints=(self.said, *self.rest.constraints))


def find_stay(request: Request, object_map: ObjectMap) -> Stay | None:
    """Return None unless the words put the viewer on a named place.

    The pose is then certain, so words that contradict it raise NotUnderstoodError, and are not passed over.
    """
    if (description := request.description) is None:
        return None
    words = request.query.viewpoint
    places = {
        each: item
        for each in description.constraints
        if each.thing.noun in object_map.aliases and each.count != 0
        for item in object_map.find(each.thing.noun)
        if item.is_place
    }
    there = [each for each in places if each.relation in _THERE]
    # "From the dock" is at the dock, but "on the chair near the dock" is on the chair.
    if not there and all(each in places or each.relation in HEADINGS for each in description.constraints):
        plain = [each for each in places if each.metres is None]
        there = [each for each in plain if each.relation is Relation.NEAR]
        there = there or [each for each in plain if _is_only_named(each, words)]
    if not there:
        return None
    said = next((each for each in there if _is_gone_to(each, words)), there[-1])
    headings = tuple(
        each for each in description.constraints if each.relation in HEADINGS and each.thing != said.thing
    )
    rest = replace(description, constraints=headings)
    _check_is_plain(said, rest, words)
    # Where the words go to one named place, another is only where the robot sets out from.
    others = [each for each in description.constraints if not (each in places and _is_gone_to(said, words))]
    _check_is_one_place(said, places[said], others, object_map, words)
    return Stay(places[said], Constraint(Relation.AT, said.thing), rest)


def _check_is_plain(said: Constraint, rest: Description, words: str) -> None:
    name = f"the {said.thing.noun}"
    if _SHUNNING.search(_clause_before(said, words)):
        raise NotUnderstoodError(f"The words lead away from {name}. Name only the place to go to.")
    if said.metres is not None:
        raise NotUnderstoodError(f"The direction from {name} is unclear. Say 'a metre in front of {name}'.")
    if _ANGLE.search(words) and not (rest.constraints or rest.turn_degrees or rest.pitch_degrees):
        raise NotUnderstoodError(
            f"The heading is unclear. Say 'at {name}, turned 90 degrees left', or name a thing to face."
        )


def _check_is_one_place(
    said: Constraint, place: MapObject, others: list[Constraint], object_map: ObjectMap, words: str
) -> None:
    for each in others:
        if each.relation in (*_THERE, Relation.NEAR) and not each.implied and each.metres is None:
            things = [item for item in object_map.find(each.thing.noun) if item.confidence >= PRESUMED]
            is_far = all(thing.distance(place.centre[:2]) > _SAME_SPOT for thing in things)
            if things and each.count != 0 and each != said and (is_far or _is_gone_to(each, words)):
                raise NotUnderstoodError(
                    f"The words name two places, the {said.thing.noun} and the {each.thing.noun}. "
                    "Name only the one to go to, or to look from."
                )


def _is_gone_to(constraint: Constraint, viewpoint: str) -> bool:
    return bool(_GOING.search(_clause_before(constraint, viewpoint)))


def _clause_before(constraint: Constraint, viewpoint: str) -> str:
    return re.split(r"[,;.]|\b(?:and|but|then)\b", viewpoint.partition(constraint.thing.noun)[0])[-1]


def _is_only_named(constraint: Constraint, viewpoint: str) -> bool:
    """Parsers cannot know that a name is a place, so they take it for a thing to face or to have behind."""
    before = viewpoint.partition(constraint.thing.noun)[0]
    if constraint.relation is Relation.BEARING:
        return bool(_RETURNING.fullmatch(before))
    return constraint.relation is Relation.FACING and not _LOOKING.search(before)
