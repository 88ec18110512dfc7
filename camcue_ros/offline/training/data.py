"""The examples that a run learns from and is validated on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from camcue_ros.errors import DatasetError
from camcue_ros.offline.datasets.curated import read_examples
from camcue_ros.offline.datasets.examples import Example
from camcue_ros.offline.datasets.mindcube import read_mindcube
from camcue_ros.offline.training.draws import spread
from camcue_ros.offline.training.recipe import Recipe


@dataclass(frozen=True, eq=False)
class TrainingData:
    train: list[Example]
    validation: list[Example]
    unposed: list[Example]

    @property
    def digest(self) -> str:
        """Of what is learnt, wherever its files lie and however they were saved."""
        texts = [(e.id, e.viewpoint, e.question, e.options, e.answer) for e in self.train + self.unposed]
        return hashlib.sha256(ascii(texts).encode()).hexdigest()


def read_training_data(folder: Path, unposed: Path | None, recipe: Recipe) -> TrainingData:
    examples = read_examples(folder)
    if recipe.model == "lvsm":
        examples = list({example.target: example for example in examples}.values())
    elif not recipe.poses:
        examples = [example for example in examples if example.answer]
    train, validation = ([each for each in examples if each.split == split] for split in ("train", "val"))
    if not train:
        raise DatasetError(
            f"{folder} has no examples to train on. Curate more scenes, or lower --test-share."
        )
    return TrainingData(
        train, spread(validation, recipe.validation_size), read_mindcube(unposed) if unposed else []
    )
