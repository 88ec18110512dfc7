"""The objects and places in a question, from its plain words."""

import re
from dataclasses import replace
from functools import lru_cache

from camcue_ros.language.question.numbers import NUMBER, UNIT, read_metres
from camcue_ros.language.question.schema import (
    All,
    Away,
    Beside,
    Between,
    InPicture,
    Mention,
    Not,
    Order,
    Outranks,
    Place,
    Side,
    Span,
    Toward,
    Visible,
)
from camcue_ros.language.question.words import tidy
from camcue_ros.language.schema import WALL, Thing
from camcue_ros.language.things import parse_thing
from camcue_ros.language.vocabulary import MODIFIERS

AHEAD, LEFT, RIGHT, BEHIND = Toward(0, 55), Toward(90, 82), Toward(-90, 82), Toward(180, 70)
_NARROW = 25.0  # degrees either side of "straight ahead" or a clock bearing
_DIAGONAL = 42.0
_REACH, _REMOTE = 0.9, 3.0  # metres

_ORDERS = {
    Order.NEAR: r"nearer|nearest|least far",
    Order.FAR: r"farther|farthest",
    Order.LEFT: r"leftmost|(?:farther|farthest|more|most|far) (?:to |on )?(?:the |my )?left",
    Order.RIGHT: r"rightmost|(?:farther|farthest|more|most|far) (?:to |on )?(?:the |my )?right",
    Order.HIGH: r"(?:higher|highest)(?: up)?|topmost|uppermost",
    Order.LOW: r"(?:lower|lowest)(?: down)?|bottommost",
    Order.TALL: r"taller|tallest",
    Order.SHORT: r"shorter|shortest",
    Order.BIG: r"bigger|biggest|larger|largest",
    Order.SMALL: r"smaller|smallest",
}
ORDER = "(?:" + "|".join(sorted(_ORDERS.values(), key=len, reverse=True)) + ")"

_LINKING_VERB = (
    r"(?:is|are|be|to be|would|will|appears?|seems?|looks?|lies?|lying|sits?|standing|hangs?|hanging|shows?"
    r"|falls?|fits?|comes?|remains?|stays?|gets?)"
)

_AT = r"(?:(?:off |over )?(?:on|to|at|towards?|in) )"
_SIDE = rf"{_AT}?(?:the |my )?(?:immediate |far )?(?:left|right)(?: side)?(?: of me| from me)?"
_LENGTHWAYS = r"(?:in front(?: of me)?|ahead|front|forward|behind(?: me)?|back|rear)"
_DIAGONALLY = rf"(?:{_AT}?(?:the |my )?{_LENGTHWAYS}(?: and| ,)? {_SIDE}|{_SIDE}(?: and| ,)? {_LENGTHWAYS})"
_REGION = r"(?:left|right|centre|center|middle|top|bottom|upper|lower)"
_VIEWER_PLACES = {
    "sight": r"(?:not |(?:ful|complete|entire|whol|(?:only )?part\w*)ly )?(?:visible|seen|in view|in frame)",
    "picture": rf"{_AT}?(?:the )?{_REGION}(?: {_REGION})?(?: side| half| part| edge| corner)? of frame",
    "clock": rf"{_AT}?(?:my |about )?{NUMBER} oclock(?: position| direction)?",
    "diagonal": rf"(?:diagonally )?{_DIAGONALLY}(?! of| the)",
    "sideways": rf"{_AT}(?:the|my) (?:immediate |far )?(?:left|right)(?: side)?(?: of me)?"
    r"(?! side| of| relative| end| corner| wall)|(?:left|right)(?: side)? of me",
    "lengthways": r"(?:directly |up )?(?:ahead|in front of me|in front(?! of)|behind me)",
    "faced": r"(?:that )?me (?:am|are|is) (?:facing|looking (?:at|towards?)|pointing at)",
    "reach": r"(?:with)?in (?:my |arm's |arms )?reach|reachable",
    "close": r"near me|(?:that )?me (?:am|are|is) (?:\w+ing )?(?:on|in|at|near)$|near$",
    "remote": r"(?:far|a long way)(?: away| off)?(?: from me|$)",
    "upright": r"(?:directly )?(?:above|below) (?:me|my head|(?:my )?eye level)|overhead$|underfoot$",
    "anywhere": r"in (?:the|this) (?:whole |entire )?(?:room|house|flat|apartment|area)(?! with)|around me",
}
_FROM_VIEWER = re.compile("|".join(rf"\b(?P<{kind}>{words})\b" for kind, words in _VIEWER_PLACES.items()))
_SIDES = {
    Side.LEFT: rf"{_AT}?(?:the )?left(?: side)? (?:of|from|relative to)",
    Side.RIGHT: rf"{_AT}?(?:the )?right(?: side)? (?:of|from|relative to)",
    Side.FRONT: r"in front of",
    Side.BEHIND: r"behind|beyond|past",
    Side.ABOVE: r"above|over",
    Side.BELOW: r"below",
    Side.ON: r"on|in|inside",
    Side.NEAR: r"near|by|at|a?round|against|along|surrounding",
}
_LEVEL_SIDES = (Side.LEFT, Side.RIGHT, Side.FRONT, Side.BEHIND)  # the rest are anchors to `parse_thing`
_DISTANCE = re.compile(
    r"((?:within|(?:less|more|nearer|farther) than|over|under|at least|at most) "
    rf"(?:{NUMBER}|half an?|an?) ?{UNIT})(?: away)?(?: (?:of|from|to) (.+))?"
)
_RANKED = re.compile(
    rf"\b(?:(?:that|which) is )?(?:(?P<rank>{ORDER})(?: (?:to|from) me)?"
    r"(?! to | from | the | of the | left| right| end)"
    r"|(?<=^the )(?P<side>left|right)(?: side)?(?! side| of| end| arm)"
    r"|in the (?P<depth>foreground|background|distance))\b"
)
# Words that end a question about a state, so that "is the lamp on the table lit" is not taken for a place.
STATES = (
    r"\b(?:made (?:of|from|out of) .*|(?:switched|turned) \w+|facing\b.*|the same\b.*|on|off|open|closed|shut"
    r"|lit|empty|full|clean|dirty|tidy|occupied|locked|broken|round|square|rectangular|wooden|metal|big|small"
    r"|large|tall|red|orange|yellow|green|blue|purple|pink|brown|beige|black|white|gr[ae]y|dark|plain)$"
)


