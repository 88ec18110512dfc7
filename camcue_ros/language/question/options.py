"""What each offered reply would mean. One that means nothing to geometry ("can't tell") is left out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from camcue_ros.language.question.places import (
    read_bearing,
    read_mention,
    read_order,
    read_place,
    read_region,
    together,
)
from camcue_ros.language.question.schema import (
    Beside,
    Mention,
    Not,
    Outranks,
    Place,
    Side,
    Span,
    Toward,
    Visible,
)
from camcue_ros.language.question.words import plain_words, tidy
from camcue_ros.language.vocabulary import MODIFIERS

_Meaning = TypeVar("_Meaning")
Options = dict[str, str]  # each option as it was given, and its plain words

_LABEL = re.compile(r"\s*(?:[(\[]\w[)\]][.:]?|[A-Za-z][.):]|\d[.):](?=\s)|[A-Za-z] -)\s*(?=\S)")
_NO_ANSWER = (
    r"can not (?:tell|be (?:det|told|know))|not (?:sure|enough)|unsure|unknown|unclear|impossible"
    r"|\bsame\b|\bequal|equidistant"
)
_NO = r"(?:no|none|nope|false|incorrect|not|(?:it|they|me|there) (?:is|are|can|am|do|does) not)\b"
_YES = (
    r"(?:yes|yeah|yep|true|correct|visible|in view|in frame|(?:it|they|me|there) (?:is|are|can|am|do|does))\b"
)
_SIDE_WORDS = {
    Side.LEFT: r"left",
    Side.RIGHT: r"right",
    Side.FRONT: r"front|ahead|nearer",
    Side.BEHIND: r"behind|back|beyond|farther",
    Side.ABOVE: r"above|over|higher|up|overhead",
    Side.BELOW: r"below|lower|down",
    Side.ON: r"^on(?: top| it)?$|inside",
    Side.NEAR: r"near",
}
_FILLER = {"the", "a", "an", "one", "of", "is", "it", "on", "in", "to"}


def plain_options(options: Sequence[str]) -> Options:
    labelled = all(_LABEL.match(option) for option in options)
    bare = (_LABEL.sub("", option, count=1) if labelled else option for option in options)
    plain = {option: plain_words(text) for option, text in zip(options, bare, strict=True)}
    return {option: words for option, words in plain.items() if not re.search(_NO_ANSWER, words)}


def read_each(options: Options, read: Callable[[str], _Meaning | None]) -> dict[str, _Meaning]:
    return {option: meaning for option, words in options.items() if (meaning := read(words)) is not None}


def read_yes_or_no(words: str) -> bool | None:
    return False if re.match(_NO, words) else True if re.match(_YES, words) else None


def read_places(options: Options, other: Mention | None, in_picture: bool = False) -> dict[str, Place]:
    """Options that say where something is, from `other` or from the viewer."""
    in_picture = in_picture or any(re.search(r"\b(?:cent|middle|top\b|bottom)", w) for w in options.values())
    places = read_each(options, lambda words: _read_direction(words, other, in_picture))
    bearings = {option: place for option, place in places.items() if isinstance(place, Toward)}
    # With one spread, the nearest bearing wins.
    spread = min((place.spread for place in bearings.values()), default=0)
    return places | {option: replace(place, spread=max(spread, 45)) for option, place in bearings.items()}


def read_sights(options: Options) -> dict[str, Place]:
    """Options that say more than yes or no about seeing something: "Yes, on the left", "Only partly"."""

    def read(words: str) -> Place | None:
        if re.search(r"\bpart", words):
            return Visible(Span(0.0, 0.8))
        if read_yes_or_no(words) is False:
            return together(Not(Visible()), *filter(None, [read_bearing(words)]))
        whole = re.search(r"\b(?:full|complete|entire|whol|all)", words) or "part" in " ".join(
            options.values()
        )
        return together(Visible(Span(0.8 if whole else 0.0)), *filter(None, [read_region(words)]))

    return read_each(options, read)


def read_candidates(options: Options, named: Sequence[str], topic: str) -> dict[str, tuple[Mention, ...]]:
    """Options that name objects. The question's own words for them, `named`, are often the fuller."""

    def fuller(words: str) -> str:
        words = re.sub(
            r"^only | only$| (?:is|are) (?:the )?(?:nearer|farther|nearest|farthest|visible).*", "", words
        )
        if topic and {*words.split()} - {"the"} <= MODIFIERS:
            words = f"{words} {topic}"
        if named and (ordinal := re.fullmatch(r"(?:the )?(?:(first|former)|second|latter)(?: one)?", words)):
            return named[0 if ordinal[1] else min(1, len(named) - 1)]
        overlaps = sorted((_overlap(words, name), name) for name in named)
        clear = overlaps and overlaps[-1][0] > max([0.3] + [overlap for overlap, _ in overlaps[:-1]])
        return overlaps[-1][1] if clear else words

    def read(words: str) -> tuple[Mention, ...] | None:
        if re.match(r"(?:neither|none|nothing)\b", words):
            return ()
        if re.fullmatch(r"both(?: of them| are.*)?|all(?: of (?:them|these|the above)| three| four)?", words):
            parts = list(named) or [
                other for other in options.values() if not re.match("both|all|no|nei", other)
            ]
        else:
            parts = [fuller(part) for part in split_list(re.sub(r"^both ", "", words))]
        mentions = tuple(filter(None, (read_mention(part, topic) for part in parts)))
        return mentions if len(mentions) == len(parts) > 0 else None

    return read_each(options, read)


