"""Common indoor things. Any noun can be searched for; these are what it has to beat."""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache


class Stance(Enum):
    STANDING = "on the floor"
    FLAT = "flat on the floor"
    IN_WALL = "in or on a wall"
    ANYWHERE = "anywhere"


@dataclass(frozen=True)
class ObjectClass:
    names: tuple[str, ...]  # the usual one first; a name may belong to several kinds
    stance: Stance
    size: float  # its longest side, very roughly, in metres


_TABLE = {
    (
        Stance.STANDING,
        2.0,
    ): """sofa, couch, settee, loveseat, love seat, futon; bed, mattress; table; dining table;
        counter, countertop, worktop, kitchen island; wardrobe, closet; staircase, stair; pillar, column;
        pool table; treadmill; car""",
    (Stance.STANDING, 1.5): """desk, workbench, workstation; bench; crib, cot; piano; bicycle, bike;
        sideboard, dresser, chest of drawers, tv stand, credenza, cabinet, tv unit, media unit;
        refrigerator, fridge, freezer;
        vending machine; bathtub, bath; fireplace, fire; foosball table, table football, foosball,
        football table; floor lamp, standard lamp, standing lamp; coat rack; ladder; pallet;
        christmas tree""",
    (Stance.STANDING, 0.9): """armchair, easy chair, recliner; chair, seat; office chair; beanbag; wheelchair;
        coffee table; stove, cooker, oven, hob; dishwasher; washing machine, dryer, washer; water cooler;
        toilet; barrel; cart, trolley""",
    (Stance.STANDING, 0.6): "stool; ottoman, footstool, pouffe; side table, nightstand, bedside table",
    (Stance.FLAT, 2.0): "rug, carpet, mat",
    (Stance.IN_WALL, 1.8): """door, doorway, entrance, exit, glass door;
        window, glass door; curtain, drape, blind;
        elevator, lift; whiteboard""",
    (Stance.IN_WALL, 0.9): """picture, painting, poster, artwork, photo, photograph, print, portrait, canvas;
        mirror; noticeboard; radiator, heater""",
    (Stance.IN_WALL, 0.3): "clock; sign; light switch; power outlet, socket",
    (Stance.ANYWHERE, 1.4): """cabinet, cupboard; shelf, bookshelf, bookcase, rack; locker; railing; shower;
        pipe; blanket, duvet; person, man, woman""",
    (
        Stance.ANYWHERE,
        0.9,
    ): """lamp, table lamp; potted plant, plant, houseplant, pot plant, palm; guitar; broom;
        television, tv, screen, telly; air conditioner; coat, jacket, clothes; vacuum cleaner; robot""",
    (Stance.ANYWHERE, 0.5): """cushion, pillow; ceiling light, chandelier; fan; plant pot, flowerpot; towel;
        monitor, screen, computer; printer, photocopier; microwave; sink, basin, washbasin; bucket; basket;
        coffee machine, coffee maker; trash can, bin, wastebasket, rubbish bin; box, cardboard box, carton;
        crate; toolbox; fire extinguisher; backpack, rucksack, bag; plastic bag; suitcase; umbrella;
        dog; cat""",
    (Stance.ANYWHERE, 0.3): """candle; flower; vase; statue, ornament; laptop, computer; keyboard; speaker;
        projector; cable; faucet, tap; kettle; toaster; bottle; bowl; plate, dish; pan, saucepan; tray;
        jar, canister; fruit; food; book; paper; toy; handbag, bag; shoe; ball""",
    (Stance.ANYWHERE, 0.15): "cup, mug; telephone, phone; remote control; camera",
}
CLASSES = tuple(
    ObjectClass(tuple(name.strip() for name in entry.split(",")), stance, size)
    for (stance, size), entries in _TABLE.items()
    for entry in entries.split(";")
)
SURFACES = ("wall", "floor", "ceiling", "room")
BACKGROUND = (*(kind.names[0] for kind in CLASSES), *SURFACES)

