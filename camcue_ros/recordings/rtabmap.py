"""A map as RTAB-Map exports it: images, a calibration for each, and a list of poses.

`rtabmap-export` puts the database's name before each folder and file, as in room_rgb/. The desktop does not.
"""

import logging
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np

from camcue_ros.config import InputSettings
from camcue_ros.errors import RecordingError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import pose_from_values
from camcue_ros.recordings.folder import Folder, FrameFiles, read_calibration_and_mount, read_text

EXPORT = "Run `rtabmap-export --images --poses_camera --poses_format 11 NAME.db`, and open that folder."
_DESKTOP_EXPORT = (
    "From the desktop, export the Camera frame's poses in the RGBD-SLAM format with IDs, as camera_poses.txt."
)
_NAME = re.compile(r"[0-9]+(\.[0-9]+)?")  # of an image: its node's id, or its stamp
_NODE_NS = 1_000_000_000  # RTAB-Map's default rate, for nodes without stamps
_UPRIGHT = 0.5  # the mean upward part of the images' tops, from which a camera is upright
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Node:
    stamp: Decimal
    pose: Pose  # of the camera or of the robot
    id: int | None


def is_rtabmap(folder: Path) -> bool:
    return bool(_image_folders(folder))


def open_rtabmap(folder: Path, settings: InputSettings, camera_info: Path | None = None) -> Folder:
    """Each image is matched to its node's pose by its name. Depth is in millimetres."""
    (prefix, image_folder), *others = _image_folders(folder).items()
    if others:
        raise RecordingError(
            f"{folder} holds several exports: {image_folder.name} and {others[0][1].name}. "
            "Give each a folder of its own, with `rtabmap-export --output_dir`."
        )
    pose_file = _pose_file(folder, prefix)
    posed = _posed_images(image_folder, pose_file)
    nodes = [node for node, _ in posed]
    read = cache(read_calibration_and_mount)
    cameras = [read(camera_info or _calibration_file(folder, prefix, image.stem)) for _, image in posed]
    camera_poses = _camera_poses(pose_file, nodes, [mount for _, mount in cameras])
    has_stamps = len({node.stamp for node in nodes}) == len(nodes)
    files = []
    for number, ((node, image), (calibration, _)) in enumerate(zip(posed, cameras, strict=True)):
        depth = folder / f"{prefix}depth" / f"{image.stem}.png"
        files.append(
            FrameFiles(
                int(node.stamp.scaleb(9)) if has_stamps else number * _NODE_NS,
                camera_poses[number],
                image,
                depth if settings.use_depth and depth.is_file() else None,
                # RTAB-Map stores rectified images, beside the lens's own coefficients.
                calibration if settings.rectified == "never" else calibration.already_rectified(),
            )
        )
    return Folder(files, settings.depth_scale or 0.001, is_z_up=True)


def _image_folders(folder: Path) -> dict[str, Path]:
    """Return each export's images by its prefix. Of a stereo pair, the left are used."""
    found = {}
    for kind in ("left", "rgb"):
        for path in sorted([*folder.glob(kind), *folder.glob(f"*_{kind}")]):
            prefix = path.name.removesuffix(kind)
            if path.is_dir() and ((folder / f"{prefix}calib").is_dir() or _shared_calibrations(folder)):
                found[prefix] = path
    return found


def _shared_calibrations(folder: Path) -> list[Path]:
    """Return the main window's one calibration for all images, if it is there."""
    return [path for side in ("", "_left") if (path := folder / f"calibration{side}.yaml").is_file()]


def _calibration_file(folder: Path, prefix: str, name: str) -> Path:
    calib = folder / f"{prefix}calib"
    for path in (calib / f"{name}.yaml", calib / f"{name}_left.yaml"):
        if path.is_file():
            return path
    if shared := _shared_calibrations(folder):
        return shared[0]
    raise RecordingError(f"{calib} has no {name}.yaml. Export the images again, or give --camera-info FILE.")


