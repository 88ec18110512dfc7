"""Whether the frames' depth and poses tell of one room; and if not, which misreading would explain that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.errors import NoFramesError
from camcue_ros.geometry.arrays import Array, Depth, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.memory.keyframe import THUMBNAIL_WIDTH, Keyframe
from camcue_ros.sensors.axes import OPTICAL_IN


@dataclass(frozen=True)
class Checking:
    frames: int = 24
    stride: int = 5  # between the pixels of a thumbnail that are compared
    apart: tuple[float, float] = (0.15, 0.25)  # metres or radians, within which two views agree regardless
    tolerance: tuple[float, float] = (0.02, 0.025)  # metres, and more for each metre of depth
    least_points: int = 1000  # that a second view has a say on
    sound: float = 0.9  # the agreement from which nothing else is tried
    explained: float = 0.4  # a misreading is named if it leaves less than this share of the conflict
    least_gain: float = 0.12  # in agreement
    hopeless: float = 0.25
    scales: tuple[float, ...] = tuple(2 ** (step / 6) for step in range(-20, 21) if step)
    growth: float = 1.5  # of the memory, after which it is checked again


CHECKING = Checking()


@dataclass(frozen=True, eq=False)
class _Frame:
    camera: Intrinsics
    depth: Depth
    pose: Pose


_Reading = Callable[[_Frame], _Frame]


def diagnose(keyframes: Sequence[Keyframe]) -> str:
    """The cause and the remedy. Empty where the frames agree, or are too few to tell."""
    measured = [each for each in keyframes if each.stored_depth is not None]
    chosen = np.unique(np.linspace(0, len(measured) - 1, min(len(measured), CHECKING.frames)).astype(int))
    frames = [
        _Frame(each.intrinsics.with_width(THUMBNAIL_WIDTH), depth, each.camera_pose)
        for each in map(measured.__getitem__, chosen.tolist())
        if (depth := each.thumbnails()[1]) is not None
    ]
    as_given = _agreement(frames)
    if as_given is None or as_given >= CHECKING.sound:
        return ""
    best, cause = max((_agreement(list(map(read, frames))) or 0.0, cause) for read, cause in _misreadings())
    if 1 - best < CHECKING.explained * (1 - as_given) and best - as_given > CHECKING.least_gain:
        return f"The frames do not fit together, and would if {cause}"
    if as_given > CHECKING.hopeless:
        return ""
    return (
        f"The frames do not fit together: only {as_given:.0%} of their depth agrees. Check the camera's "
        "transform in TF, that images and TF share a clock, and that the calibration is this camera's."
    )


def _misreadings() -> Iterator[tuple[_Reading, str]]:
    def scaled(factor: float) -> _Reading:
        return lambda frame: _Frame(frame.camera, frame.depth * np.float32(factor), frame.pose)

    def posed(change: Callable[[Pose], Pose]) -> _Reading:
        return lambda frame: _Frame(frame.camera, frame.depth, change(frame.pose))

    remedy = (
        "Set input.depth_scale to the metres in one unit of depth. If depth is right, and a folder's poses "
        "are not in metres, set input.pose_scale instead."
    )
    for factor in (*CHECKING.scales, 0.2, 5.0):
        yield scaled(factor), f"depth were about {factor:.2g} times what it is read as. {remedy}"
    yield (
        lambda frame: _Frame(frame.camera, frame.camera.from_ranges(frame.depth), frame.pose),
        "depth were the range along the ray, not along the optical axis. Set input.depth_is_range to true.",
    )
    for axes, optical in OPTICAL_IN.items():
        if axes != "optical":
            cause = f"the camera's frame had {axes} axes. Set input.camera_axes to {axes}."
            yield posed(optical.__rmatmul__), cause
    yield (
        posed(invert(OPTICAL_IN["body"]).__rmatmul__),
        "its frame were optical. Set input.camera_axes to optical.",
    )
    yield posed(invert), "the poses were world-to-camera. Record their inverses."


def _agreement(frames: Sequence[_Frame]) -> float | None:
    """Of the points that another view finds or sees through, the share that it finds. None with too few."""
    if len(frames) < 2:
        return None
    every = np.s_[CHECKING.stride // 2 :: CHECKING.stride]
    clouds = [f.camera.unproject(f.depth)[every, every].reshape(-1, 3).astype(np.float64) for f in frames]
    clouds = [transform(f.pose, cloud[cloud[:, 2] > 0]) for f, cloud in zip(frames, clouds, strict=True)]
    points, owners = np.concatenate(clouds), np.repeat(np.arange(len(frames)), list(map(len, clouds)))
    places, looks = (np.array([frame.pose[:3, column] for frame in frames]) for column in (3, 2))
    found = conflicting = 0
    for frame, place, look in zip(frames, places, looks, strict=True):
        gaps: Array = np.linalg.norm([places - place, looks - look], axis=-1).T
        local = transform(invert(frame.pose), points[(gaps > CHECKING.apart).sum(1)[owners] > 0])
        local = local[frame.camera.contains(local)]
        columns, rows = (frame.camera.project(local) + 0.5).astype(int).T
        surface = frame.depth[rows, columns]
        excess = (surface - local[:, 2]) / (CHECKING.tolerance[0] + CHECKING.tolerance[1] * local[:, 2])
        found += int(((surface > 0) & (np.abs(excess) < 1)).sum())
        conflicting += int((excess >= 1).sum())
    return found / (found + conflicting) if found + conflicting >= CHECKING.least_points else None


def no_depth_error(keyframes: Sequence[Keyframe]) -> NoFramesError:
    """Return the refusal for keyframes of which none has depth."""
    if any(depth is not None and depth.any() for _, depth in map(Keyframe.thumbnails, keyframes)):
        remedy = "What was measured is out of range: check input.depth_scale and depth.max_range."
    else:
        remedy = "Without a sensor it comes from travel, not from turning: drive a metre, in good light."
    return NoFramesError(f"None of the {len(keyframes)} remembered frames has depth. {remedy}")
