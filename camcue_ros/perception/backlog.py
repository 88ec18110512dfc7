"""Which keyframes would tell the detector something new, and which of them the most."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from camcue_ros.geometry.arrays import Array
from camcue_ros.memory.keyframe import Keyframe


@dataclass(frozen=True)
class Likeness:
    """Within all of these, one keyframe stands in for another."""

    metres: float = 0.4
    degrees: float = 15.0
    seconds_older: float = 60.0  # after which the room may have changed


LIKENESS = Likeness()


class Backlog:
    def __init__(self, keyframes: Sequence[Keyframe], done: Collection[int]) -> None:
        """`done` holds the ids of those that the detector has seen."""
        self._waiting = [
            each for each in reversed(keyframes) if each.id not in done
        ]  # a tie goes to the newest
        self._rows = _rows(self._waiting)
        self._novelty = _novelty(self._rows, _rows([each for each in keyframes if each.id in done]))

    def __len__(self) -> int:
        return int((self._novelty > 1).sum())

    def take(self, most: int = 1) -> list[Keyframe]:
        """The least like any that is done, which then count as done."""
        taken: list[Keyframe] = []
        while len(self) and len(taken) < most:
            best = int(self._novelty.argmax())
            self._novelty = np.minimum(self._novelty, _novelty(self._rows, self._rows[best : best + 1]))
            taken.append(self._waiting[best])
        return taken


def _rows(keyframes: Sequence[Keyframe]) -> Array:
    """Of a position, a line of sight and a time, each in units of likeness."""
    chord = 2 * np.sin(np.radians(LIKENESS.degrees) / 2)
    rows = [[*each.camera_pose[:3, 3], *each.camera_pose[:3, 2], each.stamp_ns / 1e9] for each in keyframes]
    return np.reshape(rows, (-1, 7)) / np.repeat([LIKENESS.metres, chord, LIKENESS.seconds_older], [3, 3, 1])


def _novelty(rows: Array, done: Array) -> Array:
    """Above 1 for each row that none of `done` stands in for. What is merely later ranks below a new view."""
    apart = np.maximum(cdist(rows[:, :3], done[:, :3]), cdist(rows[:, 3:6], done[:, 3:6]))
    return np.maximum(apart, (rows[:, 6:] - done[:, 6]).clip(max=1.5)).min(1, initial=np.inf)
