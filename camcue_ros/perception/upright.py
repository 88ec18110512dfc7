"""Which way is up, when the world frame's z is not. The map is made in a frame that is turned upright."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import make_pose
from camcue_ros.memory.keyframe import THUMBNAIL_WIDTH, Keyframe
from camcue_ros.memory.memory import Snapshot


@dataclass(frozen=True)
class Levelling:
    """Angles are in degrees."""

    frames: int = 24  # whose depth is looked at
    scale: float = 0.25  # of a thumbnail, at which its surfaces are taken
    turned: float = 0.85  # the mean rotation's second singular value, below which the tour shows its axis
    cones: tuple[float, ...] = (20, 10, 5, 4)  # in which level surfaces are sought, in turn
    least_level: float = 0.03  # share of the surfaces
    better: float = 2.0  # times as many must be level to another direction as to z
    as_good: float = 0.95
    level: float = 3.0  # a world frame within this of upright is left as it is
    on_axis: float = 1.0
    by_poses_alone: float = 8.0
    another_axis: float = 45.0
    growth: float = 1.25  # of the memory, after which it is judged again


LEVELLING = Levelling()
_Z = np.array([0.0, 0.0, 1.0])


class Upright:
    def __init__(self) -> None:
        self.from_world: Pose | None = None  # None where the world frame is upright already
        self._judged = 0  # keyframes, when it was last worked out
        self._turned: dict[Keyframe, Keyframe] = {}

    def of(self, snapshot: Snapshot) -> Snapshot:
        """Its poses in the upright frame. A keyframe gives the same one for as long as that frame stays."""
        if len(snapshot.keyframes) > LEVELLING.growth * self._judged:
            self._judged, up = len(snapshot.keyframes), find_up(snapshot.keyframes)
            if _degrees(up, _Z if self.from_world is None else self.from_world[2, :3]) > LEVELLING.level:
                self.from_world, self._turned = None if up is _Z else make_pose(_turn(up), (0, 0, 0)), {}
        if (turn := self.from_world) is None:
            return snapshot
        self._turned = {k: self._turned.get(k) or k.moved(turn @ k.camera_pose) for k in snapshot.keyframes}
        robot = None if snapshot.camera_pose is None else turn @ snapshot.camera_pose
        return replace(snapshot, keyframes=tuple(self._turned.values()), camera_pose=robot)


def find_up(keyframes: Sequence[Keyframe]) -> Array:
    """In the world frame: by how the robot stands and turns, made exact by the floors that it measured."""
    guess, is_sure = _by_poses(keyframes)
    chosen = np.unique(np.linspace(0, len(keyframes) - 1, LEVELLING.frames).astype(int))
    normals = np.concatenate([_normals(keyframes[index]) for index in chosen.tolist()])
    is_another_axis = _degrees(guess, _Z) > LEVELLING.another_axis
    if is_another_axis and not is_sure:
        return _Z
    up = guess
    for cone in LEVELLING.cones:
        if len(level := _level_to(up, normals, cone)):
            up = _unit(np.sign(level @ up) @ level)
    ours, of_z = (len(_level_to(each, normals, LEVELLING.cones[-1])) for each in (up, _Z))
    if ours > LEVELLING.least_level * len(normals):
        # A true tilt wins in a wider cone too; noise that happens to gather on one side of z does not.
        wide, wide_of_z = (len(_level_to(each, normals, LEVELLING.cones[1])) for each in (up, _Z))
        is_better = ours > LEVELLING.better * of_z and wide > LEVELLING.as_good * wide_of_z
        return up if is_another_axis or (is_better and _degrees(up, _Z) > LEVELLING.level) else _Z
    is_steady = is_another_axis or all(each.mount is not None for each in keyframes)
    return guess if is_sure and is_steady and _degrees(guess, _Z) > LEVELLING.by_poses_alone else _Z


def _turn(up: Array) -> Array:
    """The least rotation that makes it z; but a world that is upside down is first turned over about x."""
    axis = np.sign(up) * (np.abs(up) == np.abs(up).max())
    up = axis if _degrees(up, axis) < LEVELLING.on_axis else up
    over = np.diag([1.0, -1, -1]) if up[2] < 0 else np.eye(3)
    return Rotation.align_vectors(_Z, over @ up)[0].as_matrix() @ over


def _by_poses(keyframes: Sequence[Keyframe]) -> tuple[Array, bool]:
    """And whether it is more than a guess. A ramp, or a camera that looks down, tilts any one pose."""
    rotations = np.array([each.camera_pose[:3, :3] for each in keyframes])
    bases = [each.camera_pose[:3, :3] @ each.mount[2, :3] for each in keyframes if each.mount is not None]
    tops = _unit(-rotations[:, :, 1].sum(0))
    axes, spreads, _ = np.linalg.svd(rotations.mean(0))
    has_turned = spreads[1] < LEVELLING.turned * spreads[0]
    if bases:
        up = _unit(np.median(bases, 0))
        return up, bool(has_turned) or _degrees(up, _Z) > LEVELLING.another_axis
    if not has_turned:
        return _Z, False
    # It turns about the vertical, and holds its camera upright, or else on its side in an upright world.
    is_upright = abs(axes[:, 0] @ tops) > np.cos(np.radians(LEVELLING.another_axis + LEVELLING.cones[0]))
    return (axes[:, 0] * np.sign(axes[:, 0] @ tops), True) if is_upright else (_Z, False)


def _normals(keyframe: Keyframe) -> Array:
    """(n, 3) in the world frame."""
    if (depth := keyframe.thumbnails()[1]) is None:
        return np.empty((0, 3))
    points = keyframe.intrinsics.with_width(THUMBNAIL_WIDTH).unproject(np.where(depth > 0, depth, np.nan))
    # Averaged, since the steps of coarse depth would lean every normal the same way.
    grid = cv2.resize(points, None, fx=LEVELLING.scale, fy=LEVELLING.scale, interpolation=cv2.INTER_AREA)
    normals = np.cross(grid[1:, :-1] - grid[:-1, :-1], grid[:-1, 1:] - grid[:-1, :-1]).reshape(-1, 3)
    return _unit(normals[np.isfinite(normals).all(1)]) @ keyframe.camera_pose[:3, :3].T


def _level_to(up: Array, normals: Array, degrees: float) -> Array:
    return normals[np.abs(normals @ up) > np.cos(np.radians(degrees))]


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def _degrees(first: Array, second: Array) -> float:
    return float(np.degrees(np.arccos(np.clip(first @ second, -1, 1))))
