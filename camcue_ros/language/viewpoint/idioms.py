"""Wordings that settle a thing's role, whatever it was tagged as."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from camcue_ros.language.schema import ROOM, WALL
from camcue_ros.language.viewpoint.clauses import ADDRESSED, LOOKING
from camcue_ros.language.viewpoint.mentions import Mention
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.language.vocabulary import (
    DETERMINERS,
    FUNCTION_WORDS,
    GROUNDS,
    NOUNS,
    PROGRAMMES,
    SEATS,
    UNITS,
)
from camcue_ros.language.words import PUNCTUATION

# These match the words before a thing, without its determiner.
_DENIAL = re.compile(
    r"(?:\bnot|n't|instead of|rather than)(?: (?:sitting|standing|looking))?"
    r"(?: (?:at|by|on|in|near|beside|next to|face|facing))?$"
)
_AWAITED = re.compile(r"\b(?:wait|look|search|queu)\w* for$")
_CLOSE_UP = re.compile(r"\b(?:close ?up|(?:tight|close|detail) shot|zoom\w*(?: right)? in) (?:of|on)$")
_IN_A_SEAT = re.compile(r"(?:^|[,.] |\b(?:shot|view|seen|taken|picture|photo|look\w*) )from$|\bin$")
_LOOKING_AT = re.compile(r"\b(?:look|gaz|star(?!t)|peek|glanc|squint)\w* at$")
_NOT_FAR = re.compile(r"(?:\bnot|n't)(?: too| very| that)? far(?: away)? from$")
_STRAIGHT_OUT = re.compile(r"\b(?:straight|directly) (?:out|back) from$")
_LEFT_BEHIND = re.compile(r"(?<!\bdozing )(?<!\bnodding )\boff(?: of)?$")
_OPPOSITE = re.compile(r"(?:\bopposite|\bacross from)$")
_ELSEWHERE = re.compile(r"\bfrom (?:the|a|another)(?: \w+)? room with$")
_ANOTHERS_PLACE = re.compile(
    rf"{ADDRESSED}(?: (?:sitting|seated|sat|standing|lying))?(?: over)? (?:in|on|at|by|near|beside|next to)$"
)
_AIMING = re.compile(
    r"\b(?:(?<!my )(?<!her )(?<!his )fac(?:e|es|ing)|photograph(?:s|ing)|filming|approach\w*"
    r"|(?:takes|taking) in)(?: the(?: \w+ly)? (?:opposite|far))?$"
)
_HANDLING = re.compile(
    r"\b(?:to (?:answer|open|close|shut|clean|water|fix|straighten|use|touch|unlock)|closing|shutting"
    r"|(?:reach\w*|knock\w*) (?:for|on|at)|(?:go\w*|went|walk\w*|step\w*|c[ao]m\w+) (?:right )?up to)$"
)
_SQUARELY = re.compile(r"(?:(?:nearly|almost|dead|more or less) )?(?:(?:head|straight|square) on|squarely)\b")
_GRAZING = re.compile(
    r"(?:is )?(?:almost |nearly )?(?:brushing|grazing|touching) [^,.]*\b(?:me|my|lens|camera)\b"
)
_FACE_TO = re.compile(r"\b(?:nose|forehead|face|lens|palms?)(?: \w+){0,3} (?:on|against|to|touching)$")
_BACK_ON = re.compile(r"(?<!\bon )\b(?:my|his|her|your|their) back(?: \w+){0,2} on$")
_LEANING = re.compile(r"(?:\bagainst|\b(?:lean|rest|prop|press)\w*(?: \w+){0,2} on)$")
_OUT_OF = re.compile(rf"\b(?:{LOOKING}|fac\w+) (?:back )?out of$")
_TO_ONE_SIDE = re.compile(r"\b(left|right) of$")
_AIMS = (Tag.FACING, Tag.SQUARE_ON, Tag.ALONG, Tag.IN_VIEW)
_PLACING = (Tag.NEAR, Tag.ON, Tag.AT, Tag.BETWEEN, Tag.ENTERING)


def with_idioms(words: Sequence[str], mentions: Sequence[Mention]) -> Iterator[Mention]:
    for mention in mentions:
        cue, noun = _cue(words, mention), mention.thing.noun
        is_known = noun.split()[-1] in NOUNS
        is_programme = noun.split()[-1] in PROGRAMMES and "watch" in cue
        is_awaited = _AWAITED.search(cue) and not is_known and len(mentions) > 1
        if not (_DENIAL.search(cue) or _ELSEWHERE.search(cue) or is_programme or is_awaited):
            yield replace(mention, role=_role(words, mention, mentions))


def is_close_up(words: Sequence[str], mention: Mention) -> bool:
    return bool(_CLOSE_UP.search(_cue(words, mention)))


def is_leant_on(words: Sequence[str], mention: Mention) -> bool:
    return mention.role is Tag.BACK_TO and bool(_LEANING.search(_cue(words, mention)))


def _role(words: Sequence[str], mention: Mention, mentions: Sequence[Mention]) -> Tag:
    role, thing, cue = mention.role, mention.thing, _cue(words, mention)
    after = " ".join(words[mention.stop : mention.stop + 8])
    if _CLOSE_UP.search(cue):
        return Tag.FACING
    if role is Tag.FACING and not cue and after in ("", "."):  # a name alone is a place
        return Tag.NEAR
    is_seat = thing.noun.endswith(SEATS) and thing.noun != "workbench" and not mention.part_word
    if role in _PLACING and _ANOTHERS_PLACE.search(cue):
        is_placed = any(other.role not in _AIMS for other in mentions if other is not mention)
        return Tag.FACING if is_placed else Tag.IN_FRONT_OF if is_seat else Tag.AT
    if role in (Tag.ON, Tag.TOUCHING) and _FACE_TO.search(cue):
        return Tag.AT
    if role is Tag.ON and _BACK_ON.search(cue):
        return Tag.TOUCHING
    if role in (Tag.AT, Tag.NEAR) and re.match(r"(?:as|for) an? (?:seat|stool|chair|perch)\b", after):
        return Tag.ON
    is_area = thing.noun in GROUNDS - {WALL, ROOM} or (thing.noun.endswith("room") and thing.noun != ROOM)
    if role is Tag.FACING and is_area and _OUT_OF.search(cue):
        return Tag.BACK_TO
    if role in (Tag.NEAR, Tag.ON, Tag.AT, Tag.FAR_FROM) and _AIMING.search(cue):
        role = Tag.FACING
    if role is Tag.NEAR and (side := _TO_ONE_SIDE.search(cue)) and not mention.part_word:
        return Tag.LEFT_OF if side[1] == "left" else Tag.RIGHT_OF
    is_object = role is Tag.AT or (
        role is Tag.NEAR and cue and cue.split()[-1] not in FUNCTION_WORDS | PUNCTUATION
    )
    if is_object and after.startswith("from ") and _is_seen_from(mention, mentions):
        return Tag.FACING
    if role in (Tag.NEAR, Tag.FACING, Tag.ENTERING) and _HANDLING.search(cue):
        return Tag.AT
    if role is Tag.IN_VIEW and _GRAZING.match(after):
        return Tag.TOUCHING
    is_square = _SQUARELY.match(after) or "squarely fac" in cue
    if role in (Tag.FACING, Tag.IN_VIEW, Tag.NEAR) and is_square and (role is not Tag.NEAR or not cue):
        return Tag.SQUARE_ON
    if role is Tag.IN_VIEW and cue.endswith(" past") and cue.split()[-2] in (*UNITS, "just"):
        return Tag.IN_VIEW if re.search(LOOKING, cue) else Tag.NEAR
    if is_seat and role in (Tag.NEAR, Tag.AT) and _IN_A_SEAT.search(cue):
        return Tag.ON
    if role is Tag.AT and _LOOKING_AT.search(cue):
        return Tag.FACING
    if role is Tag.FAR_FROM and _NOT_FAR.search(cue):
        return Tag.NEAR
    if role is Tag.NEAR and _STRAIGHT_OUT.search(cue) and thing.noun != WALL:
        return Tag.IN_FRONT_OF
    if role is Tag.ON and _LEFT_BEHIND.search(cue):
        return Tag.NEAR
    # Without a word about the room's size, "opposite" gives a line to stand on, and no great distance.
    if role is Tag.FAR_FROM and _OPPOSITE.search(cue) and not {"room", WALL, "diagonally"} & set(words):
        return Tag.LEVEL_WITH if any(other.role in _PLACING for other in mentions) else Tag.IN_FRONT_OF
    return role


def _is_seen_from(mention: Mention, mentions: Sequence[Mention]) -> bool:
    """As in "drawing the plant from the bed", and unlike "taking a coat from the rack"."""
    following = next((other for other in mentions if other.start >= mention.stop), None)
    if following is None or following.thing.noun == mention.thing.noun:
        return False
    return following.role in (Tag.ON, Tag.NEAR, Tag.BEHIND, Tag.BETWEEN)


def _cue(words: Sequence[str], mention: Mention) -> str:
    before = list(words[max(mention.start - 8, 0) : mention.start])
    while before and before[-1] in DETERMINERS:
        before.pop()
    return " ".join(before)
