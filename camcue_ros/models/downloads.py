"""Large downloads that go on in the background, so that a thread which serves callers never waits for one.

Each has a process of its own, because Python cannot exit while the hub's threads are downloading.
"""

import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.errors import HFValidationError
from huggingface_hub.file_download import repo_folder_name

from camcue_ros.errors import ModelError, StillDownloadingError
from camcue_ros.serving import is_serving

_RETRY_SECONDS = 60.0
_LOG_SECONDS = 30.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HubFiles:
    """Some of a repository's files. The fields are arguments of `snapshot_download`."""

    repo_id: str
    revision: str | None
    allow_patterns: tuple[str, ...]
    ignore_patterns: tuple[str, ...] = ()

    def fetch(self, cached_only: bool = False) -> Path:
        """Return the folder that holds them."""
        return Path(huggingface_hub.snapshot_download(**asdict(self), local_files_only=cached_only))


class _Download:
    def __init__(self, files: HubFiles) -> None:
        self.failed_at: float | None = None
        self._name, self._log_at = files.repo_id, 0.0
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it is read when the process has ended)
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, json.dumps(asdict(files))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            env={**os.environ, "HF_HUB_CACHE": constants.HF_HUB_CACHE, "HF_HUB_DISABLE_PROGRESS_BARS": "1"},
        )

    def check(self) -> None:
        """Raise StillDownloadingError or ModelError, unless the files have all arrived."""
        status = self._process.poll()
        if status is None:
            progress = f"{self._name} is being downloaded ({self._gigabytes():.1f} GB so far)."
            if time.monotonic() >= self._log_at:
                self._log_at = time.monotonic() + _LOG_SECONDS
                _log.info("%s", progress)
            raise StillDownloadingError(f"{progress} Ask again when that has finished.")
        if status != 0:
            self.failed_at = self.failed_at or time.monotonic()
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace").strip().splitlines()
            cause = said[-1].rstrip(".") if said else f"its process ended with status {status}"
            raise ModelError(
                f"Could not download {self._name}: {cause}. Check the network and the free disk space, or "
                "run `camcue download` on another machine."
            )

    def _gigabytes(self) -> float:
        folder = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=self._name, repo_type="model"))
        size = 0
        for path in folder.glob("blobs/*"):
            with suppress(FileNotFoundError):  # a finished file is renamed
                size += path.stat().st_size
        return size / 1e9


_started: dict[HubFiles, _Download] = {}


def require_without_waiting(files: HubFiles, weights: str) -> None:
    """On a serving thread, start the download of missing files and raise StillDownloadingError.

    Any other thread is left to download them as it loads them. `weights` is a pattern for the large files.
    """
    if not is_serving() or constants.HF_HUB_OFFLINE:
        return
    download = _started.get(files)
    if download is None or (download.failed_at and time.monotonic() > download.failed_at + _RETRY_SECONDS):
        if not _is_missing(files, weights):
            return
        download = _started[files] = _Download(files)
    download.check()


def _is_missing(files: HubFiles, weights: str) -> bool:
    try:
        return not any(files.fetch(cached_only=True).glob(weights))
    except HFValidationError:  # it is no hub id, as loading it will say
        return False
    except OSError:
        return True


def _download_until_the_parent_ends(files: HubFiles) -> None:
    """Fetch one file at a time on the main thread, where an interruption removes the unfinished one."""

    def interrupt_at_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits an ignored one
    threading.Thread(target=interrupt_at_end_of_input, daemon=True).start()
    try:
        for file in huggingface_hub.snapshot_download(**asdict(files), dry_run=True):
            huggingface_hub.hf_hub_download(files.repo_id, file.filename, revision=file.commit_hash)
        files.fetch()  # this records which commit the branch is at
    except Exception as error:
        sys.exit((str(error.__cause__ or error).strip() or type(error).__name__).splitlines()[0])


if __name__ == "__main__":
    _download_until_the_parent_ends(HubFiles(**json.loads(sys.argv[1])))
