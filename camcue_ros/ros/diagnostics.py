"""What is arriving, what is dropped and why: on /diagnostics and in the log."""

import time
from collections.abc import Mapping, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

_PATIENCE = 3.0  # seconds that trouble must last to be logged; discovery alone takes one or two
_LOG_PERIOD = 30.0


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._log_at: float | None = None
        self._quiet_until = 0.0
        self._logged: Sequence[str] = ()

    def report(
        self, summary: str, problems: Sequence[str], usable: bool, values: Mapping[str, object]
    ) -> None:
        """Problems are a warning while queries can be answered all the same, and otherwise an error."""
        level = DiagnosticStatus.WARN if usable else DiagnosticStatus.ERROR
        status = DiagnosticStatus(
            level=level if problems else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: memory",
            message=" ".join(problems) or summary,
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))
        self._log(problems)

    def _log(self, problems: Sequence[str]) -> None:
        now = time.monotonic()
        if not problems:
            self._log_at, self._logged = None, ()
        elif self._log_at is None:
            self._log_at = now + _PATIENCE
        elif problems != self._logged and now >= max(self._log_at, self._quiet_until):
            self._node.get_logger().warning(" ".join(problems))
            self._quiet_until, self._logged = now + _LOG_PERIOD, problems
