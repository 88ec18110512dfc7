"""One plain noun phrase, such as "tall cupboards", "TV wall" or "its window end"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.language import vocabulary as lexicon
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Anchor, Part, Thing
from camcue_ros.language.vocabulary import MODIFIER_SYNONYMS, NOUNS, PARTS, SYNONYMS, word_set
from camcue_ros.language.words import PUNCTUATION
from camcue_ros.object_map.names import singular

PLACING = ("near", "far", "left", "right")  # which part, as the viewer sees it
_ROBOT_WORDS = word_set("robot you your yourself here current")
_PLACE_WORDS = word_set("position place spot location pose view viewpoint camera")
_POINTING_WORDS = lexicon.PRONOUNS | word_set("their this that there which latter")
_FILLERS = lexicon.DETERMINERS | PUNCTUATION | word_set("and or hand very same whole s no more many only")
_FILLERS |= {*lexicon.NUMBERS, *lexicon.ORDINALS} - {"second"}


@dataclass(frozen=True)
class Phrase:
    """What the words say by themselves. Without `thing`, they need another phrase to be complete."""

    thing: Thing | None = None
    modifiers: tuple[str, ...] = ()  # of the part, or of "one"
    part_word: str = ""
    label: Thing | None = None  # the window of "window end"
    refers_back: bool = False
    plural: bool = False


def read_phrase(words: Sequence[str]) -> Phrase:
    if words and (words[-1] in _ROBOT_WORDS or (words[0] in _ROBOT_WORDS and words[-1] in _PLACE_WORDS)):
        return Phrase(Thing(ROBOT))
    split = words.index("'s") if "'s" in words else -1
    owner, words = _read_thing(words[: max(split, 0)]), words[split + 1 :]
    refers_back = bool(_POINTING_WORDS.intersection(words))
    words = [word for word in words if word not in _POINTING_WORDS and not _is_filler(word)]
    head = singular(words[-1]) if words else ""
    if head in PARTS and " ".join(words[-2:]) not in ("robot arm", "shower head"):
        modifiers, rest = _split_modifiers([word for word in words[:-1] if word not in PARTS])
        # In "red sofa end", it is the sofa that is red.
        label = _read_thing([word for word in (*modifiers, *rest) if word not in PLACING]) if rest else None
        if owner and PARTS[head] is Part.CORNER and owner.noun.split()[-1] not in lexicon.WITH_CORNERS:
            owner, label = Thing(ROOM), owner  # the lamp's corner
        if label == Thing(ROOM):
            owner, label = label, None
        return Phrase(owner, modifiers, head, label, refers_back)
    modifiers, rest = _split_modifiers(words)
    if not rest and (refers_back or modifiers == ("other",)):
        return Phrase(owner, modifiers, refers_back=True)
    thing = _read_thing(words)
    if thing and owner and owner.noun.split()[-1] in NOUNS - {ROBOT, ROOM}:
        thing = owner if is_piece_of(thing.noun, owner.noun) else replace(thing, anchors=(Anchor(owner),))
    return Phrase(thing or owner, refers_back=refers_back, plural=bool(words) and head != words[-1])


def is_piece_of(piece: str, whole: str) -> bool:
    """A map holds the furniture, so that stands for its drawer or its backrest."""
    return whole.endswith(lexicon.PIECES.get(piece.split()[-1], ()))


def _is_filler(word: str) -> bool:
    return word in _FILLERS or word == "'s" or word.replace(".", "").isdigit()


def _split_modifiers(words: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """The leading adjectives, and the rest."""
    words = [MODIFIER_SYNONYMS.get(word, word) for word in words]
    # "L shaped" and "wood framed" are adjectives as a whole.
    count = max((at + 1 for at, word in enumerate(words[:-1]) if _is_participle(word)), default=0)
    while count < len(words) and words[count] in lexicon.MODIFIERS:
        count += 1
    return tuple(words[:count]), words[count:]


def _is_participle(word: str) -> bool:
    return len(word) > 4 and word.endswith("ed") and not word.endswith(("bed", "eed")) and word not in NOUNS


def _read_thing(words: Sequence[str]) -> Thing | None:
    words = [word for word in words if not _is_filler(word)]
    while words and words[-1] in lexicon.FUNCTION_WORDS - {"stand", "camera", "can", "person"}:
        words.pop()
    if not words or words[-1] in MODIFIER_SYNONYMS or words[-1] == "other":
        return None
    if "of" in words:  # a chest of drawers
        modifiers, rest = _split_modifiers(words)
        return Thing(" ".join(rest), modifiers)
    if len(words) > 1 and words[-2] in NOUNS and (words[-1] == "area" or is_piece_of(words[-1], words[-2])):
        words.pop()
    modifiers, rest = _split_modifiers(words[:-1])
    head = singular(words[-1])
    if head == WALL:
        label = _read_thing([word for word in rest if word not in PARTS and word not in ("back", "rear")])
        return Thing(WALL, modifiers, (Anchor(label),) if label else ())
    noun = " ".join([*rest, SYNONYMS.get(head, head)])
    return Thing(SYNONYMS.get(noun, noun), modifiers)
