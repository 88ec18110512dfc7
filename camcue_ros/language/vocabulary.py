"""Words that the parsers know. A noun need not be listed to be understood, only to have its typos mended."""

from camcue_ros.language.schema import Part


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NOUNS = word_set("""
    carton cup jar jug mug pan tin tray
    aisle alcove aquarium armchair armoire backpack bag balcony banister bar barrel basin basket bath bathroom
    bathtub beanbag bed bedroom bench bicycle bidet bike bin blackboard blanket blind board boiler bookcase
    bookshelf bottle bowl box bucket buffet bunk bureau cabinet cage calendar canteen carpet cart case ceiling
    centrifuge chair chalkboard chandelier charger checkout chest clock closet coat column computer console
    container conveyor cooker cooktop cooler copier corridor cot couch counter countertop crate credenza crib
    cubicle cupboard curtain cushion desk dishwasher dispenser display dock door doorway drawer dresser drum
    dryer dumpster dustbin easel elevator entrance entry escalator exit extinguisher fan faucet fence
    fireplace floor footstool forklift fountain frame freezer fridge futon garage gate glass guitar gurney
    hall hallway hamper hatch headboard hearth heater hob hood hook houseplant incubator island jacket kettle
    keyboard kitchen kitchenette ladder lamp landing laptop lathe lectern lift light lobby locker lounge
    loveseat machine mannequin mantel mantelpiece map mat mattress microscope microwave mirror monitor
    nightstand noticeboard office ottoman oven painting pallet palm panel pantry partition patio photo
    photocopier piano picture pillar pillow pipe plant planter plate podium poster pot pouffe printer print
    projector rack radiator rail railing reception recliner refrigerator register robot room rucksack rug safe
    scale scanner screen sculpture seat settee shelf shelving shower shredder sideboard sign sink sofa speaker
    stair staircase stairway stall station statue stereo stool stove stretcher suitcase switch table tabletop
    tank tap telephone television telly terrace till toaster toilet toolbox towel trashcan treadmill tree
    trolley tub tv umbrella unit urinal vanity vase walkway wall wardrobe washbasin washer wastebasket
    wheelchair whiteboard window windowsill workbench workstation worktop
""")
# First halves of compounds, and what people do things with.
_OTHER_NOUNS = word_set("""
    bedside breakfast bulletin cardboard charging coffee conference dining dinner dishes dressing drying
    filing fire garbage ironing laundry living loading lunch meeting paper pool recycling rocking rubbish shoe
    sliding storage teeth tennis trash vending washing waste water writing
""")
SYNONYMS = {
    "telly": "television",
    "tv set": "tv",
    "loo": "toilet",
    "lavatory": "toilet",
    "settee": "sofa",
    "hob": "stove",
    "cooker": "stove",
    "tabletop": "table",
    "desktop": "desk",
    "countertop": "counter",
    "worktop": "counter",
    "pc": "computer",
    "bot": "robot",
    "stair": "stairs",
    "flooring": "floor",
    "tile": "tiled floor",
    "lino": "vinyl floor",
    **dict.fromkeys(("wood", "parquet", "laminate", "floorboard"), "wooden floor"),
    "headboard": "bed",
    "drawer unit": "chest of drawers",
}
# Things that one stands on or in, so that "its end" seldom means them.
GROUNDS = word_set("""
    aisle area carpet corridor floor flooring gap ground hall hallway kitchen mat room rug space tile walkway
    wall wood
""")
HELD = word_set("""
    book bottle bowl breakfast coat coffee cup dinner dish drink food glass hand key lunch magazine mug
    newspaper pan paper pen phone plate remote sandwich snack tea towel water
""")
WITH_CORNERS = word_set("bed bench carpet couch counter desk island mat rug sideboard sofa table workbench")
# Nouns that add nothing to their whole, as in "the top of the desk" and "a row of lockers".
PORTIONS = word_set("""
    top surface seat back bottom base length rest part section area spot stretch row line bank pair set stack
    pile group cluster piece face mouth threshold opening strip patch lot bunch
""")
NO_OBJECTS = word_set("""
    area floor gap ground space spot place point position air sun sunlight shade way thing nook junction angle
    foreground background ceiling strip patch slant diagonal quarter profile distance row line direction
""")
# Each piece of furniture, and the endings of the nouns that have one.
PIECES = {
    piece: tuple(owners.split())
    for pieces, owners in {
        "seat backrest cushion": "bench chair couch sofa stool toilet",
        "mattress headboard footboard": "bed bunk cot crib",
        "drawer": "bureau cabinet chest cupboard desk drawers dresser freezer nightstand sideboard table",
        "door": "cabinet cupboard dishwasher dryer freezer fridge machine microwave oven refrigerator",
        "shelf": "bookcase bookshelf cabinet cupboard fridge rack wardrobe",
        "screen": "computer laptop monitor television tv",
        "top": "bench counter desk stove table",
        "handle knob lid": "bin box cabinet can door drawer toilet window",
        "sill windowsill ledge pane": "window",
    }.items()
    for piece in pieces.split()
}

