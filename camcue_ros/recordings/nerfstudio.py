"""A capture in nerfstudio's format: transforms.json, and the images that it lists."""

import json
import logging
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.config import InputSettings
from camcue_ros.errors import RecordingError, SensorError
from camcue_ros.geometry.poses import distance_between, make_pose
from camcue_ros.recordings.folder import Folder, FrameFiles, pose_from_rows, read_camera_info, read_text
from camcue_ros.recordings.levelling import reconstructed_up, tracked_up
from camcue_ros.sensors.calibration import Calibration

_LISTING = "transforms.json"
_FRAME_NS = 500_000_000  # the format has no stamps, and its frames are usually a sample of a video
_PERSPECTIVE = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "RADIAL", "SIMPLE_RADIAL")
_COEFFICIENTS = ("k1", "k2", "k3", "k4", "p1", "p2")  # in the order of `distortion_params`
# What the converters for COLMAP, Metashape and Instant NGP leave in the file.
_OF_RECONSTRUCTION = ("colmap_im_id", "applied_transform", "applied_scale", "aabb_scale")
_Fields = dict[str, Any]  # of one frame, with those that all frames share
_log = logging.getLogger(__name__)


def is_nerfstudio(source: Path) -> bool:
    return source.name == _LISTING or (source / _LISTING).is_file()


def open_nerfstudio(source: Path, settings: InputSettings, camera_info: Path | None = None) -> Folder:
    """Return the capture in metres, and in a world that is turned so that z is up."""
    listing = source / _LISTING if source.is_dir() else source
    entries = _read_entries(listing)
    given = read_camera_info(camera_info) if camera_info else None
    files = [_frame(listing, fields, number * _FRAME_NS, given) for number, fields in enumerate(entries)]
    is_reconstructed = _is_reconstructed(listing, entries)
    if is_reconstructed and not settings.pose_scale:
        raise _no_scale_error(listing, files)
    # COLMAP's own depth is in its own unit, and nothing tells it from a sensor's.
    has_unknown_unit = is_reconstructed and not settings.depth_scale
    if has_unknown_unit and settings.use_depth and any(each.depth for each in files):
        _log.warning("The depth in %s has no known unit. To use it, set input.depth_scale.", listing)
    if has_unknown_unit or not settings.use_depth:
        files = [replace(each, depth=None) for each in files]
    axes = "opengl" if settings.camera_axes == "auto" else settings.camera_axes
    folder = Folder(files, settings.depth_scale or 0.001, is_z_up=True)
    folder = folder.read_as(replace(settings, camera_axes=axes))
    if entries[0].get("orientation_override") == "none":  # the converter has put z up
        return folder
    return _levelled(folder, listing, is_reconstructed)


def _read_entries(listing: Path) -> list[_Fields]:
    """Return the frames in the order of their names. As in nerfstudio, a shared field wins over a frame's."""
    try:
        shared = json.loads(read_text(listing))
    except (ValueError, RecursionError) as error:
        raise RecordingError(f"{listing} is not JSON ({error}). Export the capture again.") from None
    frames = shared.pop("frames", None) if isinstance(shared, dict) else None
    if not (frames and isinstance(frames, list) and all(isinstance(frame, dict) for frame in frames)):
        raise RecordingError(f"{listing} has no list of `frames`. Make it with `ns-process-data`.")
    frames.sort(key=lambda frame: (len(name := str(frame.get("file_path"))), name))  # 2.jpg before 10.jpg
    return [frame | shared for frame in frames]


