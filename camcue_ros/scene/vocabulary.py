"""Common indoor things. Any noun can be searched for; these are what it has to beat."""

from functools import cache

# One kind of thing to an entry, under its usual name first. A name may belong to several kinds.
_KINDS = """
sofa, couch, settee, loveseat; armchair, easy chair, recliner; chair, seat; office chair; stool; bench;
ottoman, footstool, pouffe; beanbag; bed, mattress; crib, cot; cushion, pillow; blanket, duvet;
table, dining table; desk, workbench, workstation; coffee table; side table, nightstand, bedside table;
counter, countertop, worktop, kitchen island; cabinet, cupboard; wardrobe, closet, cupboard;
sideboard, dresser, chest of drawers, tv stand, credenza, cabinet; shelf, bookshelf, bookcase, rack; locker;
door, doorway, entrance, exit; window, glass door; curtain, drape, blind; staircase, stair; elevator, lift;
pillar, column; railing; radiator, heater; fireplace; pipe; light switch; power outlet, socket; air conditioner;
rug, carpet, mat; lamp, floor lamp, table lamp; ceiling light, chandelier; candle; fan;
picture, painting, poster, artwork, photo; mirror; clock; whiteboard; noticeboard; sign;
potted plant, plant, houseplant, palm; plant pot, flowerpot; flower; vase; christmas tree; statue, ornament;
television, tv, screen, telly; monitor, screen, computer; laptop, computer; keyboard; printer, photocopier;
speaker; projector; telephone, phone; remote control; camera; cable;
refrigerator, fridge, freezer; stove, cooker, oven, hob; microwave; dishwasher; washing machine, dryer, washer;
sink, basin, washbasin; faucet, tap; kettle; toaster; coffee machine, coffee maker; water cooler; vending machine;
toilet; bathtub, bath; shower; towel; trash can, bin, wastebasket, rubbish bin; bucket; basket;
box, cardboard box, carton; crate; pallet; barrel; cart, trolley; ladder; toolbox; fire extinguisher;
bottle; cup, mug; bowl; plate, dish; pan, saucepan; jar, canister; tray; fruit; food; book; paper; toy;
backpack, rucksack, bag; handbag, bag; plastic bag; suitcase; coat, jacket, clothes; coat rack; shoe; umbrella;
piano; guitar; bicycle, bike; treadmill; pool table; foosball table; ball; wheelchair; vacuum cleaner; broom;
person, man, woman; dog; cat; robot; car
"""
KINDS = tuple(tuple(name.strip() for name in entry.split(",")) for entry in _KINDS.split(";"))
SURFACES = ("wall", "floor", "ceiling", "room")
BACKGROUND = (*(kind[0] for kind in KINDS), *SURFACES)

# Parts of a building have no box of their own, so they are placed by what stands in them.
_AREAS = {
    ("kitchen", "kitchenette"): ("sink", "stove", "refrigerator", "dishwasher", "microwave"),
    ("bathroom", "washroom", "restroom"): ("toilet", "bathtub", "shower"),
    ("bedroom",): ("bed", "wardrobe"),
    ("living", "lounge", "sitting", "seating"): ("sofa", "coffee table", "television"),
    ("dining",): ("dining table",),
    ("office", "study", "work"): ("desk", "monitor"),
    ("laundry", "utility"): ("washing machine",),
    ("balcony", "terrace", "patio", "garden", "outside", "outdoors", "street"): ("window",),
    ("corridor", "hall", "hallway", "passage", "aisle", "walkway", "lobby", "gap", "space", "area"): (),
    ("floor", "ground", "ceiling"): (),
}
_AREA_HEADS = ("room", "area", "zone", "space", "aisle", "corner", "side")


@cache
def synonyms(noun: str) -> tuple[str, ...]:
    """The noun, then the usual name of each kind that it names."""
    return tuple(dict.fromkeys((noun, *(kind[0] for kind in KINDS if noun in kind))))


@cache
def rivals(noun: str) -> tuple[bool, ...]:
    """Which names in BACKGROUND mean something else. Its synonyms, kinds and sorts would only split its vote."""
    heads = {name.split()[-1] for name in synonyms(noun)}
    return (
        *(not any(_same_head(name.split()[-1], head) for name in kind for head in heads) for kind in KINDS),
        *(surface not in heads for surface in SURFACES),
    )


def _same_head(first: str, second: str) -> bool:
    """Equal, or a closed compound and its head, as "armchair" and "chair" are."""
    short, long = sorted((first, second), key=len)
    return short == long or (len(short) >= 4 and len(long) >= len(short) + 3 and long.endswith(short))


def is_common(noun: str) -> bool:
    """Whether the noun, or its last word, is listed."""
    return any(noun in kind or noun.split()[-1] in kind for kind in KINDS)


def contents_of(noun: str) -> tuple[str, ...] | None:
    """What marks out the area that the noun names; None if it names an object."""
    *qualifiers, head = noun.split()
    words = [*qualifiers, head] if head in _AREA_HEADS else [head]
    for word in words:
        for names, contents in _AREAS.items():
            if word in names:
                return contents
    return None
