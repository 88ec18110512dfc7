"""Any recording, recognised by its contents."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from camcue_ros.config import Settings
from camcue_ros.errors import RecordingError
from camcue_ros.memory.exposure import TOO_DARK
from camcue_ros.memory.keyframe import Keyframe, PosedFrame
from camcue_ros.memory.memory import Attachments, Memory, Verdict
from camcue_ros.memory.store import SUFFIX, is_saved_memory, read_memory
from camcue_ros.progress import Progress, silent
from camcue_ros.recordings.bag import play_bag
from camcue_ros.recordings.bag_file import is_bag
from camcue_ros.recordings.folder import Folder
from camcue_ros.recordings.nerfstudio import is_nerfstudio, open_nerfstudio
from camcue_ros.recordings.rtabmap import EXPORT, is_rtabmap, open_rtabmap
from camcue_ros.recordings.scannet import is_scannet, open_scannet
from camcue_ros.recordings.tum import is_tum, open_tum

_log = logging.getLogger(__name__)


def remember(
    source: Path, settings: Settings, progress: Progress = silent, camera_info: Path | None = None
) -> Memory:
    """The memory that a robot would have after living through the recording."""
    memory = Memory(settings.memory)
    if folder := _open_folder(source, settings, camera_info):
        verdicts = [memory.judge(frame) for frame in folder.frames(memory.wants, progress)]
        if dark := verdicts.count(Verdict.DARK):
            problem = f"{dark} of {len(verdicts)} images in {source} are too dark to use. {TOO_DARK}"
            if not len(memory):
                raise RecordingError(problem)
            _log.warning("%s", problem)
    elif is_saved_memory(source):
        memory.restore(*_saved(source, settings))
    else:
        deque(play_bag(source, settings, memory, progress, camera_info), maxlen=0)
    return memory


def read_frames(source: Path, settings: Settings, camera_info: Path | None = None) -> Iterator[PosedFrame]:
    """Every frame of the recording that has a pose, in order, and as it was posed at the time."""
    if folder := _open_folder(source, settings, camera_info):
        yield from folder.frames()
    elif is_saved_memory(source):
        yield from _saved(source, settings)[0]
    else:
        passing = _PassThrough(settings)
        for _ in play_bag(source, settings, passing, camera_info=camera_info):
            while passing.frames:
                yield passing.frames.popleft()


def _open_folder(source: Path, settings: Settings, camera_info: Path | None) -> Folder | None:
    """None for a bag or a saved memory. Raises RecordingError for what is no recording at all."""
    try:
        source.stat()
        if source.is_dir() and is_tum(source):
            return open_tum(source, settings.input, camera_info).read_as(settings.input)
        if source.is_dir() and is_scannet(source):
            return open_scannet(source, settings.input, camera_info).read_as(settings.input)
        if is_nerfstudio(source):
            return open_nerfstudio(source, settings.input, camera_info)
        if source.is_dir() and is_rtabmap(source):
            return open_rtabmap(source, settings.input, camera_info).read_as(settings.input)
        if source.is_file() and source.suffix == ".db":
            raise RecordingError(f"{source} is not a recording. If it is RTAB-Map's database: {EXPORT}")
        if is_bag(source) or is_saved_memory(source):
            return None
    except OSError as error:
        raise RecordingError(f"Cannot open {source}: {error.strerror}. Check the path.") from None
    raise RecordingError(
        f"{source} is not a recording. Give a bag (its folder, or a .mcap, .db3 or .bag file), a TUM folder "
        f"(with rgb.txt), a ScanNet folder (with color/ and pose/), a nerfstudio folder (with "
        f"transforms.json), RTAB-Map's export (with rgb/ and calib/) or a saved memory ({SUFFIX})."
    )


def _saved(source: Path, settings: Settings) -> tuple[list[Keyframe], Attachments]:
    keyframes, attachments = read_memory(source)
    if not settings.input.use_depth:
        keyframes = [
            k if k.stored_depth is None else replace(k, image=k.stored_image, depth=None, attachments={})
            for k in keyframes
        ]
    return keyframes, attachments


class _PassThrough(Memory):
    """Takes every frame and keeps none."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.memory)
        self.frames: deque[PosedFrame] = deque()

    def judge(self, frame: PosedFrame) -> Verdict:
        self.frames.append(frame)
        return Verdict.NEW
