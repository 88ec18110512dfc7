"""Questions that carry their own options, as in "Which is nearer? A. The sofa B. The door"."""

import re
from string import ascii_uppercase

_LEAD_IN = re.compile(r"\b(?:Options|Choices)\s*:\s*$")


def split_lettered(text: str, letter: str, mark: str) -> tuple[str, tuple[str, ...], str]:
    """The bare question, its distinct options, and the one that `letter` names. Raises ValueError.

    `mark` follows each option's letter. A question may itself speak of "point A.", so the list starts at the
    last A from which the most letters follow in order.
    """
    starts = [found.start() for found in _marker("A", mark).finditer(text)]
    markers = max((_markers(text, start, mark) for start in reversed(starts)), key=len, default=[])
    if len(markers) < 2:
        raise ValueError(f'its question lists no options as "A{mark} ... B{mark} ..."')
    ends = [*(marker.start() for marker in markers[1:]), len(text)]
    options = [text[marker.end() : end].strip(", \t\r\n") for marker, end in zip(markers, ends, strict=True)]
    named = dict(zip(ascii_uppercase, options, strict=False))
    if not (answer := named.get(letter.strip().upper())):
        raise ValueError(f"its answer is {letter!r}, and its options are {', '.join(named)}")
    question = _LEAD_IN.sub("", text[: markers[0].start()]).strip()
    return question, tuple(dict.fromkeys(filter(None, options))), answer


def _markers(text: str, start: int, mark: str) -> list[re.Match[str]]:
    markers = []
    for letter in ascii_uppercase:
        if not (found := _marker(letter, mark).search(text, start)):
            break
        markers.append(found)
        start = found.end()
    return markers


def _marker(letter: str, mark: str) -> re.Pattern[str]:
    return re.compile(rf"\b{letter}{re.escape(mark)}")
