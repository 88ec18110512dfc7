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


_TABLE = {
    Stance.STANDING: """sofa, couch, settee, loveseat, love seat, futon; bed, mattress; table;
        dining table; counter, countertop, worktop, kitchen island; wardrobe, closet; staircase, stair;
        pillar, column; pool table; treadmill; car; desk, workbench, workstation; bench; crib, cot;
        piano; bicycle, bike;
        sideboard, dresser, chest of drawers, tv stand, credenza, cabinet, tv unit, media unit;
        refrigerator, fridge, freezer; vending machine; bathtub, bath; fireplace, fire;
        foosball table, table football, foosball, football table;
        floor lamp, standard lamp, standing lamp; coat rack; ladder; pallet; christmas tree;
        armchair, easy chair, recliner; chair, seat; office chair; beanbag; wheelchair; coffee table;
        stove, cooker, oven, hob; dishwasher; washing machine, dryer, washer; water cooler; toilet;
        barrel; cart, trolley; stool; ottoman, footstool, pouffe; side table, nightstand, bedside table""",
    Stance.FLAT: """rug, carpet, mat""",
    Stance.IN_WALL: """door, doorway, entrance, exit; window; curtain, drape, blind; elevator, lift;
        whiteboard; picture, painting, poster, artwork, photo, photograph, print, portrait, canvas;
        mirror; noticeboard; radiator, heater; clock; sign; light switch; power outlet, socket""",
    Stance.ANYWHERE: """cabinet, cupboard; shelf, bookshelf, bookcase, rack; locker; railing; shower;
        pipe; blanket, duvet; person, man, woman; lamp, table lamp;
        potted plant, plant, houseplant, pot plant, palm; guitar; broom; television, tv, screen, telly;
        air conditioner; coat, jacket, clothes; vacuum cleaner; robot; cushion, pillow;
        ceiling light, chandelier; fan; plant pot, flowerpot; towel; monitor, screen, computer;
        printer, photocopier; microwave; sink, basin, washbasin; bucket; basket;
        coffee machine, coffee maker; trash can, bin, wastebasket, rubbish bin;
        box, cardboard box, carton; crate; toolbox; fire extinguisher; backpack, rucksack, bag;
        plastic bag; suitcase; umbrella; dog; cat; candle; flower; vase; statue, ornament;
        laptop, computer; keyboard; speaker; projector; cable; faucet, tap; kettle; toaster; bottle;
        bowl; plate, dish; pan, saucepan; tray; jar, canister; fruit; food; book; paper; toy;
        handbag, bag; shoe; ball; cup, mug; telephone, phone; remote control, remote, tv remote; camera""",
}
CLASSES = tuple(
    ObjectClass(tuple(name.strip() for name in entry.split(",")), stance)
    for stance, entries in _TABLE.items()
    for entry in entries.split(";")
)
SURFACES = ("wall", "floor", "ceiling", "room")
COMMON_NAMES = (*(kind.names[0] for kind in CLASSES), *SURFACES)
# Models are shown these as well, since they look unlike the usual name, or are better known.
_OTHER_LOOKS = {
    "sofa": "couch",
    "counter": "countertop",
    "sideboard": "chest of drawers, tv stand",
    "stove": "oven",
    "side table": "nightstand",
    "door": "glass door",
    "picture": "painting, poster, advertising poster, banner on a wall",
    "cabinet": "cupboard, kitchen cabinet, storage cabinet",
    "shelf": "bookshelf",
    "lamp": "table lamp",
    "potted plant": "houseplant",
    "cushion": "pillow",
    "ceiling light": "chandelier",
    "coffee machine": "coffee maker",
    "microwave": "microwave oven",
    "box": "cardboard box",
    "crate": "plastic crate",
    "cup": "mug",
    "telephone": "phone",
    "rug": "area rug, carpet",
    "wall": "blank wall, corner of a wall",
}
# Each with the common name that it speaks for, which all come first.
PROMPTS = {name: name for name in COMMON_NAMES} | {
    look: name for name, looks in _OTHER_LOOKS.items() for look in looks.split(", ")
}
# One box may hold a thing of each side: a vessel and what fills it, or one thing under two names.
_COMPATIBLE = (
    ("basket, bowl, plate, tray, crate", "fruit, food"),
    ("fruit", "food"),
    ("potted plant, flower", "potted plant, flower, plant pot"),
    ("flower", "vase"),
    ("desk", "table"),
    ("lamp", "ceiling light"),
    ("box", "crate"),
    ("basket", "bowl, crate"),
    ("cabinet", "sideboard, wardrobe, locker, counter"),
    ("picture", "noticeboard, sign"),
    ("backpack", "handbag"),
    ("keyboard", "piano"),
    ("glass door, balcony door, patio door, french door, sliding door", "window"),
)
# What fills a vessel. An entry that is both is listed as the vessel.
FILLINGS = ("fruit", "food")
_USUAL = """door, window, chair, table, desk, sofa, cabinet, shelf, picture, lamp, potted plant, cushion,
    curtain, rug, box, counter"""
