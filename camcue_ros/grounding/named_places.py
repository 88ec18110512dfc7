"""Places that the user named. They are exact, so a viewpoint at one leaves only its heading to be found."""

import re
from dataclasses import dataclass, replace

from camcue_ros.grounding.habits import HEADINGS
from camcue_ros.language.request import Request
from camcue_ros.language.schema import Constraint, Description, Relation
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject

_THERE = (Relation.AT, Relation.ON, Relation.OVER, Relation.TOUCHING, Relation.ENTERING)
_LOOKING = re.compile(r"(?i)\b(?:fac|look|watch|see|view|gaz|star[ei]|point|aim|turn|orient|photo|shot)")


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
    """Return None unless the words put the viewer on a named place. Of two, the later one counts."""
    if (description := request.description) is None:
        return None
    places = {
        each: item
        for each in description.constraints
        if each.thing.noun in object_map.aliases and each.metres is None and each.count != 0
        for item in object_map.find(each.thing.noun)
        if item.is_place
    }
    there = [each for each in places if each.relation in _THERE]
    # "From the dock" is at the dock, but "on the chair near the dock" is on the chair.
    if not there and all(each in places or each.relation in HEADINGS for each in description.constraints):
        there = [each for each in places if each.relation is Relation.NEAR]
        there = there or [each for each in places if _is_only_named(each, request.query.viewpoint)]
    if not there:
        return None
    thing = there[-1].thing
    headings = (c for c in description.constraints if c.relation in HEADINGS and c.thing.noun != thing.noun)
    return Stay(
        places[there[-1]], Constraint(Relation.AT, thing), replace(description, constraints=(*headings,))
    )


def _is_only_named(constraint: Constraint, viewpoint: str) -> bool:
    """Parsers take a bare name for a thing to look at, since they cannot know that it is a place."""
    before = viewpoint.partition(constraint.thing.noun)[0]
    return constraint.relation is Relation.FACING and not _LOOKING.search(before)
