"""Tagged words to a Description."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from camcue_ros.language.schema import (
    ROBOT,
    ROOM,
    Constraint,
    Description,
    Link,
    Part,
    Posture,
    Relation,
    Thing,
)
from camcue_ros.language.viewpoint import measures
from camcue_ros.language.viewpoint.activities import find_activity
from camcue_ros.language.viewpoint.idioms import is_close_up, is_leant_on, with_idioms
from camcue_ros.language.viewpoint.implications import with_implications
from camcue_ros.language.viewpoint.mentions import Mention, find_mentions, without_part
from camcue_ros.language.viewpoint.pieces import with_wholes
from camcue_ros.language.viewpoint.sights import with_sights
from camcue_ros.language.viewpoint.tag_repair import mend_tags
from camcue_ros.language.viewpoint.tags import NOUN_PHRASES, Span, Tag, find_spans
from camcue_ros.language.vocabulary import FUNCTION_WORDS, HELD, NUMBERS, PARTS, SEATS, word_set
from camcue_ros.language.words import PUNCTUATION

_POSTURES = (Tag.LYING, Tag.SEATED, Tag.CROUCHING, Tag.STANDING)
_DIRECTED = (Tag.BEARING, Tag.IN_VIEW, Tag.BACK_TO)
_PLACES = (Relation.NEAR, Relation.AT, Relation.IN_FRONT_OF, Relation.BEHIND)
_WITHOUT_GAP = (Relation.TOUCHING, Relation.ON, Relation.OVER, Relation.FAR_FROM, Relation.LEVEL_WITH)
_NEVER_UNUSED = FUNCTION_WORDS | PUNCTUATION | {*PARTS, *NUMBERS} | word_set("picture frame room floor gap")
_YOU_ARE_THE_VIEWER = re.compile(r"(?:imagine |suppose )?(?:you'?re|you'?ve|you (?:are|have|stand|sit))\b")
_CLOSE_UP_METRES = 0.7
_NO_LONGER_BY = 2.0  # metres
_PICTURE = word_set("""
    frame image photo picture shot view top bottom upper lower foreground background
    centre center centred centered middle
