"""When to refuse a viewpoint because something in it was never seen."""

from dataclasses import dataclass

from camcue_ros.errors import NotFoundError
from camcue_ros.grounding.habits import HEADINGS
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Constraint, Description, Relation, Thing
from camcue_ros.language.vocabulary import HELD, NOUNS
from camcue_ros.object_map.kinds import classes_of, contents_of, head_of
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import PRESUMED


@dataclass(frozen=True)
class Presence:
    seen: float = PRESUMED  # the confidence from which a detected thing is there
    listed: float = 0.2  # the same in a list of boxes, where it falls only with the fit of a name
    plainly_absent: float = 0.1
    support: int = 2  # with this many other things found, the pose can do without one


PRESENCE = Presence()


def check_presence(description: Description, object_map: ObjectMap) -> list[Thing]:
    """The things that were not found, if the pose can do without them. Raises NotFoundError if it cannot."""
    said = [constraint for constraint in description.constraints if constraint.count != 0]
    things = list(
        {thing.noun: thing for each in said for thing in (each.thing, each.other) if thing}.values()
    )
    least = PRESENCE.listed if object_map.searched is None else PRESENCE.seen
    missing = [thing for thing in things if object_map.presence(thing.noun) < least]
    found = {thing.noun for thing in things if thing not in missing and _is_particular(thing)}
    essential = {thing.noun for each in said if _is_essential(each, said, found) for thing in _rests_on(each)}
    objects = [thing for thing in missing if thing.noun in essential and _is_object(thing.noun)]
    if len(missing) == len(things) or (objects and len(found) < PRESENCE.support):
        raise never_seen(objects or missing)
    absent = {
        thing.noun: thing for thing in objects if object_map.presence(thing.noun) < PRESENCE.plainly_absent
    }
    # Headings alone do not stand in for an absent place.
    placing = [
        each
        for each in said
        if each.relation not in HEADINGS or each.metres or each.relation is Relation.BEARING
    ]
    lacking = [[absent[thing.noun] for thing in _rests_on(each) if thing.noun in absent] for each in placing]
    needed = [
        thing
        for each, things in zip(placing, lacking, strict=True)
        for thing in things
        if each.relation is Relation.BETWEEN or _is_known_object(thing.noun)
    ]
    if needed and all(lacking):
        raise never_seen(list(dict.fromkeys(needed)))
    return missing


def _rests_on(constraint: Constraint) -> list[Thing]:
    is_between = constraint.relation is Relation.BETWEEN and constraint.other
    return [constraint.thing, *([constraint.other] if is_between and constraint.other else [])]


def _is_essential(constraint: Constraint, said: list[Constraint], found: set[str]) -> bool:
    noun, relation = constraint.thing.noun, constraint.relation
    anchors = {each.relation for each in said if each.thing.noun in found} - {
        Relation.IN_VIEW,
        Relation.BEARING,
    }
    if relation is Relation.IN_VIEW:
        return False
    if relation in HEADINGS:  # a word that is not known as an object may be none, as in "watching the sunset"
        return _is_known_object(noun) and not (relation is Relation.BEARING and anchors)
    # Nor is a thing that is only handled, as in "rinsing a colander at the sink", or guessed from a verb.
    is_minor = relation is Relation.AT and (not _is_known_object(noun) or noun in HELD)
    return not (is_minor and anchors - {*HEADINGS}) and not (constraint.implied and anchors)


def _is_particular(thing: Thing) -> bool:
    """Unlike plain "the wall", which could be anywhere."""
    return thing.noun not in (ROOM, WALL) or bool(thing.anchors or thing.part_anchor)


def _is_known_object(noun: str) -> bool:
    return bool(classes_of(noun) or head_of(noun)) or noun.split()[-1] in NOUNS


def _is_object(noun: str) -> bool:
    return noun not in (ROOM, WALL, ROBOT) and contents_of(noun) is None


def never_seen(things: list[Thing]) -> NotFoundError:
    names = " or ".join(repr(thing.noun) for thing in things)
    return NotFoundError(
        f"No {names} is in the map. Drive the robot past it, or describe the place by other objects."
    )
