"""The truth about a simulated room, as files beside its recording."""

import json
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from PIL import Image as PillowImage

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import pose_to_values
from camcue_ros.sim.cases import Case, absent_cases, posed_cases
from camcue_ros.sim.render import render
from camcue_ros.sim.room import Room

_FORMAT_VERSION = 1


def write_truth(
    folder: Path, room: Room, intrinsics: Intrinsics, height: float, count: int, seed: int
) -> None:
    """Write objects.json, and cases.jsonl with `count` posed cases and a fifth as many absent ones."""
    cases = [
        *islice(posed_cases(room, intrinsics, height, seed), count),
        *islice(absent_cases(room, seed), count // 5),
    ]
    records = [_write_case(folder, n, case, room, intrinsics) for n, case in enumerate(cases, 1)]
    (folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (folder / "objects.json").write_text(json.dumps(_objects(room), indent=1) + "\n")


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
