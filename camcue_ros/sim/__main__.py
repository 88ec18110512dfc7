"""Write a simulated drive as a TUM RGB-D folder, with cases.jsonl and objects.json as its truth."""

import argparse
import math
import sys
from pathlib import Path

from camcue_ros.errors import CamCueError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.recordings.tum import write_tum
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish
from camcue_ros.sim.truth import write_truth

_FIELD_OF_VIEW = math.radians(70)


def main(argv: list[str] | None = None) -> None:
    args = _parse(argv)
    room = furnish(args.seed, args.rooms)
    intrinsics = Intrinsics.from_field_of_view(args.size[0], args.size[1], _FIELD_OF_VIEW)
    try:
        write_tum(args.folder, drive(room, intrinsics, args.height, args.frames))
        write_truth(args.folder, room, intrinsics, args.height, args.cases, args.seed)
    except (CamCueError, OSError) as error:
        sys.exit(str(error))


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not (width.isdecimal() and height.isdecimal() and all(16 <= int(n) <= 4096 for n in (width, height))):
        raise argparse.ArgumentTypeError("give WIDTHxHEIGHT, each from 16 to 4096")
    return int(width), int(height)


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m camcue_ros.sim", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rooms", type=int, default=1, choices=range(1, 7), help="more than 1 is a flat")
    parser.add_argument("--size", type=_size, default=(640, 480), metavar="WIDTHxHEIGHT")
    parser.add_argument("--height", type=float, default=1.0, help="of the camera, in metres")
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument(
        "--cases", type=int, default=30, help="with a pose; a fifth as many name absent things"
    )
    args = parser.parse_args(argv)
    if args.seed < 0 or args.cases < 0 or args.frames < 1:
        parser.error("--seed and --cases start at 0, and --frames at 1")
    if not 0.05 <= args.height <= 2:
        parser.error("--height is from 0.05 to 2 metres")
    return args


if __name__ == "__main__":
    main()
