"""Colours and lettering."""

import unicodedata
from functools import cache

from PIL import ImageFont

Colour = tuple[int, int, int]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

PAPER: Colour = (255, 255, 255)
PANEL: Colour = (243, 244, 246)
RULE: Colour = (214, 218, 224)
INK: Colour = (28, 32, 40)
MUTED: Colour = (102, 110, 124)
POSE: Colour = (222, 48, 80)
LANDMARK: Colour = (24, 92, 200)
GOAL: Colour = (14, 140, 84)
UNSURE: Colour = (208, 124, 8)


@cache
def font(size: int, bold: bool = False) -> Font:
    try:
        return ImageFont.truetype("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf", size)
    except OSError:
        return ImageFont.load_default(size)


def wrap(text: str, face: Font, width: float, max_lines: int = 1) -> list[str]:
    """Lines no wider than `width`, the last ending in dots if some text did not fit."""
    limit = 400 * max_lines  # more than can fit; the rest is not worth measuring
    printable = "".join(" " if unicodedata.category(char)[0] == "C" else char for char in text[:limit])
    rest = " ".join(printable.split())
    lines: list[str] = []
    while rest and len(lines) < max_lines:
        end = _fitting(rest, face, width)
        if end < len(rest) and len(lines) == max_lines - 1:
            return [*lines, rest[: _fitting(rest, face, width - face.getlength("..."))].rstrip() + "..."]
        if end < len(rest) and " " in rest[: end + 1]:
            end = rest.rindex(" ", 0, end + 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def _fitting(text: str, face: Font, width: float) -> int:
    """How many leading characters fit; at least one."""
    low, high = 1, min(len(text), 200)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if face.getlength(text[:middle]) <= width else (low, middle - 1)
    return low
