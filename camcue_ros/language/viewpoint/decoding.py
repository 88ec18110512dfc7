"""Tagged words to a Description."""

import re
from collections.abc import Sequence
from itertools import pairwise

from camcue_ros.language.schema import ROBOT, Constraint, Description, Posture, Relation, Thing
from camcue_ros.language.viewpoint import measures
from camcue_ros.language.viewpoint.activities import find_activity
from camcue_ros.language.viewpoint.bodies import find_body
from camcue_ros.language.viewpoint.constraints import Said, read_constraints
from camcue_ros.language.viewpoint.mentions import Mention, find_mentions
from camcue_ros.language.viewpoint.style import find_style
from camcue_ros.language.viewpoint.tags import NOUN_PHRASES, Span, Tag, find_spans
from camcue_ros.language.vocabulary import FUNCTION_WORDS, HELD, NUMBERS, ORDINALS, PARTS, word_set
from camcue_ros.language.words import PUNCTUATION
from camcue_ros.object_map.names import is_seat

_POSTURES = (Tag.LYING, Tag.SEATED, Tag.CROUCHING, Tag.STANDING)
_AIMS = (Tag.FACING, Tag.SQUARE_ON)
_PLACED = (Tag.AT, Tag.ON, Tag.NEAR, Tag.IN_FRONT_OF, Tag.ENTERING, Tag.BETWEEN)
_NEVER_UNUSED = (
    FUNCTION_WORDS
    | PUNCTUATION
    | {*PARTS, *NUMBERS, *ORDINALS}
    | word_set("picture frame room floor gap row")
)
_RETURNING = re.compile(
    r"\b(?:go(?:es|ing)?|went|com(?:e|ing)|came|head(?:ing)?|walk\w*|driv\w+|get|mov\w+|me|it) back "
    r"(?:over )?(?:in)?to(?: the| my| your| our)?$"
)
_YOU_ARE_THE_VIEWER = re.compile(r"(?:imagine |suppose )?(?:you'?re|you'?ve|you (?:are|have|stand|sit))\b")


def decode(words: Sequence[str], tags: Sequence[Tag]) -> Description:
    tags = _with_returns(words, tags)
    spans, style = find_spans(words, tags), find_style(words)
    mentions = _without_things_in_hand(find_mentions(words, spans))
    if _YOU_ARE_THE_VIEWER.match(" ".join(words)) and ROBOT not in words:
        mentions = [mention for mention in mentions if mention.thing.noun != ROBOT] or mentions
    constraints = read_constraints(_said(words, spans, mentions), style)

    naming = {at for mention in mentions for at in range(mention.start, mention.stop)}
    unused = _unused(words, tags, naming)
    if activity := find_activity(
        ["," if at in naming else word for at, word in enumerate(words)], constraints
    ):
        constraints.append(activity[0])
        unused = [word for word in unused if word not in activity[1]]

    def tagged(*wanted: Tag) -> list[str]:
        """A measure's words may be apart: "*down* at the desk *a little*"."""
        return [word for word, tag in zip(words, tags, strict=True) if tag in wanted]

    turn = 0.0 if _turns_to_face(words, spans, mentions) else measures.read_turn(tagged(Tag.TURN)) or 0.0
    height = measures.read_height(tagged(Tag.HEIGHT))
    body = find_body(tagged(Tag.BODY)) or (find_body(tagged(Tag.HEIGHT)) if height is None else None)
    if not constraints and (turn or (body and not unused)):  # "turn left" is said to the robot
        constraints.append(Constraint(Relation.ON, Thing(ROBOT)))
    posture = next((Posture[tag.name] for tag in _POSTURES if tag in tags), None)
    under = [c.thing.noun for c in constraints if c.relation is Relation.ON]
    if posture is None and any(is_seat(noun) or noun.endswith("bed") for noun in under):
        posture = Posture.SEATED
    elif (
        posture is Posture.SEATED
        and not under
        and re.search(r"(?<!feet )\bon the (?:floor|ground)", " ".join(words))
    ):
        posture = Posture.CROUCHING
    pitch = measures.read_pitch(tagged(Tag.PITCH))
    return Description(
        tuple(dict.fromkeys(constraints)),
        posture,
        height,
        pitch,
        turn,
        tuple(dict.fromkeys(unused)),
        body,
        style,
    )


