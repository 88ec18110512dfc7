"""The node as a process, from its arguments to Ctrl-C."""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from camcue_ros.errors import SettingError
from camcue_ros.ros.node import CamCueNode

_FAREWELL_SECONDS = 0.3
_WORKER_PATIENCE = 1.0  # seconds


def run_node(ros_arguments: Sequence[str]) -> int:
    """Serve until SIGINT or SIGTERM. Raises SettingError for wrong arguments or parameters."""
    signals: list[int] = []
    # rclpy's own handlers would shut the context down before waiting callers were answered.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    # The executor gives up the GIL several times a message; it must get it back quickly from a busy worker.
    sys.setswitchinterval(0.0005)
    try:
        rclpy.init(args=["camcue", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SettingError(f"ROS cannot start: {error}. Check what follows --ros-args.") from None

    node = CamCueNode()
    _forward_logging(node)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    started = node.start()
    if started:
        spin(node, executor, until=lambda: bool(signals))
    status = 0 if started else 1

    node.begin_exit()
    deadline = time.monotonic() + _FAREWELL_SECONDS
    spin(node, executor, until=lambda: time.monotonic() > deadline)
    worker_stopped = node.finish_exit(_WORKER_PATIENCE)
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    if not worker_stopped:
        sys.stdout.flush()
        os._exit(status)  # Python would abort if it tore down a thread that is inside torch.
    return status


def spin(node: CamCueNode, executor: SingleThreadedExecutor, until: Callable[[], bool]) -> None:
    """The node outlives any callback's failure. Its timers see to it that `until` is asked often."""
    while not until():
        try:
            executor.spin_once()
        except Exception as error:
            node.log_failure(error)


def _forward_logging(node: Node) -> None:
    """Send what the models and methods log, such as which was chosen and why, to the ROS log."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno >= logging.WARNING:
                node.get_logger().warning(record.getMessage())
            else:
                node.get_logger().info(record.getMessage())

    logger = logging.getLogger("camcue_ros")
    logger.handlers, logger.propagate = [Handler()], False
    logger.setLevel(logging.INFO)
