"""Roles that the rest of the clause settles. Most tell what is looked at from where the camera is."""

import re
from collections.abc import Iterator, Sequence

from camcue_ros.language.viewpoint.tags import LINKS, NOUN_PHRASES, Span, Tag, find_spans
from camcue_ros.language.vocabulary import DETERMINERS, PARTS, PASSAGES

LOOKING = (
    r"(?:look(?!\w* (?:for|like|after))|gaz|star(?!t)|peer|peek|glanc|squint|aim|point(?=s|ed|ing)|eyes)\w*"
)
# Someone other than the viewer, up to the word that says where they are.
ADDRESSED = (
    r"\b(?:(?:talk|chat|speak|wav)\w* (?:to|with) \w+(?: \w+)?"
    r"|(?<!like )(?<!look )(?<!visible )(?:to|with|at|facing|watching|serving|greeting) "
    r"(?:(?:an?|the|my|her|his|our|some) )?"
    r"(?:some(?:one|body)|whoever|people|person|friends?|guests?|visitors?|colleagues?|man|woman|child|kids?))"
    r"(?: who| that)?(?: is| are| 's)?"
)
_PLACES = (Tag.NEAR, Tag.TOUCHING, Tag.ON, Tag.OVER, Tag.AT, Tag.IN_FRONT_OF, Tag.BETWEEN, Tag.LEVEL_WITH)
_SEEN = (Tag.FACING, Tag.SQUARE_ON, Tag.ALONG, Tag.IN_VIEW)

# These match the words between two noun phrases, without the second's determiner.
_BARE_PLACE = re.compile(r"(?:, )?(?:at|between|beside|by|near|next to|and)")
_AIMED = re.compile(
    rf"\b(?:(?:{LOOKING}\b.* (?:at|on)|(?:search|scann|inspect|examin|study)\w*) the (?:floor|ground) "
    r"|in the direction of$)"
)
_ABOUT_IT = re.compile(r"(?:just |right )?(?:above|over|below|under|beneath|underneath) it\b")
# This matches a clause up to a noun phrase.
_LOOKS_AT = re.compile(rf"\b{LOOKING} (?:(?!\b(?:at|from|while|as|when|stand\w*|sit\w*)\b).)* at$")

_Changes = Iterator[tuple[int, int, Tag]]  # each a run of words, and its new tag


