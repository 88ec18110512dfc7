"""Where edits to a source go. A recording or a map file is never written to."""

import itertools
import os
from collections.abc import Callable
from pathlib import Path

from camcue_ros.config import Settings
from camcue_ros.errors import RecordingError
from camcue_ros.files import write_whole
from camcue_ros.memory.autosave import Autosave, signature_of, sole_writer
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.origin import Standing
from camcue_ros.memory.store import SUFFIX, is_saved_memory, read_summary
from camcue_ros.object_map.file import to_json
from camcue_ros.object_map.map import ObjectMap

_ELSEWHERE = "The edits are saved in {}. Open that next time to keep them."


class MemoryKeeper:
    """A saved memory is kept up to date, if it was read whole. Anything else gets a new one."""

    def __init__(self, source: Path, settings: Settings, memory: Memory) -> None:
        self._source, self._memory = source.resolve(), memory
        is_saved = is_saved_memory(source)
        self.world_frame, keyframes = read_summary(source) if is_saved else (settings.world_frame, None)
        is_whole = keyframes == len(memory) and settings.input.use_depth
        path = self._source if is_whole else _folder(settings) / (self._source.stem + SUFFIX)
        self._autosave = Autosave(path, self.world_frame)
        if is_whole:
            self._autosave.adopt(memory.snapshot(), path, signature_of(path))

    def keep(self) -> str:
        snapshot = self._memory.snapshot()
        self._autosave.save(Standing(snapshot))
        path = self._autosave.path_of(snapshot.lineage)
        return f"The edits are saved in {path}." if path == self._source else _ELSEWHERE.format(path)


class MapKeeper:
    """A map file may hold fields that are its author's own, so edits go to a new one."""

    def __init__(self, source: Path, settings: Settings, edited: Callable[[], ObjectMap]) -> None:
        self.world_frame = settings.world_frame
        self._stem, self._folder, self._edited = source.stem, _folder(settings), edited
        self._path: Path | None = None

    def keep(self) -> str:
        edited = self._edited()
        names = itertools.chain([self._stem], (f"{self._stem}-{number}" for number in itertools.count(2)))
        paths = (self._folder / f"{name}.json" for name in names)
        try:
            with sole_writer(self._folder):
                path = self._path or next(path for path in paths if not os.path.lexists(path))
                write_whole(path, [to_json(edited, list(edited.objects)), "\n"])
        except OSError as error:
            raise RecordingError(
                f"Cannot save the map in {self._folder}: {error.strerror}. Free some space, or set "
                "node.memory_folder to a writable folder."
            ) from None
        self._path = path
        return _ELSEWHERE.format(path)


def _folder(settings: Settings) -> Path:
    return Path(settings.node.memory_folder).expanduser().absolute()
