"""A running node, behind the interface that a local pipeline has."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from camcue_ros import srv
from camcue_ros.backend.interface import Overview, Reply, Status
from camcue_ros.errors import BusyError
from camcue_ros.geometry.arrays import Image
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import to_camera_pose, to_target_pose
from camcue_ros.progress import Progress, silent
from camcue_ros.query import Query
from camcue_ros.ros.client import REPLY_TIMEOUT, Client, NodeUnreachableError
from camcue_ros.ros.messages import from_cloud, from_pose, to_time
from camcue_ros.ros.objects import from_object
from camcue_ros.ros.replies import STILL_INDEXING, from_landmark
from camcue_ros.sensors.codecs import decompress

_STATUS_TIMEOUT = 30.0  # seconds; the node replies at once, if it is there
_RETRY_SECONDS = 0.2


class NodeBackend:
    """A `Backend`. It publishes goals only if its client does."""

    def __init__(self, client: Client, timeout: float = REPLY_TIMEOUT) -> None:
        """`timeout` is a query's, in seconds."""
        self._client, self._timeout = client, timeout
        self.objects = client.objects

    def ask(self, query: Query) -> Reply:
        """Ask again while the node is still indexing, since a local pipeline would wait for its index too."""
        start, timeout, refusal = time.monotonic(), self._timeout, None
        while True:
            try:
                return replace(self._ask_once(query, timeout), seconds=time.monotonic() - start)
            except BusyError as error:
                if not str(error).startswith(STILL_INDEXING):
                    raise
                refusal = error
            except NodeUnreachableError:
                if refusal is None or time.monotonic() < start + self._timeout:
                    raise
            time.sleep(_RETRY_SECONDS)
            if (timeout := start + self._timeout - time.monotonic()) <= 0:
                raise refusal

    def prepare(self, progress: Progress = silent) -> None:
        """The node does that by itself."""

    def status(self) -> Status:
        reply = self._client.call(srv.Status, "status", srv.Status.Request(), _STATUS_TIMEOUT)
        robot = to_camera_pose(from_pose(reply.robot_pose.pose)) if reply.robot_pose.header.frame_id else None
        return Status(
            frame_id=reply.header.frame_id,
            keyframes=reply.keyframes,
            indexed=reply.indexed,
            problems=tuple(reply.problems),
            robot_camera_pose=robot,
            can_answer=reply.keyframes > 0,
            revision=reply.revision,
            map_frame_id=reply.map_frame_id,
            map_origin=from_pose(reply.map_origin),
        )

    def overview(self, progress: Progress = silent) -> Overview:
        reply = self._client.call(srv.Overview, "overview", srv.Overview.Request())
        camera, matrix = reply.camera, np.reshape(reply.camera.k, (3, 3))
        return Overview(
            *from_cloud(reply.cloud),
            np.reshape([(point.x, point.y, point.z) for point in reply.path], (-1, 3)),
            tuple(map(from_object, reply.objects)),
            tuple(map(from_landmark, reply.floors)),
            Intrinsics(camera.width, camera.height, matrix[0, 0], matrix[1, 1], matrix[0, 2], matrix[1, 2]),
            reply.standing_height,
            reply.seated_height,
        )

    def frames(self, stamps_ns: Sequence[int]) -> list[Image]:
        return self._frames(stamps=list(map(to_time, stamps_ns)))

    def best_frame(self, identity: int) -> Image | None:
        return next(iter(self._frames(id=int(identity))), None)

    def keep_edits(self) -> str:
        return "The node has saved the edits in its node.memory_folder."

    def close(self) -> None:
        self._client.close()

    def _ask_once(self, query: Query, timeout: float) -> Reply:
        words, client = (query.viewpoint, query.question, query.options), self._client
        if query.camera_pose is None:
            return client.query(*words, timeout=timeout)
        pose = to_target_pose(query.camera_pose)
        return client.query(*words, pose, timeout, frame_id=self.status().frame_id)

    def _frames(self, **fields: Any) -> list[Image]:
        reply = self._client.call(srv.Frames, "frames", srv.Frames.Request(**fields))
        return [decompress(bytes(image.data)) for image in reply.images]
