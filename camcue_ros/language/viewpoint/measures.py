"""Distances, heights and angles, from the few words that give them. None: the words give none."""

import re
from collections.abc import Sequence

from camcue_ros.language.vocabulary import NUMBERS, UNITS

MAX_METRES = 100.0
MAX_HEIGHT = 10.0

_ARMS_LENGTH = 0.6
_CLOSE = {"arm", "arms", "reach", "close", "closeup", "zoom", "zoomed"}
_FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4}
_HEIGHTS = {
    r"floor|ground|ankle": 0.15,
    r"knee|seat|cushion|mattress": 0.55,
    r"table|desk": 0.8,
    r"waist|hip|counter|worktop": 1.0,
    r"chest": 1.3,
    r"shoulder": 1.45,
    r"ceiling|bird|overhead|(?:above|over) (?:\w+ )?head|high": 2.3,
}
_SLIGHT = r"slight|little|\bbit\b|just|touch|\btad\b|gentl|somewhat|barely|shade|fraction|\bhair\b|smidge"
_STRONG = r"steep|sharp|\bhard\b|\bfar\b|edge|corner|extreme|margin|border|very"


def read_number(words: Sequence[str]) -> float | None:
    """Reads "1.5", "forty five", "one and a half", "half a" and "two or three"."""
    for index, word in enumerate(words):
        if word in ("or", "to"):
            low, high = read_number(words[:index]), read_number(words[index + 1 :])
            return (low + high) / 2 if low and high else low or high
    total = None
    for index, word in enumerate(words):
        if word == "point" and total is not None:
            return total + (read_number(words[index + 1 :]) or 0) / 10
        if word == "hundred":
            total = 100.0 * (total or 1)
        elif word.removesuffix("s") in _FRACTIONS and "and" not in words:
            total = _FRACTIONS[word.removesuffix("s")] * (total or 1)
        elif (value := _value(word)) is not None:
            total = (total or 0) + value
    return total


def _value(word: str) -> float | None:
    if re.fullmatch(r"[0-9]*\.?[0-9]+", word):
        return float(word)
    return _FRACTIONS.get(word, NUMBERS.get(word))


def read_metres(words: Sequence[str]) -> float | None:
    index = next((index for index, word in enumerate(words) if word in UNITS), None)
    if index is None:
        return _ARMS_LENGTH if _CLOSE & set(words) else None
    unit, rest = UNITS[words[index]], words[index + 1 :]
    count = read_number(words[:index])
    metres = unit * (count if count is not None else 3 if words[index] == "inches" else 1)
    more = read_number(rest)
    if more is not None:
        if rest[0] == "or":  # a step or two
            metres = (metres + more * unit) / 2
        elif any(word in UNITS for word in rest):
            metres += read_metres(rest) or 0
        elif more < 1:  # a metre and a half
            metres += more * unit
        else:  # five foot six, one metre twenty
            metres += more * (UNITS["inch"] if unit == UNITS["foot"] else unit / 100)
    return metres if metres <= MAX_METRES else None


def read_height(words: Sequence[str]) -> float | None:
    if any(word in UNITS for word in words):
        metres = read_metres(words)
        return metres if metres is not None and metres <= MAX_HEIGHT else None
    return next((metres for name, metres in _HEIGHTS.items() if re.search(name, " ".join(words))), None)


def read_pitch(words: Sequence[str]) -> float | None:
    """Degrees upward."""
    text = " ".join(words)
    if re.search(r"from (?:below|beneath|under)", text):
        sign = 1
    elif re.search(r"down|floor|ground|below|above|lower|dip|feet", text):
        sign = -1
    elif re.search(r"\bup|ceiling|raise", text):
        sign = 1
    else:
        return 0.0 if re.search(r"level|horizontal|flat", text) else None
    if (degrees := read_number(words)) is not None:
        return sign * min(degrees, 89.0)
    if re.search(r"straight|vertical|directly", text):
        return sign * 75.0
    return sign * (12.0 if re.search(_SLIGHT, text) else 45.0 if re.search(_STRONG, text) else 25.0)


def read_turn(words: Sequence[str]) -> float | None:
    """Degrees to the left."""
    text = " ".join(words)
    if "o'clock" in words:
        return read_bearing(words)
    side = _side(words) or (1 if re.search(r"anti|counter", text) else -1 if "clockwise" in text else 0)
    degrees = read_number(words)
    if degrees is not None and degrees < 1:  # a quarter turn, but half left
        degrees *= 360 if "turn" in words else 90
    if not side:
        return 180.0 if degrees == 180 or re.search(r"round|back|behind|other|opposite|about", text) else None
    if degrees is None:
        degrees = 15.0 if re.search(_SLIGHT, text) else 45.0 if "diagonal" in text else 90.0
    return _wrapped(side * degrees)


def read_bearing(words: Sequence[str]) -> float | None:
    """Degrees to the left of straight ahead."""
    text, side, number = " ".join(words), _side(words), read_number(words)
    if number is not None and "degrees" in words:
        return _wrapped((side or 1) * number)
    if number is not None and not side and 1 <= number <= 24:
        return _wrapped(-30.0 * number)
    if "noon" in words or (side and number == 0.5):  # half left
        return side * 45.0
    slight = re.search(_SLIGHT.replace("just|", ""), text)
    if re.search(r"behind|back|rear|^(?!.*\b(?:at|by|beside)\b).*shoulder", text):
        return side * (155.0 if slight and not re.match(_SLIGHT, text) else 135.0) if side else 180.0
    if re.search(r"ahead|front|forward|before|diagonal|opposite|across|facing|straight on$", text):
        return side * (25.0 if slight else 45.0)
    return side * (30.0 if slight else 90.0) if side else None


def read_across(words: Sequence[str]) -> float | None:
    """From -1 at the picture's left edge to 1 at its right."""
    text, side = " ".join(words), _side(words)
    central = re.search(r"cent|middle|ahead", text)
    if not side:
        return 0.0 if central else None
    if central or re.search(_SLIGHT, text):
        return -0.25 * side
    return -side * (0.85 if re.search(_STRONG, text) else 0.6)


def _side(words: Sequence[str]) -> int:
    """1 for left, -1 for right. The "right" of "right behind" is no side."""
    if re.search(r"\bleft", " ".join(words)):
        return 1
    emphasis = r"(?<!the )(?<!my )(?<!your )\bright (?=behind|in |ahead|at |before|a?round)"
    return -1 if re.search(r"\bright", re.sub(emphasis, "", " ".join(words))) else 0


def _wrapped(degrees: float) -> float:
    return 180.0 - (180.0 - degrees) % 360
