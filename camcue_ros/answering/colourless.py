"""What cannot be answered where the camera is greyscale or infrared."""

from camcue_ros.errors import CannotTellError
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.request import Request
from camcue_ros.language.schema import ROOM, WALL, Thing
from camcue_ros.language.words import read_words
from camcue_ros.object_map.colours import NAMES, named_colours
from camcue_ros.object_map.kinds import classes_of
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import singular
from camcue_ros.object_map.objects import LISTED

NO_COLOURS = (
    "The camera's pictures have no colours, so none is known. Leave the colour out, or use a colour camera."
)
_OF_COLOUR = frozenset(("colour", "color", "coloured", "colored", "colourful", "colorful", "hue"))


def check_request(request: Request, object_map: ObjectMap) -> None:
    """Raises CannotTellError if the question speaks of a colour, or only a colour says where to stand."""
    if not object_map.is_colourless:
        return
    query, program = request.query, request.question
    is_asked = program is not None and program.ask is Ask.COLOUR
    if is_asked or _speaks_of_colour(" ".join([query.question, *query.options]), request):
        raise CannotTellError(NO_COLOURS)
    constraints = request.description.constraints if request.description else ()
    things = [each.thing for each in constraints if each.thing.noun not in (ROOM, WALL) or each.thing.anchors]
    if things and all(_needs_colour(thing, object_map) for thing in things):
        raise CannotTellError(NO_COLOURS)


def check_reply(text: str, request: Request, object_map: ObjectMap) -> None:
    """Raises CannotTellError for a model's reply that names a colour, as it will for any grey picture."""
    if object_map.is_colourless and _speaks_of_colour(text, request):
        raise CannotTellError(NO_COLOURS)


def _speaks_of_colour(text: str, request: Request) -> bool:
    """An orange and a wine glass are things, and no colours."""
    known = (thing.noun for thing in request.things if classes_of(thing.noun))
    nouns = {word for noun in known for word in noun.split() if word not in NAMES}
    nouns |= {thing.noun for thing in request.things}
    words = {singular(word) for word in read_words(text)} - nouns
    return bool(words & _OF_COLOUR or named_colours(" ".join(words)))


def _needs_colour(thing: Thing, object_map: ObjectMap) -> bool:
    """Whether there are several of it, and it is told from the others by a colour."""
    described = (thing, *(anchor.thing for anchor in thing.anchors))
    is_coloured = any(named_colours(" ".join(each.modifiers)) for each in described)
    return is_coloured and sum(item.confidence >= LISTED for item in object_map.find(thing.noun)) > 1
