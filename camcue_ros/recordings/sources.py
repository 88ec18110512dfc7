"""Any recording, recognised by its contents."""

from collections.abc import Iterator
from pathlib import Path

from camcue_ros.config import Settings
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.memory.memory import Memory
from camcue_ros.progress import Progress, silent
from camcue_ros.recordings.tum import open_tum


def remember(
    source: Path, settings: Settings, progress: Progress = silent, camera_info: Path | None = None
) -> Memory:
    """The memory that a robot would have after living through the recording."""
    memory = Memory(settings.memory)
    for frame in open_tum(source, settings.input, camera_info).frames(memory.wants, progress):
        memory.judge(frame)
    return memory


def read_frames(source: Path, settings: Settings, camera_info: Path | None = None) -> Iterator[PosedFrame]:
    """Every frame of the recording that has a pose, in order."""
    return open_tum(source, settings.input, camera_info).frames()
