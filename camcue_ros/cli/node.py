"""Run the ROS node.

With parameters and remappings: camcue node --ros-args -r image:=/cam/image_raw -p world_frame:=odom
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="the rest is for ROS")


def run(args: argparse.Namespace) -> int:
    from camcue_ros.ros.process import run_node

    return run_node(["--ros-args", *args.ros_args])
