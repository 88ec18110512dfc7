"""Whether a noun that someone says means an object's name."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from camcue_ros.object_map.kinds import BROAD, COLLECTIVES, FREQUENCY, HEADS, Stance, classes_of, stance_of

_IRREGULAR_PLURALS = {
    "shelves": "shelf",
    "knives": "knife",
    "leaves": "leaf",
    "people": "person",
    "mice": "mouse",
}
_NOT_PLURAL = ("ss", "us", "is", "canvas", "lens", "gas", "stairs", "clothes", "christmas", "series", "news")
_ENDS_IN_E = ("movie", "cookie", "hoodie", "tie", "pie", "niche")
_DETERMINERS = ("the", "a", "an", "my", "our")
_MINIATURE = ("toy ", "doll ", "model ", "dog ", "cat ", "pet ")  # a dog bed is no bed, nor a toy car a car
# Compounds that are no sort of their last word, and are often written in two.
_NO_SORTS = ("beanbag", "dustpan", "earphone", "flowerbed", "headphone", "hotdog", "keyboard", "licenseplate")
_SEATS = ("beanbag", "bench", "chair", "ottoman", "seat", "sofa", "stool", "toilet", "armchair", "pew")
# Other words for common things, which a detector need not be asked about.
_SYNONYMS = """
    trash can, garbage can, trash bin, garbage bin, waste bin, dustbin, waste basket, rubbish can, litter bin;
    printer, copier, copy machine; armchair, sofa chair, lounge chair; side table, end table; bathtub, tub;
    ottoman, footrest; blackboard, chalkboard; file cabinet, filing cabinet; noticeboard, bulletin board;
    staircase, stairs, stairway; hamper, laundry basket, laundry hamper; coat, clothing; suitcase, luggage;
    ping pong table, table tennis table; podium, lectern; handbag, purse; computer tower, pc, computer case;
    dryer, clothes dryer; vanity, bathroom vanity; pool table, billiard table; stool, barstool;
    dining table, dinner table
"""
# Things that people call by one another's names.
_KIN = """
    table, desk, counter, side table, workbench; chair, armchair, stool, sofa, bench, ottoman; sofa, coach;
    cabinet, sideboard, wardrobe, side table, drawer, shelf, vanity, locker; sink, vanity; shelf, book;
    counter, cabinet, vanity, bar, ledge; whiteboard, blackboard, noticeboard, board; lamp, light;
    door, doorframe, opening; window, windowsill, curtain; trash can, recycling bin, trash, basket, bucket;
    box, container, crate, storage bin, case; monitor, television, laptop, computer tower, keyboard;
    shower, bathtub; plant, flower, plant pot; picture, decoration, sign; backpack, suitcase, handbag;
    washing machine, dryer; kettle, coffee machine; towel, paper towel dispenser, hand dryer;
    bed, sofa bed, blanket; toilet, urinal; microwave, toaster oven
"""


@dataclass(frozen=True)
class NameFit:
    """How likely a noun is to mean an object, for each way that it can relate to the object's name."""

    same: float = 1.0  # or a synonym: "couch" for a sofa
    general: float = 1.0  # "chair" for an office chair
    specific: float = 0.7  # "floor rug" for a rug
    broad: float = 0.45  # "backpack" for a bag
    sibling: float = 0.3  # "dining chair" for an office chair
    kin: float = 0.25  # "desk" for a table, "shower" for a shower curtain


FIT = NameFit()


def singular(word: str) -> str:
    for plural, one in _IRREGULAR_PLURALS.items():
        if word.endswith(plural):
            return word.removesuffix(plural) + one
    if len(word) < 3 or not word.endswith("s") or word.endswith(_NOT_PLURAL) or word == "its":
        return word
    if word[:-1] in _ENDS_IN_E:
        return word[:-1]
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("ches", "shes", "sses", "xes")) else word[:-1]


