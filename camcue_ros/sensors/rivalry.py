"""Noticing that two nodes publish one TF link, whose pose is then anybody's guess."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array


@dataclass(frozen=True)
class Flicker:
    least_jump: float = 0.05  # metres, or about radians
    returned: float = 0.3  # the share of a jump that is left after the next sample
    window: int = 60  # samples
    times: int = 6


FLICKER = Flicker()


class Rivalry:
    """Of one child frame. Its samples go to and fro between two parents, or between two paths."""

    def __init__(self) -> None:
        self._recent: deque[tuple[str, Array]] = deque(maxlen=3)
        self._flickers: deque[str | None] = deque(maxlen=FLICKER.window)  # the rival's parent, where one came

    def add(self, parent: str, values: tuple[float, ...]) -> None:
        """`values` are a position and a quaternion."""
        self._recent.append((parent, np.array(values)))
        if len(self._recent) == 3:
            (first_parent, first), (middle_parent, middle), (_, last) = self._recent
            jump = _apart(first, middle)
            has_jumped = jump > FLICKER.least_jump and _apart(first, last) < FLICKER.returned * jump
            is_flicker = first_parent == parent and (middle_parent != parent or has_jumped)
            self._flickers.append(middle_parent if is_flicker else None)

    def problem(self, child: str) -> str:
        """Empty while there is one source."""
        rivals = [parent for parent in self._flickers if parent is not None]
        if len(rivals) < FLICKER.times:
            return ""
        first, *others = sorted({*rivals, self._recent[-1][0]})
        if others:
            return (
                f"{child!r} has two parents in TF, {first!r} and {others[0]!r}, from two publishers. "
                "Stop one, or have it publish a parent of the other's frame."
            )
        return (
            f"TF from {first!r} to {child!r} jumps to and fro, so it has two publishers that disagree. "
            "Turn off the TF of one, such as the wheel odometry's where a filter fuses it."
        )


def _apart(first: Array, second: Array) -> float:
    turn = min(np.linalg.norm(first[3:] - sign * second[3:]) for sign in (1, -1))
    return float(np.linalg.norm(first[:3] - second[:3]) + 2 * turn)
