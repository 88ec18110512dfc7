"""A description against a map: its constraints, grouped by thing, with the boxes that each may mean."""

from dataclasses import dataclass, replace

from camcue_ros.grounding.habits import HEADINGS, use_of
from camcue_ros.grounding.readings import readings
from camcue_ros.grounding.reference import Referent, Resolver, whole_of
from camcue_ros.language.schema import Constraint, Description, Posture, Relation, Thing
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import is_seat
from camcue_ros.object_map.objects import MapObject

ANY_SEAT = Constraint(Relation.ON, Thing("seat"), implied=True)


@dataclass(frozen=True)
class Limits:
    instances: int = 48
    pairs: int = 96  # of instances, for a relation to two things
    least_weight: float = 0.01  # of the likeliest instance's
    least_part: float = 0.05


LIMITS = Limits()


@dataclass(frozen=True, eq=False)
class Target:
    instance: int  # index into the group's referents
    box: MapObject  # it, or a part of it
    other: MapObject | None
    weight: float  # among that instance's targets


@dataclass(frozen=True, eq=False)
class Reading:
    constraint: Constraint
    use: str
    chance: float
    targets: list[Target]


@dataclass(frozen=True, eq=False)
class Group:
    """Constraints that must all hold of one instance."""

    thing: Thing
    referents: list[Referent]
    readings: dict[Constraint, list[Reading]]


def find_groups(description: Description, object_map: ObjectMap) -> list[Group]:
    """Without those whose thing is not on the map."""
    resolver, groups = Resolver(object_map), []
    for constraints in _by_instance(description):
        thing = whole_of(constraints[0].thing)
        seats = [Referent(item, item.confidence) for item in object_map.things() if is_seat(item.name)]
        referents = _likely(seats if constraints == [ANY_SEAT] else resolver.resolve(thing))
        if referents:
            floor_z, each_one = object_map.floor_plan.floor_z, {}
            for constraint in constraints:
                each_one[constraint] = [
                    Reading(
                        read, _use(read, constraint, description), chance, _targets(read, referents, resolver)
                    )
                    for read, chance in readings(
                        constraint, description, referents[0].landmark, floor_z
                    ).items()
                ]
            groups.append(Group(thing, referents, each_one))
    return groups


def _use(read: Constraint, said: Constraint, description: Description) -> str:
    others = tuple(each for each in description.constraints if each != said)
    return "on/unnamed" if said == ANY_SEAT else use_of(read, replace(description, constraints=others))


def _by_instance(description: Description) -> list[list[Constraint]]:
    groups: list[list[Constraint]] = []
    for constraint in description.constraints:
        fitting = [group for group in groups if all(_may_share(constraint, each) for each in group)]
        if fitting:
            fitting[0].append(constraint)
        else:
            groups.append([constraint])
    is_on_something = any(each.relation is Relation.ON for each in description.constraints)
    is_on_a_seat = description.posture is Posture.SEATED and description.body is None and not is_on_something
    return [*groups, [ANY_SEAT]] if is_on_a_seat else groups


def _may_share(first: Constraint, second: Constraint) -> bool:
    """One chair is not on the left and on the right, nor sat on and faced."""
    relations, wholes = {first.relation, second.relation}, [whole_of(first.thing), whole_of(second.thing)]
    if Relation.AT in relations and not all(whole.ordinals for whole in wholes):
        wholes = [replace(whole, ordinals=()) for whole in wholes]  # "the desk on the left", and then "it"
    if wholes[0] != wholes[1] or 0 in (first.count, second.count):
        return False
    if first.thing.part or second.thing.part:
        return True
    if relations <= {Relation.FACING, Relation.BEARING}:
        return (first.degrees or 0.0) == (second.degrees or 0.0)
    return not (
        Relation.ON in relations and relations & {*HEADINGS} - {Relation.ALONG} and is_seat(first.thing.noun)
    )


def _likely(referents: list[Referent]) -> list[Referent]:
    return [
        each
        for each in referents[: LIMITS.instances]
        if each.weight > LIMITS.least_weight * referents[0].weight
    ]


def _targets(constraint: Constraint, referents: list[Referent], resolver: Resolver) -> list[Target]:
    others = _likely(resolver.resolve(constraint.other)) if constraint.other else []
    targets = []
    for index, whole in enumerate(referent.landmark for referent in referents):
        pieces = [Referent(whole, 1.0)]
        if constraint.relation is not Relation.ALONG:
            pieces = [
                piece for piece in resolver.parts(whole, constraint.thing) if piece.weight > LIMITS.least_part
            ]
        partners = [other for other in others if other.landmark is not whole]
        partners.sort(key=lambda other: float(whole.distance(other.landmark.centre[:2])) / other.weight)
        partners = partners[: max(2, LIMITS.pairs // len(referents))]
        total = sum(other.weight for other in partners)
        for piece in pieces:
            pairs = [
                Target(index, piece.landmark, each.landmark, piece.weight * each.weight / total)
                for each in partners
            ]
            targets += pairs or [Target(index, piece.landmark, None, piece.weight)]
    return targets