def _frame(listing: Path, fields: _Fields, stamp_ns: int, calibration: Calibration | None) -> FrameFiles:
    where = f"{listing}, frame {str(fields.get('file_path'))[:120]!r},"
    try:
        depth = fields.get("depth_file_path")
        return FrameFiles(
            stamp_ns,
            pose_from_rows(np.array(fields["transform_matrix"], np.float64)),
            _path_within(listing.parent, fields["file_path"]),
            _path_within(listing.parent, depth) if depth else None,
            calibration or _calibration(fields),
        )
    except KeyError as error:
        raise RecordingError(
            f"{where} has no {error}. Each frame needs file_path and transform_matrix, and its own or the "
            "file's w, h, fl_x, fl_y, cx and cy."
        ) from None
    except SensorError as error:
        raise RecordingError(f"{where} cannot be used. {error}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise RecordingError(f"{where} cannot be read: {error}. Correct it, or export again.") from None


def _path_within(folder: Path, text: object) -> Path:
    """A downloaded capture must not name the user's other pictures, which the page would then show."""
    if not isinstance(text, str) or not text.isprintable():
        raise ValueError(f"{text!r:.120} is not a file's name")
    path = PurePosixPath(text.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise SensorError(
            f"{text[:120]!r} leads out of the folder. Copy or link the files into it, and list them there."
        )
    return folder / path


def _calibration(fields: _Fields) -> Calibration:
    k1, k2, k3, k4, p1, p2 = fields.get("distortion_params") or (fields.get(k, 0) for k in _COEFFICIENTS)
    kind = fields.get("camera_model", "OPENCV")
    if kind == "OPENCV_FISHEYE":
        model, distortion = "equidistant", [k1, k2, k3, k4]
    elif kind in _PERSPECTIVE and not k4:  # nerfstudio's k4 is a term that OpenCV's model lacks
        model, distortion = "plumb_bob", [k1, k2, p1, p2, k3]
    else:
        raise SensorError(
            f"The camera model {kind!r:.40}{' with k4' if kind in _PERSPECTIVE else ''} is not supported. "
            "Export undistorted images, or give the calibration with --camera-info FILE."
        )
    # nerfstudio's pixel centres are at halves, but its converters copy cx and cy unshifted, and so do we.
    fx, fy, cx, cy = (float(fields[name]) for name in ("fl_x", "fl_y", "cx", "cy"))
    matrix = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
    return Calibration.from_values(int(fields["w"]), int(fields["h"]), matrix, (), model, distortion)


def _is_reconstructed(listing: Path, entries: list[_Fields]) -> bool:
    """Whether the poses were worked out from the pictures alone, which gives neither metres nor gravity.

    Such programs fit the lens too, and phones' trackers do not. Depth is a scale that the diagnosis checks.
    """
    names = {name for fields in entries for name in fields}
    if names.intersection(_OF_RECONSTRUCTION) or (listing.parent / "colmap").is_dir():
        return True
    return "depth_file_path" not in names and bool(names.intersection([*_COEFFICIENTS, "distortion_params"]))


def _no_scale_error(listing: Path, files: list[FrameFiles]) -> RecordingError:
    first = max(files, key=lambda each: distance_between(each.camera_pose, files[0].camera_pose))
    second = max(files, key=lambda each: distance_between(each.camera_pose, first.camera_pose))
    units = distance_between(first.camera_pose, second.camera_pose)
    return RecordingError(
        f"The poses in {listing} seem to come from pictures alone, as with COLMAP, so their unit is unknown. "
        f"Measure the metres between the places where {first.image.name} and {second.image.name} were taken, "
        f"divide them by {units:.4g}, and set input.pose_scale to that. If they are in metres, set it to 1."
    )


def _levelled(folder: Folder, listing: Path, is_reconstructed: bool) -> Folder:
    rotations = np.array([each.camera_pose[:3, :3] for each in folder.files])
    up = reconstructed_up(rotations) if is_reconstructed else tracked_up(rotations)
    if up is None:
        raise RecordingError(
            f"Cannot tell which way is up in {listing}. Scan with upright images, turning to look around. "
            'If z is up, add "orientation_override": "none" to the file. If the poses have OpenCV\'s axes, '
            "set input.camera_axes to optical."
        )
    turn = make_pose(Rotation.align_vectors([0, 0, 1], up)[0].as_matrix(), (0, 0, 0))
    return replace(
        folder, files=[replace(each, camera_pose=turn @ each.camera_pose) for each in folder.files]
    )
