"""Publish posed frames as a robot would, on the node's default topics."""

import time
from collections.abc import Iterable
from contextlib import closing

from lifecycle_msgs.srv import GetState
from rclpy.duration import Duration
from rclpy.publisher import Publisher
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from camcue_ros.geometry.poses import invert
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.ros.connection import Connection
from camcue_ros.ros.messages import to_camera_info, to_depth_image, to_header, to_image, to_transform

_QUEUE = 1  # Fast DDS asks at once for an acknowledgement when its queue is full, and otherwise every 3 s
_REPEAT_AFTER = Duration(seconds=0.1)
_DISCOVERY_SECONDS = 3.0  # between a listener's first subscription and its last
_MAX_PAUSE = 2.0  # seconds; a gap in a recording is not waited out


def play(
    frames: Iterable[PosedFrame],
    *,
    node: str = "/camcue",
    world_frame: str = "map",
    base_frame: str = "base_link",
    speed: float = 0.0,
    timeout: float = 60.0,
    domain_id: int | None = None,
) -> int:
    """Publish every frame, with its own stamp, once something listens. Returns how many there were.

    `speed` is a multiple of real time, or 0 for as fast as the node takes them. Either way it loses none.
    Raises NodeUnreachableError if nothing listens within `timeout` seconds.
    """
    with closing(Connection("camcue_play", node, domain_id)) as connection:
        player = _Player(connection, world_frame, base_frame, timeout)
        player.wait_for_listener()
        count = 0
        for frame in _paced(frames, speed):
            player.publish(frame)
            count += 1
    return count


def _paced(frames: Iterable[PosedFrame], speed: float) -> Iterable[PosedFrame]:
    previous_ns, previous_time = None, 0.0
    for frame in frames:
        if speed and previous_ns is not None:
            pause = min((frame.stamp_ns - previous_ns) / 1e9 / speed, _MAX_PAUSE)
            time.sleep(max(0.0, previous_time + pause - time.monotonic()))
        previous_ns, previous_time = frame.stamp_ns, time.monotonic()
        yield frame


class _Player:
    def __init__(self, connection: Connection, world_frame: str, base_frame: str, timeout: float) -> None:
        self._connection = connection
        self._world_frame, self._base_frame = world_frame, base_frame
        self._timeout = timeout
        self._camera_frames: dict[str, str] = {}
        node = connection.node
        self._tf = node.create_publisher(TFMessage, "/tf", _QUEUE)
        self._camera_info = node.create_publisher(CameraInfo, "camera_info", _QUEUE)
        self._depth = node.create_publisher(Image, "depth", _QUEUE)
        self._image = node.create_publisher(Image, "image", _QUEUE)
        self._publishers = (self._tf, self._camera_info, self._depth, self._image)
        self._state = node.create_client(GetState, f"{connection.peer}/get_state")

    def wait_for_listener(self) -> None:
        if not self._connection.wait_until(self._image.get_subscription_count, self._timeout):
            raise self._connection.unreachable(f"Nothing listens on {self._image.topic_name}")
        self._connection.wait_until(
            lambda: (
                self._state.service_is_ready() and all(p.get_subscription_count() for p in self._publishers)
            ),
            _DISCOVERY_SECONDS,
        )

    def publish(self, frame: PosedFrame) -> None:
        new_name = f"camera{len(self._camera_frames) or ''}_optical_frame"
        header = to_header(self._camera_frames.setdefault(frame.camera, new_name), frame.stamp_ns)
        self._deliver(self._tf, self._transforms(frame, header.frame_id), repeatable=True)
        self._deliver(self._camera_info, to_camera_info(header, frame.intrinsics), repeatable=True)
        if frame.depth is not None:
            self._deliver(self._depth, to_depth_image(header, frame.depth))
        self._let_node_catch_up()
        self._deliver(self._image, to_image(header, frame.image))
        self._let_node_catch_up()

    def _deliver(self, publisher: Publisher, message: object, repeatable: bool = False) -> None:
        """Wait for the acknowledgement. DDS is slow to resend, so what is harmless to repeat is repeated."""
        deadline = time.monotonic() + self._timeout
        publisher.publish(message)
        while not publisher.wait_for_all_acked(_REPEAT_AFTER):
            if time.monotonic() > deadline:
                raise self._connection.unreachable(f"A listener stopped taking {publisher.topic_name}")
            if repeatable:
                publisher.publish(message)

    def _transforms(self, frame: PosedFrame, camera_frame: str) -> TFMessage:
        links = [(self._world_frame, camera_frame, frame.camera_pose)]
        if frame.mount is not None:
            base_pose = frame.camera_pose @ invert(frame.mount)
            links = [
                (self._world_frame, self._base_frame, base_pose),
                (self._base_frame, camera_frame, frame.mount),
            ]
        return TFMessage(
            transforms=[
                to_transform(to_header(parent, frame.stamp_ns), child, pose) for parent, child, pose in links
            ]
        )

    def _let_node_catch_up(self) -> None:
        """Reliable delivery ends at a subscriber's queue, which can still overflow.

        The node's executor takes a message from each waiting topic before it serves a request, so a round
        trip for each message keeps those queues empty.
        """
        if self._state.service_is_ready():
            future = self._state.call_async(GetState.Request())
            if not self._connection.wait_until(future.done, self._timeout):
                raise self._connection.unreachable("The node stopped taking frames")
