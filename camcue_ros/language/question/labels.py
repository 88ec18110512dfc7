"""What the reader's network says: one Ask for the text, and a Slot and a Role for each word."""

from enum import Enum

from camcue_ros.language.words import read_words

QUESTION_MARK, OPTION_MARK = "?", "="  # stands before the words, and carries the Ask
_SYMBOLS = str.maketrans({"+": " or more ", "<": " less than ", ">": " more than "})


class Ask(str, Enum):
    """The kind of question."""

    WHETHER = "whether"
    WALK = "walk"  # is the way clear
    COUNT = "count"
    PARITY = "parity"
    DIVISIBLE = "divisible"
    DIVISOR = "divisor"
    MOST = "most"  # where, or of what, are there more
    WHAT = "what"
    LIST = "list"
    SUPPORT = "support"  # what is it on
    WHICH = "which"
    WHERE = "where"
    WAY = "way"
    DISTANCE = "distance"
    ELEVATION = "elevation"
    HEIGHT = "height"
    SIZE = "size"
    COLOUR = "colour"
    SHAPE = "shape"
    LAST_SEEN = "last_seen"
    ROOM = "room"
    # Only a picture decides these.
    LOOK = "look"
    LOOK_WHETHER = "look_whether"
    # Nothing does.
    UNKNOWABLE = "unknowable"
    FOLLOW_UP = "follow_up"
    SEVERAL = "several"
    FOREIGN = "foreign"
    # Not questions.
    PLACE = "place"
    REPLY = "reply"


class Slot(str, Enum):
    """The part of the program that a word belongs to."""

    PREDICATE = "P"
    SUBJECT = "S"
    CHOICES = "C"
    TURN = "T"


class Role(str, Enum):
    """The values are the corpus's tags. Those with a capital are places relative to the viewer."""

    NONE = "-"
    VIEWPOINT = "v"
    UNREAD = "x"  # bears on the answer, and has no place in a program
    # Noun phrases
    NOUN = "n"
    MODIFIER = "m"
    STATE = "state"  # a modifier that only a picture shows
    PART = "part"
    THE = "the"
    OTHER = "other"
    PRONOUN = "it"
    THING = "thing"
    PERSON = "person"
    VIEWER = "me"
    USE = "use"
    # Logic and amounts
    AND = "and"
    OR = "or"
    NOT = "not"
    NUMBER = "num"
    UP_TO = "upto"
    UNIT = "unit"
    MORE = "more"
    LESS = "less"
    AT_LEAST = "atleast"
    AT_MOST = "atmost"
    EVEN = "even"
    ODD = "odd"
    # Where something is from the viewer
    MY_LEFT = "Left"
    MY_RIGHT = "Right"
    MY_FRONT = "Front"
    MY_BACK = "Back"
    MY_CLOCK = "Clock"
    UP = "Up"
    DOWN = "Down"
    AT_HAND = "Near"
    DISTANT = "Far"
    CORNER = "Corner"
    DIRECTLY = "direct"
    ANYWHERE = "anywhere"
    SEEN = "seen"
    UNSEEN = "unseen"
    REACHED = "reach"
    UNREACHED = "unreachable"
    # Where it is from another thing
    LEFT = "left"
    RIGHT = "right"
    FRONT = "front"
    BACK = "back"
    CLOCK = "clock"
    ON = "on"
    IN = "in"
    ABOVE = "above"
    BELOW = "below"
    NEAR = "near"
    FAR = "far"
    WITH = "with"
    BETWEEN = "between"
    SAME_COLOUR = "same_colour"
    SAME_SIZE = "same_size"
    # Orders
    NEAREST = "nearest"
    FARTHEST = "farthest"
    LEFTMOST = "leftmost"
    RIGHTMOST = "rightmost"
    HIGHEST = "highest"
    LOWEST = "lowest"
    TALLEST = "tallest"
    SHORTEST = "shortest"
    BIGGEST = "biggest"
    SMALLEST = "smallest"
    LONGEST = "longest"
    FROM = "from"
    THAN = "than"
    # Replies
    YES = "yes"
    NO = "no"
    BOTH = "both"
    NEITHER = "neither"
    ABSENT = "absent"
    UNSURE = "unsure"
    WORD = "word"


LABELS = tuple(f"{kind.__name__}.{label.value}" for kind in (Ask, Slot, Role) for label in kind)
ASKS = slice(0, len(Ask))
SLOTS = slice(ASKS.stop, ASKS.stop + len(Slot))
ROLES = slice(SLOTS.stop, len(LABELS))


def question_words(text: str) -> list[str]:
    """As `read_words`, with the symbols of amounts spelt out."""
    return read_words(text.translate(_SYMBOLS))
