"""A query as it is read, before anything is looked up."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property

from camcue_ros.language.own_names import OwnNames
from camcue_ros.language.question.binding import bound
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.question.program import Program
from camcue_ros.language.question.program import Relation as Asked
from camcue_ros.language.question.reader import QuestionReader, Reading
from camcue_ros.language.schema import ROBOT, ROOM, Description, Relation, Style, Thing, ViewpointParser
from camcue_ros.query import Query

NO_VIEWPOINT = (
    "The viewpoint is empty, and the answer depends on it. Say where the camera is, as in "
    "'at the desk, facing the window' or 'from where you are', or give a pose."
)
_HEADINGS = (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG)
_NOT_THE_ROBOT = frozenset(("i", "i'm", "me", "my", "we", "us", "our", "he", "him", "his", "she", "her"))


@dataclass(frozen=True, eq=False)
class Request:
    query: Query  # with stand-ins for the user's own names
    description: Description | None = None  # None where the pose is given, or there is no viewpoint
    question: Program | None = None
    own_names: OwnNames = field(default_factory=OwnNames)
    details: Mapping[str, str] = field(default_factory=dict)
    viewer: Description = field(default_factory=Description)  # what the viewpoint says, even beside a pose
    probability: float = 1.0  # that `question` is what was asked
    names_viewer: bool = False  # the question speaks of someone who is not the robot
    foreign: str = ""  # "viewpoint" or "question", if it is not in English

    @cached_property
    def spoken(self) -> Query:
        """The query with the user's own names, for a model that reads it whole."""
        query, unmasked = self.query, self.own_names.unmasked
        viewpoint, question, *options = map(unmasked, (query.viewpoint, query.question, *query.options))
        return replace(query, viewpoint=viewpoint, question=question, options=tuple(options))

    @property
    def replies(self) -> tuple[str, ...]:
        """The options; or else those that the question itself offers, such as yes and no."""
        offered = (choice.text for choice in self.question.choices) if self.question else ()
        return tuple(map(self.own_names.unmasked, offered))

    @cached_property
    def things(self) -> tuple[Thing, ...]:
        """All that the words name, which perception looks up before grounding starts."""
        named = dict.fromkeys(_things_in((self.description, self.question)))
        return tuple(thing for thing in named if thing.noun not in self.own_names.aliases)

    @property
    def needs_objects(self) -> bool:
        return self.description is not None or self.question is not None

    @property
    def has_viewpoint(self) -> bool:
        return self.description is not None or self.query.camera_pose is not None

    @property
    def needs_viewer(self) -> bool:
        """Whether the answer depends on the pose."""
        program = self.question
        return program is not None and (
            program.needs_viewer or (program.ask is Ask.WHERE and self.has_viewpoint)
        )

    @property
    def faces_subject(self) -> bool:
        """ "Where is my backpack?" by itself also asks to be taken there."""
        program = self.question
        if self.has_viewpoint or program is None or program.ask is not Ask.WHERE:
            return False
        return program.origin is None and not replace(program, subjects=()).needs_viewer

    @property
    def is_person(self) -> bool:
        """And not a camera."""
        is_robot = any(each.thing.noun == ROBOT for each in self.viewer.constraints)
        return bool(self.query.viewpoint.strip()) and self.viewer.style is Style.SITUATION and not is_robot


def read_request(
    query: Query, parser: ViewpointParser, reader: QuestionReader, names: Iterable[str] = ()
) -> Request:
    """`names` are the user's own, for objects and places."""
    own_names = OwnNames.within(query, names)
    query = own_names.masked(query)
    if query.camera_pose is None and reader.is_foreign(query.viewpoint):
        return Request(query, foreign="viewpoint")
    reading = reader.read(query.question) if query.question.strip() else None
    if reading and reading.program.ask is Ask.FOREIGN:
        return Request(query, foreign="question")
    is_alone = not (query.options or query.viewpoint.strip()) and query.camera_pose is None
    if reading and reading.program.ask is Ask.PLACE and is_alone:  # "take me to the kitchen"
        query, reading = replace(query, viewpoint=query.question, question=""), None
    if reading and reading.viewpoint:
        query, reading = _with_inner_viewpoint(query, reading, parser)

    is_worded = bool(query.viewpoint.strip()) and query.camera_pose is None
    viewer = (
        parser.parse(query.viewpoint) if is_worded or (reading and query.viewpoint.strip()) else Description()
    )
    details = {"parser": parser.name} if is_worded else {}
    request = Request(query, viewer if is_worded else None, None, own_names, details, viewer)
    if reading is None:
        return request
    program = bound(reading.program, list(map(reader.read_option, query.options)), _antecedent(viewer))
    names_viewer = bool(reading.viewpoint) or not _NOT_THE_ROBOT.isdisjoint(reading.words)
    return replace(request, question=program, probability=reading.probability, names_viewer=names_viewer)


def _with_inner_viewpoint(query: Query, reading: Reading, parser: ViewpointParser) -> tuple[Query, Reading]:
    """A place in the question takes that of the viewpoint. A heading or a body adds to it."""
    words, program = reading.viewpoint, reading.program
    inner, given = parser.parse(words), query.viewpoint.strip()
    # A body by itself is taken to be where the robot is, which is the last resort here.
    said = [each for each in inner.constraints if not (inner.body and each.thing.noun == ROBOT)]
    if query.camera_pose is not None and inner.constraints:  # the pose stands, so the words go unheeded
        unread = (*program.unread, *[words] * program.needs_viewer)
        return query, replace(reading, program=replace(program, unread=unread))
    if any(each.relation not in _HEADINGS for each in said) or (said and not given):
        return replace(query, viewpoint=words), reading
    if given and (inner.constraints or inner.body):
        return replace(query, viewpoint=f"{words}, {given}"), reading
    thing = program.subject.thing
    if not given and thing and any(each.relation is Asked.REACHABLE for each in program.filters):
        return replace(query, viewpoint=f"{words} at the {thing.phrase}"), reading  # "can a child reach it"
    return replace(query, viewpoint=words) if inner.constraints else query, reading


def _antecedent(viewer: Description) -> Thing | None:
    """What "it" would mean after this viewpoint: the thing that is looked at, or else the last one named."""
    named = [each for each in viewer.constraints if each.thing.noun not in (ROBOT, ROOM) and not each.implied]
    faced = [each for each in named if each.relation in _HEADINGS]
    return replace((faced or named)[-1].thing, part=None, part_anchor=None) if named else None


def _things_in(value: object) -> Iterator[Thing]:
    if isinstance(value, Thing):
        yield value
    if is_dataclass(value):
        value = [getattr(value, each.name) for each in fields(value)]
    for inner in value if isinstance(value, list | tuple) else ():
        yield from _things_in(inner)
