"""Quality of service: latched outputs, and subscriptions that match whoever publishes."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name

from camcue_ros.errors import SettingError

BURST = QoSProfile(depth=4096)  # requests that may arrive at once and all get a reply


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def _type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class MatchedTopic:
    """A topic heard with the type and QoS of its publishers.

    No fixed QoS serves: a reliable subscriber hears nothing from a best-effort camera, and a best-effort one
    loses most large images from a reliable camera.
    """

    def __init__(
        self, node: Node, name: str, kinds: Sequence[type], callback: Callable[[Any], None], depth: int
    ) -> None:
        """`kinds` are the message types to accept, the preferred one first. Raises SettingError."""
        try:
            validate_topic_name(name)
        except InvalidTopicNameException:
            raise SettingError(f"{name!r} is not a topic's name. Give one like /camera/image_raw.") from None
        self.name: str = node.resolve_topic_name(name)
        self.kinds = {_type_name(kind): kind for kind in kinds}
        self.published_types: set[str] = set()
        self.heard_at: float | None = None  # time.monotonic()
        self._node, self._unresolved, self._callback, self._depth = node, name, callback, depth
        self._subscriptions: dict[tuple[str, ReliabilityPolicy, DurabilityPolicy], Any] = {}

    def match(self) -> None:
        """Hold one subscription for each QoS on offer. Call it often: publishers come and go."""
        publishers = self._node.get_publishers_info_by_topic(self.name)
        self.published_types = {publisher.topic_type for publisher in publishers}
        # DDS lets a process give a topic only one type.
        chosen = next((name for name in self.kinds if name in self.published_types), None)
        if chosen is None:
            return  # What is held stays, so that a driver that restarts is heard from its first message.
        offers = {
            (chosen, publisher.qos_profile.reliability, publisher.qos_profile.durability)
            for publisher in publishers
            if publisher.topic_type == chosen
        }
        for gone in self._subscriptions.keys() - offers:
            self._node.destroy_subscription(self._subscriptions.pop(gone))
        for offer in offers - self._subscriptions.keys():
            qos = QoSProfile(depth=self._depth, reliability=offer[1], durability=offer[2])
            self._subscriptions[offer] = self._node.create_subscription(
                self.kinds[chosen], self._unresolved, self._hear, qos
            )

    def close(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.popitem()[1])

    def _hear(self, message: Any) -> None:
        self.heard_at = time.monotonic()
        self._callback(message)
