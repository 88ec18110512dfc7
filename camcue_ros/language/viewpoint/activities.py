"""Where people are when they say only what they are doing."""

import re
from collections.abc import Sequence

from camcue_ros.language.schema import Constraint, Relation, Thing
from camcue_ros.language.vocabulary import PROGRAMMES

_SOME = r"(?: (?:the|my|your|his|her|our|their|a|an|some|myself|up|out|away|of|cup|pot|glass|load|dirty))*"
_MEAL = r"(?:dinner|lunch|breakfast|supper|meal|food)"
_DOING = r"do(?:es|ing|ne)?$|did$|finish|start"
_GAME = r"(?:play\w*|(?:game|round|frame) of)"
_ACTIVITIES = [
    (re.compile(rf"\b(?:{pattern})\b"), relation, noun)
    for pattern, relation, noun in [
        (rf"(?:do|doing|wash\w*|load\w*){_SOME} (?:laundry|clothes)", Relation.AT, "washing machine"),
        (
            rf"wash(?:ing|es)? up|(?:wash|rins|scrub|do|dry)\w*{_SOME} (?:dishes|hands|face|pots|pans|plates)"
            rf"|brush\w*{_SOME} teeth|rins(?:e|es|ing)|washing(?! machine)|shaving"
            rf"|fill\w*{_SOME} (?:kettle|bottle)|(?:get|pour|run)\w*{_SOME} water",
            Relation.AT,
            "sink",
        ),
        (
            rf"(?:(?:mak|brew|get|grabb|pour)\w*|waiting for){_SOME} (?:coffee|espresso|latte)",
            Relation.AT,
            "coffee machine",
        ),
        (rf"(?:mak|brew)\w*{_SOME} (?:tea|cuppa)|boil\w*{_SOME} water", Relation.AT, "kettle"),
        (rf"mak\w*{_SOME} toast|toasting", Relation.AT, "toaster"),
        (rf"reheat\w*|microwaving|(?:heat|warm)\w*{_SOME} (?:{_MEAL}|leftovers)", Relation.AT, "microwave"),
        (r"baking|roasting", Relation.AT, "oven"),
        (
            rf"cook(?:s|ing)?|fry(?:ing)?|stirring|boiling|simmering|mak\w*{_SOME} {_MEAL}",
            Relation.AT,
            "stove",
        ),
        (r"chopping|slicing|dicing|kneading|peeling", Relation.AT, "counter"),
        (rf"(?:get|grab|fetch|tak)\w*{_SOME} (?:milk|beer|ice|juice|cold \w+)", Relation.AT, "fridge"),
        (rf"eat(?:s|ing)?|hav\w*{_SOME} {_MEAL}|dining(?! \w)", Relation.AT, "table"),
        (r"typing|coding|programming|studying|homework|emails?", Relation.AT, "desk"),
        (r"printing|printouts?|photocopying|(?:making|make) (?:\w+ )?copies", Relation.AT, "printer"),
        (r"sleep(?:s|ing)?|asleep|napping|a nap|waking up|woke up", Relation.ON, "bed"),
        (rf"showering|(?:tak|hav)\w*{_SOME} shower", Relation.ON, "shower"),
        (r"bathing", Relation.ON, "bathtub"),
        (r"peeing|flushing", Relation.AT, "toilet"),
        (r"getting dressed|(?:choos|pick)\w* (?:\w+ ){0,2}(?:outfit|clothes)", Relation.AT, "wardrobe"),
        (rf"(?:do|doing|comb\w*|fix\w*|check\w*){_SOME} (?:hair|makeup|reflection)", Relation.AT, "mirror"),
        (
            rf"(?:throw|toss|dump)\w*{_SOME} (?:trash|rubbish|litter|garbage|(?:\w+ )?away)",
            Relation.AT,
            "trash can",
        ),
        (rf"(?:pick|choos|brows)\w*{_SOME} books?", Relation.AT, "bookshelf"),
        (r"foosball", Relation.AT, "foosball table"),
        (rf"{_GAME} (?:pool|snooker|billiards)", Relation.AT, "pool table"),
        (rf"{_GAME} (?:table tennis|ping pong)", Relation.AT, "table tennis table"),
        (r"ironing", Relation.AT, "ironing board"),
        (rf"watch\w*{_SOME}(?: \w+)? (?:{'|'.join(sorted(PROGRAMMES))})s?", Relation.FACING, "tv"),
        (
            r"(?:look|gaz|star|peer)\w* (?:outside|out at the (?:garden|street|view|rain|sky))",
            Relation.FACING,
            "window",
        ),
        (
            r"(?:just|have|i've|you've) (?:walked|came|come|stepped|got) in(?:side|to)?|entering|just entered"
            r"|(?:walking|coming|stepping) in(?:to the room|(?= ?$| [,.]| and| with))"
            r"|just (?:arrived|got home)",
            Relation.ENTERING,
            "door",
        ),
        (
            r"(?:leaving|exiting|about to (?:leave|exit))(?! an? | the (?!room|house|flat|building))"
            r"|(?:heading|head|going|way) out",
            Relation.AT,
            "door",
        ),
    ]
]
_SETTLED = (Relation.ON, Relation.AT, Relation.ENTERING)
_HEADINGS = (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG)


def find_activity(words: Sequence[str], named: Sequence[Constraint]) -> tuple[Constraint, list[str]] | None:
    """What an activity adds to the constraints that are `named`, and the words that say so."""
    text = " ".join(words)
    for pattern, relation, noun in _ACTIVITIES:
        rivals = _HEADINGS if relation is Relation.FACING else _SETTLED
        match = pattern.search(text)
        if match and not _is_a_name(match) and not any(constraint.relation in rivals for constraint in named):
            close = (c.thing for c in named if c.relation in (Relation.FACING, Relation.NEAR))
            thing = next((thing for thing in close if thing.noun.endswith(noun)), Thing(noun))
            return Constraint(relation, thing, implied=True), match.group().split()
    return None


def _is_a_name(match: re.Match[str]) -> bool:
    """As in "a sleeping bag" and "the washing", unlike "doing the washing"."""
    before = match.string[: match.start()].split()[-2:]
    has_article = bool(before) and before[-1] in ("a", "an", "the") and not re.match(_DOING, before[0])
    return has_article and match.group().endswith("ing")
