"""Keeping remembered frames consistent with new ones when localisation moves the world frame."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import angle_between, distance_between, invert, make_pose, transform
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.packed import unpacked
from camcue_ros.sensors.transforms import TransformBuffer, TransformError

_LEVER = 1.0  # metres that count as much as a radian
_JUMP = 0.05  # metres; a smaller correction is ordinary tracking
_MAX_DRIFT = 0.1  # of the path driven
_WITNESSES = 20  # keyframes whose depth is compared
_CLEARLY_FEWER = 0.6


class LoopCloser:
    """Watches the odometry frame's pose in the world, and moves the keyframes when it jumps."""

    def __init__(self, memory: Memory, transforms: TransformBuffer, world_frame: str, mode: str) -> None:
        self._memory, self._transforms, self._world_frame, self._mode = memory, transforms, world_frame, mode
        self._restart()

    def on_rewind(self, child: str) -> None:
        """The link to `child` went back in time, so the next jump says nothing about the keyframes so far."""
        if child == self._odom_frame:
            self._restart()

    def _restart(self) -> None:
        self._odom_frame = ""
        self._odom_pose = np.eye(4)  # in the world
        self._base_pose: Pose | None = None  # in the odometry frame
        self._stamp_ns = 0
        self._driven = self._driven_at_jump = 0.0
        self._driven_at: dict[int, float] = {}  # by keyframe id

    def on_posed(self, frame: str, stamp_ns: int) -> None:
        """Follow the robot to where it took an image in `frame`."""
        ancestry = self._transforms.ancestry(frame)
        index = next((i for i, name in enumerate(ancestry) if self._transforms.is_odom(name)), 0)
        if not index or self._world_frame not in ancestry[index + 1 :] or stamp_ns < self._stamp_ns:
            return
        base_pose = self._transforms.lookup(ancestry[index], ancestry[index - 1], stamp_ns)
        if self._base_pose is None:
            self._odom_frame = ancestry[index]
            self._odom_pose = self._transforms.lookup(self._world_frame, self._odom_frame)
        else:
            self._driven += _motion(self._base_pose, base_pose)
        self._base_pose, self._stamp_ns = base_pose, stamp_ns

    def on_kept(self) -> None:
        ids = [keyframe.id for keyframe in self._memory.snapshot().keyframes]
        self._driven_at = {id: self._driven_at[id] for id in ids if id in self._driven_at}
        self._driven_at.update(dict.fromkeys(ids[-1:], self._driven))

    def on_transform(self, child: str) -> bool:
        """Call when the link to `child` was updated. Returns whether keyframes were moved."""
        if child != self._odom_frame or self._base_pose is None or self._mode == "ignore":
            return False
        try:
            before, after = self._odom_pose, self._transforms.lookup(self._world_frame, child)
        except TransformError:
            return False
        self._odom_pose = after
        size = _motion(before @ self._base_pose, after @ self._base_pose)
        if size < _JUMP:
            return False
        self._transforms.forget_history(child)  # images still on their way belong to the corrected world
        keyframes = [frame for frame in self._memory.snapshot().keyframes if frame.id in self._driven_at]
        if keyframes:
            poses = self._corrected(keyframes, after @ invert(before), before @ self._base_pose, size)
            moves = zip(keyframes, poses, strict=True)
            self._memory.move({k.id: pose for k, pose in moves if not np.allclose(pose, k.camera_pose)})
        self._driven_at_jump = self._driven
        return bool(keyframes)

    def _corrected(self, keyframes: list[Keyframe], jump: Pose, base_pose: Pose, size: float) -> list[Pose]:
        """The likeliest account of the jump, unless the keyframes' depth clearly favours another."""
        poses = [keyframe.camera_pose for keyframe in keyframes]
        rigid = [jump @ pose for pose in poses]
        if self._mode == "rigid" or not self._driven:
            return rigid
        behind = self._driven - np.array([self._driven_at[keyframe.id] for keyframe in keyframes])
        recent = min(max(self._driven - self._driven_at_jump, size / _MAX_DRIFT), self._driven)
        accounts = [
            _spread(poses, np.clip(1 - behind / path, 0, 1), jump, base_pose)
            for path in (recent, self._driven)
        ]
        if self._mode == "auto":
            too_large_for_drift = size > _MAX_DRIFT * self._driven
            accounts.insert(0 if too_large_for_drift else 2, rigid)
        conflicts = [_conflict(keyframes, account) for account in accounts]
        best = int(np.argmin(conflicts))
        return accounts[best if conflicts[best] < _CLEARLY_FEWER * conflicts[0] else 0]


def _motion(first: Pose, second: Pose) -> float:
    return distance_between(first, second) + _LEVER * angle_between(first, second)


def _spread(poses: Sequence[Pose], shares: Array, jump: Pose, base_pose: Pose) -> list[Pose]:
    """Bend the path, so that each pose turns by its share of the jump and the end meets the base."""
    turn = Rotation.from_matrix(jump[:3, :3]).as_rotvec()
    positions = np.array([pose[:3, 3] for pose in (*poses, base_pose)])
    midway = (shares + np.append(shares[1:], 1.0)) / 2
    legs = Rotation.from_rotvec(midway[:, None] * turn).apply(np.diff(positions, axis=0))
    bent = np.cumsum([positions[0], *legs], axis=0)
    moved = bent[:-1] + shares[:, None] * (transform(jump, positions[-1]) - bent[-1])
    turns = Rotation.from_rotvec(shares[:, None] * turn).as_matrix()
    return [make_pose(turns[i] @ pose[:3, :3], moved[i]) for i, pose in enumerate(poses)]


def _conflict(keyframes: Sequence[Keyframe], poses: Sequence[Pose]) -> float:
    """The share of measured points that, at these poses, float in space that another keyframe saw empty."""
    stored = [
        (k.intrinsics, k.stored_depth, pose)
        for k, pose in zip(keyframes, poses, strict=True)
        if k.stored_depth is not None
    ]
    if not stored:
        return 1.0
    stored = [stored[i] for i in np.unique(np.linspace(0, len(stored) - 1, _WITNESSES).astype(int))]
    seen = [(camera, unpacked(depth), pose) for camera, depth, pose in stored]
    clouds = []
    for camera, depth, pose in seen:
        rows, columns = np.mgrid[
            : camera.height : camera.height / 16, : camera.width : camera.width / 20
        ].astype(int)
        z = depth[rows, columns]
        points = np.stack([(columns - camera.cx) / camera.fx * z, (rows - camera.cy) / camera.fy * z, z], -1)
        clouds.append(transform(pose, points[z > 0]))
    cloud = np.concatenate(clouds)
    floating, compared = 0, 1
    for camera, depth, pose in seen:
        points = transform(invert(pose), cloud)
        points = points[camera.contains(points)]
        columns, rows = (camera.project(points) + 0.5).astype(int).T
        surface = depth[rows, columns]
        floating += int((points[:, 2] < 0.98 * surface - 0.03).sum())
        compared += int((surface > 0).sum())
    return floating / compared + 0.003  # edges and noise leave about this much, so less is no evidence