MODIFIERS = word_set("""
    beige black blue bright brown colorful colourful cream dark gold golden gray green grey light maroon navy
    orange pale pink purple red silver tan teal turquoise violet white yellow
    amber burgundy charcoal crimson ivory khaki lilac mustard olive scarlet
    brick ceramic chrome concrete fabric glass granite leather marble metal oak pine plastic stainless steel
    stone velvet wicker wood wooden woollen cardboard
    big bigger biggest broad circular double flat giant high huge large larger largest little long longer low
    lower massive narrow oval rectangular round short shorter single slim small smaller smallest square tall
    taller tallest thin tiny upper wide
    frosted glazed leafy shady
    bare blank closed comfy cosy cozy empty full main modern new old open plain shut soft spare sunlit sunny
    other nearest near far left right
""")
MODIFIER_SYNONYMS = {
    **dict.fromkeys(("another", "second"), "other"),
    **dict.fromkeys(("closest", "closer", "nearer", "nearby"), "nearest"),
    **dict.fromkeys(("distant", "farther", "farthest", "further", "furthest", "opposite"), "far"),
    "leftmost": "left",
    "rightmost": "right",
}
PARTS = {
    word: part
    for part, words in {
        Part.MIDDLE: "middle centre center midpoint",
        Part.END: "end head foot arm armrest tip half",
        Part.CORNER: "corner",
        Part.EDGE: "edge side border boundary rim",
        Part.FRONT: "front",
    }.items()
    for word in words.split()
}

_UP_TO_NINETEEN = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen
"""
NUMBERS = {
    **{word: value for value, word in enumerate(_UP_TO_NINETEEN.split())},
    **{
        word: 20 + 10 * at
        for at, word in enumerate(
            ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
        )
    },
    **{"dozen": 12, "couple": 2, "few": 3, "several": 4},
}
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "last": 1}
UNITS = {
    word: metres
    for metres, words in {
        1.0: "m metre metres meter meters",
        0.01: "cm centimetre centimetres centimeter centimeters",
        0.001: "mm millimetres millimeters",
        0.3048: "ft foot feet",
        0.0254: "inch inches",
        0.9144: "yard yards",
        0.7: "step steps pace paces stride strides",
    }.items()
    for word in words.split()
}

DETERMINERS = word_set("a an the my your his her our their this that these those some both each either any")
PRONOUNS = word_set("it its them they one ones")
# Words of grammar, place and looking. They carry relations, so they are never nouns and never "unused".
FUNCTION_WORDS = (
    DETERMINERS
    | PRONOUNS
    | word_set("""
    's i i'm im i've ive me myself you you're youre you've yourself he she him we us someone somebody person
    viewer observer photographer camera lens viewpoint view shot image scene sight perspective position
    am is are was were be been being has have had having do does can could would will should let let's
    and or but so then while whilst as with without where which who whose what when if there here not no
    imagine suppose pretend say please now also too very just right left only still almost nearly about around
    roughly approximately approx maybe exactly directly immediately straight slightly somewhat bit little lot
    partly mostly well really more less than hand
    at by in into inside on onto upon of off out outside to toward towards from for near nearest next beside
    alongside close closest closer adjacent against behind front back ahead forward forwards backwards before
    between midway halfway across opposite far farthest furthest away along down downward downwards up upward
    upwards over above under underneath below beneath past beyond through via within level line lined aligned
    parallel perpendicular square squarely diagonally lengthwise lengthways sideways length way direction
    stand stands standing stood sit sits sitting sat seated lie lies lying laying crouch crouches crouched
    crouching kneel kneels kneeling squat squatting perched lean leans leaning leant touching
    face faces facing faced look looks looking gaze gazes gazing stare stares staring watch watches watching
    point points pointed pointing aim aims aimed aiming directed oriented angled tilt tilts tilted tilting
    turn turns turned turning rotate rotated see sees seeing seen visible appears shows showing centred
    centered place placed put positioned located situated set mounted held keep keeping take taken
    go goes going move moved moving walk walks walked walking come comes coming came enter enters entered
    entering stepped stepping leave leaving using height degrees o'clock reach distance meets runs fills
""")
)

KNOWN_WORDS = frozenset().union(
    NOUNS, _OTHER_NOUNS, MODIFIERS, MODIFIER_SYNONYMS, PARTS, NUMBERS, UNITS, SYNONYMS, FUNCTION_WORDS
)
