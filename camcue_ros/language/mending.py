"""Slips in a tagging that the neighbouring words give away."""

import re
from collections.abc import Sequence
from itertools import pairwise

from camcue_ros.language.tags import NOUN_PHRASES, Tag, find_spans
from camcue_ros.language.vocabulary import FUNCTION_WORDS, MODIFIERS, NOUNS, word_set

_SLIGHTLY = word_set("slightly little bit touch")
_ADJECTIVES = MODIFIERS - FUNCTION_WORDS - NOUNS
_TO_A_SIDE = re.compile(r"(?:just |slightly |a little |a bit )?to the (?:left|right) of the")
_DIRECTIONS = (Tag.DIRECTION_OF_NEXT, Tag.DIRECTION_OF_LAST)
_DIRECTION_WORDS = word_set("ahead behind dead directly immediately straight")


def mend_tags(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    for mend in (_widened, _without_false_pitch, _with_corners_anchored, _with_sides_anchored):
        tags = mend(words, tags)
    return list(tags)


def _widened(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """Gives a noun phrase the adjectives before it, an angle its "a little", a direction its last word."""
    tags = list(tags)
    for at in reversed(range(1, len(words))):
        is_adjective = words[at - 1] in MODIFIERS - FUNCTION_WORDS
        if tags[at - 1] is Tag.NONE and tags[at] in NOUN_PHRASES and is_adjective:
            tags[at - 1] = tags[at]
        is_paired = at > 1 and words[at - 1] == "and" and {words[at - 2], words[at]} <= _ADJECTIVES
        if is_paired and tags[at] in NOUN_PHRASES:  # red and blue cushions
            tags[at - 2] = tags[at - 1] = tags[at]
    for span in find_spans(words, tags):
        for at in range(max(span.start - 1, 0), min(span.stop + 2, len(words))):
            if span.tag in (Tag.PITCH, Tag.TURN) and tags[at] is Tag.NONE and words[at] in _SLIGHTLY:
                tags[at] = span.tag
    for at in range(1, len(words)):
        is_cut_short = tags[at - 1] in _DIRECTIONS and {words[at - 1], words[at]} <= _DIRECTION_WORDS
        if tags[at] is Tag.NONE and is_cut_short:
            tags[at] = tags[at - 1]
    return tags


def _with_corners_anchored(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """In "facing the corner between the sofas", it is the corner that is between them, not the camera."""
    tags, in_corner = list(tags), False
    for span in find_spans(words, tags):
        if in_corner and span.tag is Tag.BETWEEN and "," not in words[max(span.start - 4, 0) : span.start]:
            tags[span.start : span.stop] = [Tag.BY] * len(span.words)
        elif span.tag is not Tag.OF:
            in_corner = span.words[-1] == "corner" and span.tag in (Tag.FACING, Tag.IN_VIEW)
    return tags


def _with_sides_anchored(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """In "facing the desk to the left of the door", the door picks out the desk."""
    tags = list(tags)
    for span, following in pairwise(find_spans(words, tags)):
        is_beside = _TO_A_SIDE.fullmatch(" ".join(words[span.stop : following.start]))
        if span.tag is Tag.FACING and following.tag in (Tag.LEFT_OF, Tag.RIGHT_OF) and is_beside:
            tags[following.start : following.stop] = [Tag.BY] * len(following.words)
    return tags


def _without_false_pitch(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """The "down" of "looking down the hall" tilts nothing."""
    tags = list(tags)
    for span, following in pairwise(find_spans(words, tags)):
        is_adjacent = set(words[span.stop : following.start]) <= {"the"}
        if (
            span.tag is Tag.PITCH
            and span.text in ("down", "up")
            and following.tag is Tag.ALONG
            and is_adjacent
        ):
            tags[span.start] = Tag.NONE
    return tags
