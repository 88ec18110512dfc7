"""What the node's servers share: the session, the queue that leads to it, and how failures are told."""

import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from rclpy.node import Node

from camcue_ros.errors import BusyError, CamCueError, ErrorCode, NoFramesError
from camcue_ros.ros.replies import explain
from camcue_ros.ros.session import Session
from camcue_ros.ros.worker import Job, Worker
from camcue_ros.serving import start_serving

_Outcome = TypeVar("_Outcome")


class Dispatcher:
    """The node's lifecycle sets `current` and `active`; the servers submit work."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self.current: Session | None = None
        self.active = False
        self.worker = Worker(self._idle, on_error=self.log_failure)
        self.worker.add_chore(start_serving)

    def session(self, active: bool = False) -> Session:
        """Raises BusyError unless the node is configured and, if asked, active."""
        if self.current is None or (active and not self.active):
            steps = "activate" if self.current else "configure`, then `activate"
            name = self._node.get_fully_qualified_name()
            raise BusyError(f"The node is not active. Run `ros2 lifecycle set {name} {steps}`.")
        return self.current

    def submit(self, work: Callable[[Job], Any]) -> Job:
        """Raises BusyError."""
        return self.worker.submit(work, self.session().settings.node.queue_size)

    async def run(self, work: Callable[[], _Outcome]) -> _Outcome:
        """Wait for the work to have its turn on the worker. Raises what it raises, or BusyError."""
        return await self.submit(lambda _: work()).outcome(self._node)

    def problems(self) -> list[str]:
        return self.current.problems() if self.current and self.active else []

    def refusal(self, error: Exception) -> dict[str, Any]:
        """The fields of a reply. Where frames are lacking, it says why."""
        if isinstance(error, NoFramesError):
            error = NoFramesError(" ".join([str(error), *self.problems()]))
        code, message = self.log_failure(error)
        return {"error_code": int(code), "error_msg": message}

    def log_failure(self, error: Exception) -> tuple[ErrorCode, str]:
        """Returns what to tell the caller."""
        code, message = self.explain(error)
        if code != ErrorCode.BUSY:  # an impatient caller would flood the log; /diagnostics counts these
            self._node.get_logger().warning(message)
        return code, message

    def explain(self, error: Exception) -> tuple[ErrorCode, str]:
        """Logs the traceback of anything unexpected."""
        if not isinstance(error, CamCueError):
            self._node.get_logger().error("".join(traceback.format_exception(error)))
        return explain(error)

    def _idle(self) -> bool:
        session = self.current
        return session is not None and self.active and session.idle()
