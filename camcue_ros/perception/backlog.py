"""Which keyframes the detector should see, and which of them first."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from camcue_ros.geometry.arrays import Array
from camcue_ros.memory.keyframe import Keyframe


@dataclass(frozen=True)
class Likeness:
    """Within all of these, one keyframe stands in for a later one."""

    metres: float = 0.4
    degrees: float = 15.0
    seconds_older: float = 60.0  # after which the room may have changed


LIKENESS = Likeness()


def worth_detecting(keyframes: Sequence[Keyframe]) -> list[Keyframe]:
    """Return each keyframe that no earlier chosen one stands in for.

    Later keyframes change no choice, so a live robot and its recording choose the same.
    """
    rows = _rows(keyframes)
    is_covered, chosen = np.zeros(len(rows), bool), []
    for index, keyframe in enumerate(keyframes):
        if not is_covered[index]:
            chosen.append(keyframe)
            is_covered[index:] |= _novelty(rows[index:], rows[index : index + 1]) <= 1
    return chosen


class Backlog:
    def __init__(self, keyframes: Sequence[Keyframe], done: Collection[int]) -> None:
        """`keyframes` are all that are worth detecting, and `done` holds the ids of those that have been."""
        # A tie goes to the newest.
        self._waiting = [each for each in reversed(keyframes) if each.id not in done]
        self._rows = _rows(self._waiting)
        self._novelty = _novelty(self._rows, _rows([each for each in keyframes if each.id in done]))

    def __len__(self) -> int:
        return int((self._novelty >= 0).sum())

    def take(self, most: int = 1) -> list[Keyframe]:
        """Return those least like any that is done. They then count as done."""
        taken: list[Keyframe] = []
        while len(self) and len(taken) < most:
            best = int(self._novelty.argmax())
            self._novelty = np.minimum(self._novelty, _novelty(self._rows, self._rows[best : best + 1]))
            self._novelty[best] = -1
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