_RARE = """piano, treadmill, pool table, car, vending machine, bicycle, christmas tree, guitar, wheelchair,
    crib, barrel, pallet, elevator, robot, dog, cat, fireplace, water cooler, statue, projector"""
# In log odds, how much likelier than most things each is to be in some room.
FREQUENCY = {
    name.strip(): odds for names, odds in ((_USUAL, 0.5), (_RARE, -1.0)) for name in names.split(",")
}
_OPENWORK = ("potted plant", "flower", "floor lamp", "coat rack", "ladder", "bicycle", "railing", "fan")
_BUILT_IN = (
    *("cabinet", "wardrobe", "locker", "refrigerator", "dishwasher", "stove", "microwave", "fireplace"),
    *("television", "paper"),
)
# Names with many sorts, each with a word of its own. A violin looks like a guitar, and is not one.
CATEGORIES = (
    *("potted plant", "flower", "fruit", "food", "toy", "box", "crate", "basket", "trash can", "book"),
    *("shoe", "coat", "bottle", "jar", "cup", "telephone"),
)
# Words for many kinds of thing, none of which is called so.
COLLECTIVES = {
    word: tuple(" ".join(members.split()).split(", "))
    for word, members in {
        "container": "box, crate, basket, bucket, bowl, jar, bottle, trash can, toolbox",
        "appliance": """refrigerator, stove, oven, microwave, dishwasher, washing machine, dryer, kettle,
            toaster, coffee machine""",
        "device": "television, monitor, laptop, telephone, printer, speaker, projector",
        "furniture": "sofa, chair, stool, bench, table, desk, bed, cabinet, shelf, wardrobe, dresser",
    }.items()
}
# Things that stand together, and seldom among those of another group.
COMPANIES = (
    (
        "sink",
        "faucet",
        "counter",
        "stove",
        "refrigerator",
        "dishwasher",
        "microwave",
        "coffee machine",
        "kettle",
    ),
    ("sink", "faucet", "counter", "toilet", "bathtub", "shower", "towel", "mirror", "washing machine"),
    ("sofa", "armchair", "coffee table", "television", "fireplace", "piano", "bed", "side table", "wardrobe"),
)
# Compounds that are written as one word, under what they are a sort of. Letters do not tell: headphones are
# no phone, and a vegetable is no table.
_SORTS = {
    "bag": "handbag schoolbag shoulderbag",
    "ball": "baseball basketball football softball volleyball",
    "basin": "handbasin washbasin",
    "basket": "breadbasket wastebasket",
    "bed": "bunkbed daybed sofabed",
    "bench": "workbench",
    "board": "blackboard chalkboard noticeboard whiteboard",
    "book": "cookbook guidebook handbook notebook sketchbook storybook textbook workbook",
    "bottle": "waterbottle",
    "bowl": "fishbowl",
    "box": "lunchbox shoebox toolbox toybox",
    "brush": "hairbrush paintbrush toothbrush",
    "can": "trashcan",
    "chair": "armchair deckchair highchair wheelchair",
    "coat": "overcoat raincoat",
    "cup": "teacup",
    "fruit": "grapefruit",
    "flower": "sunflower wildflower",
    "lamp": "desklamp floorlamp sunlamp tablelamp",
    "mat": "bathmat doormat",
    "paper": "newspaper notepaper",
    "phone": "cellphone iphone smartphone telephone",
    "plant": "houseplant",
    "pot": "coffeepot flowerpot teapot",
    "screen": "flatscreen touchscreen",
    "shelf": "bookshelf",
    "speaker": "loudspeaker",
    "stool": "barstool footstool stepstool",
    "table": "coffeetable endtable sidetable worktable",
    "towel": "dishtowel",
}
HEADS = {compound: head for head, compounds in _SORTS.items() for compound in compounds.split()}
# Words that cover a kind which lists them, and other things too. A backpack is a bag, but a bag may be none.
BROAD = ("bag", "computer", "dish", "dryer", "heater", "mat", "rack", "screen")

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
def generals_of(noun: str) -> frozenset[str]:
    """The common names that it is a sort of: "chair" for "armchair", and for "office chair"."""
    if head := head_of(noun):
        return frozenset(
            name for kind in classes_of(head) for name in (kind.names[0], *generals_of(kind.names[0]))
        )
    forms = {noun, *(name for kind in classes_of(noun) if kind.names[0] == noun for name in kind.names)}
    heads = {HEADS.get(noun, noun), *(form.split()[-1] for form in forms)}
    return frozenset(heads.intersection(COMMON_NAMES) - {noun})


