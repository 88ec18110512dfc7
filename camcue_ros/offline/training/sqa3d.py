"""SQA3D's training split, from a folder that the user names. None of it is part of this project.

Ma et al., "SQA3D: Situated Question Answering in 3D Scenes", ICLR 2023; CC BY 4.0.
"""

import json
from pathlib import Path
from typing import Any

from camcue_ros.offline.training.corpus import CorpusError, read_lines

_FIELDS = {
    "cases": {"scene", "viewpoint", "position", "heading_deg"},
    "rooms": {"scene", "floor_z", "objects"},
}


def read_train_rows(folder: Path, name: str) -> list[dict[str, Any]]:
    """Of cases.jsonl or rooms.jsonl, as docs/training.md describes them."""
    path, rows = folder / f"{name}.jsonl", []
    for number, line in read_lines(path):
        try:
            row = dict(json.loads(line))
            if lacking := (_FIELDS[name] | {"split"}) - row.keys():
                raise ValueError(f"it has no {', '.join(sorted(lacking))}")
        except (ValueError, TypeError) as error:
            raise CorpusError(
                f"{path}, line {number}: {error}. See docs/training.md for the format."
            ) from None
        if row["split"] == "train":
            rows.append(row)
    if not rows:
        raise CorpusError(f'{path} has no row with "split": "train". Convert that split too.')
    return rows
