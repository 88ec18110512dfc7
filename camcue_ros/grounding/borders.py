"""The bare floor is no entry of the map, but where it meets a rug is that rug's edge."""

from collections.abc import Sequence
from dataclasses import replace

from camcue_ros.grounding.reference import whole_of
from camcue_ros.language.schema import Constraint, Part, Relation
from camcue_ros.object_map.names import ends_in

_BARE_FLOORS = ("floor", "floorboard", "flooring", "parquet", "tile", "wood")
_RUGS = ("carpet", "mat", "rug")
_STEP = 0.25  # metres from the border, unless the words give a distance


def implied_borders(constraints: Sequence[Constraint]) -> list[Constraint]:
    """Return what "near the floorboards" adds where the words name a rug too: being at its edge."""
    said = [each for each in constraints if each.count != 0]
    rugs = [whole_of(each.thing) for each in said if ends_in(each.thing.noun, _RUGS)]
    floors = [
        each for each in said if each.relation is Relation.NEAR and ends_in(each.thing.noun, _BARE_FLOORS)
    ]
    if not (rugs and floors):
        return []
    edge = replace(rugs[0], part=Part.EDGE)
    return [Constraint(Relation.NEAR, edge, metres=floors[0].metres or _STEP, implied=True)]
