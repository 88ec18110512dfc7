"""Where the edits to a source are kept. A recording or a map file is never written to."""

import os
from dataclasses import replace
from pathlib import Path

from camcue_ros.config import Settings
from camcue_ros.files import Signature, sole_writer
from camcue_ros.memory.journal import journal_in, name_for
from camcue_ros.memory.journal_folder import JournalFolder
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.saved_file import SavedFile
from camcue_ros.memory.store import frames_summary, is_saved_memory, read_memory, read_summary
from camcue_ros.object_map.map import ObjectMap


class Keeper:
    """Chooses the folder and the name of a source's journal, so that every run finds the same one."""

    def __init__(
        self, source: Path, signature: Signature, settings: Settings, known: Memory | ObjectMap
    ) -> None:
        """`known` was read from `source`, which had this signature beforehand."""
        path, self.world_frame = source.resolve(), settings.world_frame
        self.journals = JournalFolder(Path(settings.node.memory_folder))
        if not isinstance(known, Memory):
            self.journal_name = name_for(str(path))
        elif not is_saved_memory(path):
            # By its first frame too, since another recording may later be written to the same path.
            self.journal_name = name_for(str(path), settings.world_frame, known.first_offered)
        else:
            summary, self._memory = read_summary(path), known
            self.world_frame, self.journal_name = summary.world_frame, summary.journal.name
            self._file, self._is_shared = SavedFile(path, signature, summary.frames), False
            if os.access(path.parent, os.W_OK):
                self.journals = JournalFolder(path.parent, self._update_file)

    def _update_file(self) -> None:
        """Put the edits into the saved memory too, so that a copy has them, unless that loses frames."""
        snapshot = self._memory.snapshot()
        journal = journal_in(snapshot.attachments)
        with sole_writer(self._file.path.parent):
            is_whole = frames_summary(snapshot.keyframes) == self._file.frames
            if not (is_whole and self._file.may_be_replaced(journal)):
                return
            self._is_shared |= not self._file.is_untouched
            if self._is_shared and self._file.path.exists():  # the other program's map, and its ids, stay
                keyframes, attachments = read_memory(self._file.path)
                snapshot = replace(snapshot, keyframes=tuple(keyframes), attachments=attachments)
            self._file.write(snapshot, journal, self.world_frame)
