#!/usr/bin/env python3
"""Feed the node 640x480 colour and depth at 30 Hz while four clients query it.

Prints its resident memory over time. Fails unless every call got a reply and, once the keyframe buffer was
full, memory stayed flat.
"""

import argparse
import array
import math
import random
import statistics
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from camcue_ros.cli.bars import progress_bar
from camcue_ros.cli.options import add_setting_arguments, settings_from
from camcue_ros.cli.private_node import private_node
from camcue_ros.errors import CamCueError, ErrorCode
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import to_target_pose
from camcue_ros.ros import messages
from camcue_ros.ros.client import Client, NodeUnreachableError
from camcue_ros.ros.connection import Connection
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import Room, furnish

CAMERA = Intrinsics.from_field_of_view(640, 480, math.radians(70))
RATE, FRAMES_PER_VIEW, CLIENTS = 30, 5, 4
PASSER_BY_CHANCE = 0.02  # of each view on each lap; such a frame replaces a keyframe, so the buffer churns
MAX_GROWTH = 0.05
NO_REPLY = "no reply"


@dataclass(frozen=True)
class Shot:
    camera_pose: np.ndarray
    image: Image
    depth: Image


@dataclass(frozen=True)
class Sample:
    megabytes: float
    full: bool


def render_tour(room: Room, views: int) -> list[Shot]:
    shots, header = [], messages.to_header("", 0)
    for frame in progress_bar(drive(room, CAMERA, 1.0, views), "Rendering", views):
        millimetres = array.array("B", np.rint(frame.depth * 1000).astype("<u2").tobytes())
        depth = Image(height=480, width=640, encoding="16UC1", step=1280, data=millimetres)
        shots.append(Shot(frame.camera_pose, messages.to_image(header, frame.image), depth))
    return shots


def publish(shots: list[Shot], stop: threading.Event, sent: Counter) -> None:
    """As a driver does: on the clock, never waiting for the node."""
    rng = random.Random(0)
    with closing(Connection("soak_camera", "/camcue")) as connection:
        kinds = {"/tf": TFMessage, "camera_info": CameraInfo, "depth": Image, "image": Image}
        tf, info, depth, colour = (connection.node.create_publisher(k, name, 5) for name, k in kinds.items())
        connection.wait_until(colour.get_subscription_count, 120)
        due = time.monotonic()
        for number in count():
            due = max(due + 1 / RATE, time.monotonic() - 1)
            if stop.wait(max(0, due - time.monotonic())):
                return
            shot = shots[number // FRAMES_PER_VIEW % len(shots)]
            if number % FRAMES_PER_VIEW == 0:
                image = with_passer_by(shot.image) if rng.random() < PASSER_BY_CHANCE else shot.image
            stamp_ns = time.time_ns()
            image.header = shot.depth.header = header = messages.to_header("camera_optical_frame", stamp_ns)
            link = messages.to_transform(
                messages.to_header("map", stamp_ns), header.frame_id, shot.camera_pose
            )
            tf.publish(TFMessage(transforms=[link]))
            info.publish(messages.to_camera_info(header, CAMERA))
            depth.publish(shot.depth)
            colour.publish(image)
            sent["frames"] += 1


def with_passer_by(image: Image) -> Image:
    pixels = np.array(image.data, np.uint8).reshape(image.height, image.width, 3)
    pixels[60:, 220:420] = (30, 40, 90)
    return messages.to_image(image.header, pixels)


def keep_asking(seed: int, room: Room, shots: list[Shot], stop: threading.Event, replies: list[str]) -> None:
    rng, names = random.Random(seed), sorted({item.name for item in room.items})
    with Client(images=seed == 0, connect_timeout=120) as client:
        while not stop.wait(rng.uniform(0.5, 1.5)):
            first, second, third = rng.sample(names, 3)
            place = f"standing by the {first}, facing the {second}"
            request = rng.choice(
                [
                    {"viewpoint": place},
                    {"viewpoint": place, "question": f"Is the {third} on my left?", "options": ["Yes", "No"]},
                    {"pose": to_target_pose(rng.choice(shots).camera_pose)},
                    {"pose": np.eye(4), "frame_id": "nowhere"},
                    {"viewpoint": "beside the motorcycle"},
                ]
            )
            try:
                client.query(**request, timeout=1800)
                replies.append(ErrorCode.NONE.name)
            except NodeUnreachableError:
                replies.append(NO_REPLY)
            except CamCueError as error:
                replies.append(error.code.name)


def node_megabytes() -> float:
    (node,) = psutil.Process().children()
    return node.memory_info().rss / 1e6


def watch(minutes: float, max_keyframes: int, sent: Counter, replies: list[str]) -> list[Sample]:
    samples, values = [], {}

    def on_diagnostics(message: DiagnosticArray) -> None:
        values.update({item.key: item.value for item in message.status[0].values})

    print(f"{'minute':>6} {'MB':>7} {'keyframes':>9} {'kept':>6} {'received':>8} {'sent':>7} {'replies':>7}")
    with closing(Connection("soak_watch", "/camcue")) as connection:
        connection.node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 1)
        start = time.monotonic()
        while (elapsed := (time.monotonic() - start) / 60) < minutes:
            keyframes, kept, received = (int(values.get(key, 0)) for key in ("keyframes", "kept", "received"))
            samples.append(Sample(node_megabytes(), keyframes >= max_keyframes))
            figures = f"{keyframes:9} {kept:6} {received:8} {sent['frames']:7} {len(replies):7}"
            print(f"{elapsed:6.1f} {samples[-1].megabytes:7.0f} {figures}", flush=True)
            connection.wait_until(lambda: False, max(minutes, 5))
    return samples


def is_flat(samples: list[Sample]) -> bool:
    """The first third of the time with a full buffer is left to the models, which load on first use."""
    megabytes = [sample.megabytes for sample in samples if sample.full]
    third = len(megabytes) // 3
    if third < 2:
        print("The buffer was not full for long enough. Run longer, or lower memory.max_keyframes.")
        return False
    earlier, later = statistics.median(megabytes[-2 * third : -third]), statistics.median(megabytes[-third:])
    flat = later < earlier * (1 + MAX_GROWTH)
    print(f"With the buffer full: {earlier:.0f} MB, then {later:.0f} MB. {'Flat' if flat else 'Growing'}.")
    return flat


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--log", type=Path, default=Path("out/soak.log"), help="the node's output")
    add_setting_arguments(parser)
    args = parser.parse_args()
    settings, room = settings_from(args), furnish(8, rooms=3)
    shots = render_tour(room, settings.memory.max_keyframes * 3 // 2)
    args.log.parent.mkdir(parents=True, exist_ok=True)

    stop, sent, replies = threading.Event(), Counter(), []
    with private_node(settings, args.log):
        threads = [threading.Thread(target=publish, args=(shots, stop, sent))]
        threads += [
            threading.Thread(target=keep_asking, args=(seed, room, shots, stop, replies))
            for seed in range(CLIENTS)
        ]
        for thread in threads:
            thread.start()
        try:
            samples = watch(args.minutes, settings.memory.max_keyframes, sent, replies)
        finally:
            stop.set()
        for thread in threads:
            thread.join()

    print("Replies:", ", ".join(f"{name} {number}" for name, number in Counter(replies).most_common()))
    answered = ErrorCode.NONE.name in replies and not {NO_REPLY, ErrorCode.UNKNOWN.name} & set(replies)
    return 0 if is_flat(samples) and answered else 1


if __name__ == "__main__":
    sys.exit(main())
