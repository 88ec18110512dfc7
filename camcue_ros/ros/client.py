"""Ask a running node from Python.

with Client() as client:
    reply = client.query("sitting on the sofa, facing the TV", "Is the door on my left?")
"""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage

from camcue_ros import errors
from camcue_ros.backend.interface import Reply
from camcue_ros.errors import CamCueError, ErrorCode
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import to_camera_pose
from camcue_ros.query import Query
from camcue_ros.ros.connection import Connection, NodeUnreachableError
from camcue_ros.ros.map_client import MapClient
from camcue_ros.ros.messages import from_pose, to_header, to_pose_stamped
from camcue_ros.ros.qos import latched
from camcue_ros.ros.replies import from_evidence
from camcue_ros.sensors.codecs import decompress
from camcue_ros.srv import NamedMemory, Status
from camcue_ros.srv import Query as QueryService

__all__ = ["Client", "NodeUnreachableError", "Reply"]

_ERRORS = {kind.code: kind for kind in errors.CamCueError.__subclasses__() if kind.code != ErrorCode.UNKNOWN}
_IMAGES_KEPT = 8  # other clients' results come on the same topics
_IMAGE_TIMEOUT, REPLY_TIMEOUT = 10.0, 600.0


class Client:
    """Asks the node, and edits its map through `objects`. It needs no `rclpy.init`. Use one per thread."""

    def __init__(
        self,
        node: str = "/camcue",
        *,
        images: bool = True,
        connect_timeout: float = 30.0,
        domain_id: int | None = None,
        publish_goals: bool = True,
    ) -> None:
        """`images=False` leaves each reply's `view`, `seen` and `picture` out, for slow networks.

        With `publish_goals=False` it calls `~/preview`, so that no planner hears of its queries.
        """
        self._connection = Connection("camcue_client", node, domain_id)
        self._connect_timeout = connect_timeout
        self._query_name = "query" if publish_goals else "preview"
        self._services: dict[str, Any] = {}
        self.objects = MapClient(self.call, self._map_frame)
        self._views = self._collect(ImageMessage, "imagined/image") if images else None
        self._masks = self._collect(ImageMessage, "imagined/seen") if images else None
        self._pictures = self._collect(CompressedImage, "picture/compressed") if images else None

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def query(
        self,
        viewpoint: str = "",
        question: str = "",
        options: Sequence[str] = (),
        pose: Pose | None = None,
        timeout: float = REPLY_TIMEOUT,
        *,
        frame_id: str = "map",
    ) -> Reply:
        """A `pose` (4x4, x forward, in `frame_id`) replaces grounding.

        Raises the CamCueError whose `code` is the reply's `error_code`, or NodeUnreachableError.
        """
        Query(viewpoint, question, tuple(options), pose)  # refuses here what the node would
        request = QueryService.Request(viewpoint=viewpoint, question=question, options=list(options))
        if pose is not None:
            request.pose = to_pose_stamped(to_header(frame_id, 0), pose)
        start = time.perf_counter()
        response = self.call(QueryService, self._query_name, request, timeout)
        header = response.target_pose.header
        view, seen, picture = (
            self._stamped(each, header) for each in (self._views, self._masks, self._pictures)
        )
        return Reply(
            answer=response.answer,
            confidence=response.confidence,
            frame_id=header.frame_id,
            camera_pose=to_camera_pose(from_pose(response.target_pose.pose)),
            nav_goal=from_pose(response.nav_goal.pose) if response.nav_goal.header.frame_id else None,
            evidence=from_evidence(response.evidence),
            view=view and np.array(view.data, np.uint8).reshape(view.height, view.width, 3),
            picture=picture and decompress(bytes(picture.data)),
            seen=seen and np.array(seen.data, bool).reshape(seen.height, seen.width),
            seconds=time.perf_counter() - start,
        )

    def save_memory(self, name: str) -> None:
        """Under a plain name, in the node's `node.memory_folder`."""
        response = self._exchange(NamedMemory, "save_memory", NamedMemory.Request(name=name), REPLY_TIMEOUT)
        if not response.success:
            raise errors.RecordingError(response.message)

    def call(self, kind: type, name: str, request: Any, timeout: float = REPLY_TIMEOUT) -> Any:
        """Any of the node's services that has an `error_code`. Raises the CamCueError of a refusal."""
        response = self._exchange(kind, name, request, timeout)
        if response.error_code != ErrorCode.NONE:
            raise _ERRORS.get(response.error_code, CamCueError)(response.error_msg)
        return response

    def _map_frame(self) -> str:
        return self.call(Status, "status", Status.Request()).map_frame_id

    def _exchange(self, kind: type, name: str, request: Any, timeout: float) -> Any:
        connection = self._connection
        if name not in self._services:
            self._services[name] = connection.node.create_client(kind, f"{connection.peer}/{name}")
        service = self._services[name]
        deadline = time.monotonic() + timeout
        if not connection.wait_until(service.service_is_ready, min(timeout, self._connect_timeout)):
            raise connection.unreachable(f"Nothing offers {service.srv_name}")
        future = service.call_async(request)
        connection.wait_until(
            lambda: future.done() or not service.service_is_ready(), deadline - time.monotonic()
        )
        if not service.service_is_ready() and not connection.wait_until(future.done, 1.0):
            service.remove_pending_request(future)
            raise connection.unreachable("The node went away before it replied")
        if not future.done():
            service.remove_pending_request(future)
            raise NodeUnreachableError(
                f"{connection.peer} did not reply within {timeout:g} s. Allow longer: the first query loads "
                "the models."
            )
        return future.result()

    def _collect(self, kind: type, topic: str) -> "deque[Any]":
        messages: deque[Any] = deque(maxlen=_IMAGES_KEPT)
        self._connection.node.create_subscription(
            kind, f"{self._connection.peer}/{topic}", lambda new: messages.append(new), latched(_IMAGES_KEPT)
        )
        return messages

    def _stamped(self, messages: "deque[Any] | None", header: Any) -> Any:
        """The message that belongs to a reply: each result has a stamp of its own. None if it never comes."""
        if messages is None:
            return None

        def find() -> Any:
            return next((message for message in messages if message.header.stamp == header.stamp), None)

        self._connection.wait_until(find, _IMAGE_TIMEOUT)
        return find()
