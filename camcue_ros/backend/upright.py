"""A backend whose poses are in the frame of its objects, for edges that show both together."""

from dataclasses import replace
from typing import Any

import numpy as np

from camcue_ros.backend.interface import Backend, Reply, Status
from camcue_ros.geometry.poses import invert
from camcue_ros.query import Query


class UprightBackend:
    """It changes nothing where the world frame is upright."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def ask(self, query: Query) -> Reply:
        given, origin = query.camera_pose, self._backend.status().map_origin
        reply = self._backend.ask(query if given is None else replace(query, camera_pose=origin @ given))
        status = self._backend.status()
        if given is not None and not np.allclose(status.map_origin, origin):  # that query found the way up
            return self.ask(query)
        to_map = invert(status.map_origin)
        return replace(
            reply,
            frame_id=status.map_frame_id,
            camera_pose=to_map @ reply.camera_pose,
            nav_goal=None if reply.nav_goal is None else to_map @ reply.nav_goal,
            evidence=reply.evidence.moved(to_map),
        )

    def status(self) -> Status:
        status = self._backend.status()
        robot = status.robot_camera_pose
        return replace(
            status,
            frame_id=status.map_frame_id,
            robot_camera_pose=None if robot is None else invert(status.map_origin) @ robot,
        )
