"""A thread that does slow work, so that the executor's never waits."""

import concurrent.futures
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any

from rclpy.node import Node
from rclpy.task import Future

from camcue_ros.errors import BusyError, CamCueError, CancelledError

_IDLE_POLL_SECONDS = 0.2


class Job:
    """Work for a caller, who hears of it exactly once: when it ends or when it is cancelled."""

    def __init__(self, work: Callable[["Job"], Any]) -> None:
        self._work = work
        self._outcome: concurrent.futures.Future[Any] = concurrent.futures.Future()

    @property
    def settled(self) -> bool:
        return self._outcome.done()

    def run(self) -> None:
        with suppress(concurrent.futures.InvalidStateError):  # cancelled meanwhile
            try:
                self.stop_if_cancelled()
                result = self._work(self)
            except CamCueError as error:
                # Its traceback would tie the whole scene into a cycle with this job. A copy has none.
                self._outcome.set_exception(copy(error))
            except Exception as error:
                self._outcome.set_exception(error)
            else:
                self._outcome.set_result(result)

    def cancel(self, reason: str) -> None:
        with suppress(concurrent.futures.InvalidStateError):
            self._outcome.set_exception(CancelledError(reason))

    def stop_if_cancelled(self) -> None:
        """For the work to call between its steps."""
        if self.settled:
            raise CancelledError

    async def outcome(self, node: Node) -> Any:
        """The work's result or exception. Meanwhile the node's executor runs other callbacks."""
        settled = Future()

        def resume(_: object) -> None:
            settled.set_result(None)
            if executor := node.executor:
                executor.wake()

        self._outcome.add_done_callback(resume)
        await settled
        return self._outcome.result()


class Worker:
    """Runs chores, then jobs, each in order of arrival; and with neither, steps of `idle` work."""

    def __init__(self, idle: Callable[[], bool], on_error: Callable[[Exception], object]) -> None:
        """`idle` returns whether it has more to do. `on_error` hears what it or a chore raises."""
        self._idle, self._on_error = idle, on_error
        self._chores: deque[Callable[[], None]] = deque()
        self._jobs: list[Job] = []  # the first may be running
        self._changed = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="camcue worker", daemon=True)
        self._thread.start()

    def __len__(self) -> int:
        """The callers that wait, including the one being served."""
        with self._changed:
            return sum(not job.settled for job in self._jobs)

    def submit(self, work: Callable[[Job], Any], queue_size: int) -> Job:
        """Raises BusyError if `queue_size` jobs already wait behind the one being served."""
        with self._changed:
            self._jobs = [job for job in self._jobs if not job.settled]
            if len(self._jobs) > queue_size:
                raise BusyError(
                    f"The queue is full ({len(self._jobs)} ahead). Try again soon, or raise node.queue_size."
                )
            job = Job(work)
            self._jobs.append(job)
            self._changed.notify()
        return job

    def add_chore(self, chore: Callable[[], None]) -> None:
        """Work that nobody waits for, and that is never refused."""
        with self._changed:
            if chore not in self._chores:
                self._chores.append(chore)
                self._changed.notify()

    def cancel_jobs(self, reason: str) -> None:
        with self._changed:
            for job in self._jobs:
                job.cancel(reason)

    def stop(self, timeout: float) -> bool:
        """False if the thread is still inside some work after `timeout` seconds."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while not self._stopping:
            try:
                if work := self._next():
                    work()
                elif not self._idle():
                    self._rest()
            except Exception as error:
                self._on_error(error)
                self._rest()

    def _next(self) -> Callable[[], None] | None:
        with self._changed:
            if self._chores:
                return self._chores.popleft()
            return next((job.run for job in self._jobs if not job.settled), None)

    def _rest(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or self._chores or len(self), _IDLE_POLL_SECONDS)
