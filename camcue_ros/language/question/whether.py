"""Questions that ask yes or no."""

import re
from dataclasses import replace

from camcue_ros.language.question.numbers import NUMBER, read_count
from camcue_ros.language.question.options import Options, read_each, read_sights, read_yes_or_no, split_list
from camcue_ros.language.question.places import UnreadableError, need_mention, read_mention, read_place
from camcue_ros.language.question.rewrites import rules
from camcue_ros.language.question.schema import (
    All,
    Beside,
    Not,
    Place,
    Question,
    Side,
    Visible,
    Where,
    Whether,
)
from camcue_ros.language.question.words import ASKING, AUXILIARY, main_clause, rewrite, tidy

_AMOUNT = re.compile(
    rf"^(?:(?:at least|at most|(?:more|fewer|less) than|exactly|only|just) )?{NUMBER}(?: or more)? |^no "
)
# Each becomes "is <object> <place>".
_AS_STATEMENT = rules(
    (r"\1", r"^(is|are|does|do|would|will|am) not"),  # "isn't it" asks what "is it" does
    (r"is \2 \1visible", r"^(?:can )?(?:me )?(?:can )?(not )?see (.+?)(?: in view| in frame)?$"),
    (r"is \1 visible", r"^how much of (.+?) (?:is visible|is in view|is in frame|can me see)$"),
    (r"is \1 directly ahead", r"^(?:am|is|are) me (?:facing|looking (?:at|towards?)|pointing at) (.+)"),
    (r"is \1 behind me", r"^(?:is|do me have) my back (?:turned )?to(?:wards?)? (.+)"),
    (r"is \1 within reach", r"^can me (?:reach|touch) (.+)"),
    (r"is \1 near me", r"^(?:am|is|are) me near (.+)"),
    (r"is \2 \1 than \3", r"^(?:am|is|are) me (nearer|farther) (?:to|from) (.+) than (?:to |from )?(.+)"),
    (
        r"is \3 \2 to \1 than \4",
        r"^(?:is|are) (.+) (nearer|farther) (?:to|from) (.+) than (?:it is )?(?:to|from) (.+)",
    ),
    ("is there", r"^(?:does|do) (?:the|this) room (?:have|contain)|^do me have"),
)


def parse_whether(words: str, options: Options) -> Question | None:
    clause = rewrite(main_clause(words), _AS_STATEMENT)
    if re.match(ASKING, clause):
        return None
    exists = bool(re.search(r"\b(?:is|are|be) there\b|\bthere (?:is|are|be)\b", clause))
    statement = tidy(re.sub(rf"^{AUXILIARY}|\bthere(?: is| are| be)?\b", "", clause))
    subject, place = _split_statement(statement, exists)
    amount = _AMOUNT.match(subject)
    named = re.sub(r"^(?:both|either) ", "", _AMOUNT.sub("", subject))
    subjects = tuple(need_mention(name, every_place=bool(amount)) for name in split_list(named))
    if not subjects:
        return None
    if amount or (exists and not named.startswith("the ")):
        subjects = tuple(replace(mention, definite=False) for mention in subjects)
    replies = read_each(options, read_yes_or_no) if options else {"Yes": True, "No": False}
    if sorted(replies.values()) == [False, True] and not any("part" in option for option in options.values()):
        return Whether(subjects, place, replies, " or " in named, read_count(amount[0]) if amount else None)
    return Where(subjects[0], read_sights(options)) if place == Visible() and replies else None


def _split_statement(words: str, exists: bool) -> tuple[str, Place]:
    """What a statement is about, and where it says that is."""
    splits = []
    for gap in re.finditer(" ", words):
        subject, said = words[: gap.start()], words[gap.end() :]
        mention = None if said.startswith("seen") else read_mention(_AMOUNT.sub("", subject))
        if mention is not None and (place := read_place(said, mention.thing.noun)) is not None:
            splits.append((_prominence(place, said), subject, place))
    if splits:
        return max(splits, key=lambda split: split[0])[1:]
    if exists:
        return words, All()
    raise UnreadableError(words)


def _prominence(place: Place, said: str) -> int:
    """Of several places in a question, the most prominent is asked about; the rest pick objects out."""
    if isinstance(place, Not):
        return 1 + _prominence(place.place, said.removeprefix("not "))
    if isinstance(place, Visible):
        return {"in frame": 2, "in view": 6}.get(said, 10)
    if isinstance(place, Beside) and place.other and place.side not in (Side.LEFT, Side.RIGHT):
        return 0 if place.side in (Side.ON, Side.NEAR) else 4
    if isinstance(place, All):
        return 5 if place.places else -1
    return 8 if " than " in said or isinstance(place, Beside) else 7
