"""Questions that choose among objects: "which is nearer", "what is on my left"."""

import re
from itertools import permutations

from camcue_ros.language.question.options import (
    Options,
    plain_options,
    read_candidates,
    read_yes_or_no,
    split_list,
)
from camcue_ros.language.question.places import ORDER, read_mention, read_order, read_other, read_place
from camcue_ros.language.question.rewrites import rules
from camcue_ros.language.question.schema import (
    All,
    Beside,
    Order,
    Place,
    Question,
    Ranking,
    Side,
    What,
    Which,
)
from camcue_ros.language.question.words import rewrite, tidy

_BE = r"(?:is|are|would be|will be|appears?(?: to be)?|seems?(?: to be)?|looks?|lies?|stands?|sits?|hangs?)"
_ANY_KIND = re.compile(
    r"\b(?:of|these|those|them|the|following|listed|(?:kind|type|sort) of|else"
    r"|objects?|things?|items?|ones?|options?|landmarks?|two|three|four)\b"
)
_AMONG = r"^(?:of|between|among|out of|comparing) "
# Each becomes "which is <place or rank> , <objects>".
_AS_CHOICE = rules(
    ("is nearer", r"(?:would|will|do|could|can) me \w+(?: to| into| at)? (?:first|sooner)"),
    (r"which is \1 , \2", r"^(?:am|is|are) me (nearer|farther) (?:to|from) (.+ or .+)"),
    (r"which is \2 to \1 , \3", r"^(?:is|are) (.+?) (nearer|farther) (?:to|from) (?!me\b)(.+ or .+)"),
    (
        r"which is \2 , \1",
        rf"^(?:is |are |(?!which |what ))([^,]+ or [^,]+?) "
        rf"((?:the )?{ORDER}(?: one)?(?: (?:to|from) [^,]+)?)$",
    ),
    (
        r"which is \2 , \1 or \3",
        rf"^(?:is|are) ([^,]+?) ({ORDER}(?: (?:to|from) me)?)(?: ,)? or (?:is )?(.+)",
    ),
    (r"which is \1", rf"^((?:the )?{ORDER})(?!.* (?:is|are) )"),
    (r"is \1", r"(?:am|are|is) me (nearer|nearest|farther|farthest) (?:to|from)"),
    ("is directly ahead", r"(?<=\w )(?:(?:am|are|is) me|(?:would|will) me be) (?:facing|looking at)"),
    (r"is \1visible", r"can me (not )?see(?= ,|$| in view| in frame)"),
    ("is", r"(?<=\w )(?:can me see|do me have|is there)(?= )"),
    (r"which \1 is", rf"^(?:pick|select|choose|identify|find) the (\w+)(?: (?:that|which) is|(?= {ORDER}))"),
    (r"which is \1", rf"^(?:pick|select|choose|identify|name) (the {ORDER})"),
    ("what is", r"^(?:name|list) (?:the |all |an? )?\w+(?: that)?(?: is| are)?"),
)
# With options that are objects, these are choices too. Without, they ask yes or no.
_AS_CHOICE_OF_OPTIONS = rules(
    (r"which is visible , \1", r"^can me see (.+ or .+)"),
    (
        r"which is \2 , \1",
        r"^(?:is|are) (.+ or .+?) "
        r"((?:on|to) (?:my|the) (?:left|right).*|behind .+|in front.*|ahead|visible|in view)$",
    ),
)
_EXTREME = rf"(?:{ORDER}|left|right|near|far)"
_SEQUENCE = re.compile(
    rf"\b(?:from )?(?:the )?({_EXTREME})(?: (?:to|from) me)? (?:to (?:the )?{_EXTREME}|first)\b"
)
_SORTING = re.compile(r"\b(?:put|(?:in )?order\w*|rank\w*|sort\w*|arrange\w*|list|sequence)\b")
_MAX_SORTED = 4


