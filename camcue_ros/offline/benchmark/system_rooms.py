"""The memories and the queries that the system's benchmark runs on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import make_pose
from camcue_ros.memory.keyframe import Keyframe, PosedFrame
from camcue_ros.query import Query
from camcue_ros.sim.cases import posed_cases
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import Room

CAMERA = Intrinsics.from_field_of_view(640, 480, np.radians(70))
_HEIGHT = 1.0
_COLOUR_NOISE = 2.0  # levels
_DEPTH_NOISE = 0.001  # metres at 1 m, growing with the square of the distance
_LAP_NS = 3600 * 10**9
_POSE_ERROR = 0.005  # metres


def noisy_tour(room: Room, count: int) -> Iterator[PosedFrame]:
    """With a sensor's noise, since clean renderings would pack far smaller than a camera's frames."""
    rng = np.random.default_rng(0)
    for frame in drive(room, CAMERA, _HEIGHT, count):
        assert frame.depth is not None
        grain = _COLOUR_NOISE * rng.standard_normal((*frame.depth.shape, 1), np.float32)
        depth = frame.depth * (1 + _DEPTH_NOISE * frame.depth * rng.standard_normal(frame.depth.shape))
        image = np.rint(frame.image + grain).clip(0, 255).astype(np.uint8)
        yield replace(frame, image=image, depth=depth.astype(np.float32))


def laps(keyframes: Sequence[Keyframe], count: int) -> list[Keyframe]:
    """The tour `count` times over, each pose a little off."""
    offsets = np.random.default_rng(0).normal(0, _POSE_ERROR, (count, len(keyframes), 3))
    return [
        _again(keyframe, make_pose(np.eye(3), offsets[lap, index]), lap)
        for lap in range(count)
        for index, keyframe in enumerate(keyframes)
    ]


def wing(keyframes: Sequence[Keyframe], room: Room, count: int) -> list[Keyframe]:
    """The tour in each of `count` such rooms, side by side."""
    step = room.pose[:3, 0] * (room.areas[-1].high[0] - room.areas[0].low[0] + 0.5)
    return [_again(k, make_pose(np.eye(3), step * index), index) for index in range(count) for k in keyframes]


def queries(room: Room, count: int) -> list[tuple[Query, Query]]:
    """Questions from different viewpoints, each with a follow-up."""
    cases = (case for case in posed_cases(room, CAMERA, _HEIGHT) if len(case.questions) > 1)
    asked = (
        [Query(case.viewpoint, question.question, question.options) for question in case.questions]
        for case in islice(cases, count)
    )
    return [(first, second) for first, second, *_ in asked]


def _again(keyframe: Keyframe, motion: Pose, hour: int) -> Keyframe:
    """Attachments are in the camera's own frame, so the copy needs no indexing."""
    return replace(
        keyframe,
        stamp_ns=keyframe.stamp_ns + hour * _LAP_NS,
        camera_pose=motion @ keyframe.camera_pose,
        image=keyframe.stored_image,
        depth=keyframe.stored_depth,
    )
