"""The folder that `camcue curate` writes: samples.jsonl, beside a folder of frames for each scene."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any, TypeVar

from camcue_ros.errors import DatasetError
from camcue_ros.files import write_whole
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import pose_from_values, pose_to_values
from camcue_ros.models.camcue.sample import Camera
from camcue_ros.offline.datasets.examples import Example, Shot

VERSION = 1
SAMPLES, FRAMES, SCENES = "samples.jsonl", "frames.jsonl", "scenes"
SPLITS = ("train", "val", "test")  # val: unseen targets in the training scenes. test: unseen scenes

Record = dict[str, Any]
_Item = TypeVar("_Item")
_TEXTS = ("id", "scene", "split", "style", "viewpoint", "type", "question", "answer")


def read_examples(folder: Path) -> list[Example]:
    """Examples of one frame share its Shot."""
    shots: dict[str, Shot] = {}

    def shot(record: Record) -> Shot:
        if record["image"] not in shots:
            shots[record["image"]] = shot_from(record, folder)
        return shots[record["image"]]

    def example(record: Record) -> Example:
        texts, options = {name: record[name] for name in _TEXTS}, record["options"]
        if not isinstance(options, list) or not all(isinstance(t, str) for t in (*texts.values(), *options)):
            raise ValueError(f"options must be a list of texts, and {', '.join(_TEXTS)} texts")
        if texts["split"] not in SPLITS:
            raise ValueError(f"its split is not one of {', '.join(SPLITS)}")
        if options and texts["answer"] not in options:
            raise ValueError("its answer is not among its options")
        if not record["context"]:
            raise ValueError("it has no context views")
        context, target = tuple(map(shot, record["context"])), shot(record["target"])
        return Example(context=context, target=target, options=tuple(options), **texts)

    return list(read_records(folder / SAMPLES, example))


def read_tour(folder: Path, scene: str) -> list[Shot]:
    """What a robot would remember of the scene: every frame but those held out as targets."""
    frames = read_records(folder / SCENES / scene / FRAMES, lambda r: (shot_from(r, folder), r["held_out"]))
    return [shot for shot, held_out in frames if not held_out]


def example_record(example: Example, folder: Path) -> Record:
    assert example.target
    return {name: getattr(example, name) for name in _TEXTS} | {
        "options": list(example.options),
        "target": shot_record(example.target, folder),
        "context": [shot_record(shot, folder) for shot in example.context],
    }


def shot_record(shot: Shot, folder: Path) -> Record:
    assert isinstance(shot.image, Path) and shot.camera and shot.depth
    return {
        "image": shot.image.relative_to(folder).as_posix(),
        "depth": shot.depth.relative_to(folder).as_posix(),
        "camera_pose": [round(value, 7) for value in pose_to_values(shot.camera.camera_pose)],
        "intrinsics": [round(value, 4) for value in astuple(shot.camera.intrinsics)],
    }


def shot_from(record: Record, folder: Path) -> Shot:
    width, height, *lens = record["intrinsics"]
    intrinsics = Intrinsics(int(width), int(height), *map(float, lens))
    camera = Camera(intrinsics, pose_from_values(record["camera_pose"]))
    return Shot(folder / record["image"], camera, folder / record["depth"])


def read_records(path: Path, convert: Callable[[Record], _Item]) -> Iterator[_Item]:
    """Each line of a JSON Lines file of this format. A fault in `convert` is blamed on its line."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise DatasetError(
            f"Cannot read {path}: {error.strerror}. Give a folder that `camcue curate` has finished."
        ) from None
    except UnicodeError:
        raise DatasetError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if record["version"] != VERSION:
                raise DatasetError(
                    f"{path} has format version {record['version']!r}, and this release reads version "
                    f"{VERSION}. Upgrade camcue_ros."
                )
            yield convert(record)
        except (ValueError, TypeError, KeyError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise DatasetError(f"{path}, line {number}: {cause}. Mend or delete the line.") from None


def write_records(path: Path, records: Iterable[Record]) -> None:
    write_whole(path, (json.dumps({"version": VERSION} | record) + "\n" for record in records))
