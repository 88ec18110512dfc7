"""A pose over time."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Pose

Sample = tuple[float, ...]  # x y z qx qy qz qw, the quaternion of unit length


class Trajectory:
    """Samples in order of time. Plain floats, since TF arrives far more often than it is looked up."""

    def __init__(self) -> None:
        self.stamps: list[int] = []
        self._samples: list[Sample] = []

    def insert(self, stamp_ns: int, values: Sequence[float]) -> None:
        """Add `x y z qx qy qz qw`. Raises ValueError if they are not a pose."""
        norm = math.hypot(*values[3:])
        if len(values) != 7 or not math.isfinite(sum(values)) or norm < 1e-6:
            raise ValueError("a pose is seven finite numbers, x y z qx qy qz qw, with a non-zero quaternion")
        index = bisect_left(self.stamps, stamp_ns)
        end = index + (index < len(self.stamps) and self.stamps[index] == stamp_ns)
        self.stamps[index:end] = [stamp_ns]
        self._samples[index:end] = [(*values[:3], *(value / norm for value in values[3:]))]

    def keep_latest(self, count: int) -> None:
        del self.stamps[:-count], self._samples[:-count]

    def around(self, stamp_ns: int) -> tuple[int, int]:
        """The stamps of the samples that `at` uses."""
        before, after = self._indices(stamp_ns)
        return self.stamps[before], self.stamps[after]

    def at(self, stamp_ns: int) -> Pose:
        """Linear in position and spherical in rotation, as tf2 interpolates. Beyond the ends, the end."""
        before, after = self._indices(stamp_ns)
        if before == after:
            return _matrix(self._samples[before])
        share = (stamp_ns - self.stamps[before]) / (self.stamps[after] - self.stamps[before])
        return _matrix(_between(self._samples[before], self._samples[after], share))

    def _indices(self, stamp_ns: int) -> tuple[int, int]:
        after = min(bisect_left(self.stamps, stamp_ns), len(self.stamps) - 1)
        return (after if self.stamps[after] <= stamp_ns else max(after - 1, 0)), after


def _between(first: Sample, second: Sample, share: float) -> Sample:
    cosine = sum(a * b for a, b in zip(first[3:], second[3:], strict=True))
    angle = math.acos(min(abs(cosine), 1.0))
    early, late = 1 - share, share
    if angle > 1e-7:
        early, late = (math.sin(weight * angle) / math.sin(angle) for weight in (early, late))
    late = math.copysign(late, cosine)  # the short way round
    position = (a + share * (b - a) for a, b in zip(first[:3], second[:3], strict=True))
    return (*position, *(early * a + late * b for a, b in zip(first[3:], second[3:], strict=True)))


def _matrix(sample: Sample) -> Pose:
    tx, ty, tz, x, y, z, w = sample
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), tx],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), ty],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), tz],
            [0, 0, 0, 1],
        ],
        np.float64,
    )
