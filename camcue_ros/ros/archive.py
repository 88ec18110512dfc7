"""The node's saved memories."""

import threading
from pathlib import Path

from camcue_ros.config import Settings
from camcue_ros.errors import NoFramesError, RecordingError
from camcue_ros.memory.autosave import Autosave, signature_of, sole_writer
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.origin import OriginGuard
from camcue_ros.memory.store import named_memory_path, read_memory, write_keyframes


class Archive:
    """Saves and loads by name. Only `save` replaces a file with a memory that did not grow from it."""

    def __init__(self, settings: Settings, memory: Memory) -> None:
        """Raises RecordingError if `node.autosave` is not a plain name."""
        self._folder, self._world_frame = settings.node.memory_folder, settings.world_frame
        self._memory, self.origin = memory, OriginGuard(memory)
        name = settings.node.autosave
        self._autosave = Autosave(named_memory_path(self._folder, name), self._world_frame) if name else None
        self._using_files = threading.Lock()
        self.restored = not name  # frames taken before this would be replaced
        self._failure = ""
        self._not_carried_on = ""  # why the start did not bring back the whole of autosave's file

    @property
    def problem(self) -> str:
        problems = [self._new_origin(), self._not_carried_on, self._diversion(), self._failure]
        return " ".join(filter(None, problems))

    def save(self, name: str) -> str:
        path = named_memory_path(self._folder, name)
        with self._using_files:
            snapshot = self.origin.review().snapshot
            if not snapshot.keyframes:
                raise NoFramesError(
                    "The memory is empty, so nothing was saved. Let the robot look around first."
                )
            with sole_writer(path.parent):
                write_keyframes(snapshot.keyframes, path, self._world_frame, snapshot.attachments)
                signature = signature_of(path)
            if self._autosave and path in (self._autosave.path, self._autosave.path_of(snapshot.lineage)):
                self._autosave.adopt(snapshot, path, signature)
                if path == self._autosave.path:
                    self._not_carried_on = ""
        return f"Saved {path}."

    def load(self, name: str) -> str:
        path = named_memory_path(self._folder, name)
        left_out = self._load(path)
        return f"Loaded {path}. {left_out}".strip()

    def restore(self) -> None:
        """Carry on from the autosaved memory, if there is one."""
        try:
            if self._autosave and self._autosave.path.exists():
                self._load(self._autosave.path)
        except (RecordingError, OSError) as error:
            self._not_carried_on = (
                f"The autosaved memory was not loaded, and its file stays as it is. {error}"
            )
        finally:
            self.restored = True

    def autosave(self) -> None:
        """Write the memory if it has changed and is not empty. Any thread may call it."""
        if self._autosave is None or not self.restored:
            return
        with self._using_files:
            try:
                self._autosave.save(self.origin.review())
                self._failure = ""
            except (RecordingError, OSError) as error:
                self._failure = f"Autosave failed. {error}"

    def _load(self, path: Path) -> str:
        """Returns words on what did not fit, if any."""
        with self._using_files:
            try:
                signature = signature_of(path)  # first, so that a file replaced meanwhile is another's
            except OSError as error:
                raise RecordingError(f"Cannot read {path}: {error.strerror}. Check its folder.") from None
            keyframes, attachments = read_memory(path, self._world_frame)
            snapshot = self._memory.restore(keyframes, attachments)
            self.origin.on_load(snapshot)
            left_out = ""
            if len(snapshot.keyframes) < len(keyframes):
                left_out = (
                    f"Only {len(snapshot.keyframes)} of the {len(keyframes)} keyframes in {path} fit, and "
                    "the file stays whole. Raise memory.max_keyframes to use them all."
                )
            if self._autosave and path == self._autosave.path:
                self._not_carried_on = left_out
                if not left_out:
                    self._autosave.adopt(snapshot, path, signature)
        return left_out

    def _new_origin(self) -> str:
        if not (count := self.origin.frames_set_aside):
            return ""
        return (
            f"New frames contradict the {count} remembered ones: {self._world_frame!r} seems to have a new "
            "origin. The two are kept apart, and queries are answered from the new frames alone. To use the "
            "earlier ones, localise the robot in the map in which they were taken."
        )

    def _diversion(self) -> str:
        if self._autosave is None:
            return ""
        named, used = self._autosave.path, self._autosave.path_of(self._memory.snapshot().lineage)
        if used in (None, named):
            return ""
        return (
            f"Autosave writes to {used}, as {named.name} holds frames that this memory lacks, or another "
            f"node writes it. The next start loads {named.stem!r}: save the memory by that name to replace "
            "it, or give node.autosave another."
        )
