"""Which example a sample's number stands for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import distance_between
from camcue_ros.offline.curation.groups import NEAREST
from camcue_ros.offline.datasets.examples import Example, Shot

_NEIGHBOURS = 32  # groups whose context views can stand in for a group's own
_LOOK_AHEAD = 1.5  # metres that a radian of heading is worth, in choosing them


class Deck:
    """Deals every example once in an epoch, and shuffles anew for the next."""

    def __init__(self, examples: Sequence[Example], seed: Sequence[int], mixed_context: float = 0.0) -> None:
        self.examples, self._seed, self._mixed_context = examples, tuple(seed), mixed_context
        self._stand_ins = _stand_ins(examples) if mixed_context else {}

    def deal(self, index: int) -> tuple[Example, np.random.Generator]:
        """With a generator for whatever else is to be decided about that sample."""
        epoch, place = divmod(index, len(self.examples))
        example = self.examples[_order(len(self.examples), (*self._seed, epoch))[place]]
        rng = np.random.default_rng([*self._seed, epoch, place + 1])
        if example.target and rng.random() < self._mixed_context:
            others, count = self._stand_ins[example.target], len(example.context)
            example = replace(example, context=tuple(others[i] for i in rng.permutation(len(others))[:count]))
        return example, rng


def spread(examples: Sequence[Example], most: int) -> list[Example]:
    """No more than `most`, from all along the list."""
    count = min(most, len(examples))
    return [examples[number * len(examples) // count] for number in range(count)]


@lru_cache(maxsize=4)
def _order(count: int, seed: tuple[int, ...]) -> Array:
    return np.random.default_rng(seed).permutation(count)


def _stand_ins(examples: Sequence[Example]) -> dict[Shot, list[Shot]]:
    """For each target, its own context views and those of the scene's groups most like it."""
    scenes: dict[str, dict[Shot, tuple[Shot, ...]]] = defaultdict(dict)
    for example in examples:
        if example.target:
            scenes[example.scene][example.target] = example.context
    found = {}
    for groups in scenes.values():
        poses, contexts = [_pose(target) for target in groups], list(groups.values())
        places = np.array([[*pose[:3, 3], *(_LOOK_AHEAD * pose[:3, 2])] for pose in poses])
        _, nearest = KDTree(places).query(places, range(1, min(_NEIGHBOURS, len(places)) + 1))
        for (target, own), pose, neighbours in zip(groups.items(), poses, nearest, strict=True):
            shots = (shot for neighbour in neighbours for shot in contexts[neighbour])
            apart = (shot for shot in shots if distance_between(pose, _pose(shot)) > NEAREST)
            found[target] = list(dict.fromkeys([*own, *apart]))
    return found


def _pose(shot: Shot) -> Pose:
    assert shot.camera
    return shot.camera.camera_pose
