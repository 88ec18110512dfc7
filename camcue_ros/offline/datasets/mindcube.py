"""MindCube's JSON Lines files, such as data/raw/MindCube_tinybench.jsonl."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from camcue_ros.errors import DatasetError
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.offline.datasets.lettered import split_lettered

_TYPES = ("around", "rotation", "translation", "among")  # in the order that MindCube looks for them in an id
_SCORED_APART = "translation"  # MindCube's own scorer leaves it out of the overall figure
_REMEDY = "Give one of MindCube's files, such as data/raw/MindCube_tinybench.jsonl."
_LEVELS = 3  # its files lie up to two folders below the one that their images' paths start from


def read_mindcube(path: Path) -> list[Example]:
    """Examples without cameras. Those of one picture share its Shot. Raises DatasetError."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise DatasetError(f"Cannot read {path}: {error}. {_REMEDY}") from None
    examples, shot = [], cache(lambda name: Shot(_locate(name, path)))
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                examples.append(_example(json.loads(line), shot))
        except (ValueError, KeyError, TypeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise DatasetError(f"Cannot use line {number} of {path}: {cause}. {_REMEDY}") from None
    if not examples:
        raise DatasetError(f"{path} is empty. {_REMEDY}")
    return examples


def _example(record: dict[str, Any], shot: Callable[[str], Shot]) -> Example:
    identity, names = str(record["id"]), record["images"]
    question, options, answer = split_lettered(record["question"], str(record["gt_answer"]), ".")
    if not isinstance(names, list) or not names:
        raise ValueError("it lists no images")
    kind = next((name for name in _TYPES if name in identity.lower()), "other")
    shots = tuple(map(shot, names))
    return Example(identity, shots, question, options, answer, kind, in_overall=kind != _SCORED_APART)


def _locate(name: str, path: Path) -> Path:
    for folder in path.absolute().parents[:_LEVELS]:
        if (folder / name).is_file():
            return folder / name
    raise DatasetError(
        f"{path} names the image {name}, which is neither beside it nor in the two folders above. "
        "Keep the layout of MindCube's data.zip."
    )
