"""How an agent's calls wait for the backend: with progress, a time limit and cancellation."""

import asyncio
import concurrent.futures
import time
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from camcue_ros.backend.interface import Backend, Status
from camcue_ros.backend.thread import BackendThread
from camcue_ros.errors import BusyError

_Outcome = TypeVar("_Outcome")
_REPORT_SECONDS = 1.0
_STATUS_SECONDS = 1.0  # for which `status` waits on a backend that has nothing else to do
_KEPT_SECONDS = 300.0  # for which a call that ran out of time can be taken up again


class AgentCalls:
    """It belongs to the event loop's thread."""

    def __init__(self, backend: BackendThread, patience: float) -> None:
        """Start loading. `patience` is how many seconds a call may take."""
        self._backend, self._patience = backend, patience
        self._overdue: dict[Hashable, tuple[Future[Any], float]] = {}
        self.prepared = backend.submit(lambda opened: opened.prepare(backend.progress))
        self._known = self._asked = backend.submit(lambda opened: opened.status())

    @property
    def doing(self) -> str:
        return str(self._backend.activity or ("Working" if self.prepared.done() else "Starting"))

    async def run(
        self,
        key: Hashable,
        work: Callable[[Backend], _Outcome],
        report: Callable[[float, str], Awaitable[None]],
    ) -> _Outcome:
        """Return the work's outcome, and meanwhile `report` the seconds so far and the activity.

        Out of time, it raises BusyError and lets the work go on. A call with the same `key` then waits for
        that work, so that a question which takes longer than any client allows still gets its answer.
        """
        start = time.monotonic()
        for stale in [each for each, (_, until) in self._overdue.items() if until < start]:
            self._backend.cancel(self._overdue.pop(stale)[0])
        future = self._overdue.pop(key)[0] if key in self._overdue else self._backend.submit(work)
        try:
            while not await _finishes(future, min(_REPORT_SECONDS, self._patience)):
                if (seconds := time.monotonic() - start) >= self._patience:
                    self._overdue[key] = future, time.monotonic() + _KEPT_SECONDS
                    raise BusyError(
                        f"This has not finished after {self._patience:g} s ({self.doing}), and goes on. "
                        "Make the same call again to get its result."
                    )
                await report(seconds, self.doing)
        except asyncio.CancelledError:
            self._backend.cancel(future)
            raise
        return future.result()

    def forget_overdue(self, but: Hashable) -> None:
        """Drop the outcomes that an edit is about to outdate. Their work still runs, as was promised."""
        self._overdue = {key: entry for key, entry in self._overdue.items() if key == but}

    async def status(self) -> tuple[Status | None, bool]:
        """Return the latest status, or None while loading, and whether it is current. It never queues."""
        is_free = self._backend.is_idle
        if self._asked.done():
            self._known, self._asked = self._asked, self._backend.submit(lambda opened: opened.status())
        asked = self._asked
        if is_free and await _finishes(asked, _STATUS_SECONDS):
            return asked.result(), True
        return (self._known.result() if self._known.done() else None), False


async def _finishes(future: Future[Any], seconds: float) -> bool:
    await asyncio.to_thread(concurrent.futures.wait, [future], seconds)
    return future.done()
