"""Questions that choose among directions ("where is") or among objects ("which is")."""

import re
from dataclasses import replace
from itertools import permutations

from camcue_ros.language.question_options import (
    Options,
    plain_options,
    read_candidates,
    read_places,
    read_yes_or_no,
    split_list,
)
from camcue_ros.language.question_places import (
    ORDER,
    need_mention,
    read_mention,
    read_order,
    read_other,
    read_place,
)
from camcue_ros.language.question_schema import (
    All,
    Beside,
    Mention,
    Order,
    Place,
    Question,
    Ranking,
    Side,
    What,
    Where,
    Which,
)
from camcue_ros.language.question_words import tidy

_BE = r"(?:is|are|would be|will be|appears?(?: to be)?|seems?(?: to be)?|looks?|lies?|stands?|sits?|hangs?)"
_WAY = (
    r"(?:(?:more |farther |off )?(?:on |to |at |towards? )?(?:the |my )?(?:left|right)(?: side)?(?: of)?"
    r"|(?:directly )?(?:in front(?: of)?|ahead|behind|above|below)|in the (?:middle|centre|center)"
    r"|nearer(?: to)?|farther(?: from)?|higher|lower)(?: me)?"
)
_WAYS = re.compile(rf"\b{_WAY}(?: , {_WAY})*(?: ,)? or {_WAY}\b")
_ANYTHING = r"(?:objects?|things?|items?|ones?|options?|landmarks?|two|three|four)"
_AROUND = (
    "Straight ahead", "Ahead, to the left", "On your left", "Behind you, to the left", "Behind you",
    "Behind you, to the right", "On your right", "Ahead, to the right",
)  # fmt: skip
_TURNS = ("Turn left", "Turn right", "Turn around", "Straight ahead")
_FROM_OTHER = ("To its left", "To its right", "In front of it", "Behind it", "Above it", "Below it")
_REACHING = r"(?:face|see|look at|reach|get to|go to|find|walk to|head for|be facing|point at|towards?)"


def parse_where(words: str, options: Options) -> Question | None:
    if any(read_yes_or_no(option) for option in options.values()):
        return None
    in_picture = "of frame" in words or bool(re.search(r"where in frame|\bpart of", words))
    words = tidy(re.sub(r"\b(?:(?<=where )in|of) frame\b|(?<= ) ?in frame$", "", words))
    words = re.sub(rf"\b({_WAY}) (.+?)(?: ,)? or ({_WAY}) (?:it|them|\2)$", r"\1 or \3 \2", words)
    ways = _WAYS.search(words)
    names = _where_names(words, ways)
    if names is None:
        return None
    other = read_other(names[1] or "me")
    subject = need_mention(names[0], other.thing.noun if other else "")
    if other is not None and names[0].startswith("its "):
        subject = replace(subject, places=(*subject.places, Beside(Side.NEAR, other)))
    options = options or plain_options(_usual_directions(words, ways, other is not None))
    return Where(subject, read_places(options, other, in_picture))


def _where_names(words: str, ways: re.Match[str] | None) -> tuple[str, str | None] | None:
    """The words for the object to place, and for the one to place it from."""
    turning = re.search(rf"\bto {_REACHING} ([^,]+)", words)
    if turning and (ways or re.search(r"\b(?:which|what) (?:way|direction|side)|\bwhere\b", words)):
        return tidy(_WAYS.sub("", turning[1])), None
    relative = re.search(r"\brelative to ([^,]+)", words)
    other = tidy(relative[1]) if relative else None
    rest = words.replace(relative[0], " ") if relative else words
    direction = r"(?:clock |relative |spatial )?(?:side|direction|way|bearing|part|position|location|relation\w*|oclock)"
    for clause in map(tidy, rest.split(",")):
        for pattern in (
            rf"(?:(?:on|in|at|to) )?(?:which|what) {direction}(?: (?:of|from) (?P<b>.+?))? (?:is|are|does|do|would|will) "
            r"(?P<a>.+?)(?: (?:be|appear|lie))?(?: on| in| at)?(?: from (?P<c>.+))?",
            rf"(?:what|which) (?:is|best describes) the {direction} (?:of|between|to) (?P<a>.+?)"
            r"(?: (?:and(?= the)|from) (?P<b>.+))?(?P<c>)",
            r"where(?:abouts)? (?:is|are|does|do|would|will|can me (?:see|find)) (?P<a>.+?)"
            r"(?: (?:be|appear|lie|sit|stand|at))?(?: from (?P<b>.+))?(?P<c>)",
            r"where (?P<a>.+?) (?:is|are)(?P<b>)(?P<c>)",
            rf"(?:how (?:is|are) )(?P<a>.+)(?P<b>)(?P<c>){'' if other else '(?!)'}",
            r"(?P<a>.+?)(?: is| are)? (?:(?:on|in) )?(?:which (?:side|direction|way)|where)(?: of (?P<b>.+))?(?P<c>)",
        ):
            if match := re.fullmatch(pattern, clause):
                return tidy(_WAYS.sub("", match["a"])), other or match["b"] or match["c"]
    if ways is None or re.search(r"\b(?:which|what|how)\b", words):
        return None
    before = tidy(words[: ways.start()]).split(" , ")[-1]
    subject = re.sub(rf"^(?:is|are|does|do|would|will|can me see) |(?: (?:{_BE}|be))+$", "", before)
    after = re.sub(r"^(?:of|than|from|relative to|to)\b", "", words[ways.end() :].split(",")[0].strip())
    return subject, other or re.sub(r"^in (?:view|frame)$", "", tidy(after))


