"""What one constraint means in the light of the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from camcue_ros.language.schema import ROOM, WALL, Constraint, Link, Part, Relation
from camcue_ros.language.viewpoint.mentions import without_part

_AIMS = (Relation.FACING, Relation.SQUARE_ON)
_OUT_OF_REACH = 1.5  # metres


def with_implications(constraints: Sequence[Constraint]) -> Iterator[Constraint]:
    faced = next((constraint.thing for constraint in constraints if constraint.relation in _AIMS), None)
    distant = [without_part(c.thing) for c in constraints if (c.metres or 0) >= _OUT_OF_REACH]
    for constraint in constraints:
        thing = constraint.thing
        is_close = constraint.relation in (Relation.AT, Relation.TOUCHING) and not constraint.metres
        if is_close and without_part(thing) in distant:
            constraint = replace(constraint, relation=Relation.FACING)
        is_far_side = thing.part is Part.EDGE and "far" in thing.modifiers and not thing.part_anchor
        is_beyond = is_far_side and thing.noun != ROOM and constraint.relation is Relation.NEAR
        if is_beyond and faced and faced.noun != thing.noun:  # the far side, from what is looked at
            yield replace(constraint, relation=Relation.SIDE_AWAY, thing=without_part(thing), other=faced)
        else:
            yield constraint
        # A wall is long, so it is the things on either side of "the wall between them" that aim the camera.
        flanks = [anchor.thing for anchor in thing.anchors if anchor.link is Link.NEAR]
        if thing.noun == WALL and constraint.relation is Relation.FACING and len(flanks) == 2:
            yield from (Constraint(Relation.IN_VIEW, flank, implied=True) for flank in flanks)
