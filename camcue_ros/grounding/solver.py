"""Constraints to a probability for every pose on the grid.

Each constraint's likelihood is scaled to average 1 over the room and given a floor, since it may be
misheard. Constraints on the same thing are multiplied, then summed over which instance is meant.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.device import Values
from camcue_ros.grounding import heading, place
from camcue_ros.grounding.grid import HEADINGS, PoseGrid
from camcue_ros.grounding.readings import second_reading
from camcue_ros.grounding.reference import Referent, Resolver, whole_of
from camcue_ros.language.schema import ROBOT, ROOM, Constraint, Description, Posture, Relation, Thing
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import Kind, MapObject

_MISHEARD = 0.1  # the chance that a constraint is wrong
_MISSED = 0.03  # the weight of the thing meant being none of its instances
_MAX_REFERENTS = 8
_MIN_AREA = 0.4  # square metres: a reading gains nothing by leaving less floor than this to stand on
_HIGHEST_SEAT = 0.75
_AIMS = (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG)
_HALF_TURN_MEAN = ndimage.uniform_filter1d(np.eye(len(HEADINGS)), len(HEADINGS) // 2, mode="wrap")


@dataclass(frozen=True, eq=False)
class Solution:
    posterior: Values  # (places, headings), summing to 1
    readings: dict[Thing, list[tuple[MapObject, Values]]]  # each instance's share of each thing's likelihood

    def meant(self, place_index: int, heading_index: int) -> dict[Thing, MapObject]:
        """The instance of each thing that best explains one pose."""

        def at_pose(reading: tuple[MapObject, Values]) -> float:
            return float(
                reading[1][place_index, heading_index % reading[1].shape[1]]
            )  # it may have one column

        return {thing: max(readings, key=at_pose)[0] for thing, readings in self.readings.items()}


class Solver:
    """Solves one description."""

    def __init__(
        self, description: Description, object_map: ObjectMap, grid: PoseGrid, half_fov: float
    ) -> None:
        self._description, self._grid, self._half_fov = description, grid, half_fov
        self._resolver = Resolver(object_map)
        self._turn = float(np.radians(description.turn_degrees))
        relations = {constraint.relation for constraint in description.constraints}
        self._aimed = any(c.relation in _AIMS or c.across == 0 for c in description.constraints)
        # How much the natural heading of a place counts, given what else is said about the heading.
        self._habit = 0.4 if self._aimed else 0.75 if relations & set(heading.RELATIONS) else 0.9
        self._with_bearing = {
            whole_of(c.thing) for c in description.constraints if c.relation is Relation.BEARING
        }
        on_furniture = bool(relations & {Relation.ON, Relation.OVER})
        seated = description.posture in (Posture.SEATED, Posture.LYING)
        prior = grid.in_room if on_furniture or seated else grid.standing_room + 0.1 * grid.in_room
        if seated and not relations & {Relation.ON, Relation.AT}:  # on some seat that is not named
            prior = prior * (1 + 4 * (grid.plan.height[grid.plan.cells(grid.places)] > 0.3))
        self._prior = grid.device.put(prior / prior.sum())

    def solve(self) -> Solution:
        by_thing = defaultdict(list)
        for constraint in self._description.constraints:
            by_thing[whole_of(constraint.thing)].append(constraint)
        # Other things being equal, nobody faces a wall from up close.
        posterior = self._prior[:, None] * (1 + self._grid.outlook * (0.1 if self._aimed else 0.7))
        readings = {}
        for thing, constraints in by_thing.items():
            referents = self._referents(thing, rivals=list(by_thing))
            if not referents:
                continue
            total = float(sum(referent.weight for referent in referents)) + _MISSED
            readings[thing] = [
                (
                    referent.landmark,
                    float(referent.weight) / total * self._all_of(constraints, referent.landmark),
                )
                for referent in referents
            ]
            posterior = posterior * (_MISSED / total + sum(share for _, share in readings[thing]))
            posterior /= posterior.sum()
        return Solution(posterior / posterior.sum(), readings)

    def _referents(self, thing: Thing, rivals: list[Thing]) -> list[Referent]:
        referents = self._resolver.resolve(thing)[:_MAX_REFERENTS]
        if "other" in thing.modifiers:
            namesakes = [rival for rival in rivals if rival.noun == thing.noun and rival != thing]
            taken = [best.landmark for rival in namesakes for best in self._resolver.resolve(rival)[:1]]
            referents = [replace(r, weight=r.weight * 0.2) if r.landmark in taken else r for r in referents]
        best = max((referent.weight for referent in referents), default=0.0)
        return [referent for referent in referents if referent.weight > 0.02 * best]

    def _all_of(self, constraints: list[Constraint], whole: MapObject) -> Values:
        grid = self._grid
        in_sight = grid.in_sight_of(whole) if whole.is_solid else np.ones(len(grid.places))
        likelihood = grid.device.put(in_sight[:, None])
        for constraint in constraints:
            pieces = [piece for piece in self._resolver.parts(whole, constraint.thing) if piece.weight > 0.05]
            fits = sum(float(piece.weight) * self._fit(constraint, whole, piece.landmark) for piece in pieces)
            if (rival := second_reading(constraint, self._description)) and whole.is_solid:
                fits = (1 - rival.chance) * fits + rival.chance * self._fit(rival.constraint, whole, whole)
            likelihood = likelihood * (_MISHEARD + (1 - _MISHEARD) * fits)
        # Constraints on one thing overlap, so their product overstates how well an instance suits them.
        return likelihood / (self._prior @ likelihood.mean(1)) ** 0.5

    def _fit(self, constraint: Constraint, whole: MapObject, part: MapObject) -> Values:
        grid, places = self._grid, self._grid.places
        if constraint.relation in heading.RELATIONS:
            target = whole if constraint.relation is Relation.ALONG else part
            return self._scaled(heading.fit(grid, constraint, target, self._half_fov, self._turn))
        if (
            whole.kind is Kind.AREA and whole.name not in (ROOM, ROBOT)
        ) and constraint.relation is not Relation.BETWEEN:
            return self._by_place(place.bell(part.distance(places), 0.7))  # an area has no sharp edge
        if constraint.relation is Relation.ON and self._is_out_of_reach(whole):  # "in the microwave"
            constraint = replace(constraint, relation=Relation.AT)
        others = self._referents(constraint.other, [whole_of(constraint.thing)]) if constraint.other else []
        others = [other for other in others if other.landmark is not whole]
        if others:
            fits = (
                float(o.weight) * self._by_place(place.fit(places, constraint, part, o.landmark))
                for o in others
            )
            where: Values = sum(fits) / float(sum(other.weight for other in others))
        else:
            where = self._by_place(place.fit(places, constraint, part, None))
        facing = heading.natural(grid, constraint.relation, whole, part, self._turn)
        if (
            facing is None
            or whole_of(constraint.thing) in self._with_bearing
            or (self._aimed and constraint.relation not in (Relation.ON, Relation.ENTERING))
        ):
            return where
        if self._aimed:  # it may still tell which seat is meant, but must not pull the aim
            facing = facing @ grid.device.put(_HALF_TURN_MEAN)
        return where * (1 - self._habit + self._habit * facing / (facing.mean(1)[:, None] + 1e-9))

    def _is_out_of_reach(self, landmark: MapObject) -> bool:
        bottom = landmark.centre[2] - landmark.size[2] / 2 - self._grid.plan.floor_z
        return landmark.is_solid and bottom > _HIGHEST_SEAT

    def _by_place(self, likelihood: Array) -> Values:
        return self._scaled(self._grid.device.put(likelihood[:, None]))

    def _scaled(self, likelihood: Values) -> Values:
        by_place = likelihood.mean(1)
        least = min(1.0, _MIN_AREA / self._grid.spacing**2 / len(by_place)) * by_place.max()
        return likelihood / self._grid.device.xp.maximum(self._prior @ by_place, least).clip(min=1e-4)
