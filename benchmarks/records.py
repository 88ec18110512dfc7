"""The JSON that the sets are stored in."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def read_lines(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_lines(path: Path, records: Iterable[Record]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")


def scored_rooms(path: Path) -> list[Record]:
    """Every second validation room. These are for scoring only, and the others may be read and trained on."""
    return [room for room in read_lines(path) if room["split"] == "val"][::2]