def _usual_directions(words: str, ways: re.Match[str] | None, from_other: bool) -> tuple[str, ...]:
    """The replies to choose from when none were offered."""
    if ways:
        named = re.findall(
            r"left|right|in front|ahead|behind|above|below|middle|nearer|farther|higher|lower", ways[0]
        )
        return tuple(way.capitalize() for way in named)
    if re.search(r"\b(?:which|what) side\b", words):
        return ("Left", "Right")
    if re.search(r"clock\b", words):
        return tuple(f"At {hour} o'clock" for hour in range(1, 13))
    return _FROM_OTHER if from_other else _TURNS if re.search(r"\bturn\b", words) else _AROUND


def parse_ordering(words: str, options: Options) -> Question | None:
    """ "Order these from nearest to farthest"."""
    match = re.search(
        rf"\b(?:from )?(?:the )?({ORDER}|left|right|near|far)(?: (?:to|from) me)? (?:to (?:the )?(?:{ORDER}|left|right|near|far)\b|first\b)",
        words,
    )
    if match is None or not re.search(r"\b(?:order\w*|rank\w*|sort\w*|arrange\w*|list|sequence)\b", words):
        return None
    order = read_order(match[1]) or Order(match[1])
    if options:
        return Ranking(order, None, read_candidates(options, (), ""))
    listed = re.sub(
        r"\b(?:put|order|rank|sort|arrange|list|these|the following|in order|by distance|from me)\b",
        "",
        words.replace(match[0], ","),
    )
    names = split_list(tidy(listed))
    if not 2 <= len(names) <= 4:
        return None
    orders = (", ".join(sequence).capitalize() for sequence in permutations(names))
    return Ranking(order, None, read_candidates(plain_options(list(orders)), (), ""))


