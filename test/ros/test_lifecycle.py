"""States, parameters, and memory that lasts."""

import threading

import numpy as np
import pytest
from camcue_ros.srv import NamedMemory, Query
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, PointCloud2
from std_srvs.srv import Trigger
from support.messages import planar
from support.ros import frames, pose_request, running_node
from support.visits import first_visit, in_map, second_visit

from camcue_ros.config import Settings, entries, override
from camcue_ros.errors import ErrorCode
from camcue_ros.memory import saved_file
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import read_keyframes
from camcue_ros.ros import archive
from camcue_ros.ros.player import play
from camcue_ros.ros.qos import latched

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("script")]


def set_parameter(peer, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return peer.call(SetParameters, "set_parameters", request).results[0]


def memory_service(peer, verb, name):
    return peer.call(NamedMemory, f"{verb}_memory", NamedMemory.Request(name=name))


def test_deactivating_keeps_the_memory_and_cleaning_up_frees_everything(node, peer, script):
    camera = peer.publisher(Image, "/image")
    script.gate.clear()
    waiting = peer.send(Query, "query", pose_request())
    peer.wait(script.entered.is_set)
    peer.transition("deactivate")
    assert peer.result(waiting).error_code == ErrorCode.CANCELLED
    script.gate.set()
    refused = peer.query(pose_request())
    assert refused.error_code == ErrorCode.BUSY
    assert "ros2 lifecycle set /camcue activate" in refused.error_msg
    peer.wait(lambda: not camera.get_subscription_count())

    peer.transition("activate")
    assert peer.query(pose_request()).error_code == ErrorCode.NONE
    assert not script.closed.is_set()

    peer.transition("deactivate", "cleanup")
    peer.wait(script.closed.is_set)
    peer.transition("configure", "activate")
    assert peer.query(pose_request()).error_code == ErrorCode.NO_FRAMES
    peer.wait(camera.get_subscription_count)
    peer.transition("shutdown")


def test_a_destroyed_node_leaves_none_of_its_services_behind(peer):
    def services():
        return [name for name, _ in peer.node.get_service_names_and_types() if name.startswith("/camcue/")]

    with running_node() as node:
        peer.wait(lambda: "/camcue/change_state" in services())
    peer.wait(lambda: not services())
    assert node is not None  # still held, so the garbage collector played no part


def test_every_setting_is_a_described_and_checked_parameter(peer, capfd):
    given = {"node.autostart": False, "navigation.robot_radius": 1, "world_farme": "odom"}
    with running_node(given) as node:
        assert "Did you mean 'world_frame'?" in capfd.readouterr().err
        known = list(entries(Settings()))
        request = DescribeParameters.Request(names=[entry.name for entry in known])
        descriptors = peer.call(DescribeParameters, "describe_parameters", request).descriptors
        for entry, descriptor in zip(known, descriptors, strict=True):
            ranges = [*descriptor.floating_point_range, *descriptor.integer_range]
            assert descriptor.description == entry.doc
            assert [(r.from_value, r.to_value) for r in ranges] == ([entry.within] if entry.within else [])

        assert not set_parameter(peer, "node.queue_size", -1).successful
        assert "reprojection" in set_parameter(peer, "synthesis.method", "magic").reason
        assert set_parameter(peer, "world_frame", "odom").successful
        assert set_parameter(peer, "input.image_topics", ["/eye/image"]).successful
        peer.transition("configure")
        settings = node.session().settings
        assert (settings.world_frame, settings.navigation.robot_radius) == ("odom", 1.0)
        assert settings.input.image_topics == ("/eye/image",)
        assert "clean up" in set_parameter(peer, "world_frame", "map").reason


def test_a_memory_is_saved_cleared_and_loaded_by_name(node, peer, tmp_path):
    clouds = peer.listen(PointCloud2, "cloud", latched(10))
    peer.wait(lambda: clouds)
    saved = memory_service(peer, "save", "kitchen")
    assert (saved.success, saved.keyframes) == (True, len(frames()))
    for name in ("../kitchen", str(tmp_path / "other"), ""):
        assert not memory_service(peer, "save", name).success
        assert not memory_service(peer, "load", name).success

    assert peer.call(Trigger, "clear_memory", Trigger.Request()).success
    assert peer.query(pose_request()).error_code == ErrorCode.NO_FRAMES
    peer.wait(lambda: clouds[-1].width == 0)
    assert "empty" in memory_service(peer, "save", "kitchen").message
    assert "kitchen" in memory_service(peer, "load", "kitchn").message

    assert memory_service(peer, "load", "kitchen").keyframes == len(frames())
    assert peer.query(pose_request()).error_code == ErrorCode.NONE
    assert [path.name for path in tmp_path.iterdir()] == ["kitchen.camcue"]


def test_autosave_carries_on_after_a_restart(peer, tmp_path):
    parameters, file = (
        {"node.autosave": "home", "node.memory_folder": str(tmp_path)},
        tmp_path / "home.camcue",
    )
    with running_node(parameters | {"node.autosave_period": 0.1}):
        play(frames()[:3])
        peer.wait(lambda: file.exists() and len(read_keyframes(file)) == 3)
    with running_node(parameters):
        play(frames()[5:7])
        peer.status(lambda _, values: values["keyframes"] == "5")
    assert len(read_keyframes(file)) == 5  # saved on the way out


def test_autosave_keeps_what_was_indexed_after_the_last_new_frame(tmp_path):
    settings = override(Settings(), {"node.autosave": "home", "node.memory_folder": str(tmp_path)})
    memory = Memory(settings.memory)
    saver = archive.Archive(settings, memory)
    saver.restore()
    memory.restore(frames()[:2])
    saver.autosave()
    memory.snapshot().keyframes[0].attachments["detector"] = {"scores": np.ones(3)}
    saver.autosave()
    assert "detector" in read_keyframes(tmp_path / "home.camcue")[0].attachments


@pytest.mark.parametrize("fault", ["damaged", "another frame"])
def test_autosave_leaves_alone_a_file_that_it_cannot_use(node, peer, tmp_path, fault):
    assert memory_service(peer, "save", "home").success
    file = tmp_path / "home.camcue"
    if fault == "damaged":
        file.write_bytes(file.read_bytes()[:-100])
    before = file.read_bytes()
    world_frame = "map" if fault == "damaged" else "world"
    peer.transition("deactivate", "cleanup")
    for name, value in {
        "node.autosave": "home",
        "node.autosave_period": 0.1,
        "world_frame": world_frame,
    }.items():
        assert set_parameter(peer, name, value).successful
    peer.transition("configure", "activate")
    play(frames()[:2], world_frame=world_frame)
    status, _ = peer.status(lambda _, values: values["keyframes"] == "2")
    assert "was not loaded" in status.message
    peer.status()
    assert file.read_bytes() == before


def test_queries_are_answered_during_an_autosave(peer, tmp_path, monkeypatch):
    saving, done = threading.Event(), threading.Event()
    monkeypatch.setattr(saved_file, "write_keyframes", lambda *_: (saving.set(), done.wait()))
    parameters = {"node.autosave": "home", "node.autosave_period": 0.1, "node.memory_folder": str(tmp_path)}
    with running_node(parameters) as node:
        try:
            peer.wait(lambda: node.session().archive.restored)
            node.session().memory.restore(frames())
            peer.wait(saving.is_set)
            assert peer.query(pose_request()).error_code == ErrorCode.NONE
        finally:
            done.set()


def test_a_load_in_another_map_is_not_mixed_with_new_frames(node, peer):
    node.session().memory.restore(first_visit())
    assert memory_service(peer, "save", "home").success and memory_service(peer, "load", "home").success
    play(in_map(planar(2, -1, 1.2), second_visit()))
    count = str(len(second_visit()))
    peer.status(lambda message, values: "new origin" in message and values["keyframes"] == count)
