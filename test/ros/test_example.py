"""The example, against stand-ins for the node and for Nav2."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from camcue_ros.srv import Query
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

NavigateToPose = pytest.importorskip("nav2_msgs.action", reason="nav2_msgs has no wheel").NavigateToPose
pytestmark = pytest.mark.slow
EXAMPLE = [sys.executable, Path(__file__).parents[2] / "examples/drive_to_viewpoint.py", "go to the sofa"]


@pytest.fixture
def goal(peer):
    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position.x = "map", 2.5
    reply = Query.Response(confidence=1.0, nav_goal=goal)
    reply.evidence.pose_confidence = 0.8
    peer.node.create_service(Query, "/camcue/preview", lambda *_: reply)
    return goal


@pytest.mark.parametrize(
    ("arguments", "status", "trips"),
    [([], 0, 0), (["--drive", "--min-confidence=0.9"], 1, 0), (["--drive"], 0, 1)],
)
def test_the_robot_moves_only_when_told_to_and_sure(peer, goal, arguments, status, trips):
    received = []

    def arrive(trip):
        received.append(trip.request.pose)
        trip.succeed()
        return NavigateToPose.Result()

    ActionServer(peer.node, NavigateToPose, "/navigate_to_pose", arrive)
    with subprocess.Popen([*EXAMPLE, *arguments]) as process:
        peer.wait(lambda: process.poll() is not None)
    assert (process.returncode, received) == (status, [goal] * trips)


@pytest.mark.skipif(not hasattr(NavigateToPose.Result, "error_msg"), reason="Humble gives no reason")
def test_a_failure_comes_with_nav2s_reason(peer, goal):
    def give_up(trip):
        trip.abort()
        return NavigateToPose.Result(error_code=208, error_msg="Boxed in.")

    ActionServer(peer.node, NavigateToPose, "/navigate_to_pose", give_up)
    with subprocess.Popen([*EXAMPLE, "--drive"], stderr=subprocess.PIPE, text=True) as process:
        peer.wait(lambda: process.poll() is not None)
        assert "NO_VALID_PATH (208). Boxed in." in process.stderr.read()
    assert process.returncode == 1


def test_ctrl_c_stops_the_robot(peer, goal):
    trips = []
    ActionServer(
        peer.node,
        NavigateToPose,
        "/navigate_to_pose",
        lambda _: NavigateToPose.Result(),
        handle_accepted_callback=trips.append,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        callback_group=ReentrantCallbackGroup(),
    )
    with subprocess.Popen([*EXAMPLE, "--drive"], stdout=subprocess.PIPE) as process:
        peer.wait(lambda: trips)
        process.send_signal(signal.SIGINT)
        peer.wait(lambda: process.poll() is not None)
    assert trips[0].is_cancel_requested