def split_list(words: str) -> list[str]:
    """The items of "a , b or c" and of "a > b"; "the red and blue sofa" is one."""
    joints = r" , (?:or |and )?| or | ?-?[<>] ?| and (?=(?:the|an?|any) )"
    if re.search(r"\bbetween\b", words):
        joints = r" , (?:or )?| or "
    elif re.fullmatch(r"(?:the )?\w+(?: \w+)? and \w+", words) or " , " in words:
        adjectives = any({*pair} <= MODIFIERS for pair in re.findall(r"(\w+) and (\w+)", words))
        joints += "" if adjectives else "| and "
    return [re.sub(r"^(?:to|from) ", "", tidy(part)) for part in re.split(joints, words) if tidy(part)]


def _read_direction(words: str, other: Mention | None, in_picture: bool) -> Place | None:
    words = re.sub(r"^.*\b(?:is|are) ", "", words)
    place = read_place(words)
    if place is not None and not isinstance(place, Toward) and not _names_only_a_direction(words):
        same = (
            isinstance(place, Beside) and place.other and other and place.other.thing.noun == other.thing.noun
        )
        return replace(place, other=other) if same and isinstance(place, Beside) else place
    if order := read_order(re.sub(r" (?:to|from) me$", "", words)):
        return Outranks(order, other)
    sides = [side for side, pattern in _SIDE_WORDS.items() if re.search(rf"\b(?:{pattern})\b", words)]
    if other is not None:
        return together(*(Beside(side, other) for side in sides)) if sides else None
    if in_picture and (region := read_region(words)):
        return region
    return read_bearing(words) or (Beside(sides[0], None) if len(sides) == 1 else None)


def _names_only_a_direction(words: str) -> bool:
    return bool(re.search(r"\b(?:left|right|front|back|centre|center|middle|top|bottom|side|corner)$", words))


def _overlap(words: str, name: str) -> float:
    """The share of an option's words that a name holds, a little less for each word that it adds."""
    ours, theirs = (
        {word.rstrip("s") for word in text.split() if word not in _FILLER} for text in (words, name)
    )
    return len(ours & theirs) / max(len(ours), 1) - 0.01 * len(theirs - ours)
