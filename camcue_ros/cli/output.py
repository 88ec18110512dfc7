"""The folder that `--out` names."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from camcue_ros.errors import CamCueError

_MAX_STEM = 48


class OutputFolder:
    """Checked when it is made, so that no slow work is lost. Nothing in it is ever overwritten."""

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().absolute()
        with self._writing():
            self._path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._path).close()

    def write(self, label: str, files: dict[str, bytes]) -> list[Path]:
        """Write each suffix's bytes, under one new name that resembles `label`."""
        stem = "-".join(re.findall(r"\w+", label))[:_MAX_STEM].strip("-") or "result"
        with self._writing():
            for number in count(1):
                name = stem if number == 1 else f"{stem}-{number}"
                paths = [self._path / (name + suffix) for suffix in files]
                if not any(path.exists() for path in paths):
                    break
            for path, contents in zip(paths, files.values(), strict=True):
                with path.open("xb") as file:
                    file.write(contents)
        return paths

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CamCueError(
                f"Cannot write to {self._path}: {error.strerror}. Choose another --out."
            ) from None
