"""Questions that choose among directions: "where is the bin", "is it left or right of the desk"."""

import re
from dataclasses import replace

from camcue_ros.language.question.options import Options, plain_options, read_places, read_yes_or_no
from camcue_ros.language.question.places import need_mention, noun_of, read_other
from camcue_ros.language.question.schema import Beside, Question, Side, Where
from camcue_ros.language.question.words import AUXILIARY, first_match, tidy

_WAY = (
    r"(?:(?:more |farther |off )?(?:on |to |at |in |towards? )?(?:the |my )?(?:left|right)"
    r"(?: side| half| part| end| edge)?(?: of)?"
    r"|(?:directly )?(?:in front(?: of)?|ahead|behind|above|below)|in the (?:middle|centre|center)"
    r"|nearer(?: to)?|farther(?: from)?|higher|lower)(?: me)?"
)
_WAYS = re.compile(rf"\b{_WAY}(?: , {_WAY})*(?: ,)? or {_WAY}\b")
_PARTED_WAYS = re.compile(rf"\b({_WAY}) (the (?!left|right).+?)(?: ,)? or ({_WAY})(?: it| them| \2)?$")
_DIRECTION = r"(?:\w+ )?(?:side|direction|way|bearing|part|half|end|position|location|relation\w*|oclock)"
_WHICH_SIDE = rf"(?:(?:on|in|at|to) )?(?:which|what) {_DIRECTION}"
_SUBJECT_FROM = r"(?P<subject>.+?)(?: on| in| at)?(?: from (?P<other>.+))?"
_FORMS = (
    rf"{_WHICH_SIDE} (?:of|from) (?P<other>.+?) {AUXILIARY} (?P<subject>.+?)(?: on| in| at)?",
    rf"{_WHICH_SIDE} {AUXILIARY} {_SUBJECT_FROM}",
    rf"(?:what|which) (?:is|best describes) the {_DIRECTION} (?:of|between|to) (?P<subject>.+?)"
    r"(?: (?:and(?= the)|from) (?P<other>.+))?",
    rf"where(?:abouts)? {AUXILIARY}(?: me (?:see|find))? {_SUBJECT_FROM}",
    r"where (?P<subject>.+?) (?:is|are)",
    r"(?P<subject>.+?) (?:(?:on|in) )?(?:which (?:side|direction|way)|where)(?: of (?P<other>.+))?",
)
_GOAL = re.compile(
    r"\bto (?:face|see|look at|reach|find|(?:get|go|walk) to|head for|be facing|point at) ([^,]+)"
)
_ORIENTATION = re.compile(
    r"(?<!me )(?<!be )\b(?:facing|pointing|turned|face|swing|open)(?: (?:left|right).*)?$"
)

_AROUND = (
    "Straight ahead", "Ahead, to the left", "On your left", "Behind you, to the left", "Behind you",
    "Behind you, to the right", "On your right", "Ahead, to the right",
)  # fmt: skip
_TURNS = ("Turn left", "Turn right", "Turn around", "Straight ahead")
_FROM_OTHER = ("To its left", "To its right", "In front of it", "Behind it", "Above it", "Below it")


def parse_where(words: str, options: Options) -> Question | None:
    # Which way a thing is turned is not where it is.
    if any(map(read_yes_or_no, options.values())) or _ORIENTATION.search(words):
        return None
    in_picture = bool(re.search(r"of frame|where in frame", words))
    words = tidy(re.sub(r"\bof frame\b|(?<=where )in frame\b|\bin frame$", "", words))
    words = _PARTED_WAYS.sub(r"\1 or \3 \2", words)
    names = _names(words)
    if names is None:
        return None
    if re.fullmatch(r"(?:the )?(?:centre|center|middle|room)", names[1]):
        names, in_picture = (names[0], ""), in_picture or "room" not in names[1]
    other = read_other(names[1] or "me", noun_of(names[0]))
    subject = need_mention(names[0], other.thing.noun if other else "")
    if other is not None and names[0].startswith("its "):
        subject = replace(subject, places=(*subject.places, Beside(Side.NEAR, other)))
    options = options or plain_options(_usual_directions(words, other is not None))
    return Where(subject, read_places(options, other, in_picture))


def _names(words: str) -> tuple[str, str] | None:
    """The words for the object to place, and for any other that it is placed from."""
    ways, goal = _WAYS.search(words), _GOAL.search(words)
    if goal and (ways or re.search(r"\b(?:which|what) (?:way|direction|side)|\bwhere\b", words)):
        return tidy(_WAYS.sub("", goal[1])), ""
    relative = re.search(r"\brelative to ([^,]+)", words)
    other = tidy(relative[1]) if relative else ""
    rest = words.replace(relative[0], " ").replace("how is ", "where is ") if relative else words
    for clause in rest.split(","):
        if parts := first_match(_FORMS, tidy(clause)):
            return tidy(_WAYS.sub("", parts["subject"])), other or parts.get("other", "")
    if ways is None or re.search(r"\b(?:which|what|how)\b", words):
        return None
    before, after = tidy(words[: ways.start()]).split(" , ")[-1], tidy(words[ways.end() :].split(",")[0])
    after = re.sub(r"^(?:of|than|from|relative to|to) |^in (?:view|frame)$", "", after)
    return re.sub(rf"^(?:can me see|do me have|{AUXILIARY}) ", "", before), other or after


def _usual_directions(words: str, from_other: bool) -> tuple[str, ...]:
    """The replies to choose from when none were offered."""
    if ways := _WAYS.search(words):
        named = r"left|right|in front|ahead|behind|above|below|middle|nearer|farther|higher|lower"
        return tuple(way.capitalize() for way in re.findall(named, ways[0]))
    if re.search(r"\b(?:which|what) side\b", words):
        return ("Left", "Right")
    if re.search(r"oclock|\bclock (?:position|direction|bearing)", words):
        return tuple(f"At {hour} o'clock" for hour in range(1, 13))
    return _FROM_OTHER if from_other else _TURNS if re.search(r"\bturn\b", words) else _AROUND
