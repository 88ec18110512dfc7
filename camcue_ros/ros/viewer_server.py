"""The services that a viewer needs, beside the queries and the object map."""

from typing import Any

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import Header

from camcue_ros.backend import interface
from camcue_ros.backend.overview import best_frame_of, frames_at, overview_of
from camcue_ros.errors import NoFramesError
from camcue_ros.geometry.arrays import Image
from camcue_ros.geometry.poses import invert, to_target_pose
from camcue_ros.ros import messages
from camcue_ros.ros.dispatcher import Dispatcher
from camcue_ros.ros.objects import NO_ID, to_object
from camcue_ros.ros.qos import BURST
from camcue_ros.ros.replies import explain, to_landmark
from camcue_ros.ros.session import Session
from camcue_ros.srv import Frames, Overview, Status


class ViewerServer:
    """`~/status`, which replies at once; `~/overview` and `~/frames`, which take their turn."""

    def __init__(self, node: Node, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        options: dict[str, Any] = {"qos_profile": BURST, "callback_group": ReentrantCallbackGroup()}
        node.create_service(Status, "~/status", self._on_status, **options)
        node.create_service(Overview, "~/overview", self._on_overview, **options)
        node.create_service(Frames, "~/frames", self._on_frames, **options)

    def _on_status(self, *_: Any) -> Any:
        try:
            session = self._dispatcher.session(active=True)
        except Exception as error:
            return Status.Response(**self._dispatcher.refusal(error))
        header, snapshot = session.outputs.header(), session.memory.snapshot()
        response = Status.Response(
            header=header,
            keyframes=len(snapshot.keyframes),
            indexed=min(session.indexed, len(snapshot.keyframes)),
            problems=session.problems(),
            revision=session.revision,
            map_frame_id=session.outputs.map_frame(turn := session.from_world),
            map_origin=messages.to_pose(np.eye(4) if turn is None else invert(turn)),
        )
        if snapshot.camera_pose is not None:
            response.robot_pose = messages.to_pose_stamped(header, to_target_pose(snapshot.camera_pose))
        return response

    async def _on_overview(self, *_: Any) -> Any:
        try:
            session = self._dispatcher.session(active=True)

            def work() -> tuple[Header, interface.Overview]:
                scene = session.scene()
                return session.outputs.map_header(scene.from_world), overview_of(scene, session.settings)

            header, overview = await self._dispatcher.run(work)
            return Overview.Response(
                cloud=messages.to_cloud(header, overview.points, overview.colours),
                path=list(map(messages.to_point, overview.path)),
                objects=list(map(to_object, overview.objects)),
                floors=list(map(to_landmark, overview.floors)),
                camera=messages.to_camera_info(header, overview.camera),
                standing_height=float(overview.standing_height),
                seated_height=float(overview.seated_height),
            )
        except NoFramesError as error:  # a viewer keeps asking, which would flood the log
            code, message = explain(error)
            return Overview.Response(error_code=int(code), error_msg=message)
        except Exception as error:
            return Overview.Response(**self._dispatcher.refusal(error))

    async def _on_frames(self, request: Any, _: Any) -> Any:
        try:
            session = self._dispatcher.session(active=True)
            images = await self._dispatcher.run(
                lambda: [messages.to_jpeg(Header(), image) for image in _frames(session, request)]
            )
            return Frames.Response(images=images)
        except Exception as error:
            return Frames.Response(**self._dispatcher.refusal(error))


def _frames(session: Session, request: Any) -> list[Image]:
    scene = session.scene()
    if request.id == NO_ID:
        return frames_at(scene, list(map(messages.from_time, request.stamps)))
    _, best = session.with_map(lambda objects: best_frame_of(scene, objects, request.id))
    return [] if best is None else [best]
