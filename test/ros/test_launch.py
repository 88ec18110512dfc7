"""The launch file, the presets and the RViz layout."""

import runpy
from pathlib import Path

import pytest
import yaml
from sensor_msgs.msg import CameraInfo
from support.ros import running_node

from camcue_ros.config import Settings, override

ROOT = Path(__file__).parents[2]
PRESETS = {path.stem: path for path in (ROOT / "config/cameras").glob("*.yaml")}


@pytest.mark.slow
@pytest.mark.usefixtures("script")
@pytest.mark.parametrize(
    ("camera", "beside_colour", "beside_depth"),
    [
        ("realsense", "/camera/camera/color", "/camera/camera/depth"),
        ("zed", "/zed/zed_node/rgb/color/rect", "/zed/zed_node/depth"),
        ("oak", "/oak/rgb", "/oak/stereo"),
        ("orbbec", "/camera/color", "/camera/depth"),
        ("turtlebot4", "/oakd/rgb/preview", "/oakd/rgb/preview"),
        ("gazebo", "/rgbd_camera", "/rgbd_camera"),
    ],
)
def test_a_preset_finds_its_drivers_calibrations(peer, camera, beside_colour, beside_depth):
    with running_node({}, "--params-file", str(PRESETS[camera])):
        for folder in {beside_colour, beside_depth}:
            assert peer.publisher(CameraInfo, f"{folder}/camera_info").get_subscription_count() == 1


@pytest.mark.slow
@pytest.mark.usefixtures("script")
def test_the_shipped_parameter_file_holds_the_nodes_defaults():
    with running_node({}, "--params-file", str(ROOT / "config/camcue.yaml")) as node:
        assert node.session().settings == Settings()


@pytest.mark.slow
def test_rviz_shows_the_nodes_topics_and_sends_no_robot_anywhere(node):
    layout = yaml.safe_load((ROOT / "config/camcue.rviz").read_text())["Visualization Manager"]
    for topic in (display["Topic"] for display in layout["Displays"] if "Topic" in display):
        (publisher,) = node.get_publishers_info_by_topic(f"/{topic['Value']}")
        assert publisher.qos_profile.durability.name == topic["Durability Policy"].upper().replace(" ", "_")
    assert [tool["Topic"]["Value"] for tool in layout["Tools"] if "Topic" in tool] == [
        "camcue/viewpoint_pose"
    ]
    assert node.count_subscribers("/camcue/viewpoint_pose") == 1


def test_launch_arguments_change_only_what_is_given():
    pytest.importorskip("launch_ros", reason="ROS 2's launch has no wheel")
    launch_file = runpy.run_path(str(ROOT / "launch/camcue.launch.py"))
    defaults = {argument.name: argument.default_value[0].text for argument in launch_file["ARGUMENTS"]}
    overrides = launch_file["parameter_overrides"]
    assert overrides(defaults) == {}
    assert launch_file["CAMERAS"] == sorted(PRESETS)

    given = overrides(defaults | {"camera": "gazebo", "depth": "none", "world_frame": "odom"})
    assert given.pop("use_sim_time") is True
    settings = override(Settings(), given)
    assert (settings.input.image_topics, settings.input.depth_topics) == (("/rgbd_camera/image",), ("none",))
    assert settings.world_frame == "odom"
    assert overrides(defaults | {"image": "/a, /b"}) == {"input.image_topics": ["/a", "/b"]}
