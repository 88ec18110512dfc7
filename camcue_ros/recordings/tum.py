"""TUM RGB-D folders: rgb.txt, groundtruth.txt, and optionally depth.txt and camera_info.yaml."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np
import yaml
from PIL import Image as PillowImage

from camcue_ros.config import InputSettings
from camcue_ros.errors import RecordingError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import pose_to_values
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.recordings.folder import Folder, FrameFiles, read_camera_info, read_text
from camcue_ros.sensors.trajectory import Trajectory

_UNITS_PER_METRE = 5000
_NANOSECOND = Decimal("1e-9")
_SAME_MOMENT_NS = 25_000_000
_MAX_POSE_GAP_NS = 500_000_000  # a longer gap means that tracking was lost
_POSE_COLUMNS = "timestamp tx ty tz qx qy qz qw"
_log = logging.getLogger(__name__)


def is_tum(folder: Path) -> bool:
    return (folder / "rgb.txt").is_file()


def open_tum(folder: Path, settings: InputSettings, camera_info: Path | None = None) -> Folder:
    """Each image gets the pose interpolated at its stamp, and the depth image nearest in time."""
    if camera_info is None and not (folder / "camera_info.yaml").is_file():
        raise RecordingError(
            f"{folder} has no camera_info.yaml. Give the calibration with --camera-info FILE."
        )
    calibration = read_camera_info(camera_info or folder / "camera_info.yaml")
    if settings.rectified == "always":
        calibration = calibration.already_rectified()
    images, trajectory = _read_list(folder / "rgb.txt"), _read_poses(folder / "groundtruth.txt")
    if not images:
        raise RecordingError(f"{folder / 'rgb.txt'} lists no image. Give each a line: `timestamp filename`.")
    depths = _find_depths(folder, images) if settings.use_depth else []
    delay_ns = round(settings.image_delay * 1e9)
    files = [
        FrameFiles(
            stamp_ns, trajectory.at(stamp_ns - delay_ns), image, _nearest(depths, stamp_ns), calibration
        )
        for stamp_ns, image in images
        if _is_tracked(trajectory, stamp_ns - delay_ns)
    ]
    if not files:
        raise RecordingError(
            f"None of the {len(images)} images in {folder / 'rgb.txt'} has a pose in groundtruth.txt. "
            "Both files need stamps in seconds on the same clock."
        )
    if len(files) < len(images):
        _log.warning("Skipped %d images that have no pose in groundtruth.txt.", len(images) - len(files))
    if depths and not any(frame.depth for frame in files):
        _log.warning("No stamp in depth.txt is within 25 ms of one in rgb.txt, so depth is not used.")
    return Folder(files, settings.depth_scale or 1 / _UNITS_PER_METRE)


def write_tum(folder: Path, frames: Iterable[PosedFrame]) -> None:
    """Write one camera's frames. Depth is rounded to 0.2 mm, and beyond 13 m is unknown."""
    lists: dict[str, list[str]] = {"rgb": [], "depth": [], "groundtruth": []}
    intrinsics = None
    try:
        for frame in frames:
            intrinsics = intrinsics or frame.intrinsics
            if frame.intrinsics != intrinsics:
                raise RecordingError("A TUM folder has one calibration. Write each camera to its own.")
            stamp = f"{Decimal(int(frame.stamp_ns)).scaleb(-9):.9f}"
            pictures = {"rgb": frame.image}
            if frame.depth is not None:
                units = np.rint(frame.depth * _UNITS_PER_METRE)
                pictures["depth"] = np.where(units < 65535, units, 0).astype(np.uint16)
            for kind, pixels in pictures.items():
                (folder / kind).mkdir(parents=True, exist_ok=True)
                PillowImage.fromarray(pixels).save(folder / kind / f"{stamp}.png", compress_level=1)
                lists[kind].append(f"{stamp} {kind}/{stamp}.png\n")
            lists["groundtruth"].append(f"{stamp} {' '.join(map(repr, pose_to_values(frame.camera_pose)))}\n")
        if intrinsics is None:
            raise RecordingError(f"There are no frames to write to {folder}.")
        for kind, lines in lists.items():
            columns = _POSE_COLUMNS if kind == "groundtruth" else "timestamp filename"
            (folder / f"{kind}.txt").write_text("".join([f"# {columns}\n", *lines]))
        if not lists["depth"] and not (folder / "depth").exists():
            (folder / "depth.txt").unlink()
        (folder / "camera_info.yaml").write_text(camera_info_text(intrinsics))
    except OSError as error:
        raise RecordingError(f"Cannot write to {folder}: {error}. Choose another folder.") from None


