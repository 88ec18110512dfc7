"""What a constraint may have meant instead. The other constraints then decide between the readings."""

import math
from dataclasses import dataclass, replace
from typing import Any

from camcue_ros.language.schema import Constraint, Description, Posture, Relation, Style
from camcue_ros.language.vocabulary import word_set
from camcue_ros.object_map.names import ends_in, is_seat
from camcue_ros.object_map.objects import Kind, MapObject


@dataclass(frozen=True)
class Confusions:
    confused: float = 0.15  # the chance of a role that a parser mistakes for this one
    ambiguous: float = 0.4  # and of one that the same words may mean
    at_work: float = 0.95  # of those "on" a stove or the like, with no posture, the share who are before it
    out_of_reach: float = 1.5  # metres
    highest_seat: float = 0.75  # nobody is on a thing whose underside is higher
    picture_edge: float = 0.8  # across the picture, of a thing "on the left"
    beside_degrees: float = 70.0


CONFUSIONS = Confusions()
_WORKED_ON = word_set("""
    blackboard board computer cooker cooktop hob keyboard laptop oven piano sink stove vanity whiteboard
""")


def readings(
    constraint: Constraint, description: Description, thing: MapObject, floor_z: float
) -> dict[Constraint, float]:
    """Each with its chance. `thing` is the likeliest that it names."""

    def or_else(
        relation: Relation, chance: float = CONFUSIONS.confused, **changes: Any
    ) -> dict[Constraint, float]:
        return {constraint: 1 - chance, replace(constraint, relation=relation, **changes): chance}

    relation, degrees, across = constraint.relation, constraint.degrees or 0.0, constraint.across or 0.0
    is_photo, is_seated = description.style is Style.PHOTO, description.posture is Posture.SEATED
    if thing.kind is not Kind.THING or not thing.id:
        return {constraint: 1.0}
    if (
        relation is Relation.ON
        and thing.bottom - floor_z > CONFUSIONS.highest_seat
        and description.body is None
    ):
        return {replace(constraint, relation=Relation.AT): 1.0}  # "in the microwave"
    if relation is Relation.ON and not is_seat(thing.name) and not is_photo and description.body is None:
        is_at_work = description.posture is None and ends_in(thing.name, _WORKED_ON)
        return or_else(Relation.AT, CONFUSIONS.at_work if is_at_work else CONFUSIONS.confused)
    if relation is Relation.AT and is_seat(thing.name) and (is_seated or thing.name == "toilet"):
        return or_else(Relation.ON, CONFUSIONS.ambiguous)
    if relation is Relation.NEAR and (constraint.metres or 0) >= CONFUSIONS.out_of_reach:
        return or_else(Relation.FACING, CONFUSIONS.ambiguous)  # so long a way is judged to what one looks at
    if not is_photo:
        return {constraint: 1.0}
    if relation in (Relation.NEAR, Relation.OVER):
        return or_else(Relation.IN_VIEW)
    if relation is Relation.AT and not constraint.implied:
        return or_else(Relation.FACING)
    # "On the left" may be beside the viewer, or in the picture.
    if relation is Relation.BEARING and abs(degrees) == 90:
        return or_else(Relation.IN_VIEW, across=-math.copysign(CONFUSIONS.picture_edge, degrees))
    if relation is Relation.IN_VIEW and 2 * abs(across) > 1:
        return or_else(Relation.BEARING, degrees=-math.copysign(CONFUSIONS.beside_degrees, across))
    return {constraint: 1.0}