""")
_FROM_THE_BODY = re.compile(
    r"(?:(?:directly|immediately|squarely) (?:to|on) \w+|(?:along|down) (?:my|your|his|her)) (?:left|right)$"
)
_MEASURED_FROM = word_set("from of off behind beyond past before inside into outside above below")
_LEADS_ON = re.compile(r"(?:(?:or so|straight|directly|out|away|back|clear) )*(?:from|off|of)(?: the| an?)?")
_PASSED = (Tag.NEAR, Tag.ALONG, Tag.ON, Tag.OVER, Tag.AT, Tag.BEHIND, Tag.TOUCHING, Tag.BETWEEN)
_PLACED = (Tag.AT, Tag.ON, Tag.NEAR, Tag.IN_FRONT_OF, Tag.ENTERING, Tag.BETWEEN)


def decode(words: Sequence[str], tags: Sequence[Tag]) -> Description:
    tags = mend_tags(words, tags)
    spans = find_spans(words, tags)
    mentions = with_wholes(words, tags, find_mentions(words, spans))
    mentions = _without_things_in_hand(list(with_sights(words, list(with_idioms(words, mentions)))))
    if _YOU_ARE_THE_VIEWER.match(" ".join(words)) and "robot" not in words:
        mentions = [mention for mention in mentions if mention.thing.noun != ROBOT] or mentions
    constraints = _constraints(mentions, _gaps(words, spans, mentions), _directions(words, spans, mentions))
    constraints += _destinations(words, mentions)
    constraints += [
        Constraint(Relation.TOUCHING, each.thing) for each in mentions if is_leant_on(words, each)
    ]

    naming = {at for mention in mentions for at in range(mention.start, mention.stop)}
    unused = _unused(words, tags, naming)
    if activity := find_activity(
        ["," if at in naming else word for at, word in enumerate(words)], constraints
    ):
        constraints.append(activity[0])
        unused = [word for word in unused if word not in activity[1]]

    turn = (
        0.0 if _turns_to_face(words, spans, mentions) else _first(spans, Tag.TURN, measures.read_turn) or 0.0
    )
    if turn and not constraints:  # "turn left" is said to the robot
        constraints.append(Constraint(Relation.ON, Thing(ROBOT)))
    posture = next((Posture[tag.name] for tag in _POSTURES if tag in tags), None)
    if posture is None and any(map(_is_on_a_seat, constraints)):
        posture = Posture.SEATED
    return Description(
        constraints=tuple(dict.fromkeys(with_implications(constraints))),
        posture=posture,
        height=_first(spans, Tag.HEIGHT, measures.read_height),
        pitch_degrees=_first(spans, Tag.PITCH, measures.read_pitch),
        turn_degrees=turn,
        unused_words=tuple(dict.fromkeys(unused)),
    )


def _turns_to_face(words: Sequence[str], spans: Sequence[Span], mentions: Sequence[Mention]) -> bool:
    """ "Turn left to face the door" ends facing it, unlike "turned left of the door"."""
    turn = next((span for span in spans if span.tag is Tag.TURN), None)
    aims = [mention for mention in mentions if mention.role in (Tag.FACING, Tag.SQUARE_ON)]
    if not turn or not aims or aims[0].start < turn.stop:
        return False
    return not {"of", "from", "off", "past", "after", "relative"} & set(words[turn.stop - 1 : aims[0].start])


def _destinations(words: Sequence[str], mentions: Sequence[Mention]) -> list[Constraint]:
    """Someone on the way from one thing to another faces the second, unless told otherwise."""
    if any(mention.role in (Tag.FACING, Tag.SQUARE_ON, Tag.BACK_TO) for mention in mentions):
        return []
    return [
        Constraint(Relation.FACING, second.thing, implied=True)
        for first, second in pairwise(mentions)
        if first.role is second.role is Tag.BETWEEN and "to" in words[first.stop : second.start][:1]
    ]


def _is_on_a_seat(constraint: Constraint) -> bool:
    noun = constraint.thing.noun
    is_seat = noun.endswith((*SEATS, "toilet")) and not noun.endswith(("step stool", "kick stool"))
    return constraint.relation is Relation.ON and is_seat


def _without_things_in_hand(mentions: Sequence[Mention]) -> list[Mention]:
    """The mug of "drying a mug by the sink" is no landmark, but that of "picking up the mug" has to be."""
    fixed = [mention for mention in mentions if mention.role is not Tag.AT or mention.thing.noun not in HELD]
    return fixed if any(mention.role in _PLACED for mention in fixed) else list(mentions)


def _unused(words: Sequence[str], tags: Sequence[Tag], naming: set[int]) -> list[str]:
    """The words with a meaning of their own that no constraint rests on."""
    unused: list[str] = []
    leads_to_a_thing = False
    for at in reversed(range(len(words))):
        word = words[at]
        if at in naming and tags[at] is not Tag.NONE:
            leads_to_a_thing = True
        elif word not in _NEVER_UNUSED and (tags[at] is Tag.NONE or tags[at] in NOUN_PHRASES):
            if not (leads_to_a_thing and word.endswith(("ing", "ed"))):  # that verb gave the thing its role
                unused.insert(0, word)
            leads_to_a_thing = False
    return unused


def _first(spans: Sequence[Span], tag: Tag, read: Callable[[Sequence[str]], float | None]) -> float | None:
    """Reads a measure, whose words may be apart: "*down* at the desk *a little*"."""
    return read([word for span in spans if span.tag is tag for word in span.words])


def _attach(
    spans: Sequence[Span], mentions: Sequence[Mention], to_next: Tag, to_last: Tag
) -> dict[Mention, tuple[str, ...]]:
    """The words of each mention's measure."""
    attached: dict[Mention, tuple[str, ...]] = {}
    for span in spans:
        if span.tag in (to_next, to_last):
            after = [mention for mention in mentions if mention.start >= span.stop][:1]
            before = [mention for mention in mentions if mention.start < span.start][-1:]
            for mention in (after if span.tag is to_next else before)[:1]:
                attached[mention] = attached.get(mention, ()) + span.words
    return attached


def _gaps(words: Sequence[str], spans: Sequence[Span], mentions: Sequence[Mention]) -> dict[Mention, float]:
    """Each mention's distance in metres. The words after a distance say best whose it is."""
    spans = list(spans)
    for at, span in enumerate(spans):
        start = next((mention.start for mention in mentions if mention.start >= span.stop), span.stop)
        onward = " ".join(words[span.stop : start])
        if span.tag is Tag.GAP_TO_LAST and _LEADS_ON.fullmatch(onward):
            spans[at] = replace(span, tag=Tag.GAP_TO_NEXT)
        elif span.tag is Tag.GAP_TO_NEXT and onward.startswith("toward"):  # from the thing before
            spans[at] = replace(span, tag=Tag.GAP_TO_LAST)
        elif span.tag is Tag.GAP_TO_NEXT and "from" in words[max(span.start - 3, 0) : span.start]:
            is_aimed = any(mention.role is Tag.FACING and mention.start < span.start for mention in mentions)
            if is_aimed and not _MEASURED_FROM.intersection(onward.split()):  # "seen from 3 m by someone at"
                spans[at] = replace(span, tag=Tag.GAP_TO_LAST)
    attached = _attach(spans, mentions, Tag.GAP_TO_NEXT, Tag.GAP_TO_LAST)
    if not attached:
        return {mention: _CLOSE_UP_METRES for mention in mentions if is_close_up(words, mention)}
    gaps = {mention: measures.read_metres(measure) for mention, measure in attached.items()}
    # In "facing the desk from by the bin, 3 m away", it is the desk that is so far.
    faced = next((mention for mention in mentions if mention.role in (Tag.FACING, Tag.SQUARE_ON)), None)
    for mention in _attach(spans, mentions, Tag.NONE, Tag.GAP_TO_LAST):
        following = " ".join(words[mention.stop : mention.stop + 3])
        is_aside = mention.role in _PASSED and following.startswith((",", "at a distance", "from"))
        is_far = (gaps[mention] or 0) >= _NO_LONGER_BY or mention.role in (Tag.ON, Tag.OVER)
        if faced and faced.start < mention.start and faced not in gaps and is_aside and is_far:
            gaps[faced] = gaps.pop(mention)
    return {mention: metres for mention, metres in gaps.items() if metres is not None}


