"""A query as it is read, before anything is looked up."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property

from camcue_ros.errors import InvalidQueryError
from camcue_ros.language.own_names import OwnNames
from camcue_ros.language.question.embedded_viewpoint import split_viewpoint
from camcue_ros.language.question.reader import parse_question
from camcue_ros.language.question.schema import Question
from camcue_ros.language.schema import Description, Thing, ViewpointParser
from camcue_ros.query import Query


@dataclass(frozen=True, eq=False)
class Request:
    query: Query  # with stand-ins for the user's own names
    description: Description | None = None  # None where the pose is given
    question: Question | None = None
    own_names: OwnNames = field(default_factory=OwnNames)
    details: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def spoken(self) -> Query:
        """The query with the user's own names, for a model that reads it whole."""
        query, unmasked = self.query, self.own_names.unmasked
        viewpoint, question, *options = map(unmasked, (query.viewpoint, query.question, *query.options))
        return replace(query, viewpoint=viewpoint, question=question, options=tuple(options))

    @cached_property
    def things(self) -> tuple[Thing, ...]:
        """All that the words name, which perception looks up before grounding starts."""
        named = dict.fromkeys(_things_in((self.description, self.question)))
        return tuple(thing for thing in named if thing.noun not in self.own_names.aliases)

    @property
    def needs_objects(self) -> bool:
        return self.description is not None or bool(self.query.question.strip())


def read_request(query: Query, parser: ViewpointParser, names: Iterable[str] = ()) -> Request:
    """`names` are the user's own, for objects and places."""
    own_names = OwnNames.within(query, names)
    query = _with_viewpoint(own_names.masked(query))
    asked = query.question.strip()
    question = parse_question(asked, query.options, query.viewpoint) if asked else None
    if query.camera_pose is not None:
        return Request(query, None, question, own_names)
    description = parser.parse(query.viewpoint)
    return Request(query, description, question, own_names, {"parser": parser.name})


def _with_viewpoint(query: Query) -> Query:
    """Take the viewpoint out of a question such as "If I stand at the door, is the bin on my right?"."""
    if query.viewpoint.strip() or query.camera_pose is not None:
        return query
    viewpoint, question = split_viewpoint(query.question)
    if not viewpoint:
        raise InvalidQueryError(
            "The viewpoint is empty, and the question does not give one. Say where the camera is, as in "
            "'at the desk, facing the window' or 'from where you are', or give a pose."
        )
    return replace(query, viewpoint=viewpoint, question=question or query.question)


def _things_in(value: object) -> Iterator[Thing]:
    if isinstance(value, Thing):
        yield value
    if is_dataclass(value):
        value = [getattr(value, each.name) for each in fields(value)]
    elif isinstance(value, Mapping):
        value = list(value.values())
    for inner in value if isinstance(value, list | tuple) else ():
        yield from _things_in(inner)
