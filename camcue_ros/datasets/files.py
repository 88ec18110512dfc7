"""Writing a file so that an interruption leaves the old one or the new, and never a part."""

from collections.abc import Iterable
from pathlib import Path

PARTIAL = ".partial"


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    partial = path.with_suffix(PARTIAL)
    with partial.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pieces)
    partial.replace(path)
