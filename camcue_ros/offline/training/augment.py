"""Variations on the written viewpoints, so that the tagger learns their grammar and not their nouns."""

import random
import re
import string
from collections.abc import Iterator, Sequence

from camcue_ros.language.schema import ROBOT, ROOM, WALL
from camcue_ros.language.viewpoint.phrases import read_phrase
from camcue_ros.language.viewpoint.tagged import MAX_WORDS
from camcue_ros.language.viewpoint.tags import LINKS, NOUN_PHRASES, ROLES, Tag
from camcue_ros.language.vocabulary import GROUNDS, PARTS
from camcue_ros.language.words import PUNCTUATION
from camcue_ros.offline.training.corpus import FOLDER, Sentence, read_lines

_Run = tuple[str, Tag]
_JOINS = (".", ".", ",", ", and", "and", ". then")
_GAPS = (Tag.GAP_TO_NEXT, Tag.GAP_TO_LAST)
_LINKING = [
    *((link, Tag.BY) for link in ("by", "by", "nearest", "closest to", "that is next to", "under", "near")),
    *((link, Tag.WITH) for link in ("with", "with", "that has")),
    *((link, Tag.AWAY) for link in ("farthest from", "that faces")),
]
_MIRRORED = {"left": "right", "right": "left"}


class Augmenter:
    def __init__(self, sentences: Sequence[Sentence], seed: int) -> None:
        self._sentences = sentences
        self._random = random.Random(seed)
        kinds = (line.split(": ") for _, line in read_lines(FOLDER / "nouns.txt"))
        self._nouns: dict[str, list[str]] = {}
        for kind, nouns in kinds:
            self._nouns.setdefault(kind, []).extend(nouns.split(", "))
        groups = [line.split(", ") for _, line in read_lines(FOLDER / "rewordings.txt")]
        self._rewordings = {wording: group for group in groups for wording in group}
        longest_first = sorted(self._rewordings, key=len, reverse=True)
        self._wording = re.compile(rf"(?<!\S)(?:{'|'.join(longest_first)})(?!\S)")
        self._gaps = [text for sentence in sentences for text, tag in sentence.runs if _is_length(text, tag)]

    def vary(self, sentence: Sentence) -> tuple[list[str], list[Tag]]:
        runs = list(sentence.runs)
        if self._chance(0.25):
            runs = self._joined(runs, self._random.choice(self._sentences).runs)
        varied = Sentence(tuple(self._varied(runs)))
        pairs = list(zip(varied.words, varied.tags, strict=True))
        if self._chance(0.2):
            pairs = [pair for pair in pairs if pair[0] not in PUNCTUATION] or pairs
        if self._chance(0.05):
            pairs = [pair for pair in pairs if pair != ("the", Tag.NONE)] or pairs
        if self._chance(0.5):  # a last full stop must say nothing about the style
            pairs = pairs[:-1] or pairs if pairs[-1][0] == "." else [*pairs, (".", Tag.NONE)]
        pairs = pairs[:MAX_WORDS]
        return [self._mistyped(word) for word, _ in pairs], [tag for _, tag in pairs]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _joined(self, first: Sequence[_Run], second: Sequence[_Run]) -> list[_Run]:
        ending = "" if first[-1][0].endswith(".") else self._random.choice(_JOINS)
        return [*first, (ending, Tag.NONE), *second]

    def _varied(self, runs: Sequence[_Run]) -> Iterator[_Run]:
        role = Tag.NONE
        for at, (text, tag) in enumerate(runs):
            role = tag if tag in ROLES else role
            is_bare = tag in ROLES and not any(later in LINKS for _, later in runs[at + 1 : at + 3])
            if is_bare and _is_object(text) and self._chance(0.2):
                yield from self._elaborated(tag)
            elif tag is Tag.DIRECTION_OF_LAST and role is Tag.IN_VIEW and self._chance(0.5):
                yield self._noun("place in view"), tag
            else:
                yield self._vary_run(text, tag), tag

    def _elaborated(self, role: Tag) -> Iterator[_Run]:
        """A long way to name a thing, which must not change its role or that of the next."""
        has_part = role is not Tag.ENTERING and self._chance(0.55)
        if has_part:
            label = f"{self._noun('thing')} end" if self._chance(0.25) else self._noun("part")
            yield from [(label, role), ("of the", Tag.NONE)]
        yield self._object(role), Tag.OF if has_part else role
        if not has_part or self._chance(0.35):
            link, tag = self._random.choice(_LINKING)
            yield from [(f"{link} the", Tag.NONE), (self._object(tag), tag)]

    def _vary_run(self, text: str, tag: Tag) -> str:
        if tag is Tag.NONE:
            return self._wording.sub(self._reworded, text)
        if _is_length(text, tag):
            return self._random.choice(self._gaps) if self._chance(0.6) else text
        if tag is Tag.BODY and text in self._nouns["body"]:
            return self._noun("body")
        if tag in NOUN_PHRASES:
            return self._renamed(text, tag) if self._chance(0.65) else text
        if self._chance(0.5) and not text.startswith("right "):
            return " ".join(_MIRRORED.get(word, word) for word in text.split())
        return text

    def _reworded(self, match: re.Match[str]) -> str:
        return self._random.choice(self._rewordings[match.group()]) if self._chance(0.35) else match.group()

    def _renamed(self, text: str, tag: Tag) -> str:
        phrase, words = read_phrase(text.split()), text.split()
        if phrase.label and words[-1] in PARTS:
            return " ".join([*(word for word in words[:1] if word == "its"), self._noun("thing"), words[-1]])
        if _is_object(text):
            return self._object(tag)
        if phrase.thing and phrase.thing.noun == WALL and phrase.thing.anchors:
            return f"{self._noun('thing')} wall"
        return self._noun("area") if words[-1] in GROUNDS - {ROOM, WALL} else text

    def _object(self, tag: Tag) -> str:
        noun = self._noun({Tag.ON: "seat", Tag.ENTERING: "door"}.get(tag, self._any_kind()))
        for chance in (0.3, 0.08):
            noun = f"{self._noun('modifier')} {noun}" if self._chance(chance) else noun
        return noun

    def _any_kind(self) -> str:
        return self._random.choices(["thing", "seat", "door"], [8, 2, 1])[0]

    def _noun(self, kind: str) -> str:
        return self._random.choice(self._nouns[kind])

    def _mistyped(self, word: str) -> str:
        if len(word) < 4 or not self._chance(0.015):
            return word
        at = self._random.randrange(1, len(word) - 1)
        slips = ["", word[at] * 2, self._random.choice(string.ascii_lowercase)]
        return word[:at] + self._random.choice(slips) + word[at + 1 :]


def _is_length(text: str, tag: Tag) -> bool:
    return tag in _GAPS and not text.startswith(("close", "zoom"))


def _is_object(text: str) -> bool:
    phrase = read_phrase(text.split())
    return bool(
        phrase.thing and not phrase.part_word and phrase.thing.noun.split()[-1] not in {ROBOT, *GROUNDS}
    )
