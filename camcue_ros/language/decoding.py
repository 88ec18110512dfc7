"""Tagged words to a Description."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from camcue_ros.language import measures
from camcue_ros.language.activities import find_activity
from camcue_ros.language.mentions import Mention, find_mentions
from camcue_ros.language.schema import ROBOT, ROOM, Constraint, Description, Link, Posture, Relation, Thing
from camcue_ros.language.tags import NOUN_PHRASES, Span, Tag, find_spans
from camcue_ros.language.vocabulary import FUNCTION_WORDS, NUMBERS, PARTS, word_set
from camcue_ros.language.words import PUNCTUATION

_POSTURES = (Tag.CROUCHING, Tag.LYING, Tag.SEATED, Tag.STANDING)
_DIRECTED = (Tag.BEARING, Tag.IN_VIEW, Tag.BACK_TO)
_PLACES = (Relation.NEAR, Relation.AT, Relation.IN_FRONT_OF, Relation.BEHIND)
_WITHOUT_GAP = (Relation.TOUCHING, Relation.ON, Relation.OVER, Relation.FAR_FROM, Relation.LEVEL_WITH)
_NEVER_UNUSED = FUNCTION_WORDS | PUNCTUATION | {*PARTS, *NUMBERS} | word_set("picture frame photo room floor")


def decode(words: Sequence[str], tags: Sequence[Tag]) -> Description:
    spans = find_spans(words, tags)
    mentions = find_mentions(words, spans)
    gaps = _attach(spans, mentions, Tag.GAP_TO_NEXT, Tag.GAP_TO_LAST)
    directions = _directions(words, spans, mentions)
    constraints = _constraints(mentions, gaps, directions)

    used = {at for mention in mentions for at in range(mention.start, mention.stop) if tags[at] != Tag.NONE}
    used |= {at for span in spans if span.tag not in NOUN_PHRASES for at in range(span.start, span.stop)}
    unused = [word for at, word in enumerate(words) if at not in used and word not in _NEVER_UNUSED]
    plain = ["," if at in used and tags[at] in NOUN_PHRASES else word for at, word in enumerate(words)]
    if activity := find_activity(plain, constraints):
        constraints.append(activity[0])
        unused = [word for word in unused if word not in activity[1]]

    turn = _first(spans, Tag.TURN, measures.read_turn) or 0.0
    if turn and not constraints:  # "turn left" is said to the robot
        constraints.append(Constraint(Relation.ON, Thing(ROBOT)))
    posture = next((Posture[tag.name] for tag in _POSTURES if tag in tags), None)
    return Description(
        constraints=tuple(dict.fromkeys(constraints)),
        posture=posture,
        height=_first(spans, Tag.HEIGHT, measures.read_height),
        pitch_degrees=_first(spans, Tag.PITCH, measures.read_pitch),
        turn_degrees=turn,
        unused_words=tuple(dict.fromkeys(unused)),
    )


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


def _directions(
    words: Sequence[str], spans: Sequence[Span], mentions: Sequence[Mention]
) -> dict[Mention, tuple[str, ...]]:
    directions = _attach(spans, mentions, Tag.DIRECTION_OF_NEXT, Tag.DIRECTION_OF_LAST)
    # "A desk and a chair on my left" share their direction.
    for first, second in zip(mentions, mentions[1:], strict=False):
        joined = set(words[first.stop : second.start]) - {"a", "an", "the"} == {"and"}
        if joined and first.role is second.role and first.role in _DIRECTED:
            shared = directions.get(first) or directions.get(second, ())
            directions.setdefault(first, shared)
            directions.setdefault(second, shared)
    return directions


def _constraints(
    mentions: Sequence[Mention],
    gaps: dict[Mention, tuple[str, ...]],
    directions: dict[Mention, tuple[str, ...]],
) -> list[Constraint]:
    constraints: list[Constraint] = []
    waiting = list(mentions)
    while waiting:
        mention = waiting.pop(0)
        metres = measures.read_metres(gaps.get(mention, ()))
        if mention.role is not Tag.BETWEEN:
            constraints += _read_mention(mention, metres, directions.get(mention, ()))
        elif waiting and waiting[0].role is Tag.BETWEEN:
            constraints.append(Constraint(Relation.BETWEEN, mention.thing, waiting.pop(0).thing))
        elif mention.plural:
            constraints.append(Constraint(Relation.BETWEEN, mention.thing, mention.thing))
        else:
            constraints.append(Constraint(Relation.NEAR, mention.thing))
    return [constraint for constraint in constraints if constraint.thing != Thing(ROOM)]


def _read_mention(mention: Mention, metres: float | None, direction: Sequence[str]) -> list[Constraint]:
    thing, degrees = mention.thing, measures.read_bearing(direction)
    if mention.role is Tag.IN_VIEW:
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
