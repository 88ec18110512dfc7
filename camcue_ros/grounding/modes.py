"""The likeliest poses in a posterior, each with the probability that the truth is close to it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.grounding.habits import Habits
from camcue_ros.grounding.scorer import Scores

CLOSE_METRES = 1.0
CLOSE_DEGREES = 30.0


@dataclass(frozen=True)
class Peaks:
    """A broad hill of probability beats a narrow spike, so peaks are taken after a blur."""

    most: int = 4
    tried: int = 400  # of the likeliest places
    blur_metres: float = 0.4
    blur_degrees: float = 16.0
    core_metres: float = 0.5  # the pose is the mean of what lies this near its peak
    core_degrees: float = 16.0
    apart: float = 1.4  # two peaks are this many times farther apart than is close
    least_alternative: float = 0.06


PEAKS = Peaks()


@dataclass(frozen=True, eq=False)
class Mode:
    place: Array  # (2,)
    yaw: float
    mass: float  # close to it: between the posterior's and that by habit alone
    probability: float  # calibrated
    cell: tuple[int, int]  # its place and heading on the grid


def find_modes(scores: Scores, habits: Habits) -> list[Mode]:
    """Likeliest first. The highest peak need not be the one with most probability close to it."""
    modes: list[Mode] = []
    left = 1.0
    for peak in sorted(_peaks(scores, habits), key=lambda each: -each.mass):
        probability = min(left, peak.probability)
        if not modes or probability >= PEAKS.least_alternative:
            modes.append(replace(peak, probability=probability))
            left -= probability
    return modes


def _peaks(scores: Scores, habits: Habits) -> list[Mode]:
    """Highest first. Their probabilities may add up to more than 1."""
    posterior, places, yaws = scores.log_posterior.exp().cpu().numpy(), scores.grid.places, scores.grid.yaws
    tried = np.argsort(-posterior.sum(1))[: PEAKS.tried]
    distances = cdist(places[tried], places).astype(np.float32)
    angles = wrap_angle(yaws - yaws[:, None])
    degrees = np.degrees(np.abs(angles)).round(3).astype(np.float32)
    smooth = _gaussian(distances, PEAKS.blur_metres) @ (posterior @ _gaussian(degrees, PEAKS.blur_degrees))
    unclaimed = np.stack([posterior * scores.coverage, scores.usual.cpu().numpy()], -1)
    modes: list[Mode] = []
    while len(modes) < PEAKS.most and smooth.any():
        row, turn = divmod(int(smooth.argmax()), len(yaws))
        close = np.ix_(distances[row] <= CLOSE_METRES, degrees[turn] <= CLOSE_DEGREES)
        # Held to the letter, one misread word would make a wrong pose certain. So habit has an equal say.
        mass = float(expit(logit(unclaimed[close].sum((0, 1), float).clip(1e-3, 1 - 1e-3)).mean()))
        probability = float(habits.probability(mass, scores.stated))
        if modes and probability < PEAKS.least_alternative:
            break
        nearby = distances[row] <= PEAKS.core_metres
        core = posterior[nearby].astype(float) * (degrees[turn] <= PEAKS.core_degrees) + 1e-300
        core /= core.sum()
        yaw = float(wrap_angle(yaws[turn] + core.sum(0) @ angles[turn]))
        modes.append(Mode(core.sum(1) @ places[nearby], yaw, mass, probability, (int(tried[row]), turn)))
        unclaimed[close] = 0
        smooth[
            np.ix_(
                distances[row, tried] <= PEAKS.apart * CLOSE_METRES,
                degrees[turn] <= PEAKS.apart * CLOSE_DEGREES,
            )
        ] = 0
    return modes


def _gaussian(offsets: Array, width: float) -> Array:
    return np.exp(-np.minimum((offsets / width) ** 2 / 2, 30))  # smaller numbers are slow
