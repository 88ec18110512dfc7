"""Whether the frames' depth and poses tell of one room; and if not, which misreading would explain that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.errors import NoFramesError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.comparison import PosedDepth
from camcue_ros.geometry.poses import invert
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.sensors.axes import OPTICAL_IN
from camcue_ros.sensors.depth_agreement import depth_agreement, sample_depths


@dataclass(frozen=True)
class Checking:
    sound: float = 0.9  # the agreement from which nothing else is tried
    explained: float = 0.4  # a misreading is named if it leaves less than this share of the conflict
    least_gain: float = 0.12  # in agreement
    hopeless: float = 0.25
    scales: tuple[float, ...] = tuple(2 ** (step / 6) for step in range(-20, 21) if step)
    growth: float = 1.5  # of the memory, after which it is checked again


CHECKING = Checking()


_Reading = Callable[[PosedDepth], PosedDepth]


def diagnose(keyframes: Sequence[Keyframe]) -> str:
    """The cause and the remedy. Empty where the frames agree, or are too few to tell."""
    frames = list(sample_depths(keyframes).values())
    as_given = depth_agreement(frames)
    if as_given is None or as_given >= CHECKING.sound:
        return ""
    best, cause, scale = max(
        (depth_agreement(list(map(read, frames))) or 0.0, cause, scale)
        for read, cause, scale in _misreadings()
    )
    # Any room fits within the sensor's error once it is small enough, so shrinking alone explains nothing.
    before = max(as_given, depth_agreement([_resized(frame, scale) for frame in frames]) or 0.0)
    if 1 - best < CHECKING.explained * (1 - before) and best - before > CHECKING.least_gain:
        return f"The frames do not fit together, and would if {cause}"
    if as_given > CHECKING.hopeless:
        return ""
    return (
        f"The frames do not fit together: only {as_given:.0%} of their depth agrees. Check the camera's "
        "transform in TF, that images and TF share a clock (input.image_delay corrects an offset), and "
        "that the calibration is this camera's."
    )


def _resized(frame: PosedDepth, scale: float) -> PosedDepth:
    """Return the same view of a world that is `scale` times as large."""
    pose = frame.pose.copy()
    pose[:3, 3] *= scale
    return PosedDepth(frame.camera, frame.depth * np.float32(scale), pose)


def _misreadings() -> Iterator[tuple[_Reading, str, float]]:
    """Yield each other way to read a frame, its cause and remedy, and how it scales the depth."""

    def scaled(factor: float) -> _Reading:
        return lambda frame: PosedDepth(frame.camera, frame.depth * np.float32(factor), frame.pose)

    def posed(change: Callable[[Pose], Pose]) -> _Reading:
        return lambda frame: PosedDepth(frame.camera, frame.depth, change(frame.pose))

    remedy = (
        "Set input.depth_scale to the metres in one unit of depth. If depth is right, and a folder's poses "
        "are not in metres, set input.pose_scale instead."
    )
    for factor in (*CHECKING.scales, 0.2, 5.0):
        yield scaled(factor), f"depth were about {factor:.2g} times what it is read as. {remedy}", factor
    yield (
        lambda frame: PosedDepth(frame.camera, frame.camera.from_ranges(frame.depth), frame.pose),
        "depth were the range along the ray, not along the optical axis. Set input.depth_is_range to true.",
        1.0,
    )
    for axes, optical in OPTICAL_IN.items():
        if axes != "optical":
            cause = f"the camera's frame had {axes} axes. Set input.camera_axes to {axes}."
            yield posed(optical.__rmatmul__), cause, 1.0
    yield (
        posed(invert(OPTICAL_IN["body"]).__rmatmul__),
        "its frame were optical. Set input.camera_axes to optical.",
        1.0,
    )
    yield posed(invert), "the poses were world-to-camera. Record their inverses.", 1.0


def no_depth_error(keyframes: Sequence[Keyframe]) -> NoFramesError:
    """Return the refusal for keyframes of which none has depth."""
    if any(depth is not None and depth.any() for _, depth in map(Keyframe.thumbnails, keyframes)):
        remedy = "What was measured is out of range: check input.depth_scale and depth.max_range."
    else:
        remedy = "Without a sensor it comes from travel, not from turning: drive a metre, in good light."
    return NoFramesError(f"None of the {len(keyframes)} remembered frames has depth. {remedy}")
