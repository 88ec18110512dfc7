"""Two real rooms of ARKitScenes (Baruch et al., NeurIPS 2021), with the boxes that people labelled in them.

The data is Apple's, under its own licence. Measure on it, and keep it, and any weights fitted to it, out of
every repository. The other scans in those copies are a test split, and are never read.
The frames are 256x192, enlarged and turned upright. boxes.json has z up and the floor at zero.
"""

import json
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.convert.recording import Scan, write_scan
from benchmarks.convert.snapshot import Snapshot
from benchmarks.records import Record
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import make_pose

_KITCHEN, _KITCHEN_COMMIT = "40777060", "ea026d0d88c84b5cfa3d3598b452cff64bff97f8"
_LIVING, _LIVING_COMMIT = "41069025", "3aa4e72464b378cc2bd551d3cb628d04bf4db902"
_STANDING = {"bed", "sofa", "table", "chair", "stool", "refrigerator", "dishwasher", "washer"}
_SCALE, _SIZE = 2.5, (640, 480)
_KEPT = 120  # frames
_SAME_MOMENT = 0.006  # seconds
_QUARTER_TURN = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])  # np.rot90, on the axes


def convert(peanut_robotics_git: Path, msg_git: Path, out: Path) -> None:
    """Write arkit_kitchen/ and arkit_living/, from ZacharyBrammer/Peanut-Robotics-GI and ai4ce/MSG."""
    kitchen = Snapshot(peanut_robotics_git, _KITCHEN_COMMIT, f"{_KITCHEN}/{_KITCHEN}_")
    living = Snapshot(msg_git, _LIVING_COMMIT, f"QA_agent/mini-val/{_LIVING}/{_LIVING}_")
    _write_room(kitchen, out / "arkit_kitchen", rate=10, has_depth=True)
    _write_room(living, out / "arkit_living", rate=2, has_depth=False)


def _write_room(source: Snapshot, folder: Path, rate: float, has_depth: bool) -> None:
    to_room, boxes = _read_boxes(source)
    names, poses = _read_poses(source)
    camera, poses = _read_camera(source), to_room @ poses
    turns = int(
        np.argmin([(poses @ np.linalg.matrix_power(_QUARTER_TURN, n))[:, 2, 1].mean() for n in range(4)])
    )
    for _ in range(turns):
        camera, poses = _turned(camera), poses @ _QUARTER_TURN

    def colour(number: int) -> Array:
        small = source.image(f"frames/lowres_wide/{names[number]}")[..., :3]
        return np.ascontiguousarray(np.rot90(cv2.resize(small, _SIZE, interpolation=cv2.INTER_CUBIC), turns))

    def depth(number: int) -> Array:
        small = source.image(f"frames/lowres_depth/{names[number]}")
        return np.rot90(cv2.resize(small, _SIZE, interpolation=cv2.INTER_NEAREST_EXACT), turns) / 1000

    write_scan(Scan(camera, rate, poses, colour, depth if has_depth else None), folder, _KEPT)
    (folder / "boxes.json").write_text(json.dumps(boxes))


def _read_boxes(source: Snapshot) -> tuple[Pose, list[Record]]:
    """The motion to a frame where most boxes are square to the axes and stand on z = 0, and the boxes."""
    labels = source.json("3dod_annotation.json")["data"]
    boxes = [{"name": item["label"], **item["segments"]["obbAligned"]} for item in labels]
    yaws = np.array([np.arctan2(box["normalizedAxes"][1], box["normalizedAxes"][0]) for box in boxes])
    volumes = np.array([np.prod(box["axesLengths"]) for box in boxes])
    turn = np.angle(np.sum(volumes * np.exp(4j * yaws))) / 4
    feet = [box["centroid"][2] - box["axesLengths"][2] / 2 for box in boxes if box["name"] in _STANDING]
    to_room = make_pose(Rotation.from_euler("z", -turn).as_matrix(), [0, 0, -np.median(feet)])
    return to_room, [
        {
            "name": box["name"],
            "centre": (to_room @ [*box["centroid"], 1])[:3].round(3).tolist(),
            "size": np.round(box["axesLengths"], 3).tolist(),
            "yaw": round(float(yaw - turn), 4),
        }
        for box, yaw in zip(boxes, yaws, strict=True)
    ]


def _read_poses(source: Snapshot) -> tuple[list[str], Array]:
    """The pictures that have a pose, in order, and those poses."""
    rows, names, poses = source.table("frames/lowres_wide.traj"), [], []
    times = {name: float(Path(name).stem.split("_")[1]) for name in source.files("frames/lowres_wide")}
    for name in sorted(times, key=times.__getitem__):
        row = rows[np.abs(rows[:, 0] - times[name]).argmin()]
        if abs(row[0] - times[name]) < _SAME_MOMENT:
            names.append(name)
            poses.append(np.linalg.inv(make_pose(Rotation.from_rotvec(row[1:4]).as_matrix(), row[4:])))
    return names, np.array(poses)


def _read_camera(source: Snapshot) -> Intrinsics:
    """The median of the frames' calibrations, for the enlarged pictures."""
    folder = "frames/lowres_wide_intrinsics/"
    fx, fy, cx, cy = np.median([source.table(folder + name)[2:] for name in source.files(folder)[::25]], 0)
    shift = (_SCALE - 1) / 2
    return Intrinsics(*_SIZE, _SCALE * fx, _SCALE * fy, _SCALE * cx + shift, _SCALE * cy + shift)


def _turned(camera: Intrinsics) -> Intrinsics:
    return Intrinsics(
        camera.height, camera.width, camera.fy, camera.fx, camera.cy, camera.width - 1 - camera.cx
    )
