"""Objects, directions and amounts in the few words of an answer."""

from collections.abc import Sequence

from camcue_ros.object_map.objects import MapObject

# Every eighth of a turn, to the left from straight ahead.
PLACES = (
    "in front of you",
    "ahead, to the left",
    "on your left",
    "behind you, to the left",
    "behind you",
    "behind you, to the right",
    "on your right",
    "ahead, to the right",
)
WAYS = (
    "straight ahead",
    "ahead, to the left",
    "turn left",
    "behind you, to the left",
    "turn around",
    "behind you, to the right",
    "turn right",
    "ahead, to the right",
)
_PERIODS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def name_of(item: MapObject, definite: bool = False) -> str:
    """The user's own name for it, or else its kind with an article."""
    if item.own_names:
        return item.own_names[0]
    is_plural = item.name.endswith("s") and not item.name.endswith("ss")
    article = "the " if definite else "" if is_plural else "an " if item.name[:1].lower() in "aeiou" else "a "
    return article + item.name


def joined(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def metres(length: float) -> str:
    return f"{length:.1f} m" if length >= 0.35 else f"{length * 100:.0f} cm"


def period(seconds: float) -> str:
    unit, length = next((each for each in _PERIODS if seconds >= 2 * each[1]), _PERIODS[-1])
    count = round(seconds / length)
    return f"{count} {unit}{'s' * (count != 1)}"
