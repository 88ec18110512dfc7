"""The part that each word plays in a viewpoint. The rules and the tagger both mark words with these."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby


class Tag(str, Enum):
    """The values are the names in the corpus's mark-up and in a tagger's files."""

    NONE = "-"
    # A noun phrase, by how the camera stands to it
    NEAR = "near"
    TOUCHING = "touch"
    ON = "on"
    OVER = "over"
    AT = "at"
    ENTERING = "enter"
    IN_FRONT_OF = "front"
    BEHIND = "behind"
    LEFT_OF = "leftof"
    RIGHT_OF = "rightof"
    FAR_FROM = "far"
    BETWEEN = "between"
    LEVEL_WITH = "level"
    FACING = "face"
    SQUARE_ON = "square"
    ALONG = "along"
    BACK_TO = "back"
    BEARING = "bear"
    IN_VIEW = "view"
    # A noun phrase that says more about the one before it
    OF = "of"  # the whole that it is part of
    WITH = "with"  # what that whole has on it
    BY = "by"  # what it is near
    AWAY = "away"  # what it is far from
    NOT = "not"  # what it is not
    # A measure of the noun phrase after it (>) or before it (<)
    GAP_TO_NEXT = "d>"
    GAP_TO_LAST = "d<"
    DIRECTION_OF_NEXT = "dir>"
    DIRECTION_OF_LAST = "dir<"
    # The camera itself
    BODY = "body"  # whose eyes they are
    HEIGHT = "height"
    PITCH = "pitch"
    TURN = "turn"
    STANDING = "stand"
    SEATED = "sit"
    CROUCHING = "crouch"
    LYING = "lie"


_ORDER = list(Tag)
ROLES = frozenset(_ORDER[_ORDER.index(Tag.NEAR) : _ORDER.index(Tag.OF)])
LINKS = frozenset({Tag.OF, Tag.WITH, Tag.BY, Tag.AWAY, Tag.NOT})
NOUN_PHRASES = ROLES | LINKS


@dataclass(frozen=True)
class Span:
    tag: Tag
    start: int
    stop: int
    words: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.words)


def find_spans(words: Sequence[str], tags: Sequence[Tag]) -> list[Span]:
    """The runs of words that share a tag, without the untagged ones."""
    spans, start = [], 0
    for tag, run in groupby(tags):
        stop = start + len(list(run))
        if tag is not Tag.NONE:
            spans.append(Span(tag, start, stop, tuple(words[start:stop])))
        start = stop
    return spans
