"""A node of one's own, for programs that talk to the camcue node."""

import os
import time
from collections.abc import Callable

import rclpy
from rclpy.context import Context
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.validate_full_topic_name import validate_full_topic_name

from camcue_ros.errors import CamCueError

_POLL_SECONDS = 0.1  # changes in the ROS graph wake no executor


def discovery_advice() -> str:
    """What else keeps nodes apart under this middleware: a sentence with a space before it, or nothing."""
    if "zenoh" not in rclpy.get_rmw_implementation_identifier():
        return ""
    return " With rmw_zenoh, nodes meet only through a router: run `ros2 run rmw_zenoh_cpp rmw_zenohd`."


class NodeUnreachableError(CamCueError):
    """The node is not there, or does not reply in time."""


class Connection:
    """Has its own context and executor, so it works whether or not the program uses rclpy itself."""

    def __init__(self, name: str, peer: str, domain_id: int | None = None) -> None:
        """`peer` is the camcue node's full name; relative topics resolve in its namespace."""
        self.peer = "/" + peer.strip("/")
        try:
            validate_full_topic_name(self.peer)
        except InvalidTopicNameException:
            raise NodeUnreachableError(f"{peer!r} is not a node's name. Give one like /camcue.") from None
        self._context = Context()
        rclpy.init(args=[], context=self._context, domain_id=domain_id)
        self.node = rclpy.create_node(
            f"{name}_{os.getpid()}",
            namespace=self.peer.rpartition("/")[0],
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def wait_until(self, condition: Callable[[], object], timeout: float) -> bool:
        """Run callbacks until the condition holds. False if `timeout` seconds pass first."""
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() >= deadline:
                return False
            self._executor.spin_once(_POLL_SECONDS)
        return True

    def unreachable(self, symptom: str) -> NodeUnreachableError:
        return NodeUnreachableError(
            f"{symptom}. Start the node with `camcue node` or `ros2 launch camcue_ros camcue.launch.py`, "
            f"under the name {self.peer} and with ROS_DOMAIN_ID={self._context.get_domain_id()}."
            + discovery_advice()
        )

    def close(self) -> None:
        if self._context.ok():
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.shutdown()
