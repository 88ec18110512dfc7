"""Messages to posed frames in memory: the same code for a live robot and for a bag."""

from contextlib import suppress
from typing import Any

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert
from camcue_ros.memory.exposure import TOO_DARK
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.memory.memory import Memory, Verdict
from camcue_ros.memory.origin import OriginGuard
from camcue_ros.memory.rolling import quarter_turns, rolled, rolled_pose
from camcue_ros.sensors.axes import facing_forward, looks_like_body, optical_in_frame
from camcue_ros.sensors.calibration import Calibration
from camcue_ros.sensors.camera import SAME_MOMENT_NS, Camera, CameraTopics, Shot
from camcue_ros.sensors.delay import ImageDelay
from camcue_ros.sensors.loop_closure import LoopCloser
from camcue_ros.sensors.status import IntakeStatus, Ledger
from camcue_ros.sensors.transforms import (
    CONTESTED,
    REWIND_NS,
    TransformBuffer,
    TransformError,
    frame_of,
    stamp_of,
)

_MAIN_SILENCE_NS = 5_000_000_000
_PlacedDepth = tuple[Shot, Calibration | None, Pose]  # with its own calibration, and its pose in the camera


class Intake:
    """Call it from one thread. It never blocks, and bad input is counted and reported, never raised.

    Messages are duck-typed, so those of rclpy and of rosbags both work.
    """

    def __init__(self, settings: Settings, memory: Memory, origin: OriginGuard | None = None) -> None:
        """`origin` hears when odometry or the clock begins anew, so that the map may have too."""
        self._settings, self._memory = settings.input, memory
        self._world_frame, self._base_frame = settings.world_frame.lstrip("/"), settings.base_frame
        self._transforms = TransformBuffer(settings.input.odom_frame)
        self._closer = LoopCloser(
            memory,
            self._transforms,
            self._world_frame,
            settings.input.loop_closure,
            origin or OriginGuard(memory),
        )
        self._cameras: dict[str, Camera] = {}
        self._ledger = Ledger()

    def name_topics(self, topics: CameraTopics, camera: str = "camera") -> None:
        """Optional. Problems then name the topics, and a rectified one is known by its name."""
        self._camera(camera).topics = topics

    def set_calibration(self, calibration: Calibration, camera: str = "camera") -> None:
        """In place of CameraInfo messages."""
        self._camera(camera).info = calibration

    def on_image(self, msg: Any, camera: str = "camera") -> None:
        """An Image or a CompressedImage."""
        stream, shot = self._camera(camera), self._shot(msg)
        self._ledger.counts["received"] += 1
        if stream.newest_ns is not None and shot.stamp_ns < stream.newest_ns - REWIND_NS:
            self._advance(stream, give_up=True)
            stream.kept_without_depth.clear()
        if stamp_of(msg) == 0 and stream.newest_ns is not None:
            self._ledger.report(
                (camera, "stamp"),
                f"Images{stream.on(stream.topics.image)} have no stamp, so they get the latest pose, which "
                "is wrong while the robot moves. Make the driver set header.stamp.",
            )
        stream.add_image(shot)
        self._advance(stream)

    def on_camera_info(self, msg: Any, camera: str = "camera") -> None:
        """The latest one serves every image, whatever its stamp."""
        self._camera(camera).info = msg
        self._advance(self._camera(camera))

    def on_depth(self, msg: Any, camera: str = "camera") -> None:
        """An Image or a CompressedImage."""
        if self._settings.use_depth:
            stream = self._camera(camera)
            self._ledger.counts["depth received"] += 1
            stream.add_depth(self._shot(msg))
            self._advance(stream)

    def on_depth_info(self, msg: Any, camera: str = "camera") -> None:
        self._camera(camera).depth_info = msg
        self._advance(self._camera(camera))

    def on_tf(self, msg: Any, static: bool) -> None:
        for stamped in msg.transforms:
            try:
                rewound = self._transforms.insert(stamped, static)
            except SensorError as error:
                self._ledger.counts["invalid transforms"] += 1
                self._ledger.report("tf", str(error))
                continue
            child = stamped.child_frame_id.lstrip("/")
            if rewound:
                self._closer.on_rewind(child)
            elif event := self._closer.on_transform(child):
                self._ledger.counts[event] += 1
        for stream in self._cameras.values():
            self._advance(stream)

    def flush(self) -> None:
        """Stop waiting: use or drop every image that is held. For when the input falls silent."""
        for stream in self._cameras.values():
            self._advance(stream, give_up=True)
            self._review_delay(stream, is_idle=True)

    def lookup(self, target: str, source: str) -> Pose:
        """The latest pose of the frame `source` in `target`. Raises SensorError, naming what is missing."""
        return self._transforms.lookup(target, source)

    def status(self) -> IntakeStatus:
        """It covers the messages that arrive. Why a topic is silent, only the caller can tell."""
        stuck = [stream.held_up_by for stream in self._cameras.values() if not stream.ever_posed]
        return self._ledger.status([problem for problem in stuck if problem])

    def _camera(self, name: str) -> Camera:
        if name not in self._cameras:
            self._cameras[name] = Camera(
                name, self._settings, ImageDelay(self._memory, self._settings.image_delay)
            )
        return self._cameras[name]

    def _shot(self, msg: Any) -> Shot:
        """A message without a stamp is taken to be as new as TF."""
        stamp_ns, frame = stamp_of(msg), frame_of(msg)
        if stamp_ns == 0:
            with suppress(TransformError):
                stamp_ns = self._transforms.latest(self._world_frame, frame)
        return Shot(msg, stamp_ns, frame)

    def _advance(self, stream: Camera, give_up: bool = False) -> None:
        self._add_late_depth(stream)
        while stream.waiting:
            overdue = give_up or stream.is_overdue()
            shot = stream.waiting.popleft()  # first, or an unforeseen failure would block every later image
            if not self._settle(stream, shot, overdue):
                stream.waiting.appendleft(shot)
                return

    def _settle(self, stream: Camera, shot: Shot, overdue: bool) -> bool:
        """Use the image, or drop it. False: it waits for more messages."""
        try:
            camera_pose, mount = self._locate(stream, shot)
            stream.calibration()
        except SensorError as error:
            reason, final = (
                (error.reason, error.final)
                if isinstance(error, TransformError)
                else ("no calibration", False)
            )
            if overdue or stream.is_late(shot) or reason == CONTESTED:
                self._ledger.report((stream.name, "pose"), str(error))
            stream.held_up_by = str(error)
            if overdue or final:
                self._ledger.counts[f"dropped: {reason}"] += 1
            return overdue or final
        self._ledger.resolve((stream.name, "pose"))
        stream.ever_posed = True
        self._closer.on_posed(shot.frame, stream.taken_ns(shot))
        turns = _turns(mount)
        upright, upright_mount = (
            rolled_pose(camera_pose, turns),
            None if mount is None else rolled_pose(mount, turns),
        )
        if not self._memory.wants(shot.stamp_ns, upright, stream.name, upright_mount, self._is_main(stream)):
            self._ledger.counts[f"skipped: {Verdict.KNOWN.value}"] += 1
            return True
        if stream.awaits_depth(shot) and not overdue:
            return False
        depth = None
        try:
            depth = self._place_depth(stream, shot, camera_pose)
        except SensorError as error:
            if stream.has_depth and not overdue and stream.depth_for(shot):
                return False
            self._ledger.report((stream.name, "depth"), f"Depth is not used. {error}")
        outcome = self._remember(stream, shot, camera_pose, mount, depth)
        self._ledger.counts[outcome] += 1
        if outcome == "kept" and stream.images_since_depth is None and self._settings.use_depth:
            stream.kept_without_depth.append(shot)
        return True

    def _is_main(self, stream: Camera) -> bool:
        """The first camera that works stands for the robot, in "from where you are" and in goals."""
        since_ns = (stream.newest_ns or 0) - _MAIN_SILENCE_NS
        working = (c for c in self._cameras.values() if c.ever_posed and (c.newest_ns or 0) > since_ns)
        return next(working) is stream

    def _add_late_depth(self, stream: Camera) -> None:
        """Nothing waits for a camera's first depth, since there may be none; it is added afterwards."""
        early = stream.kept_without_depth
        while early and stream.has_depth and not stream.awaits_depth(early[0]):
            try:
                camera_pose, mount = self._locate(stream, early[0])
                depth = self._place_depth(stream, early[0], camera_pose)
                self._remember(stream, early[0], camera_pose, mount, depth)
            except SensorError:
                if stream.depth_for(early[0]):
                    return  # its calibration or transform may be on the way
            early.popleft()

    def _locate(self, stream: Camera, shot: Shot) -> tuple[Pose, Pose | None]:
        """The camera's pose in the world, and on the base if that is known."""
        if not shot.frame:
            raise TransformError(
                f"Images{stream.on(stream.topics.image)} have no frame_id. Make the driver set it to the "
                "camera's TF frame.",
                "no frame_id",
            )
        self._transforms.check_sources(shot.frame)
        taken_ns = stream.taken_ns(shot)
        frame_pose = self._transforms.lookup(self._world_frame, shot.frame, taken_ns)
        try:
            on_base = self._transforms.lookup(self._base_frame, shot.frame, taken_ns)
        except TransformError:
            on_base = None
        levelled = frame_pose if on_base is None else on_base  # the base is upright, and the world may not be
        if shot.frame not in stream.optical_in_frame:
            axes = optical_in_frame(shot.frame, levelled, self._settings.camera_axes)
            stream.optical_in_frame = {shot.frame: axes}
        axes = stream.optical_in_frame[shot.frame]
        if self._settings.camera_axes == "auto" and looks_like_body(levelled @ axes):
            self._ledger.report(
                (stream.name, "axes"),
                f"By TF, {shot.frame!r} looks at the ceiling. If its x axis points forward, set "
                "input.camera_axes to body; if it is right, to optical.",
            )
        return frame_pose @ axes, None if on_base is None else on_base @ axes

    def _place_depth(self, stream: Camera, image: Shot, camera_pose: Pose) -> _PlacedDepth | None:
        """The depth image to use. One from another moment is placed where the sensor was then."""
        if stream.images_since_depth is None:
            return None
        depth = stream.depth_for(image)
        if depth is None:
            raise SensorError(
                f"No depth{stream.on(stream.topics.depth)} is stamped within 0.1 s of the colour image. "
                "Check that it is still published, and on the same clock."
            )
        frame, axes = depth.frame or image.frame, stream.optical_in_frame[image.frame]
        in_frame = self._transforms.lookup(image.frame, frame, stream.taken_ns(image))
        in_camera = facing_forward(invert(axes) @ in_frame)
        calibration = stream.depth_calibration(in_camera)
        if abs(depth.stamp_ns - image.stamp_ns) > SAME_MOMENT_NS:
            then = self._transforms.lookup(self._world_frame, image.frame, stream.taken_ns(depth)) @ axes
            in_camera = invert(camera_pose) @ then @ in_camera
        return depth, calibration, in_camera

    def _remember(
        self, stream: Camera, shot: Shot, camera_pose: Pose, mount: Pose | None, placed: _PlacedDepth | None
    ) -> str:
        """Decode the frame and offer it. Returns the count that it belongs to."""
        try:
            image, intrinsics = stream.image_of(shot)
        except SensorError as error:
            self._ledger.report(
                (stream.name, "image"), f"An image{stream.on(stream.topics.image)} was dropped. {error}"
            )
            return "dropped: unusable image"
        depth = None
        if placed is not None:
            try:
                depth = stream.depth_of(placed[0], placed[1], intrinsics, placed[2])
            except SensorError as error:
                self._ledger.counts["unusable depth"] += 1
                self._ledger.report(
                    (stream.name, "depth"), f"Depth{stream.on(stream.topics.depth)} is not used. {error}"
                )
        frame = PosedFrame(
            stamp_ns=shot.stamp_ns,
            image=image,
            intrinsics=intrinsics,
            camera_pose=camera_pose,
            depth=depth if depth is not None and np.any(depth) else None,
            camera=stream.name,
            mount=mount,
        )
        verdict = self._memory.judge(rolled(frame, _turns(mount)))
        if verdict is Verdict.DARK:
            self._ledger.report(
                (stream.name, "light"),
                f"Images{stream.on(stream.topics.image)} are too dark to use. {TOO_DARK}",
            )
        if not verdict.kept:
            return f"skipped: {verdict.value}"
        self._closer.on_kept()
        if stamp_of(shot.msg):
            axes = rolled_pose(stream.optical_in_frame[shot.frame], _turns(mount))
            stream.delay.on_kept(
                frame, lambda at_ns: self._transforms.lookup(self._world_frame, shot.frame, at_ns) @ axes
            )
            self._review_delay(stream)
        return "kept"

    def _review_delay(self, stream: Camera, is_idle: bool = False) -> None:
        if stream.delay.review(is_idle):
            seconds = stream.delay.nanoseconds / 1e9
            self._ledger.report(
                (stream.name, "delay"),
                f"By their depth, images{stream.on(stream.topics.image)} are stamped about "
                f"{seconds * 1000:.0f} ms late, so their poses were corrected. Make the driver stamp each "
                f"image when it is taken, or set input.image_delay to {seconds:g}.",
            )


def _turns(mount: Pose | None) -> int:
    return 0 if mount is None else quarter_turns(mount[2, :3])
