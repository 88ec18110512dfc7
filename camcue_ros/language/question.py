"""Questions in people's own words, to what they ask."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from camcue_ros.language import question_places as places
from camcue_ros.language.question_choices import parse_ordering, parse_where, parse_which
from camcue_ros.language.question_numbers import NUMBER, read_count, read_metres
from camcue_ros.language.question_options import (
    Options,
    plain_options,
    read_each,
    read_places,
    read_sights,
    read_yes_or_no,
    split_list,
)
from camcue_ros.language.question_places import UnreadableError, need_mention, read_mention, read_place
from camcue_ros.language.question_schema import (
    About,
    All,
    Aspect,
    Beside,
    HowFar,
    HowMany,
    Not,
    Place,
    Question,
    Side,
    Span,
    Visible,
    Where,
    Whether,
)
from camcue_ros.language.question_words import plain_words, split_turn, tidy

_MAX_WORDS = 60  # anything longer is not one of these questions
_MAX_COUNT = 50
_OPENING = r"(?:is|are|am|can|does|do|would|will|should|wh\w+|how|count|(?:on|in|at|to) wh\w+)\b"
_VERB = r"(?:is|are|does|do|would|will|can|could)"
_ATTRIBUTE = (
    r"(?:colour|material|shape|pattern|style|size|texture|brand|make|subject|design|finish|shade|state|condition"
    r"|purpose|kind|type|sort)s?"
)
_LEFT_OUT = r"(?:not counting|not including|excluding|apart from|aside from|other than|besides|except(?: for)?|ignoring)"


def parse_question(text: str, options: Sequence[str] = ()) -> Question | None:
    """None when the question is not about the room's geometry, nor about one named object."""
    words, offered = split_turn(plain_words(text))[1], plain_options(options)
    if len(words.split()) > _MAX_WORDS or (options and not offered):
        return None
    parsers = (_how_many, _how_far, _attribute, parse_ordering, parse_where, parse_which, _whether, _about)
    for parse in parsers:
        with suppress(UnreadableError):
            question = parse(words, offered)
            if question is not None and _can_choose(question, options):
                return question
    return None


def turn_in_question(text: str) -> float:
    """The degrees to the left by which "if I turn around" turns the viewpoint."""
    return split_turn(plain_words(text))[0]


def _can_choose(question: Question, options: Sequence[str]) -> bool:
    replies = getattr(question, "replies", None)
    return not options or replies is None or len(replies) >= min(2, len(set(options)))


def _main_clause(words: str) -> str:
    """Without the clauses that lead up to it or trail after it."""
    clauses = words.split(" , ")
    return next((clause for clause in clauses if re.match(_OPENING, clause)), max(clauses, key=len))


def _how_many(words: str, options: Options) -> Question | None:
    opening = (
        r"(?:\bhow many|\b(?:number|count|total) of|^count(?: up| all(?: of)?)?)(?: of)?(?: the)? ([^,]+)"
    )
    left_out = re.search(rf"\b{_LEFT_OUT} ([^,]+)", words)
    match = re.search(opening, words.replace(left_out[0], ",") if left_out else words)
    if match is None or re.match(r"(?:met|feet|steps|paces|centi|inch)", match[1]):
        return None
    counted = re.sub(r"\b(?:counting|including)\b.*", "", match[1])
    if owner := re.search(r"\b(?:does|do|has|have) (the .+?) (?:have|got)\b", counted):
        return About(need_mention(owner[1]))
    if re.match(r"(?:different|distinct|kinds|types|colours|things|objects|items|pieces)\b", counted):
        return None
    sight = r"\b(not )?(?:can me (not )?see|visible|seen|in view|in frame)\b"
    seen = re.search(sight, counted) or re.search(sight, words)
    verbs = r"\b(?:(?:that|which) )?(?:are|is|would|will|be|there|appear|stand|standing|hang|hanging|sit|grouped|arranged|total|can me count|do me have|does the room have)\b"
    subject = need_mention(tidy(re.sub(f"{sight}|{verbs}", " ", counted)), every_place=True)
    limits = list(subject.places)
    if seen:
        limits.append(Not(Visible()) if seen[1] or seen[2] else Visible())
    if left_out:
        other = need_mention(left_out[1], subject.thing.noun, every_place=True)
        limits += [Not(places.together(*other.places))] if other.places else []
    replies = read_each(options, read_count) if options else {str(n): Span(n, n) for n in range(_MAX_COUNT)}
    return HowMany(replace(subject, places=tuple(limits), definite=False), replies)