def parse_which(words: str, options: Options) -> Question | None:
    if any(read_yes_or_no(option) for option in options.values()):
        return None
    for pattern, replacement in (
        (r"\b(?:would|will|do|could) me (?:reach|get to|come to|bump into|hit) (?:first|sooner)", "is nearer"),
        (r"^(?:am|is|are) me (nearer|farther) (?:to|from) (.+ or .+)", r"which is \1 , \2"),
        (r"^(?:is|are) (.+?) (nearer|farther) (?:to|from) (?!me\b)(.+ or .+)", r"which is \2 to \1 , \3"),
        (rf"^(?:(?:is|are) |(?!wh))([^,]+ or [^,]+?) ((?:the )?{ORDER}(?: one)?(?: (?:to|from) [^,]+)?)$", r"which is \2 , \1"),
        (rf"^(?:is|are) ([^,]+?) ({ORDER}(?: (?:to|from) me)?)(?: ,)? or (?:is )?(.+)", r"which is \2 , \1 or \3"),
        (rf"^((?:the )?{ORDER}\b)", r"which is \1"),
        (r"\b(?:am|are|is) me (nearer|nearest|farther|farthest) (?:to|from)\b", r"is \1"),
        (r"\b(?:am|are|is) me (?:facing|looking at)\b", "is directly ahead"),
        (r"\bcan me (not )?see(?= ,|$| in view| in frame)", r"is \1visible"),
        (r"\b(?:can me see|do me have|is there)(?= )(?<!^can me see)(?<!^is there)", "is"),
        (r"^(?:name|list) (?:the |all |an? |some)?\w*(?: that)?(?: is| are)?", "what is"),
    ):  # fmt: skip
        words = re.sub(pattern, replacement, words)
    if options and " or " in words and not re.search(r"\b(?:which|what)\b", words):
        words = re.sub(r"^can me see (.+)", r"which is visible , \1", words)
        words = re.sub(
            r"^(?:is|are) (.+ or .+?) ((?:on|to) (?:my|the) (?:left|right).*|behind .+|in front.*|ahead|visible|in view)$",
            r"which is \2 , \1",
            words,
        )
    match = re.search(rf"\b(?:which|what)(?: ([^,]+?))?? {_BE} ([^,]+)", words)
    if match is None:
        return None
    topic, said = match[1] or "", tidy(match[2])
    said, listed = _split_off_list(said)
    before, after = tidy(words[: match.start()]), tidy(words[match.end() :])
    if re.match(r"of .+ (?:and|or) ", topic):
        listed, topic = topic[3:], ""
    elif " or " in before or re.match("(?:of|between|among|out of|comparing) .+ and ", before):
        listed = re.sub("^(?:of|between|among|out of|comparing) ", "", before)
    listed = listed or (after if re.search(" (?:or|and) ", after) else "")
    return _choice(said, _noun_of(topic), split_list(listed), options)


def _split_off_list(said: str) -> tuple[str, str]:
    """ "nearer the sofa or the lamp", typed with no comma."""
    if " or " not in said:
        return said, ""
    match = re.match(r"(.+?(?<! to)(?<! from)(?<! of)(?<! on)(?<! by)) ((?:the|an?) .+ or .+)", said)
    match = match or re.match(rf"({ORDER}(?: (?:to|from) me)?|visible|.*?\b(?:left|right|me)) (.+)", said)
    return (match[1], match[2]) if match else (said, "")


def _noun_of(topic: str) -> str:
    """The kind of object that is asked for; empty when any will do."""
    general = rf"\b(?:of|these|those|them|the|following|listed|(?:kind|type|sort) of|else|{_ANYTHING})\b"
    return tidy(re.sub(general, "", topic))


def _choice(said: str, topic: str, named: list[str], options: Options) -> Question | None:
    order, origin = None, None
    place: Place | None = All()
    if rank := re.fullmatch(
        rf"(?:the )?({ORDER})\b(.*?)(?: (?:to|from) (?!my |the (?:left|right)$)(.+))?", said
    ):
        kind, place = _split_kind(tidy(rank[2]))
        order, topic = read_order(rank[1]), topic or kind
        origin = read_other(re.sub(r"^me\b.*", "me", rank[3] or "me"))
    else:
        kind, place = _split_kind(said)
        topic = topic or kind
        if place == All() or (isinstance(place, Beside) and place.side is Side.ON):
            return None  # small things on and in others are for the answerer that can look closely
    if place is None:
        return None
    if not options and not named:
        return None if topic else What(place, order, origin)
    topic = topic or next((mention.thing.noun for mention in _mentions(named)), "")
    replies = read_candidates(options or {_as_reply(name): name for name in named}, named, topic)
    return Which(place, replies) if order is None else Ranking(order, origin, replies)


def _split_kind(said: str) -> tuple[str, Place | None]:
    """ "the object on my left" into the kind of object and its place."""
    for start in [0, *(gap.end() for gap in re.finditer(" ", said))]:
        if (place := read_place(said[start:])) is not None:
            return _noun_of(re.sub(r"\b(?:that|which) (?:is|are)\b", "", said[:start])), place
    return _noun_of(said), All()


def _mentions(names: list[str]) -> list[Mention]:
    return list(filter(None, map(read_mention, names)))


def _as_reply(name: str) -> str:
    spoken = {"me": "you", "my": "your", "seen": "that you see", "am": "are", "tv": "TV"}
    reply = " ".join(spoken.get(word, word) for word in name.split())
    return reply[0].upper() + reply[1:]
