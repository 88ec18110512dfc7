"""A backend on a thread of its own, for edges that must reply while it loads, indexes or thinks."""

import logging
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from camcue_ros.backend.interface import Backend
from camcue_ros.errors import CamCueError, CancelledError
from camcue_ros.progress import Progress
from camcue_ros.serving import start_serving

_Item = TypeVar("_Item")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Activity:
    label: str
    done: int = 0
    total: int | None = None

    def __str__(self) -> str:
        return f"{self.label}: {self.done} of {self.total}" if self.total and self.total > 1 else self.label


class BackendThread:
    """Runs work in order of arrival, once the backend is open."""

    def __init__(self, open_backend: Callable[[Progress], Backend]) -> None:
        self.activity: Activity | None = None  # the long loop that is running
        self.opened: Future[Backend] = Future()
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[Backend], Any]] | None]
        self._jobs, self._stopping = queue.SimpleQueue(), False
        self._latest: Future[Any] = self.opened
        self._running: Future[Any] = self.opened
        self._withdrawn: Future[Any] | None = None
        self._thread = threading.Thread(target=self._run, args=(open_backend,), name="backend", daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[Backend], _Item]) -> Future[_Item]:
        """If the backend could not be opened, the future holds why."""
        future: Future[_Item] = Future()
        self._latest = future
        self._jobs.put((future, work))
        return future

    def cancel(self, future: Future[Any]) -> None:
        """Drop work that has not begun. Work that has begun stops at its next step of `progress`."""
        if not future.cancel() and future is self._running:
            self._withdrawn = future

    @property
    def is_idle(self) -> bool:
        return self._latest.done() and self._running.done()

    def progress(self, items: Iterable[_Item], label: str, total: int | None = None) -> Iterator[_Item]:
        """A `Progress` for work on this thread."""
        total = len(items) if total is None and isinstance(items, Sized) else total
        try:
            for done, item in enumerate(items):
                if self._stopping:
                    raise CancelledError("The program is ending.")
                if self._withdrawn is self._running:
                    raise CancelledError("The caller cancelled this.")
                self.activity = Activity(label, done, total)
                yield item
        finally:
            self.activity = None

    def stop(self, timeout: float) -> bool:
        """Work that has not begun is dropped. False if some still runs after `timeout` seconds."""
        self._stopping = True
        self._jobs.put(None)
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self, open_backend: Callable[[Progress], Backend]) -> None:
        start_serving()
        self._settle(self.opened, lambda: open_backend(self.progress))
        while job := self._jobs.get():
            future, work = job
            if self._stopping:
                future.cancel()
            self._settle(future, lambda work=work: work(self.opened.result()))  # type: ignore[misc]
        if not self.opened.exception():
            self.opened.result().close()

    def _settle(self, future: Future[_Item], work: Callable[[], _Item]) -> None:
        self._running = future
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(work())
        except Exception as error:
            if not isinstance(error, CamCueError | OSError):
                _log.exception("Unexpected failure")
            future.set_exception(error)
        self.activity = None


def explain(error: BaseException) -> str:
    """For the person or the agent who asked."""
    if isinstance(error, CamCueError | OSError):
        return str(error)
    return f"Unexpected {type(error).__name__}: {error}. The command's standard error has the traceback."
