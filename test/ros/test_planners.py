"""What reaches a planner, and what the node makes of the planner's grids."""

import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from camcue_ros.srv import Query
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.srv import GetState
from nav_msgs.msg import OccupancyGrid
from support.ros import pose_request, running_node
from tf2_msgs.msg import TFMessage

from camcue_ros import pipeline
from camcue_ros.geometry.poses import camera_at, invert, to_target_pose
from camcue_ros.ros.messages import from_pose, to_goal, to_header, to_pose, to_transform
from camcue_ros.ros.qos import latched


def level(x, y, yaw):
    return to_target_pose(camera_at((x, y, 0), yaw))


def grid_message(frame, origin, values):
    message = OccupancyGrid(header=to_header(frame, 0), data=array.array("b", values.tobytes()))
    message.info.height, message.info.width = values.shape
    message.info.resolution, message.info.origin = 0.05, to_pose(origin)
    return message


def test_only_a_goal_that_must_be_transformed_asks_for_the_latest_tf():
    assert to_goal(to_header("map", 7), np.eye(4)).header == to_header("map", 7)
    assert to_goal(to_header("odom", 7), np.eye(4)).header == to_header("odom", 0)


@pytest.mark.slow
def test_only_a_likely_goal_on_the_robots_storey_is_published(node, peer, monkeypatch):
    goals, poses = peer.listen(PoseStamped, "nav_goal", 10), peer.listen(PoseStamped, "target_pose", 10)
    peer.wait(
        lambda: node.count_subscribers("/camcue/nav_goal") * node.count_subscribers("/camcue/target_pose")
    )
    ask, confidence, match, upstairs = pipeline.Pipeline.ask, 1.0, 1.0, 0.0

    def ask_with_confidence(*arguments):
        result = ask(*arguments)
        result.nav_goal[2, 3] += upstairs
        return replace(
            result, evidence=replace(result.evidence, pose_confidence=confidence), goal_match=match
        )

    monkeypatch.setattr(pipeline.Pipeline, "ask", ask_with_confidence)
    peer.publisher(PoseStamped, "viewpoint_pose").publish(pose_request().pose)
    peer.wait(lambda: poses)
    assert peer.call(Query, "preview", pose_request()).nav_goal.header.frame_id == "map"
    upstairs = 2.7
    assert peer.query(pose_request()).nav_goal.header.frame_id == "map"
    confidence, upstairs = 0.49, 0.0
    assert peer.query(pose_request()).nav_goal.header.frame_id == "map"
    confidence, match = 1.0, 0.49  # it was moved far
    assert peer.query(pose_request()).nav_goal.header.frame_id == "map"
    confidence, match = 0.5, 1.0
    likely = peer.query(pose_request()).nav_goal
    peer.wait(lambda: likely in goals)
    assert goals == [likely]


@pytest.mark.slow
@pytest.mark.parametrize("topic", ["/map", "/global_costmap/costmap"])
def test_a_published_grid_moves_or_withholds_the_goal(node, peer, topic):
    alone = from_pose(peer.query(pose_request()).nav_goal.pose)[:2, 3]
    corner, frame = level(*alone, 0.7) @ level(-10, -8, 0), level(3, -2, -1.9)
    values = np.zeros((300, 400), np.int8)
    values[154:166, 194:206] = -1  # 0.6 m square, around that goal
    publisher = peer.publisher(OccupancyGrid, topic, latched())
    publisher.publish(grid_message("site", invert(frame) @ corner, values))
    assert "'site'" in peer.status(lambda message, _: f"{topic} cannot be used" in message)[0].message
    assert not peer.query(pose_request()).nav_goal.header.frame_id

    tf = peer.publisher(TFMessage, "/tf_static", latched())
    tf.publish(TFMessage(transforms=[to_transform(to_header("map", 0), "site", frame)]))
    peer.status(lambda message, _: "cannot be used" not in message)
    moved = peer.query(pose_request()).nav_goal
    in_grid = (invert(corner) @ from_pose(moved.pose))[:2, 3]
    assert 0.25 <= np.linalg.norm((np.abs(in_grid - [10, 8]) - 0.3).clip(0)) < 0.4

    damaged = grid_message("map", corner, values)
    damaged.info.width += 1
    publisher.publish(damaged)
    peer.status(lambda message, _: "120000 values for 401x300" in message)
    reply = peer.query(pose_request())
    assert (reply.error_code, reply.nav_goal.header.frame_id) == (0, "")


@pytest.mark.slow
@pytest.mark.usefixtures("script")
def test_the_managers_parameters_need_no_bond_and_its_transitions_succeed(peer):
    path = Path(__file__).parents[2] / "config/lifecycle_manager.yaml"
    manager = yaml.safe_load(path.read_text())["/**/lifecycle_manager_camcue"]["ros__parameters"]
    assert repr(manager["bond_timeout"]) == "0.0"  # Nav2 refuses an integer
    with running_node({}, "--params-file", str(path)) as node:
        assert manager["node_names"] == [node.get_name()]
        start_up = [("configure", "inactive"), ("activate", "active")]
        shut_down = [("deactivate", "inactive"), ("cleanup", "unconfigured"), ("shutdown", "finalized")]
        for transition, state in start_up + shut_down:
            peer.transition(transition)
            assert peer.call(GetState, "get_state", GetState.Request()).current_state.label == state
