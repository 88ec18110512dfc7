"""One plain noun phrase, such as "tall cupboards", "TV wall" or "its window end"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.language.schema import ROBOT, ROOM, WALL, Anchor, Part, Thing
from camcue_ros.language.vocabulary import (
    DETERMINERS,
    FUNCTION_WORDS,
    MODIFIER_SYNONYMS,
    MODIFIERS,
    NOUNS,
    NUMBERS,
    PARTS,
    PRONOUNS,
    SYNONYMS,
    WITH_CORNERS,
)
from camcue_ros.language.words import PUNCTUATION
from camcue_ros.object_map.names import singular

_ROBOT_WORDS = frozenset({"robot", "you", "your", "yourself", "here", "current"})
_PLACE_WORDS = frozenset({"position", "place", "spot", "location", "pose", "view", "viewpoint", "camera"})
_POINTING_WORDS = PRONOUNS | {"their", "this", "that", "there", "which", "latter"}
_NO_PARTS = {("robot", "arm"), ("robotic", "arm"), ("shower", "head")}
_FILLERS = DETERMINERS | PUNCTUATION | {"and", "or", "hand", "very", "same", "whole", "first", "last", "s"}


@dataclass(frozen=True)
class Phrase:
    """What the words say by themselves. Without `thing`, they need another phrase to be complete."""

    thing: Thing | None = None
    modifiers: tuple[str, ...] = ()  # of the part, or of "one"
    part_word: str = ""
    label: Thing | None = None  # the window of "window end"
    refers_back: bool = False
    plural: bool = False
    possessive: bool = False


def read_phrase(words: Sequence[str]) -> Phrase:
    if not words:
        return Phrase()
    if words[-1] in _ROBOT_WORDS or (words[0] in _ROBOT_WORDS and words[-1] in _PLACE_WORDS):
        return Phrase(Thing(ROBOT))
    owner = None
    if "'s" in words:
        split = words.index("'s")
        owner, words = _read_thing(words[:split]), words[split + 1 :]
    refers_back = bool(_POINTING_WORDS.intersection(words))
    words = [word for word in words if word not in _POINTING_WORDS and not _is_filler(word)]
    head = singular(words[-1]) if words else ""
    if head in PARTS and (*words[-2:-1], head) not in _NO_PARTS:
        modifiers, rest = _split_modifiers([word for word in words[:-1] if word not in PARTS])
        if rest:  # in "red sofa end", it is the sofa that is red
            placing = tuple(word for word in modifiers if word in ("near", "far", "left", "right"))
            if rest[-1].removesuffix("ed") in NOUNS:  # the carpeted end
                rest[-1] = rest[-1].removesuffix("ed")
            label = _read_thing([word for word in (*modifiers, *rest) if word not in placing])
            if label == Thing(ROOM) and PARTS[head] is Part.CORNER:
                return Phrase(label, placing, head)
            return Phrase(owner, placing, head, label, refers_back)
        return Phrase(owner, modifiers, head, None, refers_back, possessive=owner is not None)
    modifiers, rest = _split_modifiers(words)
    if not rest and (refers_back or modifiers == ("other",)):
        return Phrase(owner, modifiers, refers_back=True)
    plural = bool(words) and head != words[-1]
    thing = _read_thing(words)
    if thing and owner and owner.noun.split()[-1] in NOUNS - {ROBOT, ROOM}:  # the oven's door
        thing = replace(thing, anchors=(Anchor(owner), *thing.anchors))
    return Phrase(thing or owner, refers_back=refers_back, plural=plural)


def _is_filler(word: str) -> bool:
    return word in _FILLERS or word in NUMBERS or word.replace(".", "").isdigit()


def _split_modifiers(words: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """The leading adjectives, and the rest."""
    words = [MODIFIER_SYNONYMS.get(word, word) for word in words]
    # "L shaped" and "wood framed" are adjectives as a whole.
    count = max((at + 1 for at, word in enumerate(words[:-1]) if _is_participle(word)), default=0)
    while count < len(words) and words[count] in MODIFIERS:
        count += 1
    return tuple(words[:count]), words[count:]


def _is_participle(word: str) -> bool:
    return len(word) > 4 and word.endswith("ed") and not word.endswith(("bed", "eed")) and word not in NOUNS


def _read_thing(words: Sequence[str]) -> Thing | None:
    words = [word for word in words if not _is_filler(word) and word != "'s"]
    while words and words[-1] in FUNCTION_WORDS - {"stand", "camera", "can", "person"}:
        words.pop()
    if not words or words[-1] in MODIFIER_SYNONYMS or words[-1] == "other":
        return None
    if "of" in words:  # a chest of drawers
        modifiers, rest = _split_modifiers(words)
        return Thing(" ".join(rest), modifiers)
    owners = {"area": NOUNS, "seat": WITH_CORNERS, "top": WITH_CORNERS, "strip": WITH_CORNERS}.get(
        words[-1], frozenset()
    )
    if len(words) > 1 and words[-2] in owners:  # the kitchen area, the bench top
        words.pop()
    modifiers, rest = _split_modifiers(words[:-1])
    head = singular(words[-1])
    if head == WALL:
        rest = [word for word in rest if word not in PARTS and word not in ("back", "rear")]
        label = _read_thing(rest)
        return Thing(WALL, modifiers, (Anchor(label),) if label else ())
    noun = " ".join([*rest, SYNONYMS.get(head, head)])
    return Thing(SYNONYMS.get(noun, noun), modifiers)
