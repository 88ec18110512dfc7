"""The node's saved memories."""

import logging
import os
import re
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from camcue_ros.config import Settings
from camcue_ros.errors import NoFramesError, RecordingError
from camcue_ros.files import signature_of, sole_writer, write_whole
from camcue_ros.memory.autosave import Autosave
from camcue_ros.memory.journal import JOURNAL, journal_in
from camcue_ros.memory.journal_folder import JournalFolder
from camcue_ros.memory.memory import Memory, Snapshot
from camcue_ros.memory.origin import OriginGuard, Standing
from camcue_ros.memory.saved_file import SavedFile
from camcue_ros.memory.store import named_memory_path, read_memory, read_summary

_DEFAULT_NODE = "/camcue"
_log = logging.getLogger(__name__)


class Archive:
    """Saves and loads by name. Only `save` replaces a file with a memory that did not grow from it.

    An edit means nothing without its frames. So with no `node.autosave`, a memory is still saved once it is
    edited, and the next start opens the one that was edited last.
    """

    def __init__(self, settings: Settings, memory: Memory, node_name: str = _DEFAULT_NODE) -> None:
        """Raises RecordingError if `node.autosave` is not a plain name."""
        self._folder, self._world_frame = settings.node.memory_folder, settings.world_frame
        self._memory, self.origin = memory, OriginGuard(memory)
        self._is_named = bool(settings.node.autosave)
        path = named_memory_path(self._folder, settings.node.autosave or _name_when_edited(node_name))
        self._autosave = Autosave(path, self._world_frame, self._needs_file)
        self.journals = JournalFolder(path.parent, self._keep_frames)
        self._bookmark = self.journals.path / f"{path.stem}.last"  # holds the name of the file to open
        self._homes: list[Path] = []  # files that were saved or loaded, the latest first
        self._standing = Standing(memory.snapshot())
        self._using_files = threading.Lock()
        # Frames taken before this would be replaced.
        self.restored = not self._is_named and not os.path.lexists(self._bookmark)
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
            file, journal = SavedFile(path), self.journals.updated(journal_in(snapshot.attachments))
            with sole_writer(path.parent):
                file.write(snapshot, journal, self._world_frame)
            self._homes = list(dict.fromkeys([path, *self._homes]))
            if path in (self._autosave.path, self._autosave.path_of(snapshot.lineage)):
                self._autosave.adopt(snapshot, path, file.signature)
                if path == self._autosave.path:
                    self._not_carried_on = ""
        return f"Saved {path}."

    def load(self, name: str) -> str:
        path, before = named_memory_path(self._folder, name), self._memory.snapshot()
        said = [f"Loaded {path}.", self._load(path)]
        earlier, home = journal_in(before.attachments), self._file_of(before)
        if earlier.steps and home and earlier.name != journal_in(self._memory.snapshot().attachments).name:
            said.append(f"The edits made before belong to other frames, and are kept with {home.stem!r}.")
        return " ".join(filter(None, said))

    def clear(self) -> None:
        """Forget the frames, at the next start too. The saved files stay."""
        self._memory.clear()
        self._standing = Standing(self._memory.snapshot())
        self._bookmark.unlink(missing_ok=True)

    def restore(self) -> None:
        """Carry on from the autosaved memory, or else from the one that was edited last."""
        if self.restored:
            return
        try:
            path = self._autosave.path
            if not self._is_named:
                path = named_memory_path(self._folder, self._bookmark.read_text("utf-8"))
            if path.exists():
                self._load(path)
                _log.info("Carrying on from %s. Call ~/clear_memory to begin afresh.", path)
        except (RecordingError, OSError, UnicodeError) as error:
            self._not_carried_on = (
                f"The autosaved memory was not loaded, and its file stays as it is. {error}"
            )
        finally:
            self.restored = True

    def review(self) -> None:
        """Part or join the frames of two maps, and save where their edits went. For the worker alone."""
        before, self._standing = self._standing, self.origin.review()
        snapshot, earlier = self._standing.snapshot, self._standing.set_aside
        if snapshot.lineage == before.snapshot.lineage or not (earlier or before.set_aside):
            return
        self.autosave()
        try:
            if earlier and (staying := journal_in(earlier.attachments)).used_ids:
                self.journals.include(staying)
            if (journal := journal_in(snapshot.attachments)).steps:
                self.journals.include(journal)
        except RecordingError as error:
            self._failure = f"Autosave failed. {error}"

    def autosave(self) -> None:
        """Write the memory if it has changed and is not empty. Any thread may call it."""
        if not self.restored:
            return
        with self._using_files:
            try:
                standing = self.origin.review()
                if self._is_named or not standing.unconfirmed:
                    self._autosave.save(standing)
                self._failure = ""
            except (RecordingError, OSError) as error:
                self._failure = f"Autosave failed. {error}"

    def _needs_file(self, snapshot: Snapshot) -> bool:
        return self._is_named or bool(journal_in(snapshot.attachments).steps and not self._file_of(snapshot))

    def _file_of(self, snapshot: Snapshot) -> Path | None:
        """Return a saved memory that this one's edits would come back with, which has their frames."""
        journal = journal_in(snapshot.attachments)
        needed = journal.frames & {keyframe.frame_key for keyframe in snapshot.keyframes}
        for path in filter(None, [self._autosave.path_of(snapshot.lineage), *self._homes]):
            with suppress(RecordingError):  # it has been deleted since
                saved = read_summary(path)
                if saved.journal.name == journal.name and needed <= {frame[:2] for frame in saved.frames}:
                    return path
        return None

    def _keep_frames(self) -> None:
        """Before an edit is written, see to it that there are frames for it to come back with."""
        snapshot = self._memory.snapshot()
        if not self._file_of(snapshot):
            with self._using_files:
                self._autosave.save(replace(self._standing, snapshot=snapshot))
        if self._is_named or not (path := self._file_of(snapshot)):
            return
        if journal_in(snapshot.attachments).steps:
            write_whole(self._bookmark, [path.stem])
        elif self._standing.set_aside is None:
            self._bookmark.unlink(missing_ok=True)

    def _load(self, path: Path) -> str:
        """Returns words on what did not fit, if any."""
        with self._using_files:
            try:
                signature = signature_of(path)  # first, so that a file replaced meanwhile is another's
            except OSError as error:
                raise RecordingError(f"Cannot read {path}: {error.strerror}. Check its folder.") from None
            keyframes, attachments = read_memory(path, self._world_frame)
            journal = self.journals.updated(journal_in(attachments))
            snapshot = self._memory.restore(keyframes, {**attachments, JOURNAL: journal.pack})
            self._homes, self._standing = list(dict.fromkeys([path, *self._homes])), Standing(snapshot)
            self.origin.on_load(snapshot)
            left_out = ""
            if len(snapshot.keyframes) < len(keyframes):
                left_out = (
                    f"Only {len(snapshot.keyframes)} of the {len(keyframes)} keyframes in {path} fit, and "
                    "the file stays whole. Raise memory.max_keyframes to use them all."
                )
            is_own = not self._is_named and path.name.startswith(f"{self._autosave.path.stem}.autosave-")
            if is_own or path == self._autosave.path:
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
        if not self._is_named:
            return ""
        named, used = self._autosave.path, self._autosave.path_of(self._memory.snapshot().lineage)
        if used in (None, named):
            return ""
        return (
            f"Autosave writes to {used}, as {named.name} holds frames that this memory lacks, or another "
            f"node writes it. The next start loads {named.stem!r}: save the memory by that name to replace "
            "it, or give node.autosave another."
        )


def _name_when_edited(node_name: str) -> str:
    """Nodes that share a folder each have their own."""
    return "edited" if node_name == _DEFAULT_NODE else "edited" + re.sub(r"\W", "-", node_name)[-40:]
