"""When to refuse a viewpoint because something in it was never seen."""

from camcue_ros.errors import NotFoundError
from camcue_ros.grounding import heading
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Description, Relation, Thing
from camcue_ros.language.vocabulary import NOUNS
from camcue_ros.scene.scene import Scene
from camcue_ros.scene.vocabulary import contents_of, head_of, kinds_of

_PRESENT = 0.4
_MIN_SUPPORT = 2  # with this many other things found, the pose can do without one


def named_things(description: Description) -> list[Thing]:
    """One for each noun, in the order spoken."""
    things = (
        thing for constraint in description.constraints for thing in (constraint.thing, constraint.other)
    )
    return list({thing.noun: thing for thing in things if thing}.values())


def check_presence(description: Description, scene: Scene) -> list[Thing]:
    """The things that were not found, if the pose can do without them. Raises NotFoundError if it cannot."""
    things = named_things(description)
    missing = [thing for thing in things if scene.presence(thing) < _PRESENT]
    found = [thing for thing in things if thing not in missing and thing.noun not in (ROOM, WALL)]
    essential = {c.thing.noun for c in description.constraints if c.relation is not Relation.IN_VIEW}
    essential |= {c.other.noun for c in description.constraints if c.other and c.relation is Relation.BETWEEN}
    # A word that is not known as an object may be none, as in "watching the news".
    places = {c.thing.noun for c in description.constraints if c.relation not in heading.RELATIONS}
    essential = {noun for noun in essential if noun in places or _is_known_object(noun)}
    objects = [thing for thing in missing if thing.noun in essential and _is_object(thing.noun)]
    if len(missing) == len(things):
        raise _never_seen(objects or missing, scene)
    if objects and len(found) < _MIN_SUPPORT:
        raise _never_seen(objects, scene)
    return missing


def _is_known_object(noun: str) -> bool:
    return bool(kinds_of(noun) or head_of(noun)) or noun.split()[-1] in NOUNS


def _is_object(noun: str) -> bool:
    return noun not in (ROOM, WALL, ROBOT) and contents_of(noun) is None


def _never_seen(things: list[Thing], scene: Scene) -> NotFoundError:
    names = " or ".join(repr(thing.noun) for thing in things)
    return NotFoundError(
        f"No {names} was found in the {len(scene.views)} remembered frames. "
        "Drive the robot past it, or describe the place by other objects."
    )
