"""The many ways to word a question, rewritten in one small vocabulary.

The viewer is always "me" or "my". Being seen is "visible" where it is asked about, "seen" where it picks an
object out ("the lamp I can see"), and "in view" or "in frame" where it may be either.
"""

import re
from collections.abc import Sequence

from camcue_ros.language.question.rewrites import PUNCTUATION, SPELLING, WORDING, Rules
from camcue_ros.language.vocabulary import word_set

ASKING = r"(?:what|which|where|who|why|how)\b"
AUXILIARY = r"(?:is|are|am|does|do|would|will|can|could|should)\b"
_KEYWORDS = word_set("""
    which where what many colour color visible closer closest nearer nearest farther farthest further furthest
    behind front left right ahead above below between distance direction camera view hidden there relative
    clock metres meters
""")
# Real words that are one slip away from a keyword.
_NOT_SLIPS = word_set("""
    wheat man may manly closet closed close closes clover father font frond let blow bellow vie views viewer
    three were clocks metre meter colours colors cameras fronts rights distances directions
""")
_TURN = re.compile(
    r"\b(?:if|when|once|after|suppose|and) (?:me )?(?:were to |was to )?(?:turn|spin|look|rotat|glanc)\w*"
    r"(?: my head)?(?: (?:by )?(\d{1,3}) degrees)?"
    r"(?: (?:to )?(?:the |my )?(left|right|around|round|behind me|back))?(?: (?:by )?(\d{1,3}) degrees)?"
    r"(?= ,|$| (?:is|are|can|what|which|where|how|would|will|do)\b)"
)


def plain_words(text: str) -> str:
    """`text` in the small vocabulary, with its clauses parted by " , "."""
    words = rewrite(rewrite(text.lower().replace("\u2019", "'"), SPELLING), PUNCTUATION)
    return rewrite(" ".join(map(_respell, words.split())), WORDING)


def rewrite(words: str, rules: Rules) -> str:
    for pattern, replacement in rules:
        words = tidy(pattern.sub(replacement, words))
    return words


def tidy(words: str) -> str:
    """Without the spaces and commas that cutting words out leaves behind."""
    return re.sub(r"(?:, )+", ", ", " ".join(words.split())).strip(" ,")


def main_clause(words: str) -> str:
    """Without the clauses that lead up to it or trail after it."""
    clauses, opening = words.split(" , "), rf"{AUXILIARY}|(?:(?:on|in|at|to) )?{ASKING}"
    return next((clause for clause in clauses if re.match(opening, clause)), max(clauses, key=len))


def first_match(patterns: Sequence[str], words: str) -> dict[str, str]:
    """The named groups of the first pattern that is the whole of `words`; empty if none is."""
    match = next(filter(None, (re.fullmatch(pattern, words) for pattern in patterns)), None)
    return {name: text for name, text in match.groupdict().items() if text} if match else {}


def split_turn(words: str) -> tuple[float, str]:
    """The degrees to the left that "if I turn around" adds to the viewpoint, and the other words."""
    match = _TURN.search(words)
    if match is None or not (match[2] or match[1] == "180"):
        return 0.0, words
    degrees = float(match[1] or match[3] or (90 if match[2] in ("left", "right") else 180))
    return -degrees if match[2] == "right" else degrees, tidy(words.replace(match[0], " , "))


def _respell(word: str) -> str:
    """Mend a slip in one of the words that carry the question. Nouns are left to the noun parser."""
    if len(word) < 3 or word in _KEYWORDS or word in _NOT_SLIPS:
        return word
    return min((keyword for keyword in _KEYWORDS if _one_slip_apart(word, keyword)), default=word)


def _one_slip_apart(word: str, keyword: str) -> bool:
    at = next((i for i, (a, b) in enumerate(zip(word, keyword, strict=False)) if a != b), None)
    if at is None:
        return abs(len(word) - len(keyword)) == 1
    typed, meant = word[at:], keyword[at:]
    swapped = typed[:2] == meant[1::-1] and typed[2:] == meant[2:]
    # A short word with one letter changed is too often another word.
    changed = len(keyword) > 5 and typed[1:] == meant[1:]
    return at > 0 and (swapped or changed or typed == meant[1:] or typed[1:] == meant)