@lru_cache(1024)
def compatible_with(noun: str) -> frozenset[str]:
    """The common names, its kin aside, that may be true of the same box."""
    words = {noun, *noun.split(), *generals_of(noun)}
    pairs = [
        (one.split(", "), other.split(", ")) for pair in _COMPATIBLE for one, other in (pair, pair[::-1])
    ]
    return frozenset(name for ones, others in pairs if words.intersection(ones) for name in others)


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


def has_top(noun: str) -> bool:
    """Whether it is a table of some sort, whose level top spans all of it."""
    return not {noun, *generals_of(noun)}.isdisjoint(("table", "desk"))


def has_room(noun: str) -> bool:
    """Whether other furniture may stand within its box: under it, or built into it."""
    return has_top(noun) or not set(synonyms(noun)).isdisjoint(("counter", "staircase", "piano"))


def is_bulky(noun: str) -> bool:
    """Whether it is a common thing in which a depth sensor never finds one flat, upright face."""
    kinds = classes_of(noun)
    if reflects(noun):
        return True
    return bool(kinds) and all(k.stance is not Stance.IN_WALL and k.names[0] not in _BUILT_IN for k in kinds)


def reflects(noun: str) -> bool:
    """Whether a depth sensor measures what it reflects, and not the thing itself."""
    return "mirror" in synonyms(head_of(noun) or noun)


def is_openwork(noun: str) -> bool:
    """Whether most of a box around it may show what is behind it."""
    return not {*synonyms(noun), *generals_of(noun)}.isdisjoint(_OPENWORK)


def is_see_through(noun: str) -> bool:
    """Whether a camera may look through it, or see something else in it each time, while it is there."""
    names = {kind.names[0] for kind in classes_of(head_of(noun) or noun)}
    return not names.isdisjoint(("door", "window", "curtain", "elevator", "mirror"))


def shows_things(noun: str) -> bool:
    """Whether a camera sees things in its face that are not there."""
    return not set(synonyms(noun)).isdisjoint(("picture", "mirror", "television", "monitor"))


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
    return (
        ()
        if noun in (*SURFACES, *COLLECTIVES, "robot")
        else (seen_as(noun),)
        if contents is None
        else contents
    )


def contents_of(noun: str) -> tuple[str, ...] | None:
    """What marks out the area that the noun names; None if it names an object."""
    *qualifiers, head = noun.split()
    words = [*qualifiers, head] if head in _AREA_HEADS else [head]
    for word in words:
        for names, contents in _AREAS.items():
            if word in names:
                return contents
    return None
