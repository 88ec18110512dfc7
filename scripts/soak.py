#!/usr/bin/env python3
"""Feed the node 640x480 colour and depth at 30 Hz while four clients query it.

Prints its resident memory over time, and the peak. Fails unless every call got a reply and, once the keyframe
buffer was full, memory stayed flat.
"""

import argparse
import random
import statistics
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from simulated_camera import Shot, publish, raw_shot

from camcue_ros.cli.bars import progress_bar
from camcue_ros.cli.options import add_setting_arguments, settings_from
from camcue_ros.cli.private_node import private_node
from camcue_ros.errors import CamCueError, ErrorCode
from camcue_ros.geometry.poses import to_target_pose
from camcue_ros.offline.benchmark.system_rooms import noisy_tour
from camcue_ros.ros.client import Client, NodeUnreachableError
from camcue_ros.ros.connection import Connection
from camcue_ros.sim.room import Room, furnish

FRAMES_PER_VIEW, CLIENTS = 5, 4
PASSER_BY_CHANCE = 0.02  # of each view on each lap; such a frame replaces a keyframe, so the buffer churns
MAX_GROWTH = 0.05
NO_REPLY = "no reply"


@dataclass(frozen=True)
class Sample:
    megabytes: float
    full: bool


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
                    {"viewpoint": place, "question": "Is it tidy?", "options": ["Yes", "No"]},  # for the VLM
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


def node_megabytes(field: str = "VmRSS") -> float:
    (node,) = psutil.Process().children()
    status = Path(f"/proc/{node.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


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
    views = settings.memory.max_keyframes * 3 // 2
    shots = list(map(raw_shot, progress_bar(noisy_tour(room, views), "Rendering", views)))
    args.log.parent.mkdir(parents=True, exist_ok=True)

    stop, sent, replies = threading.Event(), Counter(), []
    with private_node(settings, args.log):
        threads = [
            threading.Thread(target=publish, args=(shots, FRAMES_PER_VIEW, stop, sent, PASSER_BY_CHANCE))
        ]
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
        print(f"Peak: {node_megabytes('VmHWM'):.0f} MB.")

    print("Replies:", ", ".join(f"{name} {number}" for name, number in Counter(replies).most_common()))
    answered = ErrorCode.NONE.name in replies and not {NO_REPLY, ErrorCode.UNKNOWN.name} & set(replies)
    return 0 if is_flat(samples) and answered else 1


if __name__ == "__main__":
    sys.exit(main())
