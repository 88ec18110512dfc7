"""Slips in a tagging that the neighbouring words give away."""

import re
from collections.abc import Sequence
from itertools import pairwise

from camcue_ros.language.viewpoint.clauses import ADDRESSED, LOOKING, read_clauses
from camcue_ros.language.viewpoint.tags import NOUN_PHRASES, Tag, find_spans
from camcue_ros.language.vocabulary import FUNCTION_WORDS, MODIFIERS, NOUNS, PARTS, word_set
from camcue_ros.object_map.names import singular

_SLIGHTLY = word_set("slightly little bit touch")
_ADJECTIVES = MODIFIERS - FUNCTION_WORDS - NOUNS
_TO_A_SIDE = re.compile(r"(?:just |slightly |a little |a bit )?to the (?:left|right) of the")
_DIRECTIONS = (Tag.DIRECTION_OF_NEXT, Tag.DIRECTION_OF_LAST)
_DIRECTION_WORDS = word_set("ahead behind dead directly immediately straight")
_STATES = word_set("ajar closed empty full open running shut unlocked")
_WHOLE_WORDS = NOUNS | FUNCTION_WORDS | set(PARTS)  # a phrase may well end with one of these
_POSTURES = (Tag.STANDING, Tag.SEATED, Tag.CROUCHING, Tag.LYING)
_GAZING = re.compile(rf"\b{LOOKING}(?: straight| dead| directly| right)?$")
_ANOTHERS = re.compile(rf"{ADDRESSED}$")
_BEHIND_ME = re.compile(r"((?:\S+ ){0,5}?)behind (?:me|you|him|my|your|his|her)\b")
_IN_THE_PICTURE = re.compile(
    r"(?<!\S)(?:(?:dead|front and|bang) cent(?:re|er)(?! of)|(?<!\bam )(?<!'m )cent(?:red|ered)(?= [.,]|$)"
    r"|(?:(?:top|bottom|upper|lower|far) )?(?:(?:left|right)(?: hand)? )?"
    r"(?:edge|side|corner|third|half|middle|centre|center|left|right) of (?:the )?(?:frame|shot|view|image)"
    r"(?! of))(?!\S)"
)


def mend_tags(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    for mend in (
        _without_set_phrases,
        _with_places_in_the_picture,
        _with_whole_nouns,
        _widened,
        _without_false_pitch,
        _with_the_viewers_own,
        _with_corners_anchored,
        _with_sides_anchored,
        read_clauses,
    ):
        tags = mend(words, tags)
    return list(tags)


def _without_set_phrases(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """ "Side by side" names no side."""
    tags = list(tags)
    for at in range(len(words) - 2):
        if words[at] == words[at + 2] and words[at] in PARTS and words[at + 1] in ("by", "to"):
            tags[at : at + 3] = [Tag.NONE] * 3
    return tags


def _with_places_in_the_picture(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """Neither "dead centre" nor "the edge of the frame" is a thing in the room, or part of one's name."""
    tags, text = list(tags), " ".join(words)
    for match in _IN_THE_PICTURE.finditer(text):
        start, stop = text.count(" ", 0, match.start()), text.count(" ", 0, match.end()) + 1
        while start and words[start - 1] == "its":
            start -= 1
        is_of_next = Tag.DIRECTION_OF_NEXT in tags[start:stop] or not NOUN_PHRASES.intersection(tags[:start])
        tags[start:stop] = [Tag.DIRECTION_OF_NEXT if is_of_next else Tag.DIRECTION_OF_LAST] * (stop - start)
    return tags


def _with_whole_nouns(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """A noun phrase ends with its noun: not before it, as "lake" of "lake poster", nor after, with "ajar"."""
    tags = list(tags)
    for span in find_spans(words, tags):
        last, following = singular(span.words[-1]), " ".join(words[span.stop : span.stop + 1])
        is_noun = singular(following) in NOUNS or following == "one"
        if span.tag not in NOUN_PHRASES:
            continue
        if (following == "yourself" and span.start == 0) or (last, following) == ("here", "i"):
            tags[span.start : span.stop] = [Tag.NONE] * len(span.words)  # "plant yourself", "here I am"
        elif last in _STATES and len(span.words) > 1:
            tags[span.stop - 1] = Tag.NONE
        elif last not in _WHOLE_WORDS and is_noun and tags[span.stop] not in NOUN_PHRASES:
            tags[span.stop] = span.tag
    return tags


def _with_the_viewers_own(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """Tells what is said of the viewer from what is said of a thing, or of someone else."""
    tags = list(tags)
    for span in find_spans(words, tags):
        before, after = " ".join(words[max(span.start - 6, 0) : span.start]), words[span.stop : span.stop + 8]
        is_gaze = span.words[-1] in ("ahead", "forward") and _GAZING.search(before)
        if (span.tag in _DIRECTIONS and is_gaze) or (span.tag in _POSTURES and _ANOTHERS.search(before)):
            tags[span.start : span.stop] = [Tag.NONE] * len(span.words)
        elif span.tag in NOUN_PHRASES and re.match(r"'s eye (?:level|height|view)", " ".join(after)):
            tags[span.start : span.stop] = [Tag.HEIGHT] * len(span.words)
        elif span.tag in (Tag.NEAR, Tag.BEARING) and (behind := _BEHIND_ME.match(" ".join(after))):
            at = span.stop + len(behind[1].split())
            is_one_clause = not {",", ".", "and", "with"} & set(words[span.stop : at])
            if is_one_clause and set(tags[span.stop : at + 1]) <= {Tag.NONE, Tag.GAP_TO_LAST}:
                tags[at] = Tag.DIRECTION_OF_LAST
    return tags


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
