"""The RViz layout, and the markers that it shows."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from support.manual import table
from support.ros import frames

from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.query import Alternative, Evidence, ImaginedView, LandmarkUsed, Query, Result
from camcue_ros.ros.markers import to_markers
from camcue_ros.ros.messages import to_header
from camcue_ros.views.view import View

FILE = yaml.safe_load((Path(__file__).parents[2] / "config/camcue.rviz").read_text())
LAYOUT = FILE["Visualization Manager"]
# RViz's own words. It takes any other for the default, and says nothing.
RELIABILITY = {"Reliable": ReliabilityPolicy.RELIABLE, "Best Effort": ReliabilityPolicy.BEST_EFFORT}
DURABILITY = {"Transient Local": DurabilityPolicy.TRANSIENT_LOCAL, "Volatile": DurabilityPolicy.VOLATILE}
TYPES = {
    "rviz_default_plugins/Image": "sensor_msgs/msg/Image",
    "rviz_default_plugins/MarkerArray": "visualization_msgs/msg/MarkerArray",
    "rviz_default_plugins/PointCloud2": "sensor_msgs/msg/PointCloud2",
    "rviz_default_plugins/Pose": "geometry_msgs/msg/PoseStamped",
}


def qos_of(topic):
    reliability, durability = RELIABILITY[topic["Reliability Policy"]], DURABILITY[topic["Durability Policy"]]
    return QoSProfile(depth=topic["Depth"], reliability=reliability, durability=durability)


@pytest.mark.slow
def test_each_display_hears_a_topic_of_the_node(node):
    displays = [display for display in LAYOUT["Displays"] if "Topic" in display]
    assert len(displays) == 6
    for display in displays:
        (publisher,) = node.get_publishers_info_by_topic(f"/{display['Topic']['Value']}")
        qos = qos_of(display["Topic"])
        assert publisher.topic_type == TYPES[display["Class"]]
        assert qos.reliability == publisher.qos_profile.reliability
        assert qos.durability == publisher.qos_profile.durability  # or a late RViz misses the last result
    assert LAYOUT["Global Options"]["Fixed Frame"] == node.session().settings.world_frame


@pytest.mark.slow
def test_the_only_tool_that_publishes_reaches_the_node_and_no_planner(node, peer):
    (tool,) = (tool for tool in LAYOUT["Tools"] if "Topic" in tool)
    topic = tool["Topic"]
    assert (tool["Class"], topic["Value"]) == ("rviz_default_plugins/SetGoal", "camcue/viewpoint_pose")
    assert peer.publisher(PoseStamped, f"/{topic['Value']}", qos_of(topic)).get_subscription_count() == 1


def test_the_window_docks_each_panel_by_its_name():
    state = bytes.fromhex(FILE["Window Geometry"]["QMainWindow State"])
    images = [display for display in LAYOUT["Displays"] if display["Class"].endswith("/Image")]
    for panel in [*FILE["Panels"], *images]:
        assert panel["Name"].encode("utf-16-be") in state


def test_the_markers_explain_a_result():
    views = [View(Keyframe(id=number, **vars(frame)), frame.depth) for number, frame in enumerate(frames())]
    pose, chosen = camera_at((1, 2, 1.2), 0.7), views[2]
    sofa = LandmarkUsed("sofa", 0.9, (1.0, 2.0, 0.4), (2.0, 0.9, 0.8), 0.7)
    evidence = Evidence(0.8, (Alternative(pose, 0.1),), 0.9, "", (), (sofa,), (chosen.keyframe.stamp_ns,), ())
    view = ImaginedView(chosen.image, chosen.intrinsics, pose, chosen.depth > 0)
    result = Result(Query("on the sofa", "Is it near?"), "Yes", 0.75, pose, view, None, evidence)

    clear, *markers = to_markers(to_header("map", 1), result, views).markers
    assert clear.action == clear.DELETEALL
    assert sorted(marker.ns for marker in markers) == sorted(row[0][0] for row in table("ros.md", "RViz"))
    shown = {marker.ns: marker for marker in markers}
    points = {name: np.array([[p.x, p.y, p.z] for p in marker.points]) for name, marker in shown.items()}
    np.testing.assert_allclose(points["remembered frames"][1::4], [each.camera_pose[:3, 3] for each in views])
    np.testing.assert_allclose(points["context frames"][0], chosen.camera_pose[:3, 3])
    apex, corners = points["imagined camera"][0], points["imagined camera"][1:8:2]
    np.testing.assert_allclose(corners.mean(0) - apex, 0.5 * pose[:3, 2], atol=0.01)
    assert shown["answer"].text == "on the sofa\nIs it near?\nYes (75%)"
