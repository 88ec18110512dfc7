"""Each mention, with its measures and the words around it, to constraints."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.language.schema import ROOM, WALL, Constraint, Link, Ordinal, Part, Relation, Style, Thing
from camcue_ros.language.viewpoint import measures
from camcue_ros.language.viewpoint.mentions import Mention, without_part
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.language.vocabulary import NUMBERS, ORDINALS
from camcue_ros.object_map.kinds import has_top

_AIMS = (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG)
_BESIDE = (Relation.NEAR, Relation.AT, Relation.IN_FRONT_OF, Relation.BEHIND)
_WITHOUT_GAP = (Relation.TOUCHING, Relation.ON, Relation.OVER, Relation.FAR_FROM, Relation.LEVEL_WITH)
_NTH = "|".join(ORDINALS)
_PICTURE = re.compile(
    r"\b(?:frame|image|photo|picture|shot|view|top|bottom|upper|lower|\w+ground|cent\w+|middle)\b"
)
_DENIAL = re.compile(
    r"\bno(?: more| other)?$|"
    r"(?:\bnot|n't)(?: \w+ing)?(?: at| by| on| near| beside| next to)? (?:the|an?|any)$"
)
_DISTANT = re.compile(
    r"across(?: the)? room|other (?:side|end) of the room|"
    r"\bfar(?: away| from me|$| on| to| behind)|in the distance"
)
_WHICH_SIDE = re.compile(r"(?:on|to|at) the (?:far |very )?(left|right)(?: hand)?(?: side)?")
_ROW = re.compile(rf"\b({_NTH}|front|back) row\b")
_FROM_AN_END = re.compile(rf"\b({_NTH}) (?:\w+ ){{0,2}}from (?:the|my) (left|right|front|back|end)\b")
_AT_AN_END = re.compile(rf"\b(?:({_NTH}) (?:\w+ ){{1,2}}(?:in|of)|end of) (?:the|a) (?:row|line)\b")


@dataclass(frozen=True)
class Said:
    mention: Mention
    before: str  # the rest of its clause, back to the mention before it
    name: str
    after: str
    gap: Sequence[str]
    direction: Sequence[str]


def read_constraints(said: Sequence[Said], style: Style) -> list[Constraint]:
    constraints: list[Constraint] = []
    waiting = list(said)
    while waiting:
        each = waiting.pop(0)
        mention = each.mention
        if mention.role is not Tag.BETWEEN:
            constraints += _read(each, style)
        elif waiting and waiting[0].mention.role is Tag.BETWEEN:
            second = waiting.pop(0)
            constraints.append(Constraint(Relation.BETWEEN, mention.thing, second.mention.thing))
            constraints += [*_bearings(each, mention.thing), *_bearings(second, second.mention.thing)]
            if second.before in ("to", "to the") and not any(s.mention.role is Tag.FACING for s in said):
                constraints.append(
                    Constraint(Relation.FACING, second.mention.thing, implied=True)
                )  # on the way
        elif mention.plural:
            constraints.append(Constraint(Relation.BETWEEN, mention.thing, mention.thing))
        else:
            constraints += _read(replace(each, mention=replace(mention, role=Tag.NEAR)), style)
    inward = Constraint(Relation.FACING, Thing(ROOM, part=Part.MIDDLE))
    constraints = [inward if c == Constraint(Relation.FACING, Thing(ROOM)) else c for c in constraints]
    # A wall is long, so it is the things on either side of "the wall between them" that aim the camera.
    walls = [c.thing for c in constraints if c.relation is Relation.FACING and c.thing.noun == WALL]
    flanks = [anchor.thing for wall in walls if len(wall.anchors) == 2 for anchor in wall.anchors]
    constraints += [Constraint(Relation.IN_VIEW, flank, implied=True) for flank in flanks]
    constraints += _along_tables(constraints) if style is Style.PHOTO else []
    return [constraint for constraint in constraints if constraint.thing != Thing(ROOM)]


def _along_tables(constraints: list[Constraint]) -> list[Constraint]:
    """A picture of a table from its head looks down its length."""
    near = (c.thing for c in constraints if c.relation in (Relation.AT, Relation.NEAR))
    ends = {thing.noun for thing in near if thing.part is Part.END and has_top(thing.noun)}
    faced = (c.thing for c in constraints if c.relation is Relation.FACING and c.thing.part is None)
    return [Constraint(Relation.ALONG, thing, implied=True) for thing in faced if thing.noun in ends]


def _read(said: Said, style: Style) -> list[Constraint]:
    role, metres, direction = said.mention.role, measures.read_metres(said.gap), " ".join(said.direction)
    thing = replace(said.mention.thing, ordinals=_ordinals(f"{said.before} {said.name} {said.after}"))
    distant = metres is None and bool(_DISTANT.search(f"{said.after} {direction}"))
    constraint = Constraint(Relation.NEAR, thing, metres=metres, count=_count(said), distant=distant)
    bearings = _bearings(said, thing)
    # A person's "on the left" is beside them. A photo's is in the picture.
    is_pictured = _PICTURE.search(direction) or (
        role is Tag.IN_VIEW and (style is Style.PHOTO or not bearings)
    )
    if role in (Tag.IN_VIEW, Tag.BEARING) and is_pictured:
        return [replace(constraint, relation=Relation.IN_VIEW, across=measures.read_across(said.direction))]
    if role is Tag.BACK_TO:
        degrees = next((each.degrees for each in bearings if abs(each.degrees or 0) > 90), 180.0)
        return [replace(constraint, relation=Relation.BEARING, degrees=degrees)]
    if role in (Tag.BEARING, Tag.IN_VIEW):
        count = constraint.count if len(bearings) == 1 or constraint.count == 0 else None
        return [replace(each, metres=metres, count=count, distant=distant) for each in bearings] or [
            constraint
        ]
    relation = Relation[role.name]
    if metres is not None and relation in (Relation.FAR_FROM, Relation.TOUCHING):
        relation = Relation.NEAR
    elif relation is Relation.FAR_FROM and re.search(r"(?:opposite|across from)(?: the| an?)?$", said.before):
        relation = Relation.FAR_FROM if "room" in said.before else Relation.IN_FRONT_OF
    elif relation is Relation.ON and re.search(r"\b(?:under|underneath|beneath)\b", said.before):
        relation = Relation.UNDER
    constraint = replace(constraint, relation=relation, metres=None if relation in _WITHOUT_GAP else metres)
    if said.mention.part_word == "side" and relation in _BESIDE and thing.noun != ROOM:
        constraint = _beside(constraint)
    is_narrowed = (
        thing.part
        or thing.ordinals
        or (ORDINALS.keys() - {"first"}) & {*f"{said.before} {said.name}".split()}
    )
    if relation is Relation.AT and not is_narrowed and (side := _WHICH_SIDE.fullmatch(direction)):
        # Whoever goes to "the sink on the right" faces it. The side says which sink.
        return [replace(constraint, thing=replace(thing, ordinals=(Ordinal(1, side[1]),)))]
    if metres is not None and relation is Relation.LEVEL_WITH:
        return [constraint, Constraint(Relation.NEAR, without_part(thing), metres=metres)]
    return [constraint] if relation in _AIMS or relation is Relation.ON else [constraint, *bearings]


def _bearings(said: Said, thing: Thing) -> list[Constraint]:
    words = said.direction or (said.after.split() if said.mention.role is Tag.BEARING else ())
    is_on_both = re.search(
        r"\b(?:both|either|each) (?:of )?(?:my )?side|left and (?:my )?right", " ".join(words)
    )
    angles = (90.0, -90.0) if is_on_both else (measures.read_bearing(words),)
    return [Constraint(Relation.BEARING, thing, degrees=angle) for angle in angles if angle is not None]


def _count(said: Said) -> int | None:
    if _DENIAL.search(said.before) or said.name.startswith("no "):
        return 0
    lead = [
        word for word in (*said.before.split()[-2:], *said.name.split()[:1]) if word not in ("other", "more")
    ]
    is_exact = said.mention.role in (Tag.BEARING, Tag.IN_VIEW) and not {
        "than",
        "of",
        "the",
        "few",
        "several",
    } & {*lead}
    number = measures.read_number([word for word in lead[-2:] if word in NUMBERS or word.isdecimal()][-1:])
    return int(number) if number and is_exact and "o'clock" not in lead else None


def _ordinals(text: str) -> tuple[Ordinal, ...]:
    found = []
    if row := _ROW.search(text):
        found.append(Ordinal(ORDINALS.get(row[1], 1), "back" if row[1] in ("back", "last") else "front"))
    if place := _FROM_AN_END.search(text):
        found.append(Ordinal(ORDINALS[place[1]], "side" if place[2] == "end" else place[2]))
    elif place := _AT_AN_END.search(text):
        found.append(Ordinal(ORDINALS[place[1] or "first"], "side"))
    return tuple(found)


def _beside(constraint: Constraint) -> Constraint:
    """Being on a side of a thing says more than being near that edge of it."""
    thing, whole = constraint.thing, without_part(constraint.thing)
    if anchor := thing.part_anchor:
        relation = Relation.SIDE_TOWARD if anchor.link is Link.NEAR else Relation.SIDE_AWAY
        return replace(constraint, relation=relation, thing=whole, other=anchor.thing)
    for side, relation in (("left", Relation.LEFT_OF), ("right", Relation.RIGHT_OF)):
        if side in thing.modifiers:
            return replace(constraint, relation=relation, thing=whole)
    return constraint
