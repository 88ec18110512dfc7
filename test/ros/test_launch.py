"""The launch file and the presets."""

import os
import runpy
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from sensor_msgs.msg import CameraInfo
from support.manual import table
from support.ros import PATIENCE, frames, running_node

from camcue_ros.config import Settings, override
from camcue_ros.ros.player import play
from camcue_ros.ros.replies import STILL_INDEXING

ROOT = Path(__file__).parents[2]
PRESETS = {path.stem: path for path in (ROOT / "config/cameras").glob("*.yaml")}


@pytest.mark.slow
@pytest.mark.usefixtures("script")
@pytest.mark.parametrize(
    ("camera", "beside_colour", "beside_depth"),
    [
        ("realsense", "/camera/camera/color", "/camera/camera/depth"),
        ("realsense_d405", "/camera/camera/color", "/camera/camera/depth"),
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


@pytest.fixture
def launch_file():
    pytest.importorskip("launch_ros", reason="ROS 2's launch has no wheel")
    return runpy.run_path(str(ROOT / "launch/camcue.launch.py"))


def test_launch_arguments_change_only_what_is_given(launch_file):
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


def test_a_later_include_keeps_its_own_defaults(launch_file):
    from launch.actions import DeclareLaunchArgument, OpaqueFunction

    from launch import LaunchDescription, LaunchService

    seen, generate = [], launch_file["generate_launch_description"]

    def look(context):
        seen.append(dict(context.launch_configurations))

    generate.__globals__["processes"] = look
    theirs = {"params_file": "nav2.yaml", "use_sim_time": "false", "camera": "front"}
    later = [DeclareLaunchArgument(name, default_value=value) for name, value in theirs.items()]
    service = LaunchService()
    service.include_launch_description(LaunchDescription([generate(), *later, OpaqueFunction(function=look)]))
    assert service.run() == 0
    assert seen[0]["params_file"].endswith("camcue.yaml")
    assert seen[1] == theirs
    assert generate().get_launch_arguments() == launch_file["ARGUMENTS"]  # for --show-args


def test_rviz_can_follow_a_parameter_file(launch_file, tmp_path):
    (tmp_path / "robot.yaml").write_text(
        "/**: {ros__parameters: {world_frame: map, input: {tf_topic: tf}}}\n"
        "camcue: {ros__parameters: {world_frame: odom}}\n"
        "amcl: {ros__parameters: {world_frame: other}}\n"
    )
    found = launch_file["file_parameters"](tmp_path / "robot.yaml")
    assert found == {"world_frame": "odom", "input.tf_topic": "tf"}


def test_the_manual_lists_the_launch_arguments(launch_file):
    listed = {name: row for row in table("ros.md", "Launch arguments") for name in row[0]}
    assert listed.keys() == {argument.name for argument in launch_file["ARGUMENTS"]}
    assert set(listed["camera"][1]) == PRESETS.keys()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ros2"), reason="the ros2 tool has no wheel")
def test_ros2_launches_the_node_calls_it_and_stops_it(tmp_path):
    request = "{viewpoint: 'from where you are'}"
    call = ["ros2", "service", "call", "/robot/camcue/query", "camcue_ros/srv/Query", request]
    command = ["ros2", "launch", "camcue_ros", "camcue.launch.py", "namespace:=robot", "world_frame:=odom"]
    with (tmp_path / "log").open("w") as log:
        launch = subprocess.Popen(command, stdout=log, stderr=log, cwd=tmp_path, start_new_session=True)
    try:
        play(frames()[:3], node="/robot/camcue", world_frame="odom", timeout=PATIENCE)
        reply = STILL_INDEXING
        while STILL_INDEXING in reply:  # the first run downloads the models
            reply = subprocess.check_output(call, text=True, timeout=10 * PATIENCE)
        assert "error_code=0," in reply
        assert "frame_id='odom'" in reply
        os.killpg(launch.pid, signal.SIGINT)  # as a terminal does
        assert launch.wait(PATIENCE) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(launch.pid, signal.SIGKILL)
    assert "process has finished cleanly" in (tmp_path / "log").read_text()