def _directions(
    words: Sequence[str], spans: Sequence[Span], mentions: Sequence[Mention]
) -> dict[Mention, tuple[str, ...]]:
    directions = _attach(spans, mentions, Tag.DIRECTION_OF_NEXT, Tag.DIRECTION_OF_LAST)
    # "A desk and a chair on my left" share their direction.
    for first, second in pairwise(mentions):
        joined = set(words[first.stop : second.start]) - {"a", "an", "the"} == {"and"}
        if joined and first.role is second.role and first.role in _DIRECTED:
            shared = directions.get(first) or directions.get(second, ())
            directions.setdefault(first, shared)
            directions.setdefault(second, shared)
    tagged = {at for span in spans for at in range(span.start, span.stop)}
    for mention in mentions:
        if mention.role is Tag.BEARING and not directions.get(mention):  # it is in the words that follow
            clause = takewhile(
                lambda at: at not in tagged and words[at] not in (*PUNCTUATION, "and"),
                range(mention.stop, len(words)),
            )
            directions[mention] = tuple(words[at] for at in clause)
    return directions


def _constraints(
    mentions: Sequence[Mention],
    gaps: dict[Mention, float],
    directions: dict[Mention, tuple[str, ...]],
) -> list[Constraint]:
    constraints: list[Constraint] = []
    waiting = list(mentions)
    while waiting:
        mention = waiting.pop(0)
        metres = gaps.get(mention)
        if mention.role is not Tag.BETWEEN:
            constraints += _read_mention(mention, metres, directions.get(mention, ()))
        elif waiting and waiting[0].role is Tag.BETWEEN:
            constraints.append(Constraint(Relation.BETWEEN, mention.thing, waiting.pop(0).thing))
        elif mention.plural:
            constraints.append(Constraint(Relation.BETWEEN, mention.thing, mention.thing))
        else:
            constraints += _read_mention(replace(mention, role=Tag.NEAR), metres, directions.get(mention, ()))
    inward = Constraint(Relation.FACING, Thing(ROOM, part=Part.MIDDLE))
    constraints = [inward if c == Constraint(Relation.FACING, Thing(ROOM)) else c for c in constraints]
    return [constraint for constraint in constraints if constraint.thing != Thing(ROOM)]


def _read_mention(mention: Mention, metres: float | None, direction: Sequence[str]) -> list[Constraint]:
    thing, degrees = mention.thing, measures.read_bearing(direction)
    if mention.role is Tag.IN_VIEW and _FROM_THE_BODY.match(" ".join(direction)):
        return [Constraint(Relation.BEARING, thing, metres=metres, degrees=degrees)]
    is_pictured = mention.role in (Tag.BEARING, Tag.NEAR) and _PICTURE.intersection(direction)
    if mention.role is Tag.IN_VIEW or (is_pictured and "out" not in direction):
        return [Constraint(Relation.IN_VIEW, thing, metres=metres, across=measures.read_across(direction))]
    if mention.role is Tag.BACK_TO:
        degrees = degrees if degrees is not None and abs(degrees) > 90 else 180.0
        return [Constraint(Relation.BEARING, thing, metres=metres, degrees=degrees)]
    if mention.role is Tag.BEARING:
        relation = Relation.NEAR if degrees is None else Relation.BEARING
        return [Constraint(relation, thing, metres=metres, degrees=degrees)]
    relation = Relation[mention.role.name]
    if metres is not None and relation in (Relation.FAR_FROM, Relation.TOUCHING):
        relation = Relation.NEAR
    constraint = Constraint(relation, thing, metres=None if relation in _WITHOUT_GAP else metres)
    if mention.part_word == "side" and relation in _PLACES and thing.noun != ROOM:
        constraint = _beside(constraint)
    if metres is not None and relation is Relation.LEVEL_WITH:
        return [constraint, Constraint(Relation.NEAR, without_part(thing), metres=metres)]
    if degrees is None or relation in (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG):
        return [constraint]
    return [constraint, Constraint(Relation.BEARING, thing, degrees=degrees)]  # by the bin on my left


def _beside(constraint: Constraint) -> Constraint:
    """Being on a side of a thing says more than being near that edge of it."""
    thing = constraint.thing
    modifiers = tuple(word for word in thing.modifiers if word not in ("left", "right"))
    whole = replace(thing, modifiers=modifiers, part=None, part_anchor=None)
    if anchor := thing.part_anchor:
        relation = Relation.SIDE_TOWARD if anchor.link is Link.NEAR else Relation.SIDE_AWAY
        return replace(constraint, relation=relation, thing=whole, other=anchor.thing)
    if modifiers != thing.modifiers:
        relation = Relation.LEFT_OF if "left" in thing.modifiers else Relation.RIGHT_OF
        return replace(constraint, relation=relation, thing=whole)
    return constraint