def _rows(path: Path, columns: str) -> Iterator[tuple[str, int, str]]:
    """Each row's fault message, its stamp, and the text after the stamp."""
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            fault = f"{path}, line {number}, is {line[:120]!r}. Write it as `{columns}`, or start it with #."
            try:
                stamp, rest = line.replace(",", " ").split(maxsplit=1)
                stamp_ns = round(Decimal(stamp).quantize(_NANOSECOND).scaleb(9))
            except (ArithmeticError, ValueError):
                raise RecordingError(fault) from None
            if abs(stamp_ns) >= 2**63:
                raise RecordingError(f"{fault} The stamp is in seconds.")
            yield fault, stamp_ns, rest.strip()


def _read_list(path: Path) -> list[tuple[int, Path]]:
    rows = _rows(path, "timestamp filename")
    return sorted((stamp_ns, path.parent / name.replace("\\", "/")) for _, stamp_ns, name in rows)


def _find_depths(folder: Path, images: list[tuple[int, Path]]) -> list[tuple[int, Path]]:
    """Those in depth.txt. If it lists none, those in depth/, each named as its image or by its stamp."""
    listing = folder / "depth.txt"
    if listing.is_file() and (listed := _read_list(listing)):
        return listed
    stamps, paths = {path.stem: stamp_ns for stamp_ns, path in images}, list(folder.glob("depth/*.png"))
    found = sorted(
        (stamps[path.stem] if path.stem in stamps else int(Decimal(path.stem).scaleb(9)), path)
        for path in paths
        if path.stem in stamps or re.fullmatch(r"[0-9]+\.[0-9]+", path.stem)
    )
    if any(_nearest(found, stamp_ns) for stamp_ns, _ in images):
        _log.warning("%s lists no depth, so the images in depth/ are matched by their names.", listing)
        return found
    if paths or listing.is_file():
        _log.warning(
            "%s lists no depth, so colour alone is used. Give each depth image a line: `timestamp filename`.",
            listing,
        )
    return []


def _read_poses(path: Path) -> Trajectory:
    trajectory = Trajectory()
    for fault, stamp_ns, values in _rows(path, _POSE_COLUMNS):
        try:
            trajectory.insert(stamp_ns, [float(value) for value in values.partition("#")[0].split()])
        except ValueError:
            raise RecordingError(fault) from None
    return trajectory


def _is_tracked(trajectory: Trajectory, stamp_ns: int) -> bool:
    if not trajectory.stamps:
        return False
    before, after = trajectory.around(stamp_ns)
    bracketed = before <= stamp_ns <= after and after - before <= _MAX_POSE_GAP_NS
    return bracketed or min(abs(stamp_ns - before), abs(stamp_ns - after)) <= _SAME_MOMENT_NS


def _nearest(files: list[tuple[int, Path]], stamp_ns: int) -> Path | None:
    index = bisect_left(files, (stamp_ns,))
    gaps = [(abs(stamp - stamp_ns), path) for stamp, path in files[max(index - 1, 0) : index + 1]]
    return min(gaps)[1] if gaps and min(gaps)[0] <= _SAME_MOMENT_NS else None


def camera_info_text(intrinsics: Intrinsics) -> str:
    matrices = {
        "camera_matrix": intrinsics.matrix,
        "distortion_coefficients": np.zeros((1, 5)),
        "rectification_matrix": np.eye(3),
        "projection_matrix": intrinsics.matrix @ np.eye(3, 4),
    }
    fields: dict[str, object] = {
        "image_width": int(intrinsics.width),
        "image_height": int(intrinsics.height),
        "camera_name": "camera",
        "distortion_model": "plumb_bob",
    }
    for name, matrix in matrices.items():
        fields[name] = {"rows": matrix.shape[0], "cols": matrix.shape[1], "data": matrix.ravel().tolist()}
    return yaml.safe_dump(fields, sort_keys=False, default_flow_style=None)
