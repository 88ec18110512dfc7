"""Things that are seen, though they were tagged as places. Such a slip would drag the camera over to them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from camcue_ros.language.viewpoint.clauses import LOOKING
from camcue_ros.language.viewpoint.mentions import Mention
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.language.vocabulary import DETERMINERS
from camcue_ros.language.words import PUNCTUATION

_SEEN = (Tag.FACING, Tag.SQUARE_ON, Tag.IN_VIEW)
_PLACES = (Tag.NEAR, Tag.AT, Tag.BEHIND, Tag.IN_FRONT_OF, Tag.OVER, Tag.FAR_FROM)
_VIEWER = re.compile(r"\b(?:me|my|you|your|him|his|her|us|our)\b(?! (?:sights?|view|eye ?line)\b)")
# These match the clause up to a thing.
_SUBJECT = re.compile(r"(?:^|\b(?:and|but|with|while|so|that|have|has|got|keep|keeping))$")
_INVERTED = re.compile(
    r"\b(?:behind|beyond|past|above|below|under|beside|next to|front of|left of|right of) (?:it|them|that)"
    r" (?:there )?(?:is|are|stands?|sits?|hangs?|lies?)$"
)
_SIGHT_LINE = re.compile(
    rf"\b(?:{LOOKING}|sight\w*|view)(?: (?!from|while|as|lean|bend|bent|stoop|hover)\w+){{0,2}} over$"
)
# These match the rest of its clause.
_IN_THE_DISTANCE = re.compile(
    r"\b(?:(?:behind|beyond|past) (?:it|them|that)|beyond$|in the distance|(?:back|fore)ground|backdrop"
    r"|visible|sights?|view|recedes?|receding|(?:run|stretch|lead)\w* (?:away|off))\b"
)
_IS_THE_CAMERA = re.compile(r"(?:is )?(?:point|aim)\w* ")


def with_sights(words: Sequence[str], mentions: Sequence[Mention]) -> Iterator[Mention]:
    last = None
    for mention in mentions:
        before = _without_determiner(_clause(words[: mention.start][::-1])[::-1])
        after = " ".join(_clause(words[mention.stop :]))
        is_camera = words[mention.start] == "it" and _SUBJECT.search(before) and _IS_THE_CAMERA.match(after)
        if is_camera or (last and _says_where_it_is(words, last, mention)):
            continue
        is_subject = mention.role in (Tag.NEAR, Tag.BEARING, Tag.BACK_TO) and _SUBJECT.search(before)
        predicate = after.split(" and ")[0].split(" with ")[0]
        if "camera" in words[: mention.start] and not (last and last.role in _SEEN):
            predicate = predicate.replace("behind it", "behind me")
        is_distant = _IN_THE_DISTANCE.search(predicate) and not _VIEWER.search(
            predicate.replace("from me", "")
        )
        if (
            (is_subject and is_distant and "out of" not in predicate)
            or (mention.role in _PLACES and last and last.role in _SEEN and _INVERTED.search(before))
            or (mention.role is Tag.OVER and _SIGHT_LINE.search(before))
        ):
            mention = replace(mention, role=Tag.IN_VIEW)
        yield (last := mention)


def _says_where_it_is(words: Sequence[str], seen: Mention, part: Mention) -> bool:
    """The end of "facing the clock at the far end" is where the clock is."""
    is_bare = part.part_word in ("end", "side", "corner") and "of" not in words[part.start : part.stop]
    is_joined = _without_determiner(words[seen.stop : part.start]) in ("at", "on")
    return seen.role in _SEEN and part.role in (Tag.NEAR, Tag.AT, Tag.ON) and is_bare and is_joined


def _clause(words: Sequence[str]) -> list[str]:
    return list(takewhile(lambda word: word not in PUNCTUATION, words))


def _without_determiner(words: Sequence[str]) -> str:
    return " ".join(words[:-1] if words and words[-1] in DETERMINERS else words)
