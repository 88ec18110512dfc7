"""The last resort for a wording that no pattern fits: its keywords, its options and the objects it names."""

import re

from camcue_ros.language.question.numbers import UNIT, read_metres
from camcue_ros.language.question.options import (
    Options,
    read_candidates,
    read_each,
    read_places,
    read_yes_or_no,
)
from camcue_ros.language.question.places import ORDER, STATES, need_mention, read_bearing, read_order
from camcue_ros.language.question.schema import (
    About,
    Aspect,
    HowFar,
    Not,
    Place,
    Question,
    Ranking,
    Visible,
    Where,
    Whether,
    Which,
)

_DIRECTIONS = r"\b(?:left|right|front|ahead|behind|above|below|oclock|around)\b"
_SIGHT = r"\b(?:see|visible|in view|in frame)\b"
_NOT_OBJECTS = (
    r"(?:of|left|right|front|back|same|following|two|best|most|way|direction|side|half|view|image)\b"
)
_NAME_ENDS = (
    r"(?<! me) (?:is|are|does|do|would|will|can|could|should|be|shows?|depicts?|contains?|holds?|ha(?:ve|s)"
    r"|says?|looks?|displays?|appears?|lies?|falls?|or|an?|than|to the of|relative|if|when|,)(?: |$)"
)


def parse_keywords(words: str, options: Options) -> Question | None:
    names = _names(words)
    directions = [option for option in options.values() if re.search(_DIRECTIONS, option)]
    if names and len(directions) >= 2 and all(len(option.split()) < 8 for option in directions):
        if re.search(r"\bfac(?:e|es|ing)\b|\bpoint|\bopen|\bswing", words[words.index(names[0]) :]):
            return About(
                need_mention(re.sub(STATES, "", names[0]))
            )  # which way it is turned, not where it is
        other = re.search(r"\b(?:relative to|than|(?:left|right|side|to the) of) (the .+)", words)
        others = _names(other[1]) if other else []
        subject = next((name for name in names if name not in others), names[0])
        places = read_places(options, need_mention(others[0]) if others else None, "of frame" in words)
        return Where(need_mention(subject), places)
    if (
        len(names) == 1
        and re.search(r"\b(?:distance|far)\b", words)
        and re.search(rf"\b{UNIT}", " ".join(options.values()))
    ):
        return HowFar(need_mention(names[0]), None, read_each(options, read_metres))
    replies = read_each(options, read_yes_or_no)
    if True in replies.values():
        if names and re.search(_SIGHT, words) and not re.search(rf"{STATES}|\b(?:if|whether|what)\b", words):
            return Whether((need_mention(re.split(_SIGHT, names[0])[0]),), _sight(words), replies)
    elif options and (choice := _among_objects(words, options, names)):
        return choice
    if not names:
        return None
    around = re.search(rf"^what.* (?:on|above|over|below|near|behind|of) {re.escape(names[0])}", words)
    aspect = Aspect.COLOUR if "colour" in words else Aspect.SURROUNDINGS if around else Aspect.OTHER
    return About(need_mention(re.sub(STATES, "", names[0])), aspect)


def _among_objects(words: str, options: Options, names: list[str]) -> Question | None:
    """Only where every object in the question is an option: any other may be what the question is about."""
    offered = set(" ".join(options.values()).split()) - {"the", "a", "an"}
    if any(not offered & set(name.split()) and not re.match("th[eo]se", name) for name in names):
        return None
    if re.search(r"colour|made|material|shape|pattern", words):
        return None
    candidates = read_candidates(options, (), "")
    if (rank := re.search(rf"\b{ORDER}\b", words)) and (order := read_order(rank[0])):
        return Ranking(order, None, candidates)
    if re.search(_DIRECTIONS, words) and (bearing := read_bearing(words)):
        return Which(bearing, candidates)
    return Which(_sight(words), candidates) if re.search(_SIGHT, words) else None


def _sight(words: str) -> Place:
    return (
        Not(Visible()) if re.search(r"(?<!^is)(?<!^can) not\b|\b(?:unable|fail|miss)\b", words) else Visible()
    )


def _names(words: str) -> list[str]:
    """The noun phrases, each with whatever picks it out."""
    names = []
    while match := re.search(rf"\b(?:the|that|this|those|these) (?!{_NOT_OBJECTS}).+", words):
        name, *rest = re.split(_NAME_ENDS, match[0], maxsplit=1)
        names.append(name)
        words = "".join(rest)
    return names
