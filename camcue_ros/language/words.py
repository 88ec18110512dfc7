"""Text as people type it, to plain lower-case words with their typos mended."""

import re
import unicodedata
from functools import cache, lru_cache

from spellchecker import SpellChecker

from camcue_ros.language.vocabulary import KNOWN_WORDS, NOUNS
from camcue_ros.object_map.names import singular

PUNCTUATION = frozenset(".,")

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        ("[\u2018\u2019`]", "'"),
        ("\u00b0|\\bdegs?\\b|\\bdegree\\b", " degrees "),
        ("\\b1\u20442|\\b1/2", " half "),
        (r"\bo'? ?clock\b", " o'clock"),
        (r"(?<=\d)'(?!s)", " feet "),
        (r"(?<=\d),(?=\d\d?(?!\d))", "."),
        (r"(?<=\d)\s*[-\u2013]\s*(?=\d)", " to "),
        (r"\b(it|that|there|he|she|what|who|where)'s\b", r"\1 is"),
        (r"\b(in)(front|between)\b", r"\1 \2"),
        (r"\bw/", "with "),
        (r"\b(?:floor[- ]to[- ]ceiling|full[- ](?:height|length)(?! of))\b", "tall"),
        (r"\bthats\b", "that is"),
        (r"\btable (?:football|soccer)\b(?! table)", "foosball"),
        (r"\bt\.v\b\.?", "tv"),
        ("&", " and "),
        (r"\b3-?d\b", ""),
        (r"\s-+\s|[-=]+>|\s/\s|[\u2013\u2014\u2192:()|]", " , "),
        (r"[;!?]", " . "),
    ]
]
_WORD = re.compile(r"\d*\.\d+|\d+|let's|'s\b|[^\W\d_]+(?:'(?!s\b)[^\W\d_]+)?|[.,]")
_COMPOUNDS = {noun for noun in NOUNS if len(noun) > 6} - {"trashcan"}  # which is as right in two words
_SHORTEST_TYPO, _LONGEST_TYPO = 4, 16
_SHORT_TYPOS = {"teh": "the", "hte": "the", "adn": "and", "nxt": "next", "lft": "left", "ur": "your"}


def split_words(text: str) -> list[str]:
    """Words, numbers, "'s", "." and ",", as they are spelt."""
    text = unicodedata.normalize("NFKC", text.replace("\u00bd", " half ")).lower()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _WORD.findall(text)


def read_words(text: str) -> list[str]:
    """The words with their typos mended, and split nouns such as "fire place" joined."""
    words: list[str] = []
    for word in split_words(text):
        if words and singular(words[-1] + word) in _COMPOUNDS:
            words[-1] += word
        else:
            words.append(word)
    return [respell(word) for word in words]


@lru_cache(maxsize=4096)
def respell(word: str) -> str:
    """The known word one slip away from `word`, unless `word` is itself English."""
    if not word.isalpha() or _is_known(word) or not _SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO:
        return _SHORT_TYPOS.get(word, word)
    english = _english()
    if word in english or singular(word) in english:
        return word
    nearby = [other for other in english.edit_distance_1(word) if _is_known(other) and len(other) > 2]
    # Swapped and dropped letters are likelier slips than wrong ones.
    return max(
        nearby,
        key=lambda other: (sorted(other) == sorted(word), len(other) > len(word), english[other], other),
        default=word,
    )


def _is_known(word: str) -> bool:
    return word in KNOWN_WORDS or singular(word) in NOUNS


@cache
def _english() -> SpellChecker:
    return SpellChecker(language="en", distance=1)


def is_english(word: str) -> bool:
    """Numbers and punctuation are."""
    return not word.isalpha() or _is_known(word) or word in _english()
