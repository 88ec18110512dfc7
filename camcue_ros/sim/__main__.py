"""Write a simulated drive as a TUM RGB-D folder, with cases.jsonl and objects.json as its truth."""

import argparse
import json
import math
import sys
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from PIL import Image as PillowImage

from camcue_ros.errors import CamCueError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import pose_to_values
from camcue_ros.recordings.tum import write_tum
from camcue_ros.sim.cases import Case, absent_cases, posed_cases
from camcue_ros.sim.drive import drive
from camcue_ros.sim.render import render
from camcue_ros.sim.room import Room, furnish

_FIELD_OF_VIEW = math.radians(70)
_FORMAT_VERSION = 1


def main(argv: list[str] | None = None) -> None:
    args = _parse(argv)
    room = furnish(args.seed, args.rooms)
    intrinsics = Intrinsics.from_field_of_view(args.size[0], args.size[1], _FIELD_OF_VIEW)
    cases = [
        *islice(posed_cases(room, intrinsics, args.height, args.seed), args.cases),
        *islice(absent_cases(room, args.seed), args.cases // 5),
    ]
    try:
        write_tum(args.folder, drive(room, intrinsics, args.height, args.frames))
        records = [_write_case(args.folder, n, case, room, intrinsics) for n, case in enumerate(cases, 1)]
        (args.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        (args.folder / "objects.json").write_text(json.dumps(_objects(room), indent=1) + "\n")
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


def _write_case(
    folder: Path, number: int, case: Case, room: Room, intrinsics: Intrinsics
) -> dict[str, object]:
    """A camera's true view goes in rgb/ but not in rgb.txt, so no reader of the recording sees it."""
    scene, target = folder.resolve().name, None
    if case.style == "camera" and case.camera_pose is not None:
        target = f"target-{number:02}"
        image = PillowImage.fromarray(render(room, case.camera_pose, intrinsics).image)
        image.save(folder / "rgb" / f"{target}.jpg", quality=98, subsampling=0)
    values = None if case.camera_pose is None else pose_to_values(case.camera_pose)
    return {
        "id": f"{scene}-{number:02}",
        "scene": scene,
        "style": case.style,
        "viewpoint": case.viewpoint,
        "position": values and values[:3],
        "orientation": values and values[3:],
        "target_frame": target,
        "questions": [asdict(question) for question in case.questions],
    }


def _objects(room: Room) -> dict[str, object]:
    objects = [
        {
            "name": item.name,
            "colour": item.colour,
            "colours": {item.colour: 1.0} if item.colour else {},
            "centre": item.centre.round(4).tolist(),
            "size": item.size.round(4).tolist(),
            "yaw": round(item.yaw, 4),
            "front": item.front.round(4).tolist() if item.has_front else None,
        }
        for item in room.items
    ]
    return {"version": _FORMAT_VERSION, "floor_z": room.floor_z, "objects": objects}


if __name__ == "__main__":
    main()