def _how_far(words: str, options: Options) -> Question | None:
    far = r"how (?:far|close|near|distant|many (?:met\w+|feet|steps|paces|centi\w+))(?: away| apart| off)?"
    clause = re.sub(r" (?:away|apart|in (?:met\w+|feet))\b", "", _main_clause(words))
    patterns = (
        rf"(?:about )?(?:{far}(?: is it| are there)?|(?:what is )?(?:the )?distance(?: is it)?) "
        r"(?:(?:from|between) (?P<a>.+?) (?:to|and)|to|of) (?P<b>.+?)(?: from (?P<c>.+))?",
        rf"(?:about )?{far} (?:from|to) (?P<a>.+?) (?:is|are) (?P<b>.+)(?P<c>)",
        rf"(?:about )?{far} (?:is|are|am) (?P<b>.+?)(?: (?:from|to|and(?= the)) (?P<a>.+))?(?P<c>)",
        rf"{far} (?P<b>.+?) (?:is|are|am)(?: (?:from|to) (?P<a>.+))?(?P<c>)",
    )
    match = next(filter(None, (re.fullmatch(pattern, clause) for pattern in patterns)), None)
    if match is None:
        return None
    subject, origin = match["b"], match["a"] or match["c"] or "me"
    if subject == "me":
        subject, origin = origin, subject
    return HowFar(need_mention(subject), places.read_other(origin), read_each(options, read_metres))


def _attribute(words: str, options: Options) -> Question | None:
    clause = _main_clause(words)
    patterns = (
        rf"(?:what|which) (?:is |are )?(?:the )?(?:\w+ )?{_ATTRIBUTE} of ((?:the|that|this|those) .+)",
        rf"(?:what|which) (?:\w+ )?{_ATTRIBUTE} (?:is|are|does|do|has) (.+?)(?: made.*| have| painted)?",
        r"what (?:is|are) (.+?) (?:made|covered|upholstered|used|showing|displaying|like)\b.*",
        rf"(?:what is |what are )?(?:the )?(?:{_ATTRIBUTE} of (.+)|(.+?)(?:'s)? {_ATTRIBUTE})",
    )
    kind = re.fullmatch(r"(?:what|which) (?:kind|type|sort)s? of (.+?) (?:is|are) (.+)", clause)
    if kind and not re.match(r"furniture|object|thing|item|appliance|room", kind[1]):
        return About(need_mention(f"the {kind[1]} {kind[2]}" if read_place(kind[2]) else kind[2]))
    match = next(filter(None, (re.fullmatch(pattern, clause) for pattern in patterns)), None)
    if match is None or re.match(rf"{_VERB} |wh", match[match.lastindex or 1]):
        return None
    return About(
        need_mention(match[match.lastindex or 1]), Aspect.COLOUR if "colour" in clause else Aspect.OTHER
    )


