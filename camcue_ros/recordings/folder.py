"""What the formats with one file per image share."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import yaml
from numpy.lib.format import open_memmap
from scipy.spatial.transform import Rotation

from camcue_ros.config import InputSettings
from camcue_ros.errors import RecordingError, SensorError
from camcue_ros.geometry.arrays import Array, Depth, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import make_pose
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.memory.rolling import quarter_turns, rolled, rolled_pose
from camcue_ros.progress import Progress, silent
from camcue_ros.sensors.axes import OPTICAL_IN
from camcue_ros.sensors.calibration import Calibration
from camcue_ros.sensors.codecs import BitDepth, check_size, decompress
from camcue_ros.sensors.depth import densified, register, resized_like, to_metres

_BIT_DEPTH_SAMPLES = 16
_UPRIGHT = 0.85  # the length of an axis's mean, from which it kept its direction
_ROUNDING = 0.02  # in a rotation that was written with two decimals
# OpenCV's samples each have their own names.
_MATRIX = ("camera_matrix", "cameramatrix", "k", "m1", "mtx")
_DISTORTION = ("distortion_coefficients", "distcoeffs", "dist_coeffs", "d", "d1", "dist")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class FrameFiles:
    stamp_ns: int
    camera_pose: Pose
    image: Path
    depth: Path | None
    calibration: Calibration  # autofocus changes it from frame to frame


@dataclass(frozen=True, eq=False)
class Folder:
    """A recording whose poses are read, and whose images are not yet."""

    files: Sequence[FrameFiles]
    depth_scale: float  # metres per unit
    depth_calibration: Calibration | None = None  # None: depth is the colour image's, at any resolution
    depth_is_range: bool = False
    is_z_up: bool = False  # whether the format promises that

    def read_as(self, settings: InputSettings) -> "Folder":
        """With the axes, the poses' unit and the kind of depth that the settings give."""
        axes, metres = OPTICAL_IN.get(settings.camera_axes, np.eye(4)), settings.pose_scale or 1.0
        files = [replace(each, camera_pose=each.camera_pose @ axes) for each in self.files]
        for each in files:
            each.camera_pose[:3, 3] *= metres
        return replace(self, files=files, depth_is_range=settings.depth_is_range)

    def frames(
        self, wanted: Callable[[int, Pose], bool] = lambda stamp_ns, pose: True, progress: Progress = silent
    ) -> Iterator[PosedFrame]:
        """The wanted frames. Unreadable ones are skipped with a warning, unless all are."""
        faults: list[str] = []
        read_any, bit_depth = False, self._bit_depth()
        turns = self._quarter_turns()
        for files in progress(self.files, "Reading frames", len(self.files)):
            if not wanted(files.stamp_ns, rolled_pose(files.camera_pose, turns)):
                continue
            try:
                image, intrinsics = files.calibration.undistort(bit_depth.to_rgb(_read_pixels(files.image)))
            except SensorError as error:
                faults.append(f"{files.image}: {error}")
                continue
            try:
                depth = self._depth(files.depth, files.calibration, intrinsics) if files.depth else None
            except SensorError as error:
                faults.append(f"{files.depth}: {error}")
                depth = None
            read_any = True
            frame = PosedFrame(
                stamp_ns=files.stamp_ns,
                image=image,
                intrinsics=intrinsics,
                camera_pose=files.camera_pose,
                depth=depth,
            )
            yield rolled(frame, turns)
        if faults and not read_any:
            raise RecordingError(f"No frame can be read. {faults[0]}")
        if faults:
            _log.warning("Skipped %d files that cannot be used. %s", len(faults), " ".join(faults[:3]))

    def _quarter_turns(self) -> int:
        """A camera whose x stays upright all through the recording lies on its side."""
        up = np.mean([files.camera_pose[2, :3] for files in self.files], 0)
        turns = np.array([files.camera_pose[:3, :3] for files in self.files]).mean(0)
        is_sideways = abs(up[0]) > _UPRIGHT and np.linalg.norm(turns[:, 1]) < _UPRIGHT
        return quarter_turns(up) if is_sideways or self.is_z_up else 0

    def _bit_depth(self) -> BitDepth:
        """From images all through the recording, so that a dark start has the same gain as the rest."""
        bit_depth = BitDepth()
        for files in self.files[:: max(1, len(self.files) // _BIT_DEPTH_SAMPLES)]:
            with suppress(SensorError):
                if (pixels := _read_pixels(files.image)).dtype == np.uint8:
                    break
                bit_depth.to_8_bits(pixels)
        return bit_depth

    def _depth(self, path: Path, calibration: Calibration, target: Intrinsics) -> Depth:
        values = _read_depth_array(path) if path.suffix == ".npy" else _read_pixels(path)
        depth = to_metres(values, self.depth_scale)
        if self.depth_calibration is None:
            depth = resized_like(depth, target, "Export depth that is aligned to colour.")
        depth, source = (self.depth_calibration or calibration).undistort(depth, is_depth=True)
        depth = densified(depth, source)
        return register(
            source.from_ranges(depth) if self.depth_is_range else depth, source, target, np.eye(4)
        )


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RecordingError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise RecordingError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_camera_info(path: Path) -> Calibration:
    """As ROS's camera_calibration or OpenCV writes it, or the output of `ros2 topic echo --once`."""
    return read_calibration_and_mount(path)[0]


def read_calibration_and_mount(path: Path) -> tuple[Calibration, Pose | None]:
    """Also return the optical frame's pose on the robot, which RTAB-Map adds to the file."""
    try:
        text = re.sub(r"^%YAML[: ].*|!!opencv-matrix", "", read_text(path))  # neither is YAML as it stands
        fields = next(document for document in yaml.safe_load_all(text) if document)
        fields = {str(name).lower(): value for name, value in fields.items()}

        def numbers(*names: str) -> Array:
            value = next((fields[name] for name in names if fields.get(name)), ())
            return np.array(value["data"] if isinstance(value, dict) else value, np.float64).ravel()

        calibration = Calibration.from_values(
            int(fields.get("image_width", fields.get("width", 0))),
            int(fields.get("image_height", fields.get("height", 0))),
            numbers(*_MATRIX),
            numbers("projection_matrix", "p"),
            str(fields.get("distortion_model") or ""),
            numbers(*_DISTORTION),
        )
        mount = numbers("local_transform")
        return calibration, pose_from_rows(mount.reshape(3, 4)) if mount.size else None
    except (
        SensorError,
        yaml.YAMLError,
        StopIteration,
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise RecordingError(
            f"{path} is not a usable calibration. It needs image_width, image_height and "
            f"camera_matrix: {{data: [fx, 0, cx, 0, fy, cy, 0, 0, 1]}}, in YAML. {error}"
        ) from None


def pose_from_rows(rows: Array) -> Pose:
    """Return the pose in a 3x4 or 4x4 matrix. Raises ValueError if it is not a rigid motion."""
    if rows.shape not in ((3, 4), (4, 4)) or not np.isfinite(rows).all():
        raise ValueError("a pose is three or four rows of four finite numbers")
    rotation = rows[:3, :3]
    if not np.allclose(rotation.T @ rotation, np.eye(3), atol=_ROUNDING) or np.linalg.det(rotation) < 0:
        raise ValueError("a pose's first three columns are a rotation, without scaling or mirroring")
    if not np.allclose(rows[3:], [0, 0, 0, 1], atol=_ROUNDING):
        raise ValueError("a pose's fourth row is 0 0 0 1")
    return make_pose(Rotation.from_matrix(rotation).as_matrix(), rows[:3, 3])


def _read_pixels(path: Path) -> Array:
    try:
        return decompress(path.read_bytes())
    except OSError as error:
        raise SensorError(f"{error.strerror}. Check the list that names it.") from None


def _read_depth_array(path: Path) -> Array:
    try:
        values = open_memmap(
            path, mode="r"
        ).squeeze()  # mapped, so that its size is checked before it is read
    except (OSError, ValueError) as error:
        raise SensorError(f"It is not a NumPy array of numbers ({error}). Export it again.") from None
    if values.ndim != 2 or values.dtype.kind not in "fiu":
        raise SensorError("It is not an array with one number for each pixel. Export it again.")
    check_size(*values.shape[::-1])
    return np.array(values)