def read_order(words: str) -> Order | None:
    return next((order for order, pattern in _ORDERS.items() if re.fullmatch(pattern, words)), None)


def read_bearing(words: str) -> Toward | None:
    """The direction from the viewer that the words hold, however they are put together."""
    if clock := re.search(rf"({NUMBER}) oclock", words):
        hour = read_metres(clock[1])
        return None if hour is None else Toward((180 - 30 * hour.low) % 360 - 180, _NARROW)
    left = bool(re.search(r"\b(?:left|anti ?clockwise|counter ?clockwise)\b", words))
    right = bool(re.search(r"\bright\b|(?<!anti )(?<!counter )\bclockwise", words))
    ahead = bool(re.search(r"\b(?:ahead|front|forwards?|straight|no need|not turn)\b", words))
    behind = bool(re.search(r"\b(?:behind|back|backwards?|rear|around|round)\b", words))
    if left != right and ahead != behind:
        return Toward((45 if ahead else 135) * (1 if left else -1), _DIAGONAL)
    found = [way for way, said in ((LEFT, left), (RIGHT, right), (AHEAD, ahead), (BEHIND, behind)) if said]
    if len(found) != 1:
        return None
    return replace(found[0], spread=_NARROW) if "directly" in words else found[0]


def read_region(words: str) -> InPicture | None:
    def pick(*choices: tuple[str, float]) -> float | None:
        return next((value for pattern, value in choices if re.search(rf"\b(?:{pattern})\b", words)), None)

    across = pick(("left", -2 / 3), ("right", 2 / 3), ("centre|center|middle|ahead", 0.0))
    down = pick(("top|upper", -2 / 3), ("bottom|lower", 2 / 3))
    return None if across is None and down is None else InPicture(across, down)


@lru_cache(maxsize=1024)
def read_place(words: str, topic: str = "") -> Place | None:
    """The place that these words are, from first to last."""
    if words.startswith("not "):
        place = read_place(words[4:], topic)
        return None if place is None else Not(place)
    if match := _FROM_VIEWER.match(words):
        rest = re.sub(r"^(?:and|but) ", "", tidy(words[match.end() :]))
        more = read_place(rest, topic) if rest else All()
        return None if more is None else together(_from_viewer(match), more)
    try:
        return None if re.search(STATES, words) else _from_others(words, topic)
    except UnreadableError:
        return None


def _from_others(words: str, topic: str) -> Place | None:
    if match := _DISTANCE.fullmatch(words):
        metres = read_metres(match[1])
        return None if metres is None else Away(metres, read_other(match[2] or "me", topic))
    if match := re.fullmatch(rf"({ORDER})(?: (?:to|from) (.+?))? than (.+?)(?: is| are| am)?", words):
        order, origin = read_order(match[1]), read_other(match[2] or "me", topic)
        return None if order is None else Outranks(order, read_other(match[3], topic), origin)
    if match := re.fullmatch(r"(?:in )?between (.+?) and (.+)", words):
        return Between(read_other(match[1], topic), read_other(match[2], topic))
    for side, pattern in _SIDES.items():
        if match := re.fullmatch(rf"(?:directly )?(?:{pattern}) (?!front\b)(.+)", words):
            return Beside(side, need_mention(match[1], topic))
    return None


def together(*places: Place) -> Place:
    parts = [part for place in places for part in (place.places if isinstance(place, All) else (place,))]
    parts = list(dict.fromkeys(parts))
    return parts[0] if len(parts) == 1 else All(tuple(parts))


class UnreadableError(ValueError):
    """Words that had to name an object do not."""


