"""Questions in people's own words, to what they ask."""

import re
from collections.abc import Sequence
from contextlib import suppress

from camcue_ros.language.question.amounts import parse_how_far, parse_how_many
from camcue_ros.language.question.keywords import parse_keywords
from camcue_ros.language.question.options import Options, plain_options
from camcue_ros.language.question.places import UnreadableError, need_mention, read_place
from camcue_ros.language.question.schema import About, Aspect, Question
from camcue_ros.language.question.viewer import as_viewer
from camcue_ros.language.question.where import parse_where
from camcue_ros.language.question.whether import parse_whether
from camcue_ros.language.question.which import parse_ordering, parse_which
from camcue_ros.language.question.words import (
    ASKING,
    AUXILIARY,
    first_match,
    main_clause,
    plain_words,
    split_turn,
)

_MAX_WORDS = 60  # anything longer is not one of these questions
_ATTRIBUTE = (
    r"(?:colour|material|shape|pattern|style|size|texture|brand|make|subject|design|finish|shade|state"
    r"|condition|purpose|kind|type|sort)s?"
)
# Too small a part of their object for its pixels to tell their colour.
_FITTINGS = r"(?:handle|knob|leg|foot|feet|base|rim|trim|edge|border|bezel|armrest|strap|lid|logo|label)s?"
_FITTING = re.compile(rf"^the (?:\w+ )?{_FITTINGS} (?:of|on) |'s {_FITTINGS}$")
_ATTRIBUTE_FORMS = (
    rf"(?:what|which) (?:is |are )?(?:the )?(?:\w+ )?{_ATTRIBUTE} of (?P<subject>(?:the|that|this|those) .+)",
    rf"(?:what|which) (?:\w+ )?{_ATTRIBUTE} (?:is|are|does|do|has) (?P<subject>.+?)(?: made.*| have)?",
    r"what (?:is|are) (?P<subject>.+?) (?:made|covered|upholstered|used|showing|displaying|like)\b.*",
    rf"(?:what is |what are )?(?:the )?{_ATTRIBUTE} of (?P<subject>.+)",
    rf"(?:what is |what are )?(?!{AUXILIARY}|{ASKING})(?P<subject>.+?)(?:'s)? {_ATTRIBUTE}",
)


def parse_question(text: str, options: Sequence[str] = (), viewpoint: str = "") -> Question | None:
    """None when the question is not about the room's geometry, nor about one named object."""
    words, offered = split_turn(plain_words(as_viewer(text, viewpoint)))[1], plain_options(options)
    if len(words.split()) > _MAX_WORDS or (options and not offered):
        return None
    for parse in (
        parse_how_many,
        parse_how_far,
        _parse_attribute,
        parse_ordering,
        parse_where,
        parse_which,
        parse_whether,
        parse_keywords,
    ):
        with suppress(UnreadableError):
            question = parse(words, offered)
            if question is not None and _offers_a_choice(question, options):
                return question
    return None


def turn_in_question(text: str) -> float:
    """The degrees to the left by which "if I turn around" turns the viewpoint."""
    return split_turn(plain_words(text))[0]


def _offers_a_choice(question: Question, options: Sequence[str]) -> bool:
    replies = getattr(question, "replies", None)
    return not options or replies is None or len(replies) >= min(2, len(set(options)))


def _parse_attribute(words: str, options: Options) -> Question | None:
    clause = main_clause(words)
    kind = re.fullmatch(r"(?:what|which) (?:kind|type|sort)s? of (.+?) (?:is|are) (.+)", clause)
    if kind and not re.match(r"furniture|object|thing|item|appliance|room", kind[1]):
        return About(need_mention(f"the {kind[1]} {kind[2]}" if read_place(kind[2]) else kind[2]))
    placed = re.fullmatch(r"what colour (?!of\b)([\w ]+?) (?:is|are) (.+)", clause)
    if placed and read_place(placed[2]):
        return About(need_mention(f"the {placed[1]} {placed[2]}"), Aspect.COLOUR)
    if parts := first_match(_ATTRIBUTE_FORMS, clause):
        by_pixels = "colour" in clause and not _FITTING.search(parts["subject"])
        return About(need_mention(parts["subject"]), Aspect.COLOUR if by_pixels else Aspect.OTHER)
    return None
