"""What a question asks. Each reply is kept with what it would mean, in the order that it was offered."""

import math
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from camcue_ros.language.schema import Thing


class Order(str, Enum):
    """A way to rank objects, as seen from the viewpoint."""

    NEAR = "near"
    FAR = "far"
    LEFT = "left"
    RIGHT = "right"
    HIGH = "high"
    LOW = "low"
    TALL = "tall"
    SHORT = "short"
    BIG = "big"
    SMALL = "small"


class Side(str, Enum):
    """Where one object is from another, as seen from the viewpoint."""

    LEFT = "left of"
    RIGHT = "right of"
    FRONT = "in front of"
    BEHIND = "behind"
    ABOVE = "above"
    BELOW = "below"
    ON = "on"
    NEAR = "near"


class Aspect(str, Enum):
    COLOUR = "colour"
    SURROUNDINGS = "surroundings"  # what is on it, under it or beside it
    OTHER = "other"


@dataclass(frozen=True)
class Span:
    """A closed range of counts, metres or shares."""

    low: float
    high: float = math.inf


@dataclass(frozen=True)
class Mention:
    """An object as a question names it: "the nearest door on my left"."""

    thing: Thing
    places: tuple["Place", ...] = ()
    most: Order | None = None
    definite: bool = True  # False: any such object will do


@dataclass(frozen=True)
class Visible:
    share: Span = Span(0.0)  # of the object; some of it in any case


@dataclass(frozen=True)
class Toward:
    """Anywhere in the room, within `spread` degrees of a bearing to the viewer's left."""

    degrees: float
    spread: float


@dataclass(frozen=True)
class InPicture:
    """In a part of the view. -1 is its left or top edge, and 1 its right or bottom edge."""

    across: float | None = None
    down: float | None = None


@dataclass(frozen=True)
class Beside:
    side: Side
    other: Mention | None  # None is the viewer, here and below


@dataclass(frozen=True)
class Between:
    first: Mention | None
    second: Mention | None


@dataclass(frozen=True)
class Away:
    metres: Span
    origin: Mention | None = None


@dataclass(frozen=True)
class Outranks:
    """Nearer to `origin`, taller, and so on, than `other`."""

    order: Order
    other: Mention | None
    origin: Mention | None = None


@dataclass(frozen=True)
class Not:
    place: "Place"


@dataclass(frozen=True)
class All:
    places: tuple["Place", ...] = ()  # none: anywhere


Place: TypeAlias = Visible | Toward | InPicture | Beside | Between | Away | Outranks | Not | All


@dataclass(frozen=True)
class Whether:
    """Is it there? Replies mean yes or no."""

    subjects: tuple[Mention, ...]
    place: Place
    replies: dict[str, bool]
    either: bool = False  # one of the subjects is enough
    count: Span | None = None  # "are there two chairs"


@dataclass(frozen=True)
class Where:
    subject: Mention
    replies: dict[str, Place]


@dataclass(frozen=True)
class Which:
    """Which is in `place`? Replies name one object, several ("both") or none ("neither")."""

    place: Place
    replies: dict[str, tuple[Mention, ...]]


@dataclass(frozen=True)
class Ranking:
    """Which comes first in `order`? A reply that names several objects gives their whole order."""

    order: Order
    origin: Mention | None
    replies: dict[str, tuple[Mention, ...]]


@dataclass(frozen=True)
class What:
    """What is in `place`, or comes first in `order`? No candidates are named."""

    place: Place
    order: Order | None = None
    origin: Mention | None = None


@dataclass(frozen=True)
class HowMany:
    subject: Mention
    replies: dict[str, Span]


@dataclass(frozen=True)
class HowFar:
    subject: Mention
    origin: Mention | None
    replies: dict[str, Span]  # none: say the distance


@dataclass(frozen=True)
class About:
    """Any other question about one object."""

    subject: Mention
    aspect: Aspect = Aspect.OTHER


Question: TypeAlias = Whether | Where | Which | Ranking | What | HowMany | HowFar | About