def read_other(words: str, topic: str = "") -> Mention | None:
    """An object, or None for the viewer."""
    return None if words == "me" else need_mention(words, topic)


def noun_of(words: str) -> str:
    """What "one" stands for after these words."""
    mention = read_mention(words)
    return mention.thing.noun if mention else ""


def need_mention(words: str, topic: str = "", every_place: bool = False) -> Mention:
    mention = read_mention(words, topic, every_place)
    if mention is None:
        raise UnreadableError(words)
    return mention


@lru_cache(maxsize=1024)
def read_mention(words: str, topic: str = "", every_place: bool = False) -> Mention | None:
    """A noun phrase. `topic` stands in for "one". `every_place` reads "on the table" as a place too."""
    words = re.sub(r"^(?:that|this|these|those|its|my)\b", "the", tidy(words))
    words = re.sub(r"^(the .+)'s (\w+)$", r"the \2 of \1", words)
    if topic:
        words = re.sub(r"\bones?\b", topic, words, count=1)
    head, places = _split_off_sides(words, topic, tuple(_SIDES) if every_place else _LEVEL_SIDES)
    most = None
    if ranked := _RANKED.search(head):
        depth = {"foreground": Order.NEAR, "background": Order.FAR, "distance": Order.FAR}
        most = read_order(ranked["rank"] or "") or depth.get(ranked["depth"]) or Order(ranked["side"])
        head = tidy(head.replace(ranked[0], " ", 1))
    elif not every_place and (side := re.fullmatch(r"the .+ on the (left|right)", head)):
        most = Order(side[1])  # of those in view, unlike "on my left"
    places += [_from_viewer(match) for match in _FROM_VIEWER.finditer(head)]
    head = re.sub(rf"(?: (?:that|which|and|{_LINKING_VERB}))+$", "", tidy(_FROM_VIEWER.sub(" ", head)))
    head = re.sub(r"\b(?:on the )?(?:near|far) side of\b", "near", head) if "side of" in head else head
    if re.fullmatch(r"(?:the )?(?:me|it|they|them|ones?|there|\w*thing|\w*body|)", head):
        return None
    thing = _read_thing(head)
    if thing is None:
        return None
    if re.search(r"\bthe other\b", head):  # than the one that the viewer is at
        places.append(Not(Beside(Side.NEAR, None)))
    definite = most is not None or not re.match(r"(?:an?|any|some|no|another)\b", head)
    return Mention(thing, tuple(place for place in dict.fromkeys(places) if place != All()), most, definite)


def _read_thing(words: str) -> Thing | None:
    words = re.sub(
        r"(\w+) and (\w+)",
        lambda pair: " ".join(pair.groups()) if {*pair.groups()} <= MODIFIERS else pair[0],
        words,
    )
    # In a viewpoint these would be the viewer or a direction, but in a question they are objects.
    plain = re.fullmatch(r"(?:the|an?|any) (person|camera|(?:back|rear) door)", words)
    if plain:
        return Thing(plain[1])
    # So would a verb of posture, as in "the standing desk".
    words = re.sub(r"^(?:any|some|no)\b", "a", re.sub(r"\bstand(?:ing|ard) lamp", "floor lamp", words))
    return parse_thing(words) or parse_thing(re.sub(r"^(the |an? )?\w+ing (?=\w)", r"\1", words))


def _split_off_sides(words: str, topic: str, sides: tuple[Side, ...]) -> tuple[str, list[Place]]:
    """The words before the first place that refers to another object, and that place."""
    about_viewer = [match.span() for match in _FROM_VIEWER.finditer(words)]
    for gap in re.finditer(" ", words):
        if any(start <= gap.end() < end for start, end in about_viewer):
            continue
        named = parse_thing(words[: gap.start()]) if " one" in words[gap.end() :] else None
        place = read_place(words[gap.end() :], named.noun if named else topic)
        if (
            isinstance(place, Beside)
            and place.side in sides
            and place.other
            and place.other.thing.noun == WALL
        ):
            return words[: gap.start()], list(place.other.places)  # "on the wall" seldom means just one wall
        if isinstance(place, Away | Between | Outranks) or (
            isinstance(place, Beside) and place.side in sides
        ):
            return words[: gap.start()], [place]
    return words, []


def _from_viewer(match: re.Match[str]) -> Place:
    words = match[0]
    if match["sight"]:
        whole = re.match("fully|completely|entirely|wholly", words)
        sight = Visible(Span(0.8) if whole else Span(0.0, 0.8) if words.startswith("only") else Span(0.0))
        return Not(sight) if words.startswith("not") else sight
    fixed: dict[str | None, Place | None] = {
        "picture": read_region(words),
        "faced": Toward(0, _NARROW),
        "reach": Away(Span(0.0, _REACH)),
        "close": Beside(Side.NEAR, None),
        "remote": Away(Span(_REMOTE)),
        "upright": Beside(Side.BELOW if re.search("below|under", words) else Side.ABOVE, None),
        "anywhere": All(),
    }
    return fixed.get(match.lastgroup) or read_bearing(words) or All()
