"""The product under test, called in this process as `camcue ask --batch` and `camcue objects` call it."""

import json
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.records import Record
from camcue_ros.backend.interface import Reply
from camcue_ros.backend.local import LocalBackend
from camcue_ros.cli.batch import Request, query_from
from camcue_ros.cli.session import prepare, reply_to
from camcue_ros.config import Settings, override
from camcue_ros.errors import CamCueError, ErrorCode
from camcue_ros.object_map.file import to_fields
from camcue_ros.query import Query

Source = Path | Record  # a recording, or the contents of a map file
_LEAST_CONFIDENCE = 0.5  # of an object that counts as listed
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Product:
    """Each call opens its source afresh, so that no call can learn from an earlier one."""

    settings: Settings

    @contextmanager
    def opened(self, source: Source) -> Iterator[LocalBackend]:
        with tempfile.TemporaryDirectory() as scratch:
            if not isinstance(source, Path):
                contents, source = source, Path(scratch, "objects.json")
                source.write_text(json.dumps(contents))
            # The user's own edits to a room must not count.
            backend = LocalBackend(source, override(self.settings, {"node.memory_folder": scratch}))
            try:
                yield backend
            finally:
                backend.close()
                backend.pipeline.close()

    def replies(self, source: Source, lines: Sequence[Record]) -> dict[str, Record]:
        """The reply to each line of a batch, by its id."""
        queries = {line["id"]: query_from(line) for line in lines}
        with self.opened(source) as backend:
            prepare(backend, list(queries.values()))
            replies = {name: reply_to(backend, Request(name, query), None) for name, query in queries.items()}
        for reply in replies.values():
            if reply["error_code"] in (ErrorCode.MODEL_ERROR, ErrorCode.UNKNOWN):
                _log.warning("Query %s failed: %s", reply["id"], reply["error_msg"])
        return replies

    def views(self, recording: Path, poses: Sequence[list[float]]) -> list[Reply | None]:
        """The reply that holds the view from each camera pose."""
        queries = [query_from({"camera_pose": pose}) for pose in poses]
        with self.opened(recording) as backend:
            prepare(backend, queries)
            return [unless_refused(backend, query) for query in queries]

    def objects(self, recording: Path) -> list[Record]:
        """The map's confident entries, as a map file gives them."""
        with self.opened(recording) as backend:
            backend.pipeline.index()
            entries = list(map(to_fields, backend.objects.find("")))
        return [entry for entry in entries if entry["confidence"] >= _LEAST_CONFIDENCE]


def unless_refused(backend: LocalBackend, query: Query) -> Reply | None:
    try:
        return backend.ask(query)
    except CamCueError:
        return None
