"""The tagger's corpus: viewpoints marked up as in "[sitting|sit] on the [sofa|on]"."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from camcue_ros.errors import CamCueError
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.language.words import split_words

FOLDER = Path(__file__).parent / "viewpoints"

_MARK = re.compile(r"\[([^][|]+)\|([^][|]+)\]")
_UNSEEN_ONE_IN = 8


class CorpusError(CamCueError):
    """A file of marked-up viewpoints cannot be used."""


@dataclass(frozen=True)
class Sentence:
    """One written viewpoint, as runs of text that share a tag."""

    runs: tuple[tuple[str, Tag], ...]

    @property
    def words(self) -> list[str]:
        return [word for text, _ in self.runs for word in text.split()]

    @property
    def tags(self) -> list[Tag]:
        return [tag for text, tag in self.runs for _ in text.split()]

    @property
    def is_unseen(self) -> bool:
        """Whether it is kept from training. The words alone decide, so new sentences move no old ones."""
        return zlib.crc32(" ".join(self.words).encode()) % _UNSEEN_ONE_IN == 0


def parse_sentence(line: str) -> Sentence:
    """Raises ValueError for broken mark-up."""
    pieces = _MARK.split(line)
    runs = []
    for index in range(0, len(pieces), 3):
        plain, *marked = pieces[index : index + 3]
        if re.search(r"[][|]", plain):
            raise ValueError(f"{plain.strip()!r} has a stray bracket or bar")
        runs.append((plain, Tag.NONE))
        if marked:
            runs.append((marked[0], Tag(marked[1].strip())))
    return Sentence(tuple((" ".join(words), tag) for text, tag in runs if (words := split_words(text))))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise CorpusError(f"Could not read {path}: {error}. Give a UTF-8 text file.") from error
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line and not line.startswith("#"):
            yield number, line


def read_corpus(extra_files: Sequence[Path] = ()) -> list[Sentence]:
    return read_sentences([*sorted((FOLDER / "sentences").glob("*.txt")), *extra_files])


def read_sentences(paths: Sequence[Path]) -> list[Sentence]:
    sentences = []
    for path in paths:
        for number, line in read_lines(path):
            try:
                sentences.append(parse_sentence(line))
            except ValueError as error:
                tags = " ".join(tag.value for tag in Tag if tag is not Tag.NONE)
                raise CorpusError(
                    f"{path}, line {number}: {error}. Write [words|tag], with one of these tags: {tags}."
                ) from None
    return [sentence for sentence in sentences if sentence.runs]
