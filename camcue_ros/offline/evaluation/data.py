"""The examples to evaluate on: which are read, which are sampled, and in what order they are run."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeVar

from camcue_ros.errors import DatasetError
from camcue_ros.offline.datasets.curated import SAMPLES, read_examples, read_tour
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.offline.datasets.mindcube import read_mindcube
from camcue_ros.offline.datasets.mmsi import read_mmsi

_HELD_OUT = ("val", "test")
_Key = TypeVar("_Key", bound=Hashable)


class Data:
    """A curated folder, or a benchmark's file, which is all one split called test."""

    def __init__(self, path: Path, splits: Sequence[str] = (), limit: int = 0, seed: int = 0) -> None:
        """`limit` is for each split. 0: none."""
        self.path, self.limit, self.seed = path, limit, seed
        examples = _read(path)
        self.posed = any(example.target for example in examples)
        self._scenes = partition(examples, lambda example: example.scene)
        self._tours: dict[str, list[Shot]] = {}
        found = partition(examples, lambda example: example.split)
        wanted = splits or [name for name in _HELD_OUT if name in found] or _HELD_OUT[:1]
        if missing := [name for name in wanted if name not in found]:
            remedy = f"Give --split {' or '.join(found)}" if found else "Curate more"
            raise DatasetError(f"{path} has no examples in the split {missing[0]}. {remedy}.")
        self.splits = {name: spread(found[name], limit or len(found[name]), seed) for name in wanted}

    @property
    def examples(self) -> list[Example]:
        """A scene's are together, and within them a group's, so that each picture is seen once."""
        scenes = partition(chain(*self.splits.values()), lambda example: example.scene)
        return [each for scene in scenes.values() for group in groups(scene) for each in group]

    def tour(self, scene: str) -> list[Shot]:
        if scene not in self._tours:
            self._tours[scene] = read_tour(self.path, scene)
        return self._tours[scene]

    def other_viewpoint(self, example: Example) -> str:
        """Of another target in the scene, from the same split if it has one. Empty when there is none."""
        others = [
            other
            for other in self._scenes[example.scene]
            if group_of(other) != group_of(example) and other.viewpoint not in ("", example.viewpoint)
        ]
        others = [other for other in others if other.split == example.split] or others
        return random.Random(f"{self.seed} {example.id}").choice(others).viewpoint if others else ""


def group_of(example: Example) -> Hashable:
    """Equal for examples of one target; or, where there are no targets, of the same pictures."""
    return example.target.image if example.target else frozenset(shot.image for shot in example.context)


def groups(examples: Iterable[Example]) -> list[list[Example]]:
    return list(partition(examples, group_of).values())


def partition(examples: Iterable[Example], key: Callable[[Example], _Key]) -> dict[_Key, list[Example]]:
    parts = defaultdict(list)
    for example in examples:
        parts[key(example)].append(example)
    return dict(parts)


def spread(examples: Sequence[Example], limit: int, seed: int) -> list[Example]:
    """Taken in turns from the scenes, and in a scene from its groups. A larger limit adds to a smaller."""
    shuffled = random.Random(seed).sample(examples, len(examples))
    scenes = partition(shuffled, lambda example: example.scene).values()
    taken = set(_in_turns(_in_turns(groups(scene)) for scene in scenes)[:limit])
    return [example for example in examples if example in taken]


def _in_turns(lists: Iterable[list[Example]]) -> list[Example]:
    return [example for turn in zip_longest(*lists) for example in turn if example]


def _read(path: Path) -> list[Example]:
    if path.is_dir():
        return read_examples(path)
    reader = {".jsonl": read_mindcube, ".parquet": read_mmsi}.get(path.suffix)
    if not path.exists():
        raise DatasetError(f"There is no {path}. Check the path.")
    if reader is None or path.name == SAMPLES:
        raise DatasetError(
            f"Cannot evaluate on {path}. Give a folder that `camcue curate` wrote, one of MindCube's .jsonl "
            "files, or MMSI-Bench's .parquet file."
        )
    return [replace(example, split="test") for example in reader(path)]