def read_clauses(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    mended = list(tags)
    for read in (_dropped_parts, _lines, _aims, _far_sides, _passages, _sights, _pronoun_anchors, _links):
        for start, stop, tag in list(read(words, mended)):
            mended[start:stop] = [tag] * (stop - start)
    return mended


def _dropped_parts(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """In "by the bin, on the far side of the desk", the desk is not the bin's whole."""
    for _, cue, span in _phrases(words, tags):
        part = re.search(r"\b(?:at|by|from|near|on) the ((?:\w+ )?(\w+)) of$", cue)
        if span.tag is Tag.OF and part and part[2] in PARTS:
            stop = _after_last(("of",), words, span.start) - 1
            start = stop - len(part[1].split())
            if set(tags[start:stop]) == {Tag.NONE}:
                yield start, stop, Tag.NEAR


def _lines(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """Two things in line: "halfway from the bed to the door", "the desk between me and the door"."""
    for last, cue, span in _phrases(words, tags):
        lead = _lead(words[: last.start][-6:]) if last else ""
        if last and re.fullmatch(r"(?:is )?between (?:me|you|us|the camera) and", cue):
            yield last.start, last.stop, Tag.IN_VIEW
            yield last.stop, span.start, Tag.NONE
            yield span.start, span.stop, Tag.IN_VIEW
        elif last and cue == "to" and re.search(r"(?:way|(?:walk|go|head|cross|mov)ing) from$", lead):
            yield last.start, last.stop, Tag.BETWEEN
            yield span.start, span.stop, Tag.BETWEEN


def _aims(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """ "Peering over the crate at the door" faces it, as "looking at the floor by the door" does."""
    for _, cue, span in _phrases(words, tags):
        start = _after_last((",", ".", "and"), words, span.start)
        is_aimed = Tag.FACING in tags[start : span.start]
        looks_at = _LOOKS_AT.search(_lead(words[start : span.start])) and span.tag in (Tag.AT, Tag.NEAR)
        if not is_aimed and (looks_at or (span.tag in (*LINKS, Tag.NEAR) and _AIMED.search(cue))):
            yield span.start, span.stop, Tag.FACING


def _far_sides(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """The bed of "on the other side of the desk from the bed" is not near."""
    for _, cue, span in _phrases(words, tags):
        clause = " ".join(words[_after_last((",", "."), words, span.start) : span.start])
        if cue == "from" and re.search(r"\b(?:other|opposite|far) (?:side|end) of", clause):
            yield span.start, span.stop, Tag.AWAY


def _passages(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """To be in the aisle between two things is to be between them."""
    pending = 0
    for last, cue, span in _phrases(words, tags):
        if last and last.tag in _PLACES and last.words[-1] in PASSAGES and cue.endswith("between"):
            pending = 2
        if pending and span.tag is Tag.BY and (pending == 2 or cue == "and"):
            pending -= 1
            yield span.start, span.stop, Tag.BETWEEN
        elif span.tag not in LINKS:
            pending = 0


def _sights(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """Once one sentence has placed the camera, "Face the wall, between the lamps" only aims it."""
    in_sight = False
    for _, cue, span in _phrases(words, tags):
        start = _after_last((".",), words, span.start)
        if "." in cue.split():
            in_sight = False
        if span.tag in _SEEN:
            was_placed = any(tag in _PLACES for tag in tags[:start])
            in_sight |= was_placed and not any(tag in _PLACES for tag in tags[start : span.start])
        elif in_sight and span.tag in (Tag.NEAR, Tag.AT, Tag.BETWEEN) and _BARE_PLACE.fullmatch(cue):
            yield span.start, span.stop, Tag.IN_VIEW
        elif span.tag not in LINKS:
            in_sight = False


def _pronoun_anchors(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """ "The shelf above it" is picked out by the thing before."""
    for last, _, span in _phrases(words, tags):
        after = " ".join(words[span.stop : span.stop + 3])
        is_picked = _ABOUT_IT.match(after) or (span.words[-1] == "wall" and after.startswith("behind it"))
        if last and is_picked and span.tag in (Tag.FACING, Tag.SQUARE_ON, Tag.AT, Tag.NEAR):
            at = list(words).index("it", span.stop) if "it" in after.split() else None
            if at is not None and tags[at] is Tag.NONE:
                yield at, at + 1, Tag.BY


def _links(words: Sequence[str], tags: Sequence[Tag]) -> _Changes:
    """Both halves of a "between" play one role. A seat "that puts the door behind me" is not by the door."""
    for last, cue, span in _phrases(words, tags):
        if not last:
            continue
        is_second_half = cue == "and" and _lead(words[: last.start]).endswith("between")
        if is_second_half and last.tag is Tag.BY and span.tag in (Tag.BETWEEN, Tag.NEAR):
            yield span.start, span.stop, Tag.BY
        is_directed = Tag.DIRECTION_OF_LAST in tags[span.stop : span.stop + 1]
        if span.tag in LINKS and is_directed and re.search(r"\b(?:put|keep|leav|plac)\w*$", cue):
            yield span.start, span.stop, Tag.BEARING


def _phrases(words: Sequence[str], tags: Sequence[Tag]) -> Iterator[tuple[Span | None, str, Span]]:
    """Each noun phrase, after the one before it and the words between them."""
    last = None
    for span in find_spans(words, tags):
        if span.tag in NOUN_PHRASES:
            yield last, _lead(words[last.stop if last else 0 : span.start]), span
            last = span


def _lead(words: Sequence[str]) -> str:
    words = list(words)
    while words and words[-1] in DETERMINERS:
        words.pop()
    return " ".join(words)


def _after_last(marks: Sequence[str], words: Sequence[str], stop: int) -> int:
    return next((at + 1 for at in reversed(range(stop)) if words[at] in marks), 0)
