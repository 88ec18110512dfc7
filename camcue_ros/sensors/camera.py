"""One camera's calibration, images and depth, until they make a frame."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from camcue_ros.config import InputSettings
from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Depth, Image, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.sensors.calibration import Calibration
from camcue_ros.sensors.codecs import BitDepth
from camcue_ros.sensors.delay import ImageDelay
from camcue_ros.sensors.depth import densified, register, resized_like
from camcue_ros.sensors.encodings import decode_depth, decode_image
from camcue_ros.sensors.transforms import stamp_of

SAME_MOMENT_NS = 17_000_000  # half a frame at 30 Hz
_MAX_DEPTH_GAP_NS = 110_000_000
_MAX_QUEUED = 64
_MIN_QUEUED = 8  # a slow camera, or a bag played fast, has this many images' time whatever their stamps
_DEPTH_SILENCE = 30  # images without depth, after which they no longer wait for it


@dataclass(frozen=True)
class CameraTopics:
    image: str = ""
    camera_info: str = ""
    depth: str = ""
    depth_info: str = ""


@dataclass(frozen=True, eq=False)
class Shot:
    """An image message that is not yet decoded."""

    msg: Any
    stamp_ns: int
    frame: str


class Camera:
    def __init__(self, name: str, settings: InputSettings, delay: ImageDelay) -> None:
        self.name, self._settings, self.delay = name, settings, delay
        self.topics = CameraTopics()
        self.info: Any = None
        self.depth_info: Any = None
        self.optical_in_frame: dict[str, Pose] = {}  # decided once for each frame
        self.waiting: deque[Shot] = deque()
        self.kept_without_depth: deque[Shot] = deque(maxlen=_MIN_QUEUED)
        self.newest_ns: int | None = None
        self.ever_posed = False
        self.held_up_by = ""  # why an image last had to wait
        self.images_since_depth: int | None = None
        self._depths: deque[Shot] = deque(maxlen=_MAX_QUEUED)
        self._bit_depth = BitDepth()
        self._parsed: tuple[Any, Calibration] | None = None

    def add_image(self, shot: Shot) -> None:
        self.waiting.append(shot)
        self.newest_ns = shot.stamp_ns
        if self.images_since_depth is not None:
            self.images_since_depth += 1
        while (
            len(self._depths) > 1 and self._depths[0].stamp_ns < self.waiting[0].stamp_ns - _MAX_DEPTH_GAP_NS
        ):
            self._depths.popleft()

    def add_depth(self, shot: Shot) -> None:
        if self._depths and shot.stamp_ns < self._depths[-1].stamp_ns - _MAX_DEPTH_GAP_NS:
            self._depths.clear()  # time went back
        self._depths.append(shot)
        self.images_since_depth = 0

    def taken_ns(self, shot: Shot) -> int:
        """When it was taken, on TF's clock. One without a stamp was given TF's own time."""
        return shot.stamp_ns - self.delay.nanoseconds if stamp_of(shot.msg) else shot.stamp_ns

    def is_late(self, shot: Shot) -> bool:
        return (self.newest_ns or 0) - shot.stamp_ns > self._settings.tf_timeout * 1e9

    def is_overdue(self) -> bool:
        """Whether the first image has waited long enough. Stamps measure it, so bags behave as live."""
        count = len(self.waiting)
        return count > _MAX_QUEUED or (count > _MIN_QUEUED and self.is_late(self.waiting[0]))

    @property
    def has_depth(self) -> bool:
        return self.images_since_depth is not None and self.images_since_depth < _DEPTH_SILENCE

    def depth_for(self, image: Shot) -> Shot | None:
        nearest = min(reversed(self._depths), key=lambda d: abs(d.stamp_ns - image.stamp_ns), default=None)
        return nearest if nearest and abs(nearest.stamp_ns - image.stamp_ns) <= _MAX_DEPTH_GAP_NS else None

    def awaits_depth(self, image: Shot) -> bool:
        """Whether a better match than any so far may yet arrive."""
        return self.has_depth and self._depths[-1].stamp_ns < image.stamp_ns - SAME_MOMENT_NS

    def calibration(self) -> Calibration:
        if self.info is None:
            raise SensorError(
                f"No CameraInfo has arrived{self.on(self.topics.camera_info)}. "
                "Check the topic's name: it is usually camera_info, beside the image topic."
            )
        if self._parsed is None or self._parsed[0] is not self.info:
            self._parsed = (self.info, self._parse(self.info, self.topics.image))
        return self._parsed[1]

    def depth_calibration(self, depth_to_camera: Pose) -> Calibration | None:
        """None: the depth is aligned with the colour image, and shares its calibration."""
        if self.depth_info is not None:
            return self._parse(self.depth_info, self.topics.depth)
        if not np.allclose(depth_to_camera, np.eye(4), atol=1e-4):
            raise SensorError(
                "Depth is in another frame than colour, and its CameraInfo has not arrived"
                f"{self.on(self.topics.depth_info)}. Give that topic, or depth that is aligned to colour."
            )
        return None

    def image_of(self, shot: Shot) -> tuple[Image, Intrinsics]:
        return self.calibration().undistort(decode_image(shot.msg, self._bit_depth))

    def depth_of(
        self, shot: Shot, own: Calibration | None, target: Intrinsics, depth_to_camera: Pose
    ) -> Depth:
        depth = decode_depth(shot.msg, self._settings.depth_scale)
        if own is None:
            remedy = "Give the depth's own CameraInfo topic, or depth that is aligned to colour."
            depth = resized_like(depth, target, remedy)
        depth, source = (own or self.calibration()).undistort(depth, is_depth=True)
        depth = source.from_ranges(depth) if self._settings.depth_is_range else depth
        return register(densified(depth, source), source, target, depth_to_camera)

    def on(self, topic: str) -> str:
        """Words that say which stream a message is about."""
        if topic:
            return f" on {topic}"
        return "" if self.name == "camera" else f" for the camera {self.name!r}"

    def _parse(self, info: Any, topic: str) -> Calibration:
        named_so = "rect" in topic.replace("/", "_").split("_") or "rectified" in topic.replace("unrect", "")
        rectified = named_so if self._settings.rectified == "auto" else self._settings.rectified == "always"
        if isinstance(info, Calibration):
            return info.already_rectified() if rectified else info
        return Calibration.from_message(info, rectified)
