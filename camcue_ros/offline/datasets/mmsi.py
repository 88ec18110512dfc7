"""MMSI-Bench's one file, MMSI_Bench.parquet, which holds the images too."""

from pathlib import Path
from typing import Any

from camcue_ros.errors import DatasetError
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.offline.datasets.lettered import split_lettered

_COLUMNS = ("id", "images", "question_type", "question", "answer")
# The CamCue paper reports the eleven question types in four categories, by their first word.
_CATEGORIES = {"Positional": "position", "Attribute": "attribute", "Motion": "motion", "MSR": "MSR"}
_REMEDY = "Give MMSI-Bench's MMSI_Bench.parquet."


def read_mmsi(path: Path) -> list[Example]:
    """Examples without cameras. Raises DatasetError."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise DatasetError(
            'Reading a Parquet file needs pyarrow. Run `pip install ".[train]"` in the project\'s folder.'
        ) from None
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if missing := [name for name in _COLUMNS if name not in file.schema_arrow.names]:
                raise DatasetError(f"{path} has no column {missing[0]!r}. {_REMEDY}")
            batches = file.iter_batches(batch_size=16, columns=_COLUMNS)
            examples = [_example(row, path) for batch in batches for row in batch.to_pylist()]
    except (OSError, pyarrow.ArrowException) as error:
        raise DatasetError(f"Cannot read {path}: {str(error).rstrip('.')}. {_REMEDY}") from None
    if not examples:
        raise DatasetError(f"{path} is empty. {_REMEDY}")
    return examples


def _example(row: dict[str, Any], path: Path) -> Example:
    try:
        question, options, answer = split_lettered(row["question"] or "", str(row["answer"]), ":")
        # Hugging Face's own image columns wrap the bytes in a record.
        cells = row["images"] or ()
        images: list[Any] = [each.get("bytes") if isinstance(each, dict) else each for each in cells]
        if not images or not all(isinstance(image, bytes) for image in images):
            raise ValueError("it holds no images")
    except (ValueError, TypeError) as error:
        raise DatasetError(f"Cannot use question {row['id']} of {path}: {error}. {_REMEDY}") from None
    return Example(
        id=str(row["id"]),
        context=tuple(map(Shot, images)),
        question=question,
        options=options,
        answer=answer,
        type=_CATEGORIES.get(str(row["question_type"]).partition(" ")[0], "other"),
    )
