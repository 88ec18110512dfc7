"""Saving a memory as it grows, and never over what it did not grow from."""

import itertools
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from camcue_ros.files import Signature, replacing, signature_of, sole_writer
from camcue_ros.memory.journal import journal_in
from camcue_ros.memory.journal_folder import JournalFolder
from camcue_ros.memory.memory import Snapshot
from camcue_ros.memory.origin import Standing
from camcue_ros.memory.saved_file import SavedFile
from camcue_ros.memory.store import SUFFIX, frames_summary

_LONGEST_STEM = 50  # leaves room for a number in a name of 64


@dataclass(eq=False)
class _File(SavedFile):
    state: tuple[object, ...] | None = None  # of the snapshot that it holds
    is_ours: bool = False  # autosave made it, and it holds nothing that a user saved or edited
    has_backup: bool = False

    @property
    def backup(self) -> Path:
        return self.path.with_name(f"{self.path.name}.bak")


class Autosave:
    """Each lineage of a memory has its own file. Call it from one thread at a time."""

    def __init__(
        self, path: Path, world_frame: str, needs_file: Callable[[Snapshot], bool] = lambda _: True
    ) -> None:
        """`needs_file` says whether a lineage that has no file yet is to get one."""
        self.path, self._world_frame, self._needs_file = path, world_frame, needs_file
        self._journals = JournalFolder(path.parent)
        self._files: dict[int, _File] = {}  # by lineage
        self._branch: tuple[int, int] | None = None  # the lineage that was set aside, and its successor

    def path_of(self, lineage: int) -> Path | None:
        return self._files[lineage].path if lineage in self._files else None

    def adopt(self, snapshot: Snapshot, path: Path, signature: Signature) -> None:
        """The file holds this snapshot and nothing else, so it may be kept up to date."""
        self._files[snapshot.lineage] = _File(
            path, signature, frames_summary(snapshot.keyframes), _state(snapshot)
        )

    def save(self, standing: Standing) -> None:
        """Write what has changed. Raises RecordingError or OSError."""
        snapshot, earlier = standing.snapshot, standing.set_aside
        if earlier is not None and self._branch != (earlier.lineage, snapshot.lineage):
            self._put_away(earlier, standing.set_aside_is_saved)
            self._branch = (earlier.lineage, snapshot.lineage)
        self._write(snapshot, standing.unconfirmed)
        if not standing.unconfirmed:
            self._drop_backup(snapshot.lineage)
        if self._branch is not None and self._branch[0] == snapshot.lineage:  # the two are joined again
            file, self._branch = self._files.pop(self._branch[1], None), None
            if file is not None and file.is_ours and file.is_untouched:
                file.path.unlink(missing_ok=True)

    def _write(self, snapshot: Snapshot, unconfirmed: bool = False) -> None:
        file, state = self._files.get(snapshot.lineage), _state(snapshot)
        if not snapshot.keyframes or (file is not None and file.state == state and file.is_untouched):
            return
        if file is None and not self._needs_file(snapshot):
            return
        with sole_writer(self.path.parent):
            journal = self._journals.updated(journal_in(snapshot.attachments))
            if file is None or not file.may_be_replaced(journal):
                file = _File(self._unused_path(), is_ours=True)
            if unconfirmed and not file.has_backup and file.path.exists():
                with replacing(file.backup) as partial:
                    shutil.copy2(file.path, partial)
                file.has_backup = True
            file.write(snapshot, journal, self._world_frame)
            file.state = state
            file.is_ours &= not journal.steps
        self._files[snapshot.lineage] = file

    def _put_away(self, earlier: Snapshot, is_saved: bool) -> None:
        """Leave the earlier frames' file without any of the later ones."""
        file = self._files.get(earlier.lineage)
        if not is_saved:
            self._write(earlier)
            self._drop_backup(earlier.lineage)
        elif file is not None and file.has_backup:
            with sole_writer(self.path.parent):
                if file.is_untouched and file.backup.exists():
                    file.backup.replace(file.path)
                    file.signature, file.state = signature_of(file.path), None
            file.has_backup = False

    def _drop_backup(self, lineage: int) -> None:
        if (file := self._files.get(lineage)) is not None and file.has_backup:
            file.backup.unlink(missing_ok=True)
            file.has_backup = False

    def _unused_path(self) -> Path:
        stem = self.path.stem[:_LONGEST_STEM]
        numbered = (self.path.with_name(f"{stem}.autosave-{n}{SUFFIX}") for n in itertools.count(2))
        return next(path for path in itertools.chain([self.path], numbered) if not os.path.lexists(path))


def _state(snapshot: Snapshot) -> tuple[object, ...]:
    """Indexing counts as a change, so that a restart need not repeat it."""
    indexed = sum(len(keyframe.attachments) for keyframe in snapshot.keyframes)
    return snapshot.revision, snapshot.attachments, indexed
