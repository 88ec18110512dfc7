"""A scene as ScanNet's SensReader exports it: color/, depth/, pose/ and intrinsic/."""

from pathlib import Path

import numpy as np

from camcue_ros.config import InputSettings
from camcue_ros.errors import RecordingError, SensorError
from camcue_ros.geometry.arrays import Array
from camcue_ros.recordings.folder import Folder, FrameFiles, read_camera_info, read_text
from camcue_ros.sensors.calibration import Calibration

_FRAME_NS = 33_333_333  # the export has numbers in place of stamps


def is_scannet(folder: Path) -> bool:
    return (folder / "color").is_dir() and (folder / "pose").is_dir()


def open_scannet(folder: Path, settings: InputSettings, camera_info: Path | None = None) -> Folder:
    images = sorted((int(path.stem), path) for path in (folder / "color").iterdir() if path.stem.isdecimal())
    colour_file, depth_file = (folder / "intrinsic" / f"intrinsic_{kind}.txt" for kind in ("color", "depth"))
    calibration = read_camera_info(camera_info) if camera_info else _read_calibration(colour_file)
    depth_calibration = _read_calibration(depth_file) if depth_file.is_file() else None
    files = []
    for number, image in images:
        pose_file, depth = folder / "pose" / f"{image.stem}.txt", folder / "depth" / f"{image.stem}.png"
        # Where tracking was lost, the pose is -inf.
        if pose_file.is_file() and np.isfinite(pose := _read_matrix(pose_file)).all():
            measured = depth if settings.use_depth and depth.is_file() else None
            files.append(FrameFiles(number * _FRAME_NS, pose, image, measured, calibration))
    if not files:
        raise RecordingError(
            f"No image in {folder / 'color'} has a pose. Export the scene with its colour images and poses."
        )
    return Folder(files, settings.depth_scale or 0.001, depth_calibration)


def _read_matrix(path: Path) -> Array:
    try:
        return np.array(read_text(path).split(), np.float64).reshape(4, 4)
    except ValueError:
        raise RecordingError(f"{path} is not a 4x4 matrix of numbers. Export the scene again.") from None


def _read_calibration(path: Path) -> Calibration:
    try:
        return Calibration.from_values(0, 0, _read_matrix(path)[:3, :3], (), "", ())
    except SensorError as error:
        raise RecordingError(f"{path}: {error}") from None
