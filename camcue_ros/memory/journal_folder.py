"""Journals on disk, where every program that has the same memory open finds the others' edits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from camcue_ros.errors import RecordingError
from camcue_ros.files import Signature, signature_of, sole_writer, write_whole
from camcue_ros.memory.journal import DAMAGE, Journal

_FOLDER = "camcue-edits"


class JournalFolder:
    """One small file for each memory, so that an edit does not wait for the frames to be written."""

    def __init__(self, parent: Path, before_write: Callable[[], None] = lambda: None) -> None:
        """`before_write` saves whatever the edits would be lost without. It may raise RecordingError."""
        self.path, self._before_write = parent.expanduser().absolute() / _FOLDER, before_write
        self._last_read: tuple[Signature, Journal] | None = None

    def updated(self, journal: Journal) -> Journal:
        """Return the journal with what other programs, or earlier runs, have written to it."""
        path = self._path_of(journal)
        try:
            if (signature := signature_of(path)) is None:
                return journal
            if self._last_read is None or self._last_read[0] != signature:
                self._last_read = signature, Journal.from_json(path.read_bytes())
        except (OSError, *DAMAGE) as error:
            raise RecordingError(
                f"Cannot read the edits in {path} ({error}). Restore that file, or move it away."
            ) from None
        return journal.merged(self._last_read[1])

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Other programs' edits wait meanwhile. Hold it from `updated` to `write`."""
        with sole_writer(self.path):
            yield

    def write(self, journal: Journal) -> None:
        try:
            self._before_write()
            write_whole(self._path_of(journal), [journal.to_json()])
        except OSError as error:
            raise RecordingError(
                f"The edit cannot be saved in {self.path} ({error.strerror}), so it was not made. Free some "
                "space, or set node.memory_folder to a writable folder."
            ) from None

    def include(self, journal: Journal) -> None:
        """Write what the journal has and its file lacks."""
        with self.locked():
            self.write(self.updated(journal))

    def _path_of(self, journal: Journal) -> Path:
        return self.path / f"{journal.name}.json"
