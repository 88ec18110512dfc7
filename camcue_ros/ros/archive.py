"""The node's saved memories."""

import threading

from camcue_ros.config import Settings
from camcue_ros.errors import NoFramesError, RecordingError
from camcue_ros.memory.memory import Memory, Snapshot
from camcue_ros.memory.store import load_memory, named_memory_path, save_memory, write_keyframes


class Archive:
    """Saves and loads by name. Autosave never writes over a file that it did not first read."""

    def __init__(self, settings: Settings, memory: Memory) -> None:
        """Raises RecordingError if `node.autosave` is not a plain name."""
        self._folder, self._world_frame, self._memory = (
            settings.node.memory_folder,
            settings.world_frame,
            memory,
        )
        name = settings.node.autosave
        self._autosave_path = named_memory_path(self._folder, name) if name else None
        self._autosaved: tuple[object, ...] | None = None  # None: autosave may not write
        self._autosaving = threading.Lock()
        self.restored = not name  # frames taken before this would be replaced
        self.problem = ""

    def save(self, name: str) -> str:
        path = named_memory_path(self._folder, name)
        if not len(self._memory):
            raise NoFramesError("The memory is empty, so nothing was saved. Let the robot look around first.")
        save_memory(self._memory, path, self._world_frame)
        return f"Saved {path}."

    def load(self, name: str) -> str:
        path = named_memory_path(self._folder, name)
        load_memory(self._memory, path, self._world_frame)
        return f"Loaded {path}."

    def restore(self) -> None:
        """Carry on from the autosaved memory, if there is one."""
        if self._autosave_path is None:
            return
        try:
            if self._autosave_path.exists():
                load_memory(self._memory, self._autosave_path, self._world_frame)
            self._autosaved = _state(self._memory.snapshot())
        except (RecordingError, OSError) as error:
            self.problem = f"Autosave is off, to leave its file as it is. {error}"
        finally:
            self.restored = True

    def autosave(self) -> None:
        """Write the memory if it has changed and is not empty. Any thread may call it."""
        with self._autosaving:
            snapshot = self._memory.snapshot()
            state = _state(snapshot)
            if self._autosave_path is None or self._autosaved in (None, state) or not snapshot.keyframes:
                return
            try:
                write_keyframes(
                    snapshot.keyframes, self._autosave_path, self._world_frame, snapshot.attachments
                )
                self._autosaved, self.problem = state, ""
            except RecordingError as error:
                self.problem = f"Autosave failed. {error}"


def _state(snapshot: Snapshot) -> tuple[object, ...]:
    """Indexing counts as a change, so that a restart need not repeat it."""
    return (
        snapshot.revision,
        snapshot.attachments,
        sum(len(keyframe.attachments) for keyframe in snapshot.keyframes),
    )
