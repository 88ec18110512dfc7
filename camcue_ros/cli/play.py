"""Publish a recording, or a simulated drive, on the node's default topics."""

import argparse
import math
import re
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from camcue_ros.cli.node import require_ros
from camcue_ros.cli.options import add_setting_arguments, positive, settings_from
from camcue_ros.errors import RecordingError

if TYPE_CHECKING:
    from camcue_ros.memory.keyframe import PosedFrame

_DEMO_SEED, _SIMULATED_FRAMES = 8, 48


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="whatever `camcue ask` reads, or sim, or sim:SEED for another room")
    add("--node", default="/camcue", metavar="NAME", help="the node's full name (default: %(default)s)")
    add("--speed", type=positive, metavar="X", help="times real time (default: as fast as the node takes it)")
    add(
        "--timeout",
        type=positive,
        default=60.0,
        metavar="S",
        help="seconds to wait for the node (default: 60)",
    )
    add("--camera-info", type=Path, metavar="FILE", help="calibration YAML, for a recording that has none")
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    require_ros()
    from tqdm import tqdm

    from camcue_ros.recordings.sources import read_frames
    from camcue_ros.ros.player import play

    settings = settings_from(args)
    if simulated := re.fullmatch(r"sim(?::(\d+))?", args.source):
        frames = _simulated_drive(int(simulated[1] or _DEMO_SEED), settings.input.use_depth)
    else:
        frames = read_frames(Path(args.source), settings, args.camera_info)
    first = list(islice(frames, 1))  # so that a bad recording is refused before the node is waited for
    if not first:
        raise RecordingError(f"{args.source} holds no frame with a pose. Check its TF or trajectory.")
    count = play(
        tqdm(chain(first, frames), "Playing", unit=" frames", leave=False, disable=None),
        node=args.node,
        world_frame=settings.world_frame,
        base_frame=settings.base_frame,
        speed=args.speed or 0.0,
        timeout=args.timeout,
    )
    print(f"Played {count} frames.", file=sys.stderr)
    return 0


def _simulated_drive(seed: int, depth: bool) -> "Iterator[PosedFrame]":
    from camcue_ros.geometry.camera import Intrinsics
    from camcue_ros.sim.drive import drive
    from camcue_ros.sim.room import furnish

    camera = Intrinsics.from_field_of_view(640, 480, math.radians(70))
    return drive(furnish(seed), camera, height=1.0, count=_SIMULATED_FRAMES, depth=depth)
