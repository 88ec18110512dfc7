#!/usr/bin/env python3
"""Publish colour and depth at 30 Hz to a listener in another process, and measure what that costs it.

The listeners are a bare rclpy subscriber, and the node with its indexing switched off. Over compressed
topics, the node then has to draw a view that it was sent.
"""

import argparse
import multiprocessing
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from ctypes import c_int
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo
from simulated_camera import COMPRESSED_TOPICS, RATE, RAW_TOPICS, Shot, compressed_shot, publish, raw_shot
from tf2_msgs.msg import TFMessage

from camcue_ros.cli.private_node import isolate
from camcue_ros.config import Settings
from camcue_ros.geometry.poses import to_target_pose
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.offline.benchmark.system_rooms import noisy_tour
from camcue_ros.recordings.sources import read_frames
from camcue_ros.ros.client import Client
from camcue_ros.ros.connection import Connection
from camcue_ros.sim.room import furnish

REPEATS = 6  # five new views a second: the default spacing of keyframes at 0.5 m/s
SETTLING_FRAMES = 60
LEAST_PSNR = 25.0


def bare_subscriber(topics: Sequence[str], kind: type, received: c_int) -> None:
    import rclpy

    rclpy.init()
    node = rclpy.create_node("bare")

    def count(_: object) -> None:
        received.value += 1

    for name, its_kind in {"/tf": TFMessage, "camera_info": CameraInfo, topics[1]: kind}.items():
        node.create_subscription(its_kind, name, lambda _: None, 10)
    node.create_subscription(kind, topics[0], count, 10)
    rclpy.spin(node)


def node_without_indexing(topics: Sequence[str], kind: type, _: c_int) -> None:
    from camcue_ros.ros.process import run_node
    from camcue_ros.ros.session import Session

    Session.idle = lambda _: False
    image, depth = topics
    remaps = ["-r", f"image:={image}", "-r", f"depth:={depth}"]
    run_node(["--ros-args", "--log-level", "warn", "-p", "node.max_wait:=300.0", *remaps])


@contextmanager
def listening(listener: Callable, topics: Sequence[str], shots: Sequence[Shot]) -> Iterator[list[float]]:
    """Yields its share of a core during the first lap, when every view is new, and during the second."""
    spawn = multiprocessing.get_context("spawn")
    received = spawn.RawValue("i")
    child = spawn.Process(target=listener, args=(topics, type(shots[0].image), received))
    stop, sent = threading.Event(), Counter()
    camera = threading.Thread(target=publish, args=(shots, REPEATS, stop, sent))
    child.start()
    camera.start()

    def cpu_seconds_at(frame: int) -> float:
        while sent["frames"] < frame:
            if not (child.is_alive() and camera.is_alive()):
                sys.exit("The listener or the camera has stopped.")
            time.sleep(0.01)
        return sum(psutil.Process(child.pid).cpu_times()[:2])

    try:
        marks = [SETTLING_FRAMES, len(shots) * REPEATS, 2 * len(shots) * REPEATS]
        shares = np.diff([cpu_seconds_at(frame) for frame in marks]) / np.diff(marks) * RATE
        stop.set()
        camera.join()
        images = received.value or diagnostics()["received"]  # on a busy machine, DDS loses some
        print(f"  {listener.__name__} received {images} of {sent['frames']} images")
        yield shares.tolist()
    finally:
        stop.set()
        child.kill()
        child.join()


def diagnostics() -> dict[str, str]:
    heard = []
    with closing(Connection("intake_watch", "/camcue")) as connection:
        connection.node.create_subscription(DiagnosticArray, "/diagnostics", heard.append, 1)
        connection.wait_until(lambda: heard, 30)
    return {item.key: item.value for item in heard[-1].status[0].values}


def psnr_of_view_from(frame: PosedFrame) -> float:
    with Client(images=True) as client:
        reply = client.query(pose=to_target_pose(frame.camera_pose), timeout=300)
    return cv2.PSNR(reply.view, frame.image)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, help="a recording with depth, in place of a simulated room")
    parser.add_argument("--views", type=int, default=75)
    args = parser.parse_args()
    tour = read_frames(args.source, Settings()) if args.source else noisy_tour(furnish(5), 200)
    frames = list(islice(tour, args.views))
    isolate()

    for topics, make in ((RAW_TOPICS, raw_shot), (COMPRESSED_TOPICS, compressed_shot)):
        shots = list(map(make, frames))
        colour, depth = np.mean([(len(s.image.data), len(s.depth.data)) for s in shots], 0) * RATE * 8e-6
        print(f"{' and '.join(topics)}: {colour:.0f} + {depth:.0f} Mbit/s", flush=True)
        with listening(bare_subscriber, topics, shots) as bare:
            pass
        with listening(node_without_indexing, topics, shots) as node:
            for lap, ours, theirs in zip(("new views", "known views"), node, bare, strict=True):
                print(f"  {lap}: {ours:.1%} of a core, against {theirs:.1%} bare: {ours / theirs:.2f}x")
            if topics is COMPRESSED_TOPICS:
                psnr = psnr_of_view_from(frames[len(frames) // 2])
                print(f"  the view from a pose that was sent: {psnr:.1f} dB")
    return 0 if psnr > LEAST_PSNR else 1


if __name__ == "__main__":
    sys.exit(main())
