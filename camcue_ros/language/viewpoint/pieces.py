"""Pieces of furniture, such as a seat or a drawer. The detector finds the furniture, so they stand for it."""

from collections.abc import Sequence
from dataclasses import replace

from camcue_ros.language.schema import ROOM, Part, Thing
from camcue_ros.language.viewpoint.mentions import Mention, without_part
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.language.vocabulary import GROUNDS, SEATS, word_set

# Each piece, and the endings of the nouns that have one.
_OWNERS = {
    piece: tuple(owners.split())
    for pieces, owners in {
        "seat backrest": " ".join(SEATS),
        "mattress headboard footboard": "bed bunk cot crib",
        "drawer": "bureau cabinet chest cupboard desk drawers dresser freezer nightstand sideboard table",
        "door": "dishwasher dryer freezer fridge machine microwave oven refrigerator",
        "shelf": "bookcase bookshelf cabinet cupboard fridge rack wardrobe",
        "screen": "computer laptop monitor television tv",
        "pot leaf foliage": "cactus fern palm plant tree",
        "shade": "lamp",
        "sill windowsill ledge pane": "window",
        "threshold": "door doorway entrance",
        "pitch cloth felt baize": "table",
        "key keyboard": "piano",
    }.items()
    for piece in pieces.split()
}
_NEVER_ALONE = word_set("backrest base bottom handle knob leg lid surface top")
_OFTEN_ALONE = word_set("door shelf")
_USUAL_OWNERS = {"headboard": "bed", "footboard": "bed", "windowsill": "window", "threshold": "doorway"}
_WHICH_SEAT = {"middle": Part.MIDDLE, "centre": Part.MIDDLE, "center": Part.MIDDLE, "end": Part.END}


def with_wholes(words: Sequence[str], tags: Sequence[Tag], mentions: Sequence[Mention]) -> list[Mention]:
    wholes: dict[Thing, Thing] = {}  # so that a later "it" follows
    result: list[Mention] = []
    for mention in mentions:
        thing, named = mention.thing, slice(mention.start, mention.stop)
        if thing.anchors and (Tag.OF in tags[named] or "'s" in words[named]):
            whole = _named_owner(thing)
        else:
            is_new = words[mention.start - 1] in ("a", "an")
            whole = wholes.get(thing) or (None if is_new else _implied_owner(thing, result))
        if whole:
            wholes[thing] = whole
        result.append(replace(mention, thing=whole or thing))
    return result


def _named_owner(piece: Thing) -> Thing | None:
    """The dresser of "the top drawer of the dresser"."""
    owner, head = piece.anchors[0].thing, piece.noun.split()[-1]
    # A door of something else, such as a bedroom, is a landmark itself.
    is_piece = _has(owner.noun, head) if head == "door" else head in _OWNERS or head == "cushion"
    if not is_piece or owner.noun.split()[-1] in GROUNDS:
        return None
    return _in_place_of(piece, replace(owner, anchors=(*owner.anchors, *piece.anchors[1:])))


def _implied_owner(piece: Thing, earlier: Sequence[Mention]) -> Thing | None:
    """The fridge of "the fridge door", or the sofa that was named before "the backrest"."""
    label, _, head = piece.noun.rpartition(" ")
    if label and _has(label, head) and head != "pot":  # a plant pot may be empty
        return replace(piece, noun=label)
    if head in _OFTEN_ALONE or "other" in piece.modifiers or (piece.anchors and head not in _NEVER_ALONE):
        return None
    if label and label not in (*_WHICH_SEAT, "top", "bottom"):  # a window seat
        return None
    named = [mention.thing for mention in reversed(earlier) if mention.thing.noun not in (ROOM, *GROUNDS)]
    owners = [thing for thing in named if _has(thing.noun, head)] or (named if head in _NEVER_ALONE else [])
    if not owners and head in _USUAL_OWNERS:
        owners = [Thing(_USUAL_OWNERS[head])]
    return _in_place_of(piece, without_part(owners[0])) if owners else None


def _has(noun: str, piece: str) -> bool:
    return noun.endswith(_OWNERS.get(piece, ()))


def _in_place_of(piece: Thing, whole: Thing) -> Thing:
    """Keeps the part that was meant: the edge of the seat is the edge of the sofa."""
    label, _, head = piece.noun.rpartition(" ")
    part = piece.part or (_WHICH_SEAT.get(label) if head == "seat" else None)
    return replace(whole, part=part, part_anchor=piece.part_anchor)
