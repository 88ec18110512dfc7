"""Writing a file so that neither an interruption nor another writer leaves a part of it."""

import fcntl
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import escape
from pathlib import Path

PARTIAL = ".partial"
Signature = tuple[int, int, int] | None  # None: there is no such file


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write what then takes the place of `path`. Only one writer of a file may run at a time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in path.parent.glob(f".{escape(path.name)}.{'?' * 32}{PARTIAL}"):  # by a killed process
        abandoned.unlink(missing_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield partial
        _sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync(path.parent)  # so that the new name, too, survives a power cut


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pieces)


def signature_of(path: Path) -> Signature:
    """It changes whenever the file is written or replaced."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Other programs wait meanwhile, so that none replaces a file between a look at it and a write."""
    with ExitStack() as stack:
        with suppress(OSError):  # NFS locks no folder; and the write will say why one cannot be made
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
