"""When to refuse a viewpoint because something in it was never seen."""

from camcue_ros.errors import NotFoundError
from camcue_ros.grounding import heading
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Description, Relation, Thing
from camcue_ros.language.vocabulary import NOUNS
from camcue_ros.object_map.kinds import classes_of, contents_of, head_of
from camcue_ros.object_map.map import ObjectMap

_PRESENT = 0.4
_PLAINLY_ABSENT = 0.1
_MIN_SUPPORT = 2  # with this many other things found, the pose can do without one


def named_things(description: Description) -> list[Thing]:
    """One for each noun, in the order spoken."""
    things = (
        thing for constraint in description.constraints for thing in (constraint.thing, constraint.other)
    )
    return list({thing.noun: thing for thing in things if thing}.values())


def check_presence(description: Description, object_map: ObjectMap) -> list[Thing]:
    """The things that were not found, if the pose can do without them. Raises NotFoundError if it cannot."""
    things = named_things(description)
    missing = [thing for thing in things if object_map.presence(thing.noun) < _PRESENT]
    found = [thing for thing in things if thing not in missing and _is_particular(thing)]
    essential = {c.thing.noun for c in description.constraints if c.relation is not Relation.IN_VIEW}
    flanks = {c.other.noun for c in description.constraints if c.other and c.relation is Relation.BETWEEN}
    essential |= flanks
    # A word that is not known as an object may be none, as in "watching the news".
    places = {c.thing.noun for c in description.constraints if c.relation not in heading.RELATIONS}
    places |= flanks
    essential = {noun for noun in essential if noun in places or _is_known_object(noun)}
    # Nor need one that is only handled, as in "rinsing a colander at the sink".
    placing = [c for c in description.constraints if c.relation not in heading.RELATIONS]
    if any(c.thing in found for c in placing):
        essential -= {
            c.thing.noun for c in placing if c.relation is Relation.AT and not _is_known_object(c.thing.noun)
        }
    objects = [thing for thing in missing if thing.noun in essential and _is_object(thing.noun)]
    if len(missing) == len(things):
        raise _never_seen(objects or missing)
    if objects and len(found) < _MIN_SUPPORT:
        raise _never_seen(objects)
    absent = [thing for thing in objects if object_map.presence(thing.noun) < _PLAINLY_ABSENT]
    if needed := _irreplaceable(absent, description):
        raise _never_seen(needed)
    return missing


def _irreplaceable(absent: list[Thing], description: Description) -> list[Thing]:
    """The absent objects that place the camera, if nothing else does."""
    places = [c for c in description.constraints if c.relation not in heading.RELATIONS or c.metres]
    places += [c for c in description.constraints if c.relation is Relation.BEARING]
    by_noun = {thing.noun: thing for thing in absent}
    needed = []
    for constraint in places:
        between = constraint.relation is Relation.BETWEEN
        nouns = [thing.noun for thing in (constraint.thing, constraint.other if between else None) if thing]
        lacking = [by_noun[noun] for noun in nouns if noun in by_noun]
        if not lacking:
            return []
        needed += [thing for thing in lacking if between or _is_known_object(thing.noun)]
    return list(dict.fromkeys(needed))


def _is_particular(thing: Thing) -> bool:
    """Unlike plain "the wall", which could be anywhere."""
    return thing.noun not in (ROOM, WALL) or bool(thing.anchors or thing.part_anchor)


def _is_known_object(noun: str) -> bool:
    return bool(classes_of(noun) or head_of(noun)) or noun.split()[-1] in NOUNS


def _is_object(noun: str) -> bool:
    return noun not in (ROOM, WALL, ROBOT) and contents_of(noun) is None


def _never_seen(things: list[Thing]) -> NotFoundError:
    names = " or ".join(repr(thing.noun) for thing in things)
    return NotFoundError(
        f"No {names} is in the map. Drive the robot past it, or describe the place by other objects."
    )