def parse_ordering(words: str, options: Options) -> Question | None:
    match = _SEQUENCE.search(words)
    if match is None or not _SORTING.search(words):
        return None
    if not options:
        listed = _SORTING.sub("", words.replace(match[0], ","))
        names = split_list(tidy(re.sub(r"\b(?:these|the following|by distance|from me)\b", "", listed)))
        if not 2 <= len(names) <= _MAX_SORTED:
            return None
        options = plain_options([_as_reply(", ".join(sequence)) for sequence in permutations(names)])
    return Ranking(read_order(match[1]) or Order(match[1]), None, read_candidates(options, (), ""))


def parse_which(words: str, options: Options) -> Question | None:
    if any(map(read_yes_or_no, options.values())):
        return None
    words = rewrite(words, _AS_CHOICE + (_AS_CHOICE_OF_OPTIONS if options else ()))
    match = re.search(rf"\b(?:which|what)(?: ([^,]+?))?? {_BE} ([^,]+)", words)
    if match is None:
        return None
    topic, (said, listed) = match[1] or "", _split_off_list(tidy(match[2]))
    before, after = tidy(words[: match.start()]), tidy(words[match.end() :])
    if re.match(r"of .+ (?:and|or) ", topic):
        listed, topic = topic.removeprefix("of "), ""
    elif " or " in before or re.match(f"{_AMONG}.+ and ", before):
        listed = re.sub(_AMONG, "", before)
    elif not listed and re.search(" (?:or|and) ", after):
        listed = after
    return _choice(said, _kind(topic), split_list(listed), options)


def _choice(said: str, topic: str, named: list[str], options: Options) -> Question | None:
    rank = re.fullmatch(rf"(?:the )?({ORDER})\b(.*?)(?: (?:to|from) (?!my |the (?:left|right)$)(.+))?", said)
    kind, place = _split_kind(tidy(rank[2]) if rank else said)
    # Small things on and in others are for the answerer that can look closely.
    if not rank and (place == All() or (isinstance(place, Beside) and place.side is Side.ON)):
        return None
    order = read_order(rank[1]) if rank else None
    origin = read_other(re.sub(r"^me\b.*", "me", rank[3] or "me")) if rank else None
    topic = topic or kind
    if not options and not named:
        return None if topic else What(place, order, origin)
    topic = topic or next((mention.thing.noun for mention in map(read_mention, named) if mention), "")
    replies = read_candidates(options or {_as_reply(name): name for name in named}, named, topic)
    if not replies:
        return None
    return Which(place, replies) if order is None else Ranking(order, origin, replies)


def _split_off_list(said: str) -> tuple[str, str]:
    """For a list that is typed with no comma before it: "nearer the sofa or the lamp"."""
    if " or " not in said:
        return said, ""
    match = re.match(r"(.+?(?<! to)(?<! from)(?<! of)(?<! on)(?<! by)) ((?:the|an?) .+ or .+)", said)
    match = match or re.match(rf"({ORDER}(?: (?:to|from) me)?|visible|.*?\b(?:left|right|me)) (.+)", said)
    return (match[1], match[2]) if match else (said, "")


def _split_kind(said: str) -> tuple[str, Place]:
    """The kind of object and its place, from words such as "the seat on my left"."""
    for start in [0, *(gap.end() for gap in re.finditer(" ", said))]:
        if (place := read_place(said[start:])) is not None:
            return _kind(re.sub(r"\b(?:that|which) (?:is|are)\b", "", said[:start])), place
    return _kind(said), All()


def _kind(words: str) -> str:
    """The kind of object that is asked for; empty when any will do."""
    return tidy(_ANY_KIND.sub("", words))


def _as_reply(name: str) -> str:
    spoken = {"me": "you", "my": "your", "seen": "that you see", "am": "are", "tv": "TV"}
    reply = " ".join(spoken.get(word, word) for word in name.split())
    return reply[0].upper() + reply[1:]