def _pose_file(folder: Path, prefix: str) -> Path:
    if any((folder / f"{prefix}calib").glob("*_0*.yaml")):
        raise RecordingError(
            f"The export in {folder} has several cameras side by side in each image, which cannot be read. "
            "Open the bag that it was made from."
        )
    for name in ("camera_poses.txt", "poses.txt"):
        if (path := folder / f"{prefix}{name}").is_file():
            return path
    raise RecordingError(f"{folder} has images, but no {prefix}camera_poses.txt. {EXPORT} {_DESKTOP_EXPORT}")


def _read_nodes(path: Path) -> list[_Node]:
    nodes = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if not (words := line.partition("#")[0].replace(",", " ").split()):
            continue
        try:
            stamp, pose = Decimal(words[0]), pose_from_values([float(word) for word in words[1:8]])
            if len(words) > 9 or not 0 <= stamp.scaleb(9) < 2**63:
                raise ValueError(line)
            nodes.append(_Node(stamp, pose, int(words[8]) if words[8:] else None))
        except (ArithmeticError, ValueError):
            raise RecordingError(
                f"{path}, line {number}, is {line[:120]!r}, not `timestamp x y z qx qy qz qw id`. "
                f"{EXPORT} {_DESKTOP_EXPORT}"
            ) from None
    return [node for node in nodes if node.id is None or node.id >= 0]  # the rest are landmarks


def _posed_images(image_folder: Path, pose_file: Path) -> list[tuple[_Node, Path]]:
    """Return the nodes that have an image, in the list's order, each with its image."""
    paths = [path for path in sorted(image_folder.iterdir()) if _NAME.fullmatch(path.stem)]
    by_stamp = {Decimal(path.stem): path for path in paths if "." in path.stem}
    by_id: dict[int | None, Path] = {int(path.stem): path for path in paths if "." not in path.stem}
    posed = [
        (node, image)
        for node in _read_nodes(pose_file)
        if (image := by_id.get(node.id) or by_stamp.get(node.stamp))
    ]
    if not posed:
        raise RecordingError(
            f"No image in {image_folder} is named by an id or a stamp in {pose_file.name}. "
            f"{EXPORT} {_DESKTOP_EXPORT}"
        )
    if (unposed := max(len(by_id), len(by_stamp)) - len(posed)) > 0:
        _log.warning("Skipped %d images that have no pose in %s.", unposed, pose_file.name)
    return posed


def _camera_poses(path: Path, nodes: list[_Node], mounts: list[Pose | None]) -> list[Pose]:
    """Return the optical frame's poses, from a list that may hold the robot's and have other axes.

    The world has z up, so a reading that is in doubt is taken only if it alone leaves the camera upright.
    """
    as_given = [node.pose for node in nodes]
    mounted = [pose @ mount for pose, mount in zip(as_given, mounts, strict=True) if mount is not None]
    if path.name.endswith("camera_poses.txt"):
        readings = [as_given]
    elif len(mounted) < len(nodes):
        raise RecordingError(
            f"{path} may hold the robot's poses, and the calibrations do not say where its camera is. "
            f"{EXPORT} {_DESKTOP_EXPORT}"
        )
    else:
        readings = (
            [mounted, as_given] if path.name == "poses.txt" else [mounted]
        )  # the desktop's may be either
    # Only format 11 has ids. Formats 10 and 1 look alike, and the second has other axes.
    has_ids = all(node.id is not None for node in nodes)
    if has_ids and len(readings) == 1:
        return readings[0]
    upright = [poses for poses in readings if np.mean([-pose[2, 1] for pose in poses]) > _UPRIGHT]
    if len(upright) == 1 and (has_ids or len(readings) == 1):
        return upright[0]
    raise RecordingError(
        f"Cannot tell which frame and axes the poses in {path} have. {EXPORT} {_DESKTOP_EXPORT}"
    )