@lru_cache(4096)
def plain_name(name: str) -> str:
    """ "The Kitchen_Cabinets 2" is "kitchen cabinet"."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())
    while len(words) > 1 and words[0] in _DETERMINERS:
        words.pop(0)
    while len(words) > 1 and words[-1].isdigit():
        words.pop()
    return " ".join([*words[:-1], *map(singular, words[-1:])])


@lru_cache(65536)
def name_fit(noun: str, name: str) -> float:
    """One of FIT's values, or 0."""
    noun, name = plain_name(noun), plain_name(name)
    if _meanings(noun) & _identities(name):
        return FIT.same
    if _meanings(noun) & _generals(name):
        return FIT.general
    if any(name_fit(member, name) >= FIT.general for member in COLLECTIVES.get(noun, ())):
        return FIT.general
    if _meanings(noun) & _meanings(name):
        return FIT.broad
    # A "school bag" may be a backpack. A handbag is a kind of its own, and is only a bag.
    if (_generals(noun) if classes_of(noun) else _heads(noun)) & _identities(name):
        # Nobody lists a wheelchair as a plain chair.
        return FIT.sibling if FREQUENCY.get(noun, 0) < 0 else FIT.specific
    ours, theirs = (_meanings(each) | _heads(each) for each in (noun, name))
    if ours & theirs:
        return FIT.sibling
    are_kin = any(group & ours and group & theirs for group in _groups(_KIN))
    return FIT.kin if are_kin or name.startswith(f"{noun} ") or noun.startswith(f"{name} ") else 0.0


def ends_in(name: str, heads: Collection[str]) -> bool:
    """Whether the name's last word is one of `heads`, or a known compound of one."""
    last = plain_name(name).rpartition(" ")[2]
    return last in heads or HEADS.get(last) in heads


@lru_cache(4096)
def is_seat(name: str) -> bool:
    """Whether someone who is on it is sitting, and faces as it does."""
    name = plain_name(name)
    is_stood_on = name.endswith(("step stool", "workbench"))
    return not is_stood_on and not (_meanings(name) | _heads(name)).isdisjoint(_SEATS)


@lru_cache(2)
def _groups(table: str) -> list[set[str]]:
    return [{"".join(name.split()) for name in group.split(",")} for group in table.split(";")]


@lru_cache(4096)
def _meanings(name: str) -> set[str]:
    """What someone who says it may mean: a backpack or a handbag, for "bag"."""
    return _with_synonyms([name, *(each.names[0] for each in classes_of(name))])


@lru_cache(4096)
def _identities(name: str) -> set[str]:
    """What a thing of that name surely is: a sofa, for "couch", and only a bag for "bag"."""
    return _with_synonyms([name]) if name in BROAD else _meanings(name)


@lru_cache(4096)
def _heads(name: str) -> set[str]:
    """What it may be a sort of."""
    return set().union(*map(_meanings, _head_words(name)))


@lru_cache(4096)
def _generals(name: str) -> set[str]:
    """What it surely is a sort of. A plastic bag is a bag, and no backpack."""
    return set().union(*map(_identities, _head_words(name)))


def _head_words(name: str) -> list[str]:
    """The words that it ends in: "chair" for "office chair" and for "armchair"."""
    if name.startswith(_MINIATURE) and stance_of(name) is Stance.STANDING:
        return []
    if name.replace(" ", "") in _NO_SORTS:
        return []
    kinds = () if name in BROAD else classes_of(name)
    heads = []
    for words in map(str.split, (name, *(each.names[0] for each in kinds))):
        heads += [" ".join(words[start:]) for start in range(1, len(words))]
        heads += [HEADS[last] for last in words[-1:] if last in HEADS]
    return heads


def _with_synonyms(names: Iterable[str]) -> set[str]:
    joined = {name.replace(" ", "") for name in names}
    return joined.union(*(group for group in _groups(_SYNONYMS) if group & joined))
