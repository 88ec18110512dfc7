"""The likeliest poses in a posterior, each with the probability that the truth is close to it."""

from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.device import Values
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.grounding.grid import HEADINGS, PoseGrid

CLOSE_METRES = 1.0
CLOSE_DEGREES = 30.0
_MIN_ALTERNATIVE = 0.08
# The likelihoods are broad, to survive a misreading. So they understate how often the peak is right.
_SHARPNESS = 1.7


@dataclass(frozen=True, eq=False)
class Mode:
    place: Array  # (2,)
    yaw: float
    probability: float
    cell: tuple[int, int]  # its place and heading on the grid


def find_modes(posterior: Values, grid: PoseGrid, limit: int) -> list[Mode]:
    """Best first. A broad hill of probability beats a narrow spike, so the peaks are taken after a blur."""
    smooth, posterior = grid.device.get(grid.blurred(posterior, 0.4, 2.4)), grid.device.get(posterior)
    unclaimed = (posterior / posterior.max()) ** _SHARPNESS
    unclaimed /= unclaimed.sum()
    modes: list[Mode] = []
    while len(modes) < limit:
        index, turn = np.unravel_index(smooth.argmax(), smooth.shape)
        distances = np.linalg.norm(grid.places - grid.places[index], axis=1)
        angles = wrap_angle(HEADINGS - HEADINGS[turn])
        close = np.ix_(distances <= CLOSE_METRES, np.abs(angles) <= np.radians(CLOSE_DEGREES + 1))
        probability = min(1.0, float(unclaimed[close].sum()))
        if modes and probability < _MIN_ALTERNATIVE:
            break
        # Between the grid's steps.
        nearby = distances <= 0.5
        core = posterior[nearby] * (np.abs(angles) <= np.radians(16)) + 1e-30
        core /= core.sum()
        yaw = float(wrap_angle(HEADINGS[turn] + core.sum(0) @ angles))
        place = grid.places[index] + core.sum(1) @ (grid.places[nearby] - grid.places[index])
        modes.append(Mode(place, yaw, probability, (int(index), int(turn))))
        unclaimed[close] = 0
        smooth[np.ix_(distances <= 1.3 * CLOSE_METRES, np.abs(angles) <= np.radians(1.5 * CLOSE_DEGREES))] = 0
    return modes
