"""Data files from a git copy, at a pinned commit. No code of theirs is run."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from camcue_ros.errors import DatasetError
from camcue_ros.geometry.arrays import Array


@dataclass(frozen=True)
class Snapshot:
    git: Path
    commit: str
    prefix: str = ""  # of every path

    def blob(self, path: str) -> bytes:
        return self._read(["show"], path)

    def json(self, path: str) -> Any:
        return json.loads(self.blob(path))

    def table(self, path: str) -> Array:
        return np.loadtxt(self.blob(path).decode().splitlines())

    def image(self, path: str) -> Array:
        return cv2.imdecode(np.frombuffer(self.blob(path), np.uint8), cv2.IMREAD_UNCHANGED)

    def files(self, folder: str) -> list[str]:
        """A folder's files, but for the empty ones: some were committed half copied."""
        rows = map(str.split, self._read(["ls-tree", "-l"], folder).decode().splitlines())
        return [name for *_, size, name in rows if size != "0"]

    def _read(self, command: list[str], path: str) -> bytes:
        line = ["git", "-C", str(self.git), *command, f"{self.commit}:{self.prefix}{path}"]
        run = subprocess.run(line, capture_output=True, check=False)
        if run.returncode:
            raise DatasetError(
                f"Cannot read {path} from {self.git} ({run.stderr.decode().strip()}). "
                f"Give a git copy of the source that has commit {self.commit}."
            )
        return run.stdout
