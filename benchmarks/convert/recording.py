"""Writes a spread of a scan's frames as a TUM RGB-D folder, with its pictures as JPEG."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.recordings.tum import camera_info_text

_DEPTH_UNITS = 5000  # in a metre
_FARTHEST = 13.1  # metres that 16 bits hold


@dataclass(frozen=True, eq=False)
class Scan:
    camera: Intrinsics
    rate: float  # frames a second, from which stamps are made up
    poses: Array  # (frames, 4, 4) camera-to-world, with optical axes
    colour: Callable[[int], Array]  # a frame's, as BGR
    depth: Callable[[int], Array] | None  # a frame's, in metres


def write_scan(scan: Scan, folder: Path, most_frames: int) -> None:
    kinds = ["rgb", "depth"] if scan.depth else ["rgb"]
    rows = {kind: ["# timestamp filename"] for kind in kinds}
    rows["groundtruth"] = ["# timestamp tx ty tz qx qy qz qw"]
    for kind in kinds:
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for number in _spread(scan.poses, most_frames):
        stamp, pose = f"{1000 + number / scan.rate:.6f}", scan.poses[number]
        cv2.imwrite(str(folder / f"rgb/{stamp}.jpg"), scan.colour(number), [cv2.IMWRITE_JPEG_QUALITY, 90])
        rows["rgb"].append(f"{stamp} rgb/{stamp}.jpg")
        if scan.depth:
            metres = scan.depth(number)
            units = np.where(metres < _FARTHEST, np.rint(metres * _DEPTH_UNITS), 0).astype(np.uint16)
            cv2.imwrite(str(folder / f"depth/{stamp}.png"), units)
            rows["depth"].append(f"{stamp} depth/{stamp}.png")
        values = [*pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat()]
        rows["groundtruth"].append(" ".join([stamp, *(f"{value:.6f}" for value in values)]))
    for name, lines in rows.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    (folder / "camera_info.yaml").write_text(camera_info_text(scan.camera))


def _spread(poses: Array, count: int) -> list[int]:
    """The numbers of frames whose poses are far apart, counting a radian of turn as about a metre."""
    places = np.c_[poses[:, :3, 3], poses[:, :3, 2]]
    chosen, gaps = [0], np.full(len(poses), np.inf)
    while len(chosen) < min(count, len(poses)):
        gaps = np.minimum(gaps, np.linalg.norm(places - places[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return sorted(chosen)
