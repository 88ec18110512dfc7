"""What a question means: a small typed program over the object map. `str` gives its short text form."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from camcue_ros.language.question.labels import Ask, Role
from camcue_ros.language.schema import Thing


class Order(str, Enum):
    """A way to rank objects."""

    NEAREST = "nearest"
    FARTHEST = "farthest"
    LEFTMOST = "leftmost"
    RIGHTMOST = "rightmost"
    HIGHEST = "highest"
    LOWEST = "lowest"
    TALLEST = "tallest"
    SHORTEST = "shortest"
    BIGGEST = "biggest"
    SMALLEST = "smallest"
    LONGEST = "longest"


class Relation(str, Enum):
    # To the viewer
    VISIBLE = "visible"  # `exact`: in the camera's picture, which is narrower than a person's sight
    REACHABLE = "reachable"
    TOWARD = "toward"  # `degrees` to the left of straight ahead; `exact` narrows it
    OVERHEAD = "overhead"
    UNDERFOOT = "underfoot"
    AT_HAND = "at_hand"
    DISTANT = "distant"
    # To `others`
    BESIDE = "beside"  # `degrees` around the other as the viewer sees it: 0 is beyond it, 90 on its left
    ON = "on"
    IN = "in"
    ABOVE = "above"
    BELOW = "below"
    NEAR = "near"
    FAR = "far"
    WITH = "with"
    BETWEEN = "between"
    SAME_COLOUR = "same_colour"
    SAME_SIZE = "same_size"
    EXCEEDS = "exceeds"  # comes before the other in `order`, measured from `origin`
    # Others
    WITHIN = "within"  # `span` metres from `origin`
    CORNER = "corner"
    COLOURED = "coloured"


_TO_VIEWER = frozenset(list(Relation)[: list(Relation).index(Relation.BESIDE)])
_BY_DISTANCE = (Order.NEAREST, Order.FARTHEST)


@dataclass(frozen=True)
class Span:
    """A closed range of counts or of metres."""

    low: float
    high: float = math.inf

    def __str__(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g}..{self.high:g}"


@dataclass(frozen=True)
class Filter:
    """Something that holds of an object, or does not."""

    relation: Relation
    others: tuple["Mention", ...] = ()
    degrees: float | None = None
    exact: bool = False
    negated: bool = False
    order: Order | None = None
    origin: "Mention | None" = None  # None is the viewer, here and below
    span: Span | None = None
    colour: str = ""

    def __str__(self) -> str:
        degrees = None if self.degrees is None else f"{self.degrees:g}"
        details = _text(degrees, self.order, self.span, self.colour, *self.others, _from(self.origin))
        name = "not " * self.negated + self.relation.value + "!" * self.exact
        return f"{name}({details})" if details else name


@dataclass(frozen=True)
class Mention:
    """Objects as a question names them: "the nearest red chair on my left"."""

    thing: Thing | None = None  # None is any object
    filters: tuple[Filter, ...] = ()
    order: Order | None = None  # only the first in this order is meant
    origin: "Mention | None" = None
    definite: bool = False  # the words take for granted that there is one
    number: Span | None = None
    other: bool = False  # not the one that the viewer is at
    part: str = ""  # a detail of it that no map holds, such as its handle
    purpose: str = ""
    serving: tuple[tuple[Thing, float], ...] = ()  # what serves that purpose, and how well
    stands_for: Role | None = None  # VIEWER, or a PRONOUN that is still to be resolved

    def __str__(self) -> str:
        noun = self.thing.phrase if self.thing else self.stands_for or "thing"
        words = ("the" * self.definite, self.number, "other" * self.other, self.order, noun)
        purpose, part = self.purpose and f"for '{self.purpose}'", self.part and f"'s {self.part}"
        details = _text(*self.filters, _from(self.origin), purpose)
        return _text(*words, between=" ") + part + (f"[{details}]" if details else "")


VIEWER = Mention(stands_for=Role.VIEWER)


@dataclass(frozen=True)
class Choice:
    """A reply on offer, in the question or as an option, and what it would mean."""

    text: str
    mentions: tuple[Mention, ...] = ()  # several are all meant, or are in their order
    filters: tuple[Filter, ...] = ()
    span: Span | None = None
    order: Order | None = None  # "tall" in "tall or short"
    verdict: Role | None = None  # YES, NO, BOTH, NEITHER, ABSENT or UNSURE

    def __str__(self) -> str:
        meaning = (self.verdict, self.span, self.order, *self.mentions, *self.filters)
        return _text(*meaning, between=" & ") or f"'{self.text.lower()}'"


@dataclass(frozen=True)
class Program:
    ask: Ask
    subjects: tuple[Mention, ...] = ()
    filters: tuple[Filter, ...] = ()  # what is asked of the subjects
    choices: tuple[Choice, ...] = ()
    order: Order | None = None
    origin: Mention | None = None
    number: Span | None = None  # a divisor
    odd: bool = False  # is their number odd, in place of: is it divisible
    either: bool = False  # one of the subjects is enough
    every: bool = False  # it must hold of all such things
    anywhere: bool = False  # "in the room"
    true_or_false: bool = False  # those are the words for a yes and a no
    turn_degrees: float = 0.0  # to the left, before looking
    ranking: str = ""  # words that ask for a whole order, which only options can give
    unread: tuple[str, ...] = ()  # words that bear on the answer and have no place above

    @property
    def subject(self) -> Mention:
        return self.subjects[0] if self.subjects else Mention()

    @property
    def needs_viewer(self) -> bool:
        """Whether the answer depends on where the one who asks is."""
        if self.ask in (Ask.WAY, Ask.WALK) or (self.ask is Ask.ROOM and not self.subjects):
            return True
        if self.ask is Ask.DISTANCE and self.origin is None:
            return True
        return any(map(_needs_viewer, parts_of(self)))

    def __str__(self) -> str:
        turn = f"turned {self.turn_degrees:g}" * bool(self.turn_degrees)
        quantifier = "all " if self.every else ""
        head = _text(*self.subjects, between=" or " if self.either else " and ")
        rest = (self.order, _from(self.origin), self.number, "odd" * self.odd, turn)
        unread = f"unread '{' '.join(self.unread)}'" * bool(self.unread)
        choices = _text(*self.choices, between=" | ")
        return f"{self.ask.value}({_text(quantifier + head, *self.filters, *rest, choices, unread)})"


Part = Program | Choice | Mention | Filter


def parts_of(whole: Part) -> Iterator[Part]:
    """It, and everything inside it."""
    yield whole
    for value in vars(whole).values():
        for inner in value if isinstance(value, tuple) else (value,):
            if isinstance(inner, Choice | Mention | Filter):
                yield from parts_of(inner)


def _needs_viewer(part: Part) -> bool:
    if isinstance(part, Choice):
        return False
    if isinstance(part, Filter) and part.relation in _TO_VIEWER:
        return True
    is_measured = part.order in _BY_DISTANCE or (isinstance(part, Filter) and part.span is not None)
    return (is_measured and part.origin is None) or part == VIEWER


def _from(origin: Mention | None) -> str:
    return f"from {origin}" if origin else ""


def _text(*parts: object, between: str = ", ") -> str:
    return between.join(str(part.value if isinstance(part, Enum) else part) for part in parts if part)
