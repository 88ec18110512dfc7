"""The trained reader: a question's words to a program, and how likely that program is."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from camcue_ros.errors import CheckpointError
from camcue_ros.geometry.arrays import Array
from camcue_ros.language.question import labels
from camcue_ros.language.question.decoding import Labelled, decode, decode_choice, viewpoint_in
from camcue_ros.language.question.labels import OPTION_MARK, QUESTION_MARK, Ask, Role, Slot, question_words
from camcue_ros.language.question.program import Choice, Program
from camcue_ros.language.words import is_english, split_words
from camcue_ros.models.tagger import Tagger

SHIPPED = Path(__file__).with_name("adapter")
MAX_WORDS = 80
_FOREIGN_SHARE = 0.5  # of its words, that are no English even with their typos mended
_DRAWS = 24  # of the words' labels, to see how often the program comes out the same
_LETTER = re.compile(r"^\s*\(?[A-Za-z][.):]\s+")  # "B. the sofa"
_WHOLE = (Ask.UNKNOWABLE, Ask.FOLLOW_UP, Ask.SEVERAL, Ask.FOREIGN)  # their words have no labels
_ASKS, _SLOTS, _ROLES = list(Ask), list(Slot), list(Role)


@dataclass(frozen=True)
class Reading:
    program: Program
    probability: float
    viewpoint: str = ""  # one that the question itself gives
    words: tuple[str, ...] = ()


class QuestionReader:
    """Nothing is loaded before the first text."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._folder = folder

    def warm_up(self) -> None:
        self.read("Is the lamp on my left?")

    def read(self, question: str) -> Reading:
        words = _words(question)
        if not 0 < len(words) <= MAX_WORDS:
            return Reading(Program(Ask.LOOK, unread=words[MAX_WORDS:]), 0.0, words=words)
        asks, slots, roles = _chances(self._folder, QUESTION_MARK, words)
        ask = _ASKS[int(asks.argmax())]
        if self.is_foreign(question):
            return Reading(Program(Ask.FOREIGN), 1.0, words=words)
        if ask is Ask.FOREIGN:
            return Reading(Program(Ask.LOOK), 0.0, words=words)
        if ask in _WHOLE:
            return Reading(Program(ask), float(asks.max()), words=words)
        best = _labelled(words, slots, roles)
        program = decode(ask, best)
        # Many slips of a label change nothing, so it is the program's probability that counts.
        noise = np.random.default_rng(0).gumbel
        draws = Counter(
            _labelled(words, *(np.log(each + 1e-12) + noise(size=each.shape) for each in (slots, roles)))
            for _ in range(_DRAWS)
        )
        same = sum(count for drawn, count in draws.items() if _gist(decode(ask, drawn)) == _gist(program))
        return Reading(program, float(asks.max()) * same / _DRAWS, viewpoint_in(best), words)

    def read_option(self, option: str) -> Choice:
        words = _words(_LETTER.sub("", option))[:MAX_WORDS]
        if not words:
            return Choice(option)
        return decode_choice(option, _labelled(words, *_chances(self._folder, OPTION_MARK, words)[1:]))

    def is_foreign(self, text: str) -> bool:
        words, spelt = _words(text)[:MAX_WORDS], [word for word in split_words(text) if word.isalpha()]
        if all(map(is_english, spelt)):
            return False
        if sum(not is_english(word) for word in words) >= max(2, _FOREIGN_SHARE * len(spelt)):
            return True
        return _ASKS[int(_chances(self._folder, QUESTION_MARK, words)[0].argmax())] is Ask.FOREIGN


def _words(text: str) -> tuple[str, ...]:
    return tuple(" ".join(question_words(text)).removesuffix(" .").split())


def _gist(program: Program) -> str:
    return str(program).replace("the ", "").replace("!", "")


def _labelled(words: tuple[str, ...], slots: Array, roles: Array) -> Labelled:
    best = zip(words, slots.argmax(1), roles.argmax(1), strict=True)
    return tuple((word, _SLOTS[slot], _ROLES[role]) for word, slot, role in best)


@lru_cache(4096)
def _chances(folder: Path, mark: str, words: tuple[str, ...]) -> tuple[Array, Array, Array]:
    """Of each Ask; and of each word's Slot and Role, as (words, labels)."""
    (scores,) = _network(folder).score([[mark, *words]], [[0] * (len(words) + 1)])
    asks = scores[0, labels.ASKS].copy()
    asks[_ASKS.index(Ask.REPLY)] = -np.inf
    return softmax(asks), softmax(scores[1:, labels.SLOTS], 1), softmax(scores[1:, labels.ROLES], 1)


@cache
def _network(folder: Path) -> Tagger:
    network = Tagger.load(folder)
    if network.config.labels != labels.LABELS:
        raise CheckpointError(f"The reader in {folder} has other labels than this release's. Train it again.")
    return network
