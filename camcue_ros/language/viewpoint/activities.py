"""Where people are when they say only what they are doing. The table is in activities.txt."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from camcue_ros.language.schema import Constraint, Relation, Thing

_SETTLED = (Relation.ON, Relation.AT, Relation.ENTERING)
_AIMS = (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG)


def find_activity(words: Sequence[str], named: Sequence[Constraint]) -> tuple[Constraint, list[str]] | None:
    """What an activity adds to the constraints that are `named`, and the words that say so."""
    for cue, relation, noun in _activities():
        rivals = _AIMS if relation is Relation.FACING else _SETTLED
        if (match := cue.search(" ".join(words))) and not any(each.relation in rivals for each in named):
            close = (each.thing for each in named if each.relation in (Relation.FACING, Relation.NEAR))
            thing = next((thing for thing in close if thing.noun.endswith(noun)), Thing(noun))
            return Constraint(relation, thing, implied=True), match.group().split()
    return None


@cache
def _activities() -> list[tuple[re.Pattern[str], Relation, str]]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    table = []
    for head, cues in (line.split(": ") for line in lines if not line.startswith("#")):
        relation, noun = head.split(" ", 1)
        choices = cues.replace("*", r"\w*").replace("/", "|").split(", ")
        spaced = (r"(?: \w+){0,3} ".join(f"(?:{word})" for word in cue.split()) for cue in choices)
        # After an article it is a name, as in "a sleeping bag".
        table.append(
            (re.compile(rf"(?<!\ba )(?<!\bthe )\b(?:{'|'.join(spaced)})\b"), Relation(relation), noun)
        )
    return table
