"""The service, the action and the clicked pose, over DDS."""

import math
import threading
from dataclasses import replace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from camcue_ros.action import Ask
from camcue_ros.srv import Query
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from support.ros import PATIENCE, frames, pose_request, room
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from camcue_ros import errors
from camcue_ros.errors import ErrorCode
from camcue_ros.geometry.poses import camera_at, invert, to_target_pose
from camcue_ros.perception.mapper import Mapper
from camcue_ros.ros import session
from camcue_ros.ros.client import Client, NodeUnreachableError
from camcue_ros.ros.messages import from_pose, to_header, to_pose_stamped, to_transform
from camcue_ros.ros.player import play
from camcue_ros.ros.qos import latched
from camcue_ros.sensors.encodings import decode_image

pytestmark = pytest.mark.slow


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def test_a_result_reaches_latecomers_but_its_goal_does_not(node, peer):
    goals = peer.listen(PoseStamped, "nav_goal", 1)
    peer.wait(lambda: node.count_subscribers("/camcue/nav_goal"))
    reply = peer.query(pose_request())
    assert reply.error_code == ErrorCode.NONE, reply.error_msg
    truth = frames()[1]
    np.testing.assert_allclose(
        from_pose(reply.target_pose.pose), to_target_pose(truth.camera_pose), atol=1e-9
    )

    kinds = {
        "target_pose": PoseStamped,
        "imagined/image": Image,
        "imagined/camera_info": CameraInfo,
        "markers": MarkerArray,
        "cloud": PointCloud2,
        "/tf_static": TFMessage,
    }
    heard = [peer.listen(kind, name, latched()) for name, kind in kinds.items()]
    peer.wait(lambda: all(heard) and goals)
    pose, image, info, markers, cloud, tf = (messages[0] for messages in heard)
    assert (pose, goals) == (reply.target_pose, [reply.nav_goal])
    assert difference(decode_image(image), truth.image) < 8
    assert (info.header, info.k[0]) == (image.header, truth.intrinsics.fx)
    (link,) = tf.transforms
    assert (link.header, link.child_frame_id) == (pose.header, image.header.frame_id)
    turn = link.transform.rotation
    optical_axes = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
    np.testing.assert_allclose(optical_axes, truth.camera_pose[:3, :3], atol=1e-9)
    assert {"imagined camera", "context frames"} <= {marker.ns for marker in markers.markers}
    assert cloud.width > 1000
    (goal_publisher,) = peer.node.get_publishers_info_by_topic("/camcue/nav_goal")
    assert goal_publisher.qos_profile.durability.name == "VOLATILE"
    assert not peer.node.count_publishers("/goal_pose")


def test_bad_requests_are_refused_while_the_worker_is_held(node, peer, script):
    script.gate.clear()
    held = peer.send(Query, "query", pose_request())
    peer.wait(script.entered.is_set)
    not_a_number, unturned, unframed, elsewhere = (pose_request() for _ in range(4))
    not_a_number.pose.pose.position.x = math.nan
    unturned.pose.pose.orientation = type(unturned.pose.pose.orientation)(w=0.0)
    unframed.pose.header.frame_id = ""
    elsewhere.pose.header.frame_id = "moon"
    for request, cause in [
        (Query.Request(viewpoint=" "), "empty"),
        (Query.Request(viewpoint="a" * 100_000), "100000 characters"),
        (Query.Request(viewpoint="here", question="Which?", options=["a"] * 1000), "1000 entries"),
        (not_a_number, "finite"),
        (unturned, "quaternion"),
        (unframed, "frame_id"),
        (elsewhere, "'moon'"),
    ]:
        reply = peer.query(request)
        assert reply.error_code == ErrorCode.INVALID_QUERY
        assert cause in reply.error_msg
    assert not held.done()


