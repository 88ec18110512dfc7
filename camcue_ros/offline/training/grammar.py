"""Labelled questions, drawn from the templates in questions/.

A line that starts with `$NAME` alone defines a symbol, and `@ask share` a kind of question. The lines
after it are its alternatives, and so are the parts of a line between bars.

    (a|b|)     one of these, or nothing      [some words]tag   their Role
    $NAME      one of its alternatives       S{...}            the Slot of the words inside
    box~s      a plural
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from camcue_ros.language.question.labels import OPTION_MARK, QUESTION_MARK, Ask, Role, Slot, question_words
from camcue_ros.language.question.purposes import read_uses

TEMPLATES = Path(__file__).with_name("questions")
_HEADING = re.compile(r"\$[A-Z_]+|@\w+ [\d.]+")
_TEMPLATE_PIECE = re.compile(r"\$[A-Z_]+|[()|]|[^$()|]+")
_BAR = re.compile(r" \| ?")
_MARKUP = re.compile(r"([SCT])\{|(\})|\[([^\]]*)\]([A-Za-z_]+)|((?:(?![SCT]\{)[^\[}])+)")
_UNTAGGED = (Ask.UNKNOWABLE, Ask.FOLLOW_UP, Ask.SEVERAL, Ask.FOREIGN)

_Choices = list[list["str | _Choices"]]
Labelled = tuple[str, Slot, Role]


@dataclass(frozen=True)
class Noise:
    """The share of sentences that get each change."""

    viewpoint_before: float = 0.07
    viewpoint_after: float = 0.05
    greeting: float = 0.08
    thanks: float = 0.05
    filler: float = 0.12
    dropped_word: float = 0.12
    typo: float = 0.1


NOISE = Noise()


@dataclass(frozen=True)
class Example:
    ask: Ask
    words: tuple[Labelled, ...]  # the mark first

    @property
    def is_tagged(self) -> bool:
        return self.ask not in _UNTAGGED


class Grammar:
    def __init__(self, folders: tuple[Path, ...] = (TEMPLATES,), seed: int = 0) -> None:
        self._random = random.Random(seed)
        self._symbols: dict[str, _Choices] = {
            "$DO": [[phrase] for use in read_uses() for phrase in use.actions],
            "$DESCRIBED": [[phrase] for use in read_uses() for phrase in use.traits if " " in phrase],
        }
        self._shares: dict[Ask, float] = {}
        for path in (path for folder in folders for path in sorted(folder.glob("*.txt"))):
            self._read(path)

    def draw(self) -> Example:
        (ask,) = self._random.choices(list(self._shares), list(self._shares.values()))
        text = self._expand(self._symbols[ask.value])
        words = list(
            labelled(text if ask in (Ask.REPLY, Ask.PLACE, Ask.FOREIGN) else self._framed(text, ask))
        )
        if ask is not Ask.REPLY and len(words) > 3:
            self._disturb(words)
        mark = OPTION_MARK if ask is Ask.REPLY else QUESTION_MARK
        return Example(ask, ((mark, Slot.PREDICATE, Role.NONE), *words))

    def _read(self, path: Path) -> None:
        choices: _Choices = []
        for line in path.read_text(encoding="utf-8-sig").splitlines():
            if _HEADING.fullmatch(line):
                name, _, share = line.removeprefix("@").partition(" ")
                choices = self._symbols.setdefault(name, [])
                if share:
                    self._shares[Ask(name)] = float(share)
            elif line and not line.startswith("#"):
                choices += _alternatives(iter(_TEMPLATE_PIECE.findall(_BAR.sub("|", line))))

    def _expand(self, choices: _Choices) -> str:
        pieces = (
            self._symbols[p] if isinstance(p, str) and p[0] == "$" else p
            for p in self._random.choice(choices)
        )
        return "".join(piece if isinstance(piece, str) else self._expand(piece) for piece in pieces)

    def _say(self, symbol: str) -> str:
        return self._expand(self._symbols[symbol])

    def _happens(self, share: float) -> bool:
        return self._random.random() < share

    def _framed(self, text: str, ask: Ask) -> str:
        if "]v" not in text and ask is not Ask.FOLLOW_UP:
            if self._happens(NOISE.viewpoint_before):
                lead = self._random.choice([f"[{self._say('$VIEWPOINT')}]v", self._say("$SUPPOSING")])
                text = f"{lead} {self._random.choice([',', ',', ',', '.', ''])} {text}"
            elif self._happens(NOISE.viewpoint_after):
                text += self._random.choice(
                    [f" . [{self._say('$VIEWPOINT')}]v", *[f" {self._say('$SUPPOSING')}"] * 3]
                )
        if self._happens(NOISE.greeting):
            text = f"{self._say('$HELLO')} {self._random.choice([',', ''])} {text}"
        if self._happens(NOISE.thanks):
            text = f"{text} {self._random.choice([',', '.', ''])} {self._say('$THANKS')}"
        return text

    def _disturb(self, words: list[Labelled]) -> None:
        """As people type: a word too many, a small word missing, a slip of the finger."""
        at = self._random.randrange(1, len(words))
        if self._happens(NOISE.filler) and words[at][2] is Role.NONE:
            words[at:at] = labelled(self._say("$FILLER"))
        at = self._random.randrange(1, len(words))
        word, _, role = words[at]
        is_spare = role in (Role.NONE, Role.THE) or (role is words[at - 1][2] and role is not Role.NOUN)
        if (
            self._happens(3 * NOISE.dropped_word)
            and is_spare
            and word in ("the", "is", "are", "of", "a", ",", "to")
        ):
            del words[at]
        at = self._random.randrange(len(words))
        word, slot, role = words[at]
        if self._happens(2 * NOISE.typo) and len(word) > 3:
            cut = self._random.randrange(1, len(word) - 1)
            slip = self._random.choice(["", word[cut] * 2, self._random.choice("aeinrst")])
            words[at] = (word[:cut] + slip + word[cut + 1 :], slot, role)


def labelled(markup: str) -> Iterator[Labelled]:
    """Each word of "is S{[the]the [cup]n} [near me]Near", with its labels."""
    slot = Slot.PREDICATE
    for opened, closed, tagged, tag, plain in _MARKUP.findall(markup):
        if opened or closed:
            slot = Slot(opened) if opened else Slot.PREDICATE
        else:
            yield from ((word, slot, Role(tag or "-")) for word in _words(tagged or plain))


@lru_cache(65536)
def _words(text: str) -> list[str]:
    for ending, plural in (("s~s", "ses"), ("x~s", "xes"), ("h~s", "hes"), ("lf~s", "lves"), ("~s", "s")):
        text = text.replace(ending, plural)
    return question_words(text.replace("seses", "ses").replace(" '", "'"))


def _alternatives(pieces: Iterator[str]) -> _Choices:
    """Up to the bracket that closes them."""
    choices: _Choices = [[]]
    for piece in pieces:
        if piece == ")":
            break
        if piece == "|":
            choices.append([])
        else:
            choices[-1].append(_alternatives(pieces) if piece == "(" else piece)
    return choices
