"""Counts and distances, as questions and options give them: "none", "3 or more", "under half a metre"."""

import re

from camcue_ros.language.question.schema import Span

_NAMES = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty
""".split()  # noqa: SIM905
_METRES_IN = {
    r"cm|centimet(?:re|er)s?": 0.01,
    r"m|met(?:re|er)s?": 1.0,
    r"ft|foot|feet": 0.3048,
    r"inch(?:es)?": 0.0254,
    r"yards?": 0.9144,
    r"steps?|paces?": 0.7,
}
NUMBER = rf"(?:\d+(?:\.\d+)?|{'|'.join(_NAMES[::-1])})"
UNIT = rf"(?:{'|'.join(_METRES_IN)})\b"
_IDIOMS = (
    (r"\b(?:none|no(?! more| less| fewer)|nothing|not any|not one)\b", "0"),
    (r"\b(?:a )?(?:pair|couple)\b|\bboth\b", "2"),
    (r"\b(?:a )?single\b", "1"),
    (r"\b(?:several|many|a few|lots|a lot)\b", "3 or more"),
    (r"\bmultiple\b", "2 or more"),
    (r"\bhalf an?\b", "0.5"),
    (rf"\ban?(?= {UNIT})", "1"),
    (r"(?<=\d) , (?=\d)", "."),
    (r"\bno more than\b|\bup to\b", "at most"),
    (r"\bno (?:less|fewer) than\b", "at least"),
)


def read_count(words: str) -> Span | None:
    return _read_span(words, step=1.0)


def read_metres(words: str) -> Span | None:
    words = _with_digits(words)
    units = [metres for unit, metres in _METRES_IN.items() if re.search(rf"\d ?(?:{unit})\b", words)]
    span = _read_span(words, step=0.0)
    if span is None or not units:
        return span
    return Span(span.low * units[0], span.high * units[-1])


def _with_digits(words: str) -> str:
    for pattern, replacement in _IDIOMS:
        words = re.sub(pattern, replacement, words)
    words = " ".join(str(_NAMES.index(word)) if word in _NAMES else word for word in words.split())
    return re.sub(r"(\d+)((?: [a-z]+)?) and a half", r"\1.5\2", words)


def _read_span(words: str, step: float) -> Span | None:
    """`step` is how much "more than" adds."""
    words = _with_digits(words)
    numbers = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", words)]
    if len(numbers) != 1:
        return Span(numbers[0], numbers[1]) if len(numbers) == 2 else None
    [number] = numbers
    if re.search(r"\bor (?:more|over|above|farther)|\bat least|\+", words):
        return Span(number)
    if re.search(r"\bor (?:fewer|less|under)|\bat most|\bwithin", words):
        return Span(0.0, number)
    if re.search(r"\b(?:more|farther|greater|over|above|beyond)\b|>", words):
        return Span(number + step)
    if re.search(r"\b(?:fewer|less|nearer|under|below)\b|<", words):
        return Span(0.0, number - step)
    return Span(number, number)
