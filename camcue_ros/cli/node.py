"""Run the ROS node.

With parameters and remappings: camcue node --ros-args -r image:=/cam/image_raw -p world_frame:=odom
"""

import argparse
from importlib.util import find_spec

from camcue_ros.errors import CamCueError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="the rest is for ROS")


def run(args: argparse.Namespace) -> int:
    require_ros()
    from camcue_ros.ros.process import run_node

    return run_node(["--ros-args", *args.ros_args])


def require_ros() -> None:
    """Raises CamCueError where only the commands that need no ROS were installed."""
    if find_spec("rclpy") is None or find_spec("camcue_ros.srv") is None:
        raise CamCueError(
            "This command needs ROS 2 and camcue's generated interfaces, and this install is without them. "
            "Source a colcon workspace that has camcue_ros, or install with ROS as docs/install.md "
            "describes. `camcue ask` answers from a recording without ROS."
        )
