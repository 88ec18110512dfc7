"""The real node on a thread, and a second node that talks to it over DDS."""

import math
import threading
from contextlib import contextmanager
from functools import cache

import rclpy
from camcue_ros.action import Ask
from camcue_ros.srv import Query
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import to_target_pose
from camcue_ros.memory.memory import Memory
from camcue_ros.ros.connection import Connection
from camcue_ros.ros.messages import to_header, to_pose_stamped
from camcue_ros.ros.node import CamCueNode
from camcue_ros.ros.process import spin
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish

PATIENCE = 120.0  # seconds; only a failing test waits this long
PATIENT_NODE = "node.max_wait:=3600.0"  # a first query may have to download the models


@cache
def room():
    return furnish(8)


@cache
def frames():
    """Each is a new view, so a memory keeps them all."""
    camera = Intrinsics.from_field_of_view(160, 120, math.radians(70))
    return tuple(filter(Memory(Settings().memory).add, drive(room(), camera, 1.0, 12)))


def pose_request(kind=Query.Request, **fields):
    """Asks for the view from where the second frame was taken."""
    pose = to_pose_stamped(to_header("map", 0), to_target_pose(frames()[1].camera_pose))
    return kind(pose=pose, **fields)


@contextmanager
def running_node(parameters=None, *ros_arguments):
    context = Context()
    rclpy.init(args=["--ros-args", "-p", PATIENT_NODE, *ros_arguments], context=context)
    overrides = [Parameter(name, value=value) for name, value in (parameters or {}).items()]
    node = CamCueNode(context=context, parameter_overrides=overrides)
    executor, stop = SingleThreadedExecutor(context=context), threading.Event()
    executor.add_node(node)
    assert node.start()
    thread = threading.Thread(target=spin, args=(node, executor, stop.is_set))
    thread.start()
    try:
        yield node
    finally:
        stop.set()
        executor.wake()
        thread.join()
        node.begin_exit()
        assert node.finish_exit(PATIENCE)
        executor.shutdown()
        node.destroy_node()
        context.shutdown()


class Peer(Connection):
    """Relative names are the camcue node's private ones."""

    def __init__(self, peer="/camcue"):
        super().__init__("peer", peer)
        self._clients = {}
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics", 1)

    def wait(self, condition):
        assert self.wait_until(condition, PATIENCE)

    def result(self, future):
        self.wait(future.done)
        return future.result()

    def send(self, kind, name, request):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, self._name(name))
            self.wait(self._clients[name].service_is_ready)
        return self._clients[name].call_async(request)

    def call(self, kind, name, request):
        return self.result(self.send(kind, name, request))

    def query(self, request):
        return self.call(Query, "query", request)

    def ask(self, goal, stages):
        """The accepted goal's handle. Its feedback is added to `stages`."""
        if "ask" not in self._clients:
            self._clients["ask"] = ActionClient(self.node, Ask, self._name("ask"))
            self.wait(self._clients["ask"].server_is_ready)
            self.status()  # time for the node, too, to discover the client
        return self.result(
            self._clients["ask"].send_goal_async(goal, lambda new: stages.append(new.feedback.stage))
        )

    def transition(self, *labels):
        for label in labels:
            request = ChangeState.Request(transition=Transition(label=label))
            assert self.call(ChangeState, "change_state", request).success

    def listen(self, kind, name, qos):
        heard = []
        self.node.create_subscription(kind, self._name(name), lambda message: heard.append(message), qos)
        return heard

    def publisher(self, kind, name, qos=10):
        """Once the node listens to it."""
        publisher = self.node.create_publisher(kind, self._name(name), qos)
        self.wait(publisher.get_subscription_count)
        return publisher

    def status(self, condition=lambda message, values: True):
        """The first new diagnostic status that meets the condition, and its values."""
        found = []

        def look():
            while self._diagnostics:
                (status,) = self._diagnostics.pop(0).status
                values = {item.key: item.value for item in status.values}
                if condition(status.message, values):
                    found.append((status, values))
            return found

        self._diagnostics.clear()
        self.wait(look)
        return found[0]

    def _name(self, name):
        return name if name.startswith("/") else f"{self.peer}/{name}"
