"""What the formats with one file per image share."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml

from camcue_ros.errors import RecordingError, SensorError
from camcue_ros.geometry.arrays import Array, Depth, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.progress import Progress, silent
from camcue_ros.sensors.calibration import Calibration
from camcue_ros.sensors.codecs import BitDepth, decompress
from camcue_ros.sensors.depth import register, to_metres

_BIT_DEPTH_SAMPLES = 16
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class FrameFiles:
    stamp_ns: int
    camera_pose: Pose
    image: Path
    depth: Path | None


@dataclass(frozen=True, eq=False)
class Folder:
    """A recording whose poses are read, and whose images are not yet."""

    files: Sequence[FrameFiles]
    calibration: Calibration
    depth_scale: float  # metres per unit
    depth_calibration: Calibration | None = None  # None: depth is the colour image's, at any resolution

    def frames(
        self, wanted: Callable[[int, Pose], bool] = lambda stamp_ns, pose: True, progress: Progress = silent
    ) -> Iterator[PosedFrame]:
        """The wanted frames. Unreadable ones are skipped with a warning, unless all are."""
        faults: list[str] = []
        read_any, bit_depth = False, self._bit_depth()
        for files in progress(self.files, "Reading frames", len(self.files)):
            if not wanted(files.stamp_ns, files.camera_pose):
                continue
            try:
                image, intrinsics = self.calibration.undistort(bit_depth.to_rgb(_read_pixels(files.image)))
            except SensorError as error:
                faults.append(f"{files.image}: {error}")
                continue
            try:
                depth = self._depth(files.depth, intrinsics) if files.depth else None
            except SensorError as error:
                faults.append(f"{files.depth}: {error}")
                depth = None
            read_any = True
            yield PosedFrame(
                stamp_ns=files.stamp_ns,
                image=image,
                intrinsics=intrinsics,
                camera_pose=files.camera_pose,
                depth=depth,
            )
        if faults and not read_any:
            raise RecordingError(f"No frame can be read. {faults[0]}")
        if faults:
            _log.warning("Skipped %d files that cannot be used. %s", len(faults), " ".join(faults[:3]))

    def _bit_depth(self) -> BitDepth:
        """From images all through the recording, so that a dark start has the same gain as the rest."""
        bit_depth = BitDepth()
        for files in self.files[:: max(1, len(self.files) // _BIT_DEPTH_SAMPLES)]:
            with suppress(SensorError):
                if (pixels := _read_pixels(files.image)).dtype == np.uint8:
                    break
                bit_depth.to_8_bits(pixels)
        return bit_depth

    def _depth(self, path: Path, target: Intrinsics) -> Depth:
        depth = to_metres(_read_pixels(path), self.depth_scale)
        if self.depth_calibration is None:
            depth = cv2.resize(depth, (target.width, target.height), interpolation=cv2.INTER_NEAREST_EXACT)
        depth, source = (self.depth_calibration or self.calibration).undistort(depth, is_depth=True)
        return register(depth, source, target, np.eye(4))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RecordingError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise RecordingError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_camera_info(path: Path) -> Calibration:
    """A calibration file as ROS's camera_calibration writes it, or the output of `ros2 topic echo --once`."""
    try:
        fields = next(document for document in yaml.safe_load_all(read_text(path)) if document)
        fields = {str(name).lower(): value for name, value in fields.items()}

        def numbers(name: str, short_name: str) -> Array:
            value = fields.get(name, fields.get(short_name)) or ()
            return np.array(value["data"] if isinstance(value, dict) else value, np.float64).ravel()

        return Calibration.from_values(
            int(fields.get("image_width", fields.get("width", 0))),
            int(fields.get("image_height", fields.get("height", 0))),
            numbers("camera_matrix", "k"),
            numbers("projection_matrix", "p"),
            str(fields.get("distortion_model") or ""),
            numbers("distortion_coefficients", "d"),
        )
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


def _read_pixels(path: Path) -> Array:
    try:
        return decompress(path.read_bytes())
    except OSError as error:
        raise SensorError(f"{error.strerror}. Check the list that names it.") from None