CORRIDORS = ("corridor", "hall", "hallway", "passage", "passageway")
# Parts of a building have no box of their own, so they are placed by what stands in them.
_AREAS = {
    ("kitchen", "kitchenette"): ("sink", "stove", "refrigerator", "dishwasher", "microwave"),
    ("bathroom", "washroom", "restroom"): ("toilet", "bathtub", "shower"),
    ("bedroom",): ("bed", "wardrobe"),
    ("living", "lounge", "sitting", "seating"): ("sofa", "coffee table", "television"),
    ("dining",): ("dining table",),
    ("office", "study", "work"): ("desk", "monitor"),
    ("laundry", "utility"): ("washing machine",),
    CORRIDORS: (),
    ("aisle", "gangway", "walkway", "path", "pathway", "lane", "lobby", "gap", "space", "area"): (),
    ("floor", "ground", "ceiling"): (),
}
# How likely a gap in a wall is to be meant by each word.
OPENINGS = {"doorway": 0.99, "opening": 0.99, "archway": 0.99, "entrance": 0.9, "exit": 0.9, "door": 0.5}
_AREA_HEADS = ("room", "area", "zone", "space", "aisle", "corner", "side")


@lru_cache(1024)
def synonyms(noun: str) -> tuple[str, ...]:
    """The noun, then the usual name of each kind that it names."""
    return tuple(dict.fromkeys((noun, *(kind.names[0] for kind in classes_of(noun)))))


@lru_cache(1024)
def rivals(noun: str) -> tuple[bool, ...]:
    """Which names in BACKGROUND mean something else. Its synonyms and kin would only split its vote."""
    own = synonyms(head_of(noun) or noun)
    return (
        *(not any(_are_kin(name, mine) for name in kind.names for mine in own) for kind in CLASSES),
        *(surface != noun.split()[-1] for surface in SURFACES),
    )


def _are_kin(first: str, second: str) -> bool:
    """Equal, or one is a sort of the other: "armchair" or "office chair", and "chair"."""
    short, long = sorted((first, second), key=len)
    return short == long or (len(short) >= 4 and len(long) >= len(short) + 3 and long.endswith(short))


@lru_cache(1024)
def classes_of(noun: str) -> tuple[ObjectClass, ...]:
    """The kinds that list the noun; none for one that is not common."""
    return tuple(kind for kind in CLASSES if noun in kind.names)


def head_of(noun: str) -> str | None:
    """The common noun that an unlisted compound, such as "film poster", is a sort of."""
    words = noun.split()
    tails = (" ".join(words[start:]) for start in range(1, len(words)))
    return None if classes_of(noun) else next((tail for tail in tails if classes_of(tail)), None)


def stance_of(noun: str) -> Stance:
    """A compound stands as its head does."""
    stances = {kind.stance for kind in classes_of(head_of(noun) or noun)}
    return stances.pop() if len(stances) == 1 else Stance.ANYWHERE


def is_door(noun: str) -> bool:
    """Whether people walk through it."""
    return any(kind.names[0] == "door" for kind in classes_of(head_of(noun) or noun))


def seen_as(noun: str) -> str:
    """A picture is one whatever it shows."""
    head = head_of(noun)
    return head if head and "picture" in synonyms(head) else noun


def nouns_to_detect(noun: str) -> tuple[str, ...]:
    """What the detector must look for to find it. The floor plan gives walls and rooms."""
    contents = contents_of(noun)
    return () if noun in (*SURFACES, "robot") else (seen_as(noun),) if contents is None else contents


def contents_of(noun: str) -> tuple[str, ...] | None:
    """What marks out the area that the noun names; None if it names an object."""
    *qualifiers, head = noun.split()
    words = [*qualifiers, head] if head in _AREA_HEADS else [head]
    for word in words:
        for names, contents in _AREAS.items():
            if word in names:
                return contents
    return None
