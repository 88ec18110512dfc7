"""A bag, played through the same intake as a live robot."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from camcue_ros.config import Settings
from camcue_ros.errors import RecordingError
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.origin import OriginGuard
from camcue_ros.progress import Progress, silent
from camcue_ros.recordings.bag_file import BagFile
from camcue_ros.recordings.bag_topics import find_cameras, find_odometry, find_tf
from camcue_ros.recordings.folder import read_camera_info
from camcue_ros.sensors.intake import Intake
from camcue_ros.sensors.status import IntakeStatus

_log = logging.getLogger(__name__)


def play_bag(
    path: Path,
    settings: Settings,
    memory: Memory,
    progress: Progress = silent,
    camera_info: Path | None = None,
) -> Iterator[None]:
    """Fill the memory, yielding after each message. Raises RecordingError if no frame could be used."""
    origin = OriginGuard(memory)
    intake = Intake(settings, memory, origin)
    undecodable, reviewed = 0, 0
    with BagFile(path) as bag:
        handlers = _connect(bag, intake, settings, camera_info)
        topics = {topic for topic, _ in handlers}
        for topic, msg in progress(
            bag.messages(topics), "Reading the bag", sum(bag.counts[t] for t in topics)
        ):
            undecodable += msg is None
            for wanted, handle in handlers:
                if topic == wanted and msg is not None:
                    handle(msg)
            if memory.snapshot().revision != reviewed:
                reviewed = origin.review().snapshot.revision
            yield
    intake.flush()
    origin.review()
    if origin.frames_set_aside:
        _log.warning(
            "%s: %r gets a new origin part of the way through, so the %d keyframes from before are left out. "
            "To use those, cut the bag there.",
            path,
            settings.world_frame,
            origin.frames_set_aside,
        )
    _conclude(path, intake.status(), undecodable)
    yield


def _connect(
    bag: BagFile, intake: Intake, settings: Settings, camera_info: Path | None
) -> list[tuple[str, Callable[[Any], None]]]:
    """Who takes which topic. What a live node gets latched or soon, the intake is given at once."""
    cameras = find_cameras(bag, settings.input, has_calibration=camera_info is not None)
    dynamic, static = find_tf(bag, settings.input, cameras[0].image)
    handlers: list[tuple[str, Callable[[Any], None]]] = [
        (topic, partial(intake.on_tf, static=topic in static)) for topic in dynamic + static
    ]
    handlers += [(topic, partial(_on_odometry, intake)) for topic in find_odometry(bag, dynamic + static)]
    for _, msg in reversed(list(bag.messages(static))):  # so that each link starts with its first value
        if msg is not None:
            intake.on_tf(msg, static=True)
    for topics in cameras:
        name = topics.image if len(cameras) > 1 else "camera"
        intake.name_topics(topics, name)
        streams = [(topics.depth_info, intake.on_depth_info), (topics.depth, intake.on_depth)]
        if camera_info is None:
            streams.append((topics.camera_info, intake.on_camera_info))
        else:
            intake.set_calibration(read_camera_info(camera_info), name)
        for topic, handle in streams:
            if topic:
                handle(bag.first(topic), name)
                handlers.append((topic, partial(handle, camera=name)))
        handlers.append((topics.image, partial(intake.on_image, camera=name)))
    return handlers


def _on_odometry(intake: Intake, msg: Any) -> None:
    pose = SimpleNamespace(translation=msg.pose.pose.position, rotation=msg.pose.pose.orientation)
    link = SimpleNamespace(header=msg.header, child_frame_id=msg.child_frame_id, transform=pose)
    intake.on_tf(SimpleNamespace(transforms=[link]), static=False)


def _conclude(path: Path, status: IntakeStatus, undecodable: int) -> None:
    faults = {
        name: count for name, count in status.counts.items() if name.startswith(("dropped", "unusable"))
    }
    if undecodable:
        faults["corrupt messages"] = undecodable
    tally = ", ".join(f"{name} ({count})" for name, count in faults.items())
    report = " ".join(
        [f"Of {status.counts['received']} images: {tally}."] * bool(faults) + status.problems + status.earlier
    )
    if not status.counts["kept"]:
        raise RecordingError(f"No image in {path} can be used. {report}")
    if report:
        _log.warning("%s: %s", path, report)