def test_each_failure_has_its_code_and_the_node_lives_on(node, script):
    pose = to_target_pose(frames()[1].camera_pose)
    with Client() as client:
        for error, code in [
            (errors.NoFramesError("few"), 2),
            (errors.NotFoundError("no piano"), 3),
            (errors.NotUnderstoodError("what?"), 4),
            (errors.OutOfMemoryError("too large"), 7),
            (ZeroDivisionError("a bug"), 255),
        ]:
            script.error = error
            with pytest.raises(errors.CamCueError, match=str(error)) as raised:
                client.query(pose=pose)
            assert raised.value.code == code
        script.error = None
        reply = client.query(pose=pose)
    np.testing.assert_allclose(reply.target_pose, pose, atol=1e-9)
    assert difference(reply.view, frames()[1].image) < 8
    assert reply.picture.shape[1] > reply.view.shape[1]


def test_frames_are_taken_and_the_queue_is_bounded_during_a_query(node, peer, script):
    script.gate.clear()
    first, second = (peer.send(Query, "query", pose_request()) for _ in range(2))
    peer.status(lambda _, values: values["requests in hand"] == "2")
    assert peer.query(pose_request()).error_code == ErrorCode.BUSY
    play(frames())
    peer.status(lambda _, values: values["received"] == str(len(frames())))
    assert not first.done()
    script.gate.set()
    assert [peer.result(future).error_code for future in (first, second)] == [0, 0]


def test_the_action_reports_its_stages_and_returns_the_view(node, peer):
    stages = []
    outcome = peer.result(peer.ask(pose_request(Ask.Goal), stages).get_result_async())
    assert outcome.status == GoalStatus.STATUS_SUCCEEDED
    assert difference(decode_image(outcome.result.view), frames()[1].image) < 8
    assert outcome.result.camera_info.width == 160
    assert any(stage.startswith("scene: ") and "indexed 0 of 11" in stage for stage in stages)
    assert [stage for stage in stages if ":" not in stage][:5] == [
        "queued",
        "scene",
        "ground",
        "select",
        "imagine",
    ]

    outcome = peer.result(peer.ask(Ask.Goal(), []).get_result_async())
    assert (outcome.status, outcome.result.error_code) == (GoalStatus.STATUS_ABORTED, ErrorCode.INVALID_QUERY)


def test_a_cancelled_goal_ends_at_once_and_publishes_nothing(node, peer, script):
    poses = peer.listen(PoseStamped, "target_pose", latched(5))
    script.gate.clear()
    running = peer.ask(pose_request(Ask.Goal), [])
    peer.wait(script.entered.is_set)
    peer.result(running.cancel_goal_async())
    outcome = peer.result(running.get_result_async())
    assert (outcome.status, outcome.result.error_code) == (GoalStatus.STATUS_CANCELED, ErrorCode.CANCELLED)
    script.gate.set()
    reply = peer.query(pose_request())
    peer.wait(lambda: reply.target_pose in poses)
    assert len(poses) == 1


def test_a_pose_may_be_in_any_frame_that_tf_knows(node, peer):
    desk, wanted = to_target_pose(camera_at((3, -2, 0.5), 1.0)), to_target_pose(frames()[1].camera_pose)
    link = to_transform(to_header("map", 0), "desk", desk)
    peer.publisher(TFMessage, "/tf").publish(TFMessage(transforms=[link]))
    peer.status()
    reply = peer.query(Query.Request(pose=to_pose_stamped(to_header("/desk", 0), invert(desk) @ wanted)))
    assert reply.target_pose.header.frame_id == "map", reply.error_msg
    np.testing.assert_allclose(from_pose(reply.target_pose.pose), wanted, atol=1e-9)


