"""What a viewpoint means: the one schema that every parser fills and the solver reads."""

from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from camcue_ros.object_map import objects

# Nouns that the floor plan and the memory supply, not the detector.
ROOM = objects.ROOM  # with a part: its middle, a corner, an end, an edge
WALL = objects.WALL
ROBOT = objects.ROBOT  # "where you are", "here", "from the robot"


class Part(str, Enum):
    MIDDLE = "middle"
    END = "end"  # also a head, a foot or an armrest
    CORNER = "corner"
    EDGE = "edge"  # also a side
    FRONT = "front"


class Link(str, Enum):
    """How an anchor picks out a thing."""

    NEAR = "near"  # by, next to, nearest, with, on, above, under
    FAR = "far"  # farthest from, away from, opposite
    NOT = "not"  # "the table, not the round one"


@dataclass(frozen=True)
class Anchor:
    thing: "Thing"
    link: Link = Link.NEAR


@dataclass(frozen=True)
class Ordinal:
    """A place in a row or among rows: "second from the left", "in the back row", "the end one"."""

    number: int  # from 1
    start: str  # left, right, front or back, as the viewer faces; or side, for either of the first two


@dataclass(frozen=True)
class Thing:
    """An object, or a part of one.

    "The window end of the white desk with the printer" is
    `Thing("desk", ("white",), (Anchor(Thing("printer")),), Part.END, Anchor(Thing("window")))`.
    """

    noun: str  # lower case, singular, spelt right; compounds whole: "coffee table"
    modifiers: tuple[str, ...] = ()  # colour, material, size, shape; "other", "nearest", "far"
    anchors: tuple[Anchor, ...] = ()
    part: Part | None = None
    part_anchor: Anchor | None = None  # which end, corner or edge
    ordinals: tuple[Ordinal, ...] = ()

    @property
    def phrase(self) -> str:
        return " ".join((*self.modifiers, self.noun))


class Relation(str, Enum):
    """How the camera stands to a thing. Those marked + take `metres` as the gap to it."""

    # Place
    NEAR = "near"  # + by, beside, a metre from
    TOUCHING = "touching"  # right against, leaning on
    ON = "on"  # sitting, lying or standing on; in (a seat, an area)
    OVER = "over"
    UNDER = "under"
    AT = "at"  # + using it, so close to it and, unless told otherwise, facing it
    ENTERING = "entering"  # + just came through it, so close to it with one's back to it
    IN_FRONT_OF = "in_front_of"  # +
    BEHIND = "behind"  # +
    LEFT_OF = "left_of"  # +
    RIGHT_OF = "right_of"  # +
    FAR_FROM = "far_from"  # across the room from, opposite
    BETWEEN = "between"  # it and `other`
    SIDE_TOWARD = "side_toward"  # + on its side toward `other`
    SIDE_AWAY = "side_away"  # + on its side away from `other`
    LEVEL_WITH = "level_with"
    # Heading
    FACING = "facing"  # +
    SQUARE_ON = "square_on"  # + facing it at right angles
    ALONG = "along"  # looking along its length
    BEARING = "bearing"  # + it lies `degrees` to the left: 90 on my left, 180 behind, -60 at two o'clock
    IN_VIEW = "in_view"  # + it is in the picture, at `across` where that is said


class Posture(str, Enum):
    STANDING = "standing"
    SEATED = "seated"
    CROUCHING = "crouching"  # also kneeling, and a camera said to be low
    LYING = "lying"


class Style(str, Enum):
    """The same words mean different distances and angles in each."""

    SITUATION = "situation"  # a person says where they are
    PHOTO = "photo"  # a picture, or the camera that took it, is described


@dataclass(frozen=True)
class Body:
    """Whose eyes they are. Lengths are in metres, as that body usually stands or sits."""

    name: str
    eye_height: float
    reach: float  # outward from the shoulder
    highest_reach: float  # above the floor
    is_seated: bool = False  # always, as in a wheelchair


@dataclass(frozen=True)
class Constraint:
    relation: Relation
    thing: Thing
    other: Thing | None = None
    metres: float | None = None
    degrees: float | None = None
    across: float | None = None  # -1 is the picture's left edge, 0 its centre, 1 its right edge
    implied: bool = False  # the thing is inferred from an activity, not named
    count: int | None = None  # how many such things stand so; 0 denies that any does
    distant: bool = False  # "across the room", "far away"


@dataclass(frozen=True)
class Description:
    """A parsed viewpoint. None means that the words do not say."""

    constraints: tuple[Constraint, ...] = ()
    posture: Posture | None = None
    height: float | None = None  # metres above the floor
    pitch_degrees: float | None = None  # up is positive
    turn_degrees: float = 0.0  # to the left of the heading that the constraints give
    unused_words: tuple[str, ...] = ()
    body: Body | None = None
    style: Style = Style.SITUATION

    @property
    def stated(self) -> tuple[Constraint, ...]:
        return tuple(each for each in self.constraints if not each.implied)


class ViewpointParser(Protocol):
    name: str

    def parse(self, text: str) -> Description:
        """No constraints means that the words name no place or heading."""
        ...
