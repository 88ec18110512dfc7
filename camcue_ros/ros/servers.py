"""The node's queries and saved memories. Each callback awaits the worker, so none blocks."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from camcue_ros.action import Ask
from camcue_ros.errors import CancelledError, ErrorCode, NoFramesError
from camcue_ros.geometry.poses import to_camera_pose
from camcue_ros.query import Query, Result
from camcue_ros.ros.dispatcher import Dispatcher
from camcue_ros.ros.messages import to_camera_info, to_jpeg
from camcue_ros.ros.outputs import imagined_frame
from camcue_ros.ros.pose_axes import with_x_forward
from camcue_ros.ros.qos import BURST
from camcue_ros.ros.replies import result_fields
from camcue_ros.ros.session import Session
from camcue_ros.ros.worker import Job
from camcue_ros.srv import NamedMemory
from camcue_ros.srv import Query as QueryService

_RESULT_SECONDS = 60  # for which an action's result, with its image, is kept
_WITHDRAWN = "The caller cancelled the query."


class QueryServer:
    """`~/query`, `~/preview`, `~/ask` and `~/viewpoint_pose`."""

    def __init__(self, node: Node, dispatcher: Dispatcher) -> None:
        self._node, self._dispatcher = node, dispatcher
        self._goal_jobs: dict[bytes, Job] = {}
        self.reply_counts: Counter[ErrorCode] = Counter()
        group = ReentrantCallbackGroup()
        node.create_service(QueryService, "~/query", self._on_query, qos_profile=BURST, callback_group=group)
        node.create_service(
            QueryService, "~/preview", self._on_preview, qos_profile=BURST, callback_group=group
        )
        on_click: Any = self._on_click  # rclpy takes coroutines, whatever its annotations say
        node.create_subscription(PoseStamped, "~/viewpoint_pose", on_click, 1, callback_group=group)
        self._action = ActionServer(
            node,
            Ask,
            "~/ask",
            self._on_goal,
            cancel_callback=self._on_cancel,
            callback_group=group,
            goal_service_qos_profile=BURST,
            result_service_qos_profile=BURST,
            result_timeout=_RESULT_SECONDS,
        )

    def close(self) -> None:
        self._action.destroy()

    async def _on_query(self, request: Any, _: Any) -> Any:
        return await self._reply(request, publish_goal=True)

    async def _on_preview(self, request: Any, _: Any) -> Any:
        return await self._reply(request, publish_goal=False)

    async def _reply(self, request: Any, publish_goal: bool) -> Any:
        try:
            # Unlike the action, a service shows no progress and cannot be cancelled, so its wait is limited.
            is_overdue = self._dispatcher.session(active=True).wait_limit()
            job = self._submit(request, publish_goal=publish_goal, is_overdue=is_overdue)
            header, result = await self._outcome(job)
            return QueryService.Response(**result_fields(header, result))
        except Exception as error:
            return QueryService.Response(**self._refusal(error))

    async def _on_click(self, pose: PoseStamped) -> None:
        try:
            request = QueryService.Request(pose=pose)
            await self._outcome(self._submit(request, at_eye_level=True, publish_goal=False))
        except Exception as error:
            self._refusal(error)

    async def _on_goal(self, goal: ServerGoalHandle) -> Any:
        def on_stage(name: str) -> None:
            goal.publish_feedback(Ask.Feedback(stage=name))

        key = bytes(goal.goal_id.uuid)
        try:
            if goal.is_cancel_requested:
                raise CancelledError(_WITHDRAWN)
            on_stage("queued")
            self._goal_jobs[key] = self._submit(goal.request, on_stage)
            header, result = await self._outcome(self._goal_jobs[key])
            assert result.view is not None  # a node answers from frames, never from a map file
            camera = Header(stamp=header.stamp, frame_id=imagined_frame(self._node))
            view, info = to_jpeg(camera, result.view.image), to_camera_info(camera, result.view.intrinsics)
            reply = Ask.Result(view=view, camera_info=info, **result_fields(header, result))
            goal.succeed()
        except Exception as error:
            reply = Ask.Result(**self._refusal(error))
            (goal.canceled if goal.is_cancel_requested else goal.abort)()
        self._goal_jobs.pop(key, None)
        return reply

    def _on_cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        if job := self._goal_jobs.get(bytes(goal.goal_id.uuid)):
            job.cancel(_WITHDRAWN)
        return CancelResponse.ACCEPT

    def _submit(
        self,
        request: Any,
        on_stage: Callable[[str], None] = lambda _: None,
        *,
        at_eye_level: bool = False,
        publish_goal: bool = True,
        is_overdue: Callable[[], bool] = lambda: False,
    ) -> Job:
        """Queue the request. Whatever can be refused at once is."""
        session = self._dispatcher.session(active=True)
        camera_pose = None
        if (placed := session.in_world(request.pose)) is not None:
            is_in_world = request.pose.header.frame_id.strip() == session.settings.world_frame
            target_pose = placed if is_in_world else with_x_forward(request.pose, placed, session.from_world)
            camera_pose = to_camera_pose(target_pose)
        query = Query(request.viewpoint, request.question, tuple(request.options), camera_pose)
        if session.archive.restored and not len(session.memory):
            raise NoFramesError("No frames are remembered yet.")

        def work(job: Job) -> tuple[Header, Result]:
            asked = query
            if at_eye_level and camera_pose is not None:
                asked = replace(query, camera_pose=session.at_eye_level(camera_pose))
            return session.answer(asked, job, on_stage, publish_goal, is_overdue)

        return self._dispatcher.submit(work)

    async def _outcome(self, job: Job) -> tuple[Header, Result]:
        outcome = await job.outcome(self._node)
        self.reply_counts[ErrorCode.NONE] += 1
        return outcome

    def _refusal(self, error: Exception) -> dict[str, Any]:
        fields = self._dispatcher.refusal(error)
        self.reply_counts[ErrorCode(fields["error_code"])] += 1
        return fields


class MemoryServer:
    """`~/save_memory`, `~/load_memory` and `~/clear_memory`. They take their turn with the queries."""

    def __init__(self, node: Node, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        options: dict[str, Any] = {"qos_profile": BURST, "callback_group": ReentrantCallbackGroup()}
        node.create_service(NamedMemory, "~/save_memory", self._on_save, **options)
        node.create_service(NamedMemory, "~/load_memory", self._on_load, **options)
        node.create_service(Trigger, "~/clear_memory", self._on_clear, **options)

    async def _on_save(self, request: Any, response: Any) -> Any:
        response.keyframes = await self._do(lambda session: session.archive.save(request.name), response)
        return response

    async def _on_load(self, request: Any, response: Any) -> Any:
        response.keyframes = await self._do(lambda session: session.load(request.name), response)
        return response

    async def _on_clear(self, _: Any, response: Any) -> Any:
        await self._do(Session.clear, response)
        return response

    async def _do(self, work: Callable[[Session], str], response: Any) -> int:
        """Fill in `success` and `message`. Returns how many keyframes there are afterwards."""
        session = None
        try:
            session = self._dispatcher.session()
            response.message, response.success = await self._dispatcher.run(lambda: work(session)), True
        except Exception as error:
            response.message = self._dispatcher.log_failure(error)[1]
        return len(session.memory) if session else 0
