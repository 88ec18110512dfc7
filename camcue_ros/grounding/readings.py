"""What a constraint may have meant instead. The other constraints then decide between the two."""

from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.language.schema import Constraint, Description, Relation

_CONFUSED = 0.15
_AMBIGUOUS = 0.4
_CLOSE, _OUT_OF_REACH = 0.6, 1.5  # metres


@dataclass(frozen=True)
class Reading:
    constraint: Constraint
    chance: float


def second_reading(constraint: Constraint, description: Description) -> Reading | None:
    def read_as(relation: Relation, chance: float = _CONFUSED, **changes: float | None) -> Reading:
        return Reading(replace(constraint, relation=relation, **changes), chance)  # type: ignore[arg-type]

    relation, degrees, across = constraint.relation, constraint.degrees or 0.0, constraint.across or 0.0
    if relation is Relation.FACING and len(description.constraints) == 1 and constraint.metres is None:
        # With nothing else to place them, people are close to what they face.
        return read_as(Relation.FACING, _AMBIGUOUS, metres=_CLOSE)
    if relation is Relation.NEAR and (constraint.metres or 0) >= _OUT_OF_REACH:
        return read_as(Relation.FACING, _AMBIGUOUS)  # so long a way is judged to what one looks at
    if relation in (Relation.NEAR, Relation.OVER):
        return read_as(Relation.IN_VIEW)
    if relation is Relation.AT and not constraint.implied:
        return read_as(Relation.FACING)
    # "On the left" may be beside the viewer, or in the picture.
    if relation is Relation.BEARING and abs(degrees) == 90:
        return read_as(Relation.IN_VIEW, across=-0.8 * float(np.sign(degrees)))
    if relation is Relation.IN_VIEW and abs(across) > 0.5:
        return read_as(Relation.BEARING, degrees=-70 * float(np.sign(across)))
    return None
