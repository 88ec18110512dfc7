"""Questions that ask for a number: how many, and how far."""

import re
from dataclasses import replace

from camcue_ros.language.question.numbers import read_count, read_metres
from camcue_ros.language.question.options import Options, read_each
from camcue_ros.language.question.places import need_mention, read_other, together
from camcue_ros.language.question.rewrites import rules
from camcue_ros.language.question.schema import About, HowFar, HowMany, Not, Question, Span, Visible
from camcue_ros.language.question.words import first_match, main_clause, rewrite, tidy

_MAX_COUNT = 50
_HOW_MANY = re.compile(
    r"(?:\bhow many|\b(?:number|count|total) of|^count(?: up| all(?: of)?)?)(?: of)?(?: the)?"
    r"(?: different| distinct| separate| individual)? ([^,]+)"
)
_NOT_COUNTED = (
    r"(?:met(?:re|er)s|feet|steps|paces|centi\w+|inches|kinds|types|colours|things|objects|items|pieces)\b"
)
_LEFT_OUT = re.compile(
    r"\b(?:not counting|not including|excluding|apart from|aside from|other than|besides|except(?: for)?"
    r"|ignoring) ([^,]+)"
)
# Each becomes "how many <objects> <place>".
_AS_ONE_CLAUSE = rules(
    (
        r"how many \1",
        r"^(?:of (?:the )?(?:two |three |four )?)?([^,]+) , how many(?: of them)?(?=$| are| can)",
    ),
    (r"\1", r"(how many [^,]+) ,(?: [^,]+ ,)?(?= (?:are|is|can|do|does|would|will|\w+ on)\b)"),
    (r"on \1", r"does (the (?!room ).+?) (?:hold|carry|have on it)"),
    (
        r"how many \2 \1s",
        r"how many (basket|bowl|plate|tray|vase|jar|bottle|crate|bag)s of (?!the\b)(\w+?)s?",
    ),
    (r"\1", r"(how many \w+) (?:in|on|with) (?!this)\w+s"),  # "plants in pots" says what they are like
)
_WHOLE_ROOM = re.compile(r"\b(?:there|room|house|flat|apartment|area|around me|do me have|total|exist)\b")
_SIGHT = re.compile(r"\b(not )?(?:can me (not )?see|visible|seen|in view|in frame)\b")
_PADDING = re.compile(
    r"\b(?:(?:that |which )?(?:are|is|would|will|be|there|appear|stand|standing|hang|hanging|sit)"
    r"|grouped|arranged|total|can me count|do me have|does the room have|(?:counting|including) .*)\b"
)
_PLACE_WORD = (
    r"(?:on|in|at|to|of|by|with|within|near|a?round|between|behind|above|below|over|along|against|ahead|left"
    r"|right|directly|inside|than|nearer|farther|more|less|me|not|off|up|beyond|past|surrounding|overhead)\b"
)
# The plural ends the name; whatever follows it, up to a place, is a verb.
_PLURAL_THEN_VERB = re.compile(rf"^((?:(?!{_PLACE_WORD})\w+ )*\w+[^su]s)(?: (?!{_PLACE_WORD})\w+)+")

_FAR = r"(?:about )?how (?:far|close|near|distant|many (?:met\w+|feet|steps|paces|centi\w+))(?: off)?"
_GAP = rf"(?:{_FAR}(?: is it| are there)?|(?:what is )?(?:the )?distance(?: is it)?)"
_DISTANCE_FORMS = (
    rf"{_GAP} (?:from|between) (?P<origin>.+?) (?:to|and) (?P<subject>.+)",
    rf"{_GAP} (?:to|of) (?P<subject>.+?)(?: from (?P<origin>.+))?",
    rf"{_FAR} (?:from|to) (?P<origin>.+?) (?:is|are) (?P<subject>.+)",
    rf"{_FAR} (?:is|are|am) (?P<subject>.+?)(?: (?:from|to|and(?= the)) (?P<origin>.+))?",
    rf"{_FAR} (?P<subject>.+?) (?:is|are|am)(?: (?:from|to) (?P<origin>.+))?",
)


def parse_how_many(words: str, options: Options) -> Question | None:
    left_out = _LEFT_OUT.search(words)
    match = _HOW_MANY.search(rewrite(tidy(_LEFT_OUT.sub("", words)), _AS_ONE_CLAUSE))
    if match is None or re.match(_NOT_COUNTED, match[1]):
        return None
    if owner := re.search(r"\b(?:does|do|has|have) (the (?!room ).+?) (?:have|got)\b", match[1]):
        return About(need_mention(owner[1]))
    counted = tidy(_PADDING.sub(" ", _SIGHT.sub(" ", match[1])))
    subject = need_mention(_PLURAL_THEN_VERB.sub(r"\1", counted), every_place=True)
    places = list(subject.places)
    if sight := _SIGHT.search(match[1]) or _SIGHT.search(words):
        places.append(Not(Visible()) if sight[1] or sight[2] else Visible())
    elif not places and not _WHOLE_ROOM.search(words):  # a viewpoint was given for a reason
        places.append(Visible())
    if left_out and (elsewhere := need_mention(left_out[1], subject.thing.noun, every_place=True).places):
        places.append(Not(together(*elsewhere)))
    replies = read_each(options, read_count) if options else {str(n): Span(n, n) for n in range(_MAX_COUNT)}
    return HowMany(replace(subject, places=tuple(places), definite=False), replies)


def parse_how_far(words: str, options: Options) -> Question | None:
    parts = first_match(
        _DISTANCE_FORMS, re.sub(r" (?:away|apart|in (?:met\w+|feet))\b", "", main_clause(words))
    )
    if not parts:
        return None
    subject, origin = parts["subject"], parts.get("origin", "me")
    if subject == "me":
        subject, origin = origin, subject
    return HowFar(need_mention(subject), read_other(origin), read_each(options, read_metres))
