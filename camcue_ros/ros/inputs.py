"""The node's input topics, fed to the intake."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from camcue_ros.config import InputSettings
from camcue_ros.errors import SettingError
from camcue_ros.ros.connection import discovery_advice
from camcue_ros.ros.qos import MatchedTopic
from camcue_ros.sensors.camera import CameraTopics
from camcue_ros.sensors.intake import Intake

_IMAGE_TYPES = (Image, CompressedImage)
_IMAGE_QUEUE, _TF_QUEUE = 10, 200
_SILENT_SECONDS = 5.0
_NAMES_SHOWN = 20


class Inputs:
    """Nothing is subscribed to before the first `poll`."""

    def __init__(self, node: Node, settings: InputSettings, intake: Intake, own_frame: str) -> None:
        """`own_frame` is the TF frame that the node publishes. Raises SettingError."""
        self._node, self._settings, self._intake, self._own_frame = node, settings, intake, own_frame
        self._images: list[MatchedTopic] = []
        self._needed: list[MatchedTopic] = []  # beside the images
        self._optional: list[MatchedTopic] = []
        self._has_static_tf = False
        for name in ("camera_info_topics", "depth_topics"):
            count = len(getattr(settings, name))
            if count not in (0, max(len(settings.image_topics), 1)) and getattr(settings, name) != ("none",):
                raise SettingError(
                    f"input.{name} has {count} entries. Give one for each image topic, or none."
                )
        for index, image in enumerate(settings.image_topics or ("image",)):
            self._add_camera(index, image)
        tf = settings.tf_topic or "/tf"
        self._tf = MatchedTopic(node, tf, [TFMessage], partial(intake.on_tf, static=False), _TF_QUEUE)
        self._tf_static = MatchedTopic(node, f"{tf}_static", [TFMessage], self._on_tf_static, _TF_QUEUE)

    def poll(self) -> None:
        """Follow the publishers as they come and go, and settle what a silent camera left waiting."""
        for topic in self._topics():
            topic.match()
        patience = max(self._settings.tf_timeout, _SILENT_SECONDS)  # DDS resends a lost message within 3 s
        if all(_silent_for(topic, patience) for topic in self._images):
            self._intake.flush()

    def close(self) -> None:
        for topic in self._topics():
            topic.close()
        self._intake.flush()

    def problems(self) -> list[str]:
        """What only the ROS graph can tell: the intake knows about the messages that do arrive."""
        awaited = list(self._images)
        if any(topic.heard_at for topic in self._images):
            awaited += self._needed
            awaited += [] if self._has_static_tf else [self._tf]  # a fixed camera needs no other
        problems = [self._why_unheard(topic) for topic in awaited if topic.heard_at is None]
        problems += [
            f"{topic.name} has fallen silent. What is remembered still serves; check the camera's driver."
            for topic in self._images
            if topic.heard_at is not None and _silent_for(topic, _SILENT_SECONDS)
        ]
        return problems + self._clock_problems()

    def _clock_problems(self) -> list[str]:
        simulated = self._node.get_parameter("use_sim_time").value
        if simulated and self._node.get_clock().now().nanoseconds == 0:
            return ["use_sim_time is true, but no time has come on /clock. Start the simulator, or unset it."]
        if not simulated and self._node.count_publishers("/clock"):
            return [
                "/clock is published, but use_sim_time is false, so results carry wall time. Set it to true."
            ]
        return []

    def _topics(self) -> list[MatchedTopic]:
        """In the order that an image needs them, which is also the order that the executor serves them."""
        return [self._tf_static, self._tf, *self._needed, *self._optional, *self._images]

    def _add_camera(self, index: int, image_name: str) -> None:
        settings, intake = self._settings, self._intake
        camera = f"camera{index or ''}"

        def listen(name: str, kinds: tuple[type, ...], hear: Callable[..., None]) -> MatchedTopic:
            return MatchedTopic(self._node, name, kinds, partial(hear, camera=camera), _IMAGE_QUEUE)

        image = listen(image_name, _IMAGE_TYPES, intake.on_image)
        info_name = self._chosen(settings.camera_info_topics, index, "camera_info") or _info_beside(
            image.name
        )
        info = listen(info_name, (CameraInfo,), intake.on_camera_info)
        self._images.append(image)
        self._needed.append(info)
        topics = CameraTopics(image.name, info.name)

        asked_for = self._chosen(settings.depth_topics, index, "depth")
        depth_name = asked_for or ("none" if index else "depth")
        if settings.use_depth and depth_name != "none":
            depth = listen(depth_name, _IMAGE_TYPES, intake.on_depth)
            (self._needed if asked_for else self._optional).append(depth)
            depth_info_name = self._chosen((), index, "depth_camera_info") or _info_beside(depth.name)
            depth_info = listen(depth_info_name, (CameraInfo,), intake.on_depth_info)
            # The bare `depth` lies beside any camera's calibration, not its own.
            if depth_info.name not in (
                info.name,
                self._node.resolve_topic_name("camera_info", only_expand=True),
            ):
                self._optional.append(depth_info)
            topics = CameraTopics(image.name, info.name, depth.name, depth_info.name)
        intake.name_topics(topics, camera)

    def _chosen(self, setting: tuple[str, ...], index: int, remappable: str) -> str:
        """The topic that the user named for a camera, by parameter or, for the first, by remapping."""
        if setting:
            return setting[min(index, len(setting) - 1)]
        resolve = self._node.resolve_topic_name
        return (
            remappable if not index and resolve(remappable) != resolve(remappable, only_expand=True) else ""
        )

    def _on_tf_static(self, message: Any) -> None:
        message.transforms = [link for link in message.transforms if link.child_frame_id != self._own_frame]
        self._has_static_tf |= bool(message.transforms)
        self._intake.on_tf(message, static=True)

    def _why_unheard(self, topic: MatchedTopic) -> str:
        if topic.published_types & topic.kinds.keys():
            return f"{topic.name} has a publisher, but no message has come. Check it with `ros2 topic hz`."
        kinds = " or ".join(kind.__name__ for kind in topic.kinds.values())
        cause = f"Nothing publishes {topic.name}"
        if topic.published_types:
            cause = f"{topic.name} carries {', '.join(sorted(topic.published_types))}, not {kinds}"
        others = sorted(
            name
            for name, types in self._node.get_topic_names_and_types()
            if topic.kinds.keys() & types and self._is_theirs(name)
        )
        if not others:
            remedy = f"Start the robot, and check ROS_DOMAIN_ID.{discovery_advice()}"
            return f"{cause}, and no topic carries {kinds}. {remedy}"
        shown = ", ".join(others[:_NAMES_SHOWN]) + (", ..." if len(others) > _NAMES_SHOWN else "")
        return f"{cause}. Choose from the topics that carry {kinds}: {shown}."

    def _is_theirs(self, name: str) -> bool:
        """Whether another node publishes the topic."""
        me = (self._node.get_namespace(), self._node.get_name())
        publishers = self._node.get_publishers_info_by_topic(name)
        return any((publisher.node_namespace, publisher.node_name) != me for publisher in publishers)


def _silent_for(topic: MatchedTopic, seconds: float) -> bool:
    return topic.heard_at is None or time.monotonic() - topic.heard_at > seconds


def _info_beside(image_topic: str) -> str:
    """Where image_transport puts an image's calibration."""
    base = image_topic.removesuffix("/compressed").removesuffix("/compressedDepth")
    return base.rpartition("/")[0] + "/camera_info"