def _whether(words: str, options: Options) -> Question | None:
    clause = _main_clause(words)
    for pattern, statement in (
        (r"^(is|are|does|do|would|will|am) not\b", r"\1"),  # "isn't it" asks what "is it" does
        (r"^(?:can )?(?:me )?(?:can )?(not )?see (.+?)(?: in view| in frame)?$", r"is \2 \1visible"),
        (r"^(?:am|is|are) me (?:facing|looking (?:at|towards?)|pointing at) (.+)", r"is \1 directly ahead"),
        (r"^(?:is|do me have) my back (?:turned )?to(?:wards?)? (.+)", r"is \1 behind me"),
        (r"^can me (?:reach|touch) (.+)", r"is \1 within reach"),
        (r"^(?:am|is|are) me near (.+)", r"is \1 near me"),
        (r"^(?:am|is|are) me (nearer|farther) (?:to|from) (.+) than (?:to |from )?(.+)", r"is \2 \1 than \3"),
        (r"^(?:is|are) (.+) (nearer|farther) (?:to|from) (.+) than (?:it is )?(?:to|from) (.+)", r"is \3 \2 to \1 than \4"),
        (r"^(?:does|do) (?:the|this) room (?:have|contain)\b|^do me have\b", "is there"),
    ):  # fmt: skip
        clause = re.sub(pattern, statement, clause)
    if re.match(r"wh|how", clause):
        return None
    exists = re.search(r"\b(?:is|are|be) there\b|\bthere (?:is|are|be)\b", clause)
    subject, place = _split_statement(
        tidy(re.sub(rf"^{_VERB}\b|\bthere(?: is| are| be)?\b", "", clause)), bool(exists)
    )
    amount = re.match(
        rf"(?:(?:at least|at most|more than|fewer than|less than|exactly|only|just) )?{NUMBER}(?: or more)? |no ",
        subject,
    )
    names = split_list(re.sub(r"^(?:both|either) ", "", subject[amount.end() :] if amount else subject))
    subjects = tuple(need_mention(name, every_place=bool(amount)) for name in names)
    if exists or amount:
        subjects = tuple(replace(mention, definite=False) for mention in subjects)
    replies = read_each(options, read_yes_or_no) if options else {"Yes": True, "No": False}
    if sorted(replies.values()) == [False, True] and not any("part" in words for words in options.values()):
        return Whether(subjects, place, replies, " or " in subject, read_count(amount[0]) if amount else None)
    return Where(subjects[0], read_sights(options) if place == Visible() else read_places(options, None))


def _split_statement(words: str, exists: bool) -> tuple[str, Place]:
    """What a statement is about, and where it says that is."""
    splits = []
    for gap in re.finditer(" ", words):
        subject, said = words[: gap.start()], words[gap.end() :]
        subject = re.sub(
            r"(?: (?:is|are|be|appears?|seems?|looks?|lies?|stands?|standing|hanging|to be))+$", "", subject
        )
        place = None if said.startswith("seen") else read_place(said)
        if place is not None and read_mention(subject) is not None:
            splits.append((_prominence(place, said), -gap.start(), subject, place))
    if splits:
        return max(splits, key=lambda split: split[:2])[2:]
    if exists:
        return words, All()
    raise UnreadableError(words)


def _prominence(place: Place, said: str) -> int:
    """Of several places in a question, the most prominent is the one asked about; the rest pick objects out."""
    if isinstance(place, Not):
        return 1 + _prominence(place.place, said[4:])
    if isinstance(place, Visible):
        return 2 if said == "in frame" else 6 if said == "in view" else 10
    if isinstance(place, Beside) and place.other and place.side not in (Side.LEFT, Side.RIGHT):
        return 0 if place.side in (Side.ON, Side.NEAR) else 4
    if isinstance(place, All):
        return 5 if place.places else -1
    return 8 if " than " in said or isinstance(place, Beside) else 7


def _about(words: str, options: Options) -> Question | None:
    """The first object named, for the answerer that can look at it."""
    match = re.search(r"\b(?:the|that|this|those|these) .+", _main_clause(words))
    if match is None:
        return None
    ending = rf" (?:{_VERB}|shows?|says?|depicts?|contains?|holds?|ha(?:ve|s)|looks?|displays?|or|an?)\b.*"
    named = re.sub(places.STATES, "", re.sub(rf"(?<! me){ending}", "", match[0]))
    around = re.search(r"^wh.* (?:on|above|over|below|near|behind|of) $", match.string[: match.start()])
    return About(need_mention(named), Aspect.SURROUNDINGS if around else Aspect.OTHER)
