"""A saved memory that this program keeps up to date, while others may open it too."""

from dataclasses import dataclass
from pathlib import Path

from camcue_ros.errors import RecordingError
from camcue_ros.files import Signature, signature_of
from camcue_ros.memory.journal import JOURNAL, Journal
from camcue_ros.memory.memory import Snapshot
from camcue_ros.memory.store import FrameSummary, frames_summary, read_summary, write_keyframes


@dataclass(eq=False)
class SavedFile:
    """Hold `sole_writer` on its folder from `may_be_replaced` to `write`."""

    path: Path
    signature: Signature = None  # as it was last read or written here
    frames: tuple[FrameSummary, ...] = ()  # that it held then

    @property
    def is_untouched(self) -> bool:
        return signature_of(self.path) in (self.signature, None)

    def may_be_replaced(self, journal: Journal) -> bool:
        """Whether nothing would be lost: another program has at most written edits that `journal` has."""
        if self.is_untouched:
            return True
        try:
            found = read_summary(self.path)
        except RecordingError:
            return False
        is_same = found.frames == self.frames and found.journal.name == journal.name
        return is_same and journal.merged(found.journal) is journal

    def write(self, snapshot: Snapshot, journal: Journal, world_frame: str) -> None:
        attachments = {**snapshot.attachments, JOURNAL: journal.pack}
        write_keyframes(snapshot.keyframes, self.path, world_frame, attachments)
        self.signature, self.frames = signature_of(self.path), frames_summary(snapshot.keyframes)