def _with_returns(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """ "Go back to the sofa" ends at it, unlike "with my back to the sofa"."""
    found = list(tags)
    for at, tag in enumerate(tags):
        if tag is Tag.BACK_TO and (
            _RETURNING.search(" ".join(words[:at])) or (at and tags[at - 1] is tag is not found[at - 1])
        ):
            found[at] = Tag.AT
    return found


def _said(words: Sequence[str], spans: Sequence[Span], mentions: Sequence[Mention]) -> list[Said]:
    gaps = _attach(spans, mentions, Tag.GAP_TO_NEXT, Tag.GAP_TO_LAST)
    directions = _attach(spans, mentions, Tag.DIRECTION_OF_NEXT, Tag.DIRECTION_OF_LAST)
    for first, second in pairwise(mentions):  # "a desk and a chair on my left" share their direction
        joined = set(words[first.stop : second.start]) - {"a", "an", "the"} == {"and"}
        if joined and first.role is second.role and first.role in (Tag.BEARING, Tag.IN_VIEW):
            shared = directions.get(first) or directions.get(second, ())
            directions = {first: shared, second: shared, **directions}
    said = []
    for mention in mentions:
        start = max((other.stop for other in mentions if other.stop <= mention.start), default=0)
        stop = min((other.start for other in mentions if other.start >= mention.stop), default=len(words))
        before = re.split(r"[.,]", " ".join(words[start : mention.start]))[-1].strip()
        after = re.split(
            r"[.,]|\b(?:while|with|and (?:an?|there|the))\b", " ".join(words[mention.stop : stop])
        )[0]
        name = " ".join(words[mention.start : mention.stop])
        said.append(
            Said(mention, before, name, after.strip(), gaps.get(mention, ()), directions.get(mention, ()))
        )
    return said


def _attach(
    spans: Sequence[Span], mentions: Sequence[Mention], to_next: Tag, to_last: Tag
) -> dict[Mention, tuple[str, ...]]:
    """The words of each mention's measure."""
    attached: dict[Mention, tuple[str, ...]] = {}
    for span in (span for span in spans if span.tag in (to_next, to_last)):
        after = [mention for mention in mentions if mention.start >= span.stop][:1]
        before = [mention for mention in mentions if mention.start < span.start][-1:]
        for mention in after if span.tag is to_next else before:
            attached[mention] = attached.get(mention, ()) + span.words
    return attached


def _turns_to_face(words: Sequence[str], spans: Sequence[Span], mentions: Sequence[Mention]) -> bool:
    """ "Turn left to face the door" ends facing it, unlike "turned left of the door"."""
    turn = next((span for span in spans if span.tag is Tag.TURN), None)
    aims = [mention for mention in mentions if mention.role in _AIMS]
    if not turn or not aims or aims[0].start < turn.stop:
        return False
    return not word_set("of from off past after relative") & set(words[turn.stop - 1 : aims[0].start])


def _without_things_in_hand(mentions: Sequence[Mention]) -> list[Mention]:
    """The mug of "drying a mug by the sink" is no landmark, but that of "picking up the mug" has to be."""
    fixed = [mention for mention in mentions if mention.role is not Tag.AT or mention.thing.noun not in HELD]
    return fixed if any(mention.role in _PLACED for mention in fixed) else list(mentions)


def _unused(words: Sequence[str], tags: Sequence[Tag], naming: set[int]) -> list[str]:
    """The words with a meaning of their own that no constraint rests on."""
    unused: list[str] = []
    leads_to_a_thing = False
    for at, word in reversed(list(enumerate(words))):
        if at in naming and tags[at] is not Tag.NONE:
            leads_to_a_thing = True
        elif word not in _NEVER_UNUSED and (tags[at] is Tag.NONE or tags[at] in NOUN_PHRASES):
            if not (leads_to_a_thing and word.endswith(("ing", "ed"))):  # that verb gave the thing its role
                unused.insert(0, word)
            leads_to_a_thing = False
    return unused
