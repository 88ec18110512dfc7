"""Keeping remembered frames consistent with new ones when localisation moves the world frame."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.origin import OriginGuard
from camcue_ros.sensors.drift import conflict, spread
from camcue_ros.sensors.odometry import Leap, Odometry, motion
from camcue_ros.sensors.transforms import TransformBuffer, TransformError


@dataclass(frozen=True)
class LoopClosureParameters:
    jump: float = 0.05  # metres; a smaller correction is ordinary tracking
    max_drift: float = 0.1  # of the path driven
    compared: int = 20  # keyframes whose depth is compared
    clearly_fewer: float = 0.6
    lost: float = 0.5  # metres of an unanswered reset, beyond which the map is taken to have a new origin
    lead_ns: int = 2_000_000_000  # by which a localiser's answer to a reset may arrive before the reset
    recovered: float = 0.15  # of a reset's leap that is left in the world, once the localiser has recovered;
    roughly_recovered: float = 0.5  # or this much,
    steady: float = 1.0  # if it then made no correction for so many metres


_PARAMETERS = LoopClosureParameters()


@dataclass(frozen=True, eq=False)
class _Reset:
    """A reset of odometry from which the localiser has not recovered. Earlier keyframes stay put."""

    leap: Leap
    odom_pose: Pose  # in the world, before it
    driven: float


@dataclass(frozen=True, eq=False)
class _Correction:
    """A jump that was acted on, and how to undo it."""

    odom_before: Pose
    odom_after: Pose
    size: float
    stamp_ns: int  # of the odometry at the time
    camera_poses: dict[int, Pose]  # before it, by keyframe id


class LoopCloser:
    """Watches the odometry frame's pose in the world, and moves the keyframes when it jumps.

    A jump that only makes up for a reset of odometry leaves the robot where it was, and so the keyframes too.
    """

    def __init__(
        self,
        memory: Memory,
        transforms: TransformBuffer,
        world_frame: str,
        mode: str,
        origin: OriginGuard,
    ) -> None:
        self._memory, self._transforms, self._world_frame, self._mode = memory, transforms, world_frame, mode
        self._origin = origin
        self._ancestry: list[str] = []  # of the last image's frame
        self._restart()

    def on_rewind(self, child: str) -> None:
        """The link to `child` went back in time, so the next jump says nothing about the keyframes so far."""
        if child in (self._odom_frame, self._base_frame):
            self._restart()
        if child in self._ancestry:
            self._origin.on_restart()

    def _restart(self) -> None:
        self._odom_frame = self._base_frame = ""
        self._odom_pose = np.eye(4)  # in the world
        self._base_pose = np.eye(4)  # in the odometry frame, at the last image
        self._odometry: Odometry | None = None
        self._reset: _Reset | None = None
        self._correction: _Correction | None = None
        self._stamp_ns = 0
        self._driven = self._driven_at_jump = 0.0
        self._driven_at: dict[int, float] = {}  # by keyframe id

    def on_posed(self, frame: str, stamp_ns: int) -> None:
        """Follow the robot to where it took an image in `frame`."""
        ancestry = self._ancestry = self._transforms.ancestry(frame)
        index = next((i for i, name in enumerate(ancestry) if self._transforms.is_odom(name)), 0)
        if not index or self._world_frame not in ancestry[index:] or stamp_ns < self._stamp_ns:
            return
        base_pose = self._transforms.lookup(ancestry[index], ancestry[index - 1], stamp_ns)
        if self._odometry is None:
            self._odom_frame, self._base_frame = ancestry[index], ancestry[index - 1]
            self._odom_pose = self._transforms.lookup(self._world_frame, self._odom_frame)
            self._odometry = Odometry(*self._latest_odometry())
        else:
            self._driven += motion(self._base_pose, base_pose)
        self._base_pose, self._stamp_ns = base_pose, stamp_ns

    def on_kept(self) -> None:
        ids = [keyframe.id for keyframe in self._memory.snapshot().keyframes]
        self._driven_at = {id: self._driven_at[id] for id in ids if id in self._driven_at}
        self._driven_at.update(dict.fromkeys(ids[-1:], self._driven))

    def on_transform(self, child: str) -> str:
        """Call when the link to `child` was updated. Returns the count that this adds to, if any."""
        if self._odometry is None:
            return ""
        with suppress(TransformError):
            if child == self._base_frame and (leap := self._odometry.add(*self._latest_odometry())):
                return self._on_leap(leap, self._odometry)
            if child == self._odom_frame and self._mode != "ignore":
                return self._on_localisation(
                    self._transforms.lookup(self._world_frame, child), self._odometry
                )
        return ""

    def _latest_odometry(self) -> tuple[Pose, int]:
        frames = (self._odom_frame, self._base_frame)
        return self._transforms.lookup(*frames), self._transforms.latest(*frames)

    def _on_leap(self, leap: Leap, odometry: Odometry) -> str:
        early = self._correction
        if (
            early is not None
            and leap.from_ns - early.stamp_ns < _PARAMETERS.lead_ns
            and (
                leap.is_made_up_for(early.odom_before, early.odom_after)
                or (leap.is_to_zero and early.size > leap.size / 2)
            )
        ):
            back = early.odom_before @ invert(early.odom_after)
            self._memory.move(
                {k.id: early.camera_poses.get(k.id, back @ k.camera_pose) for k in self._movable()}
            )
            self._begin_reset(leap, early.odom_before, odometry)
            self._end_reset(self._odom_pose, _PARAMETERS.recovered)
            self._origin.on_restart()
        elif leap.is_to_zero:
            self._begin_reset(leap, self._odom_pose, odometry)
            self._origin.on_restart(has_leapt=leap.size > _PARAMETERS.lost)
        else:
            return ""
        return "odometry resets"

    def _on_localisation(self, after: Pose, odometry: Odometry) -> str:
        before, self._odom_pose = self._odom_pose, after
        size = motion(before @ self._base_pose, after @ self._base_pose)
        if size < _PARAMETERS.jump:
            return ""
        self._transforms.forget_history(self._odom_frame)  # images on their way belong to the corrected world
        count = "loop closures"
        if leap := odometry.answered_by(before, after):
            self._begin_reset(leap, before, odometry)
            count = "odometry resets"
        elif (
            self._reset and self._driven - max(self._reset.driven, self._driven_at_jump) > _PARAMETERS.steady
        ):
            self._end_reset(before, _PARAMETERS.roughly_recovered)
        keyframes, jump, reset = self._movable(), after @ invert(before), self._reset
        if reset and size > reset.leap.size / 2:
            self._origin.on_relocalised()
        if reset and reset.leap.is_made_up_for(before, after):
            poses, self._correction = [jump @ keyframe.camera_pose for keyframe in keyframes], None
        else:
            poses = self._corrected(keyframes, jump, before @ self._base_pose, size) if keyframes else []
            unmoved = {keyframe.id: keyframe.camera_pose for keyframe in keyframes}
            self._correction = _Correction(before, after, size, odometry.stamp_ns, unmoved)
            self._driven_at_jump = self._driven
        moves = zip(keyframes, poses, strict=True)
        self._memory.move({k.id: pose for k, pose in moves if not np.allclose(pose, k.camera_pose)})
        self._end_reset(after, _PARAMETERS.recovered)
        return count if leap or (keyframes and self._correction) else ""

    def _movable(self) -> list[Keyframe]:
        since_ns = self._reset.leap.to_ns if self._reset else 0
        keyframes = self._memory.snapshot().keyframes
        return [k for k in keyframes if k.id in self._driven_at and k.stamp_ns >= since_ns]

    def _begin_reset(self, leap: Leap, odom_pose: Pose, odometry: Odometry) -> None:
        # An image from within the leap has no true pose, and one from before it would get the wrong one.
        self._transforms.forget_before(self._base_frame, leap.to_ns)
        if within := {k.id for k in self._movable() if leap.from_ns < k.stamp_ns < leap.to_ns}:
            self._memory.forget(within)
        if self._stamp_ns < leap.to_ns:
            self._base_pose = leap.after @ invert(leap.before) @ self._base_pose
        odometry.forget_leaps()
        self._reset, self._correction = _Reset(leap, odom_pose, self._driven), None

    def _end_reset(self, odom_pose: Pose, share_left: float) -> None:
        if self._reset and self._reset.leap.share_left(self._reset.odom_pose, odom_pose) < share_left:
            self._reset = None

    def _corrected(self, keyframes: list[Keyframe], jump: Pose, base_pose: Pose, size: float) -> list[Pose]:
        """The likeliest account of the jump, unless the keyframes' depth clearly favours another."""
        poses = [keyframe.camera_pose for keyframe in keyframes]
        rigid = [jump @ pose for pose in poses]
        driven = self._driven - (self._reset.driven if self._reset else 0.0)
        if self._mode == "rigid" or not driven:
            return rigid
        behind = self._driven - np.array([self._driven_at[keyframe.id] for keyframe in keyframes])
        recent = min(max(self._driven - self._driven_at_jump, size / _PARAMETERS.max_drift), driven)
        accounts = [
            spread(poses, np.clip(1 - behind / path, 0, 1), jump, base_pose) for path in (recent, driven)
        ]
        if self._mode == "auto":
            too_large_for_drift = size > _PARAMETERS.max_drift * driven
            accounts.insert(0 if too_large_for_drift else 2, rigid)
        conflicts = [conflict(keyframes, account, _PARAMETERS.compared) for account in accounts]
        best = int(np.argmin(conflicts))
        return accounts[best if conflicts[best] < _PARAMETERS.clearly_fewer * conflicts[0] else 0]
