"""Steps in a robot's odometry that it may not have driven."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import angle_between, distance_between


@dataclass(frozen=True)
class OdometryParameters:
    lever: float = 1.0  # metres that count as much as a radian
    least_leap: float = 0.1  # metres between two samples,
    abrupt: float = 3.0  # and this many times the step before;
    sure_leap: float = 0.5  # or this many metres
    at_zero: float = 0.1  # metres from the origin within which a restarted driver's first sample lies
    made_up_for: float = 0.35  # of a leap that is left in the world, when a localiser has answered it
    answer_ns: int = 30_000_000_000  # how long it may take to
    remembered: int = 8  # leaps


_PARAMETERS = OdometryParameters()


def motion(first: Pose, second: Pose) -> float:
    return distance_between(first, second) + _PARAMETERS.lever * angle_between(first, second)


@dataclass(frozen=True, eq=False)
class Leap:
    """Two successive poses of the base in the odometry frame."""

    before: Pose
    after: Pose
    from_ns: int
    to_ns: int

    @property
    def size(self) -> float:
        return motion(self.before, self.after)

    @property
    def is_to_zero(self) -> bool:
        origin = np.eye(4)
        origin[2, 3] = self.after[2, 3]  # a base may be published at its height above the floor
        return motion(origin, self.after) < min(_PARAMETERS.at_zero, self.size / 2)

    def share_left(self, odom_before: Pose, odom_after: Pose) -> float:
        """How much of it shows in the world, given the odometry frame's pose there before and after."""
        return motion(odom_before @ self.before, odom_after @ self.after) / self.size

    def is_made_up_for(self, odom_before: Pose, odom_after: Pose) -> bool:
        return self.share_left(odom_before, odom_after) < _PARAMETERS.made_up_for


class Odometry:
    def __init__(self, pose: Pose, stamp_ns: int) -> None:
        self._pose, self.stamp_ns, self._step = pose, stamp_ns, 0.0
        self._leaps: deque[Leap] = deque(maxlen=_PARAMETERS.remembered)

    def add(self, pose: Pose, stamp_ns: int) -> Leap | None:
        """The step to this sample, if it is abrupt. Lost messages make such steps too."""
        if stamp_ns <= self.stamp_ns:
            return None
        leap = Leap(self._pose, pose, self.stamp_ns, stamp_ns)
        usual, self._step = self._step, leap.size
        self._pose, self.stamp_ns = pose, stamp_ns
        if self._step < np.clip(_PARAMETERS.abrupt * usual, _PARAMETERS.least_leap, _PARAMETERS.sure_leap):
            return None
        self._leaps.append(leap)
        return leap

    def answered_by(self, odom_before: Pose, odom_after: Pose) -> Leap | None:
        """The recent leap that this move of the odometry frame makes up for."""
        recent = (leap for leap in self._leaps if self.stamp_ns - leap.to_ns < _PARAMETERS.answer_ns)
        return next((leap for leap in recent if leap.is_made_up_for(odom_before, odom_after)), None)

    def forget_leaps(self) -> None:
        self._leaps.clear()
