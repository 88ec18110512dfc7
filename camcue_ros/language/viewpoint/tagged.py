"""The parser for a CPU: a small trained model tags the words, with the rules' tags as its hints."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from camcue_ros.errors import CheckpointError
from camcue_ros.geometry.arrays import Array
from camcue_ros.language.schema import Description
from camcue_ros.language.viewpoint import rules
from camcue_ros.language.viewpoint.decoding import decode
from camcue_ros.language.viewpoint.tags import NOUN_PHRASES, Tag
from camcue_ros.language.vocabulary import DETERMINERS, FUNCTION_WORDS, HELD, NOUNS, word_set
from camcue_ros.language.words import PUNCTUATION, read_words
from camcue_ros.object_map.names import singular

if TYPE_CHECKING:
    from camcue_ros.models.tagger import Tagger

SHIPPED = Path(__file__).parent / "adapter"
MAX_WORDS = 100  # at a time, which the encoder always has room for

_KINDS = (NOUN_PHRASES, {Tag.GAP_TO_NEXT, Tag.GAP_TO_LAST}, {Tag.DIRECTION_OF_NEXT, Tag.DIRECTION_OF_LAST})
_SPLIT_COST = 4.0  # in nats: neighbouring words of one kind are nearly always one phrase
_OMISSION_COST = 5.0  # furniture is seldom named for nothing, but unfamiliar wording makes the model drop it
_LANDMARKS = NOUNS - HELD - word_set("ceiling floor frame light photo picture print robot room wheelchair")


class TaggerParser:
    """Loads on first use."""

    name = "tagger"

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._folder = folder

    def parse(self, text: str) -> Description:
        words = read_words(text)
        return decode(words, self.tag_words(words))

    def tag_words(self, words: Sequence[str]) -> list[Tag]:
        return [tag for passage in _passages(words) for tag in self.tag_batch([passage])[0]]

    def tag_batch(self, passages: Sequence[Sequence[str]]) -> list[list[Tag]]:
        """Each of 1 to MAX_WORDS words."""
        tags, tagged = self._tags, []
        costs = np.array([[_change_cost(before, after) for after in tags] for before in tags])
        by_rules = [rules.tag_words(passage) for passage in passages]
        hints = [[tags.index(tag if tag in tags else Tag.NONE) for tag in row] for row in by_rules]
        for passage, row, scores in zip(passages, by_rules, self._model.score(passages, hints), strict=True):
            scores[_landmark_nouns(passage), tags.index(Tag.NONE)] -= _OMISSION_COST
            # The rules give any tag that is newer than a user's tagger.
            path = zip(_best_path(scores, costs), row, strict=True)
            tagged.append([tags[index] if hint in tags else hint for index, hint in path])
        return tagged

    @cached_property
    def _model(self) -> "Tagger":
        from camcue_ros.models.tagger import Tagger  # torch is slow to import

        return Tagger.load(self._folder)

    @cached_property
    def _tags(self) -> list[Tag]:
        try:
            return [Tag(label) for label in self._model.config.labels]
        except ValueError as error:
            raise CheckpointError(
                f"The tagger in {self._folder} is not for this version: {error}. Train it again."
            ) from None


def _passages(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """Pieces that the model can take, cut after a sentence where there is one."""
    while len(words) > MAX_WORDS:
        cut = max((at + 1 for at in range(MAX_WORDS) if words[at] == "."), default=MAX_WORDS)
        yield words[:cut]
        words = words[cut:]
    if words:
        yield words


def _landmark_nouns(words: Sequence[str]) -> list[bool]:
    """Which words surely name an object: not the verb of "lift the lid", nor the idiom "before bed"."""
    found, introduced = [], True
    for word, following in zip(words, [*words[1:], ""], strict=True):
        found.append(introduced and singular(word) in _LANDMARKS and following not in DETERMINERS)
        if word in FUNCTION_WORDS or word in PUNCTUATION:
            introduced = word in ("the", "a", "an", *PUNCTUATION)
    return found


def _change_cost(before: Tag, after: Tag) -> float:
    return _SPLIT_COST * (before is not after and any(before in kind and after in kind for kind in _KINDS))


def _best_path(scores: Array, costs: Array) -> list[int]:
    """Viterbi: a label for each row of `scores`, paying `costs[before, after]` at each step."""
    totals, steps = scores[0], []
    for row in scores[1:]:
        candidates = totals[:, None] - costs
        steps.append(candidates.argmax(axis=0))
        totals = candidates.max(axis=0) + row
    path = [int(totals.argmax())]
    for step in reversed(steps):
        path.append(int(step[path[-1]]))
    return path[::-1]