def test_a_click_is_raised_to_eye_height_above_the_floor(node, peer):
    poses = peer.listen(PoseStamped, "target_pose", latched())
    x, y = frames()[1].camera_pose[:2, 3]
    click = to_target_pose(camera_at((x, y, room().floor_z + 5), 0.6))
    peer.publisher(PoseStamped, "viewpoint_pose").publish(to_pose_stamped(to_header("map", 0), click))
    peer.wait(lambda: poses)
    expected = to_target_pose(camera_at((x, y, room().floor_z + 1.6), 0.6))
    np.testing.assert_allclose(from_pose(poses[0].pose), expected, atol=0.05)


def test_the_client_says_why_it_has_no_reply(node, script):
    with (
        Client("/nobody") as client,
        pytest.raises(NodeUnreachableError, match="Nothing offers /nobody/query"),
    ):
        client.query("at the desk", timeout=0.2)
    with Client() as client:
        pose = to_target_pose(frames()[1].camera_pose)
        client.query(pose=pose)
        script.gate.clear()
        with pytest.raises(NodeUnreachableError, match="did not reply"):
            client.query(pose=pose, timeout=0.2)


def test_a_query_makes_one_scene_though_frames_keep_arriving(node, peer, monkeypatch):
    memory, arriving, scenes = node.session().memory, list(frames()[4:]), []
    memory.restore(frames()[:4])

    def interrupted(mapper, views):
        follow(mapper, views)
        scenes.append(views)
        assert memory.add(arriving.pop())

    follow = Mapper.follow
    monkeypatch.setattr(Mapper, "follow", interrupted)
    assert peer.query(pose_request()).error_code == ErrorCode.NONE
    assert len(scenes) == 1


def test_a_goal_cancelled_while_it_is_drawn_reaches_no_planner(node, peer, monkeypatch):
    drawing, cancelled, draw = threading.Event(), threading.Event(), session.draw_result

    def draw_slowly(*arguments):
        drawing.set()
        cancelled.wait(PATIENCE)
        return draw(*arguments)

    monkeypatch.setattr(session, "draw_result", draw_slowly)
    poses = peer.listen(PoseStamped, "target_pose", latched(5))
    running = peer.ask(pose_request(Ask.Goal), [])
    peer.wait(drawing.is_set)
    peer.result(running.cancel_goal_async())
    cancelled.set()
    reply = peer.query(pose_request())
    peer.wait(lambda: reply.target_pose in poses)
    assert len(poses) == 1


def test_a_robot_that_has_not_moved_yet_is_no_fault_to_a_watcher_of_the_cloud(node, peer):
    memory = node.session().memory
    memory.restore([replace(frames()[0], depth=None)])
    clouds = peer.listen(PointCloud2, "cloud", latched())
    peer.wait(lambda: node.session().room.is_due)
    assert peer.query(pose_request()).error_code == ErrorCode.NO_FRAMES
    assert "not indexed" not in peer.status()[0].message + peer.status()[0].message
    memory.restore(frames())
    peer.wait(lambda: clouds)


def test_every_request_of_a_burst_gets_a_reply(node, peer, script):
    client = peer.node.create_client(Query, "/camcue/query", qos_profile=QoSProfile(depth=1000))
    peer.wait(client.service_is_ready)
    peer.result(client.call_async(Query.Request()))
    stalled, resume = threading.Event(), threading.Event()
    node.executor.create_task(lambda: (stalled.set(), resume.wait(PATIENCE)))
    assert stalled.wait(PATIENCE)
    futures = [client.call_async(Query.Request()) for _ in range(500)]
    resume.set()
    assert {peer.result(future).error_code for future in futures} == {ErrorCode.INVALID_QUERY}


def test_under_zenoh_silence_names_the_router(node, peer, monkeypatch):
    assert "router" not in peer.status(lambda message, _: "Nothing publishes" in message)[0].message
    monkeypatch.setattr("rclpy.get_rmw_implementation_identifier", lambda: "rmw_zenoh_cpp")
    assert "rmw_zenohd" in peer.status(lambda message, _: "router" in message)[0].message
    assert "rmw_zenohd" in str(peer.unreachable("Nothing offers it"))
