"""Queries while the robot explores: a new keyframe each second, and one worker, as in the node."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle

from camcue_ros.config import Settings
from camcue_ros.errors import CannotTellError, InvalidQueryError, NotFoundError, NotUnderstoodError
from camcue_ros.memory.keyframe import Keyframe, PosedFrame
from camcue_ros.memory.memory import Memory
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query

REFUSALS = (CannotTellError, InvalidQueryError, NotFoundError, NotUnderstoodError)
_KEYFRAMES_PER_QUERY = 5
_REST = 0.02  # seconds


@dataclass(frozen=True)
class Exploration:
    waits: list[float]  # seconds from each query's arrival to its reply or refusal
    backlogs: list[int]  # keyframes not yet indexed, at each reply


def explore(
    settings: Settings, tour: Sequence[Keyframe], queries: Sequence[Query], period: float = 1.0
) -> Exploration:
    """Nothing is cached: the keyframes arrive without their detections."""
    memory = Memory(settings.memory)
    pipeline, result = Pipeline(settings, memory), Exploration([], [])
    pipeline.warm_up()
    frames = [
        PosedFrame(
            stamp_ns=each.stamp_ns,
            image=each.stored_image,
            depth=each.stored_depth,
            intrinsics=each.intrinsics,
            camera_pose=each.camera_pose,
            mount=each.mount,
        )
        for each in tour
    ]
    start, asked = time.perf_counter(), cycle(queries)

    def drive() -> None:
        for number, frame in enumerate(frames):
            time.sleep(max(0.0, start + number * period - time.perf_counter()))
            memory.judge(replace(frame, camera=str(number)))  # so that each is kept

    robot = threading.Thread(target=drive, daemon=True)
    robot.start()
    for number in range(_KEYFRAMES_PER_QUERY, len(frames), _KEYFRAMES_PER_QUERY):
        arrival = start + number * period
        while time.perf_counter() < arrival:
            with memory.held():
                is_busy = pipeline.index_one()
            time.sleep(0 if is_busy else _REST)
        with suppress(*REFUSALS), memory.held():
            pipeline.ask(next(asked))
        result.waits.append(time.perf_counter() - arrival)
        result.backlogs.append(len(memory) - pipeline.indexed)
    robot.join()
    pipeline.close()
    return result
