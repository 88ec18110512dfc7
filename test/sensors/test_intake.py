"""What cannot be recovered gets a message with its cause, and nothing else is lost."""

import re
import weakref
from dataclasses import replace

import numpy as np
import pytest
from support.messages import MOUNT, SECOND, START, camera_info, look, planar, raw, tf

from camcue_ros.config import Settings, override
from camcue_ros.geometry.poses import camera_at, to_target_pose
from camcue_ros.memory.memory import Memory
from camcue_ros.sensors.camera import CameraTopics
from camcue_ros.sensors.intake import Intake

IMAGE, DEPTH = look(MOUNT)
TICK = SECOND // 10


def make(mount=MOUNT, frame="eye", info=True, **settings):
    settings = override(Settings(), {name.replace("__", "."): value for name, value in settings.items()})
    memory = Memory(settings.memory)
    intake = Intake(settings, memory)
    if mount is not None:
        intake.on_tf(tf("base_link", frame, mount), static=True)
    if info:
        intake.on_camera_info(camera_info())
    return intake, memory


def drive(intake, ticks=range(12), parent="map", frame="eye", tf_clock=0, depth=None):
    for tick in ticks:
        stamp_ns = START + tick * TICK
        if parent:
            intake.on_tf(tf(parent, "base_link", planar(0.2 * tick, 0, 0), stamp_ns + tf_clock), static=False)
        if depth:
            intake.on_depth(depth(stamp_ns))
        intake.on_image(raw(IMAGE, "rgb8", stamp_ns, frame))


@pytest.mark.parametrize(
    ("setup", "driving", "words", "reason"),
    [
        ({"mount": None}, {"parent": None}, "No TF has arrived.*namespace", "TF link missing"),
        ({"mount": None}, {}, "'eye' is not in TF.*/tf_static.*are: base_link, map", "TF link missing"),
        ({}, {"parent": "odom"}, "'map' is not in TF.*set world_frame to 'odom'", "TF link missing"),
        ({}, {"tf_clock": 1_700_000_000 * SECOND}, "different clocks.*use_sim_time", "clocks differ"),
        (
            {},
            {"tf_clock": -3 * SECOND},
            r"'map' to 'base_link' is [\d.]+ s behind.*tf_timeout",
            "TF too late",
        ),
        ({}, {"frame": ""}, "no frame_id", "no frame_id"),
        ({"info": False}, {}, "No CameraInfo has arrived on /cam/info", "no calibration"),
    ],
)
def test_problems_name_their_cause(setup, driving, words, reason):
    intake, memory = make(**setup)
    intake.name_topics(CameraTopics("/cam/image", "/cam/info"))
    for ticks in (range(1), range(1, 12)):  # from the first image on
        drive(intake, ticks, **driving)
        (problem,) = intake.status().problems
        assert re.search(words, problem)
    intake.flush()
    assert intake.status().counts == {"received": 12, "kept": 0, f"dropped: {reason}": 12}
    assert len(memory) == 0


def test_a_missing_link_is_named_until_it_comes():
    intake, memory = make()
    intake.on_tf(tf("map", "odom", np.eye(4)), static=True)
    drive(intake, range(3), parent=None)
    assert "from the tree of 'map' to 'base_link' is missing" in intake.status().problems[0]
    for tick in (0, 2):
        intake.on_tf(tf("odom", "base_link", planar(0.2 * tick, 0, 0), START + tick * TICK), static=False)
    assert len(memory) == 3 and intake.status().problems == []
    np.testing.assert_allclose(intake.lookup("map", "eye"), planar(0.4, 0, 0) @ MOUNT, atol=1e-12)


def test_an_image_from_before_tf_does_not_hold_up_the_next():
    intake, memory = make()
    drive(intake, [0], parent=None)
    drive(intake, [1])
    assert len(memory) == 1 and intake.status().counts["dropped: older than TF"] == 1


def test_tf_that_stops_is_reported():
    intake, _ = make()
    drive(intake, range(3))
    drive(intake, range(3, 5), parent=None)
    assert intake.status().problems == []
    drive(intake, range(5, 12), parent=None)
    assert "behind the image" in intake.status().problems[0]


def test_a_corrupt_image_is_counted_and_its_place_stays_open():
    intake, memory = make()
    intake.on_tf(tf("map", "base_link", np.eye(4)), static=True)
    good = raw(IMAGE, "rgb8")
    intake.on_image(replace(good, data=good.data[:100]))
    assert intake.status().counts["dropped: unusable image"] == 1
    assert "100 bytes" in intake.status().problems[0]
    for _ in range(100):
        intake.on_image(good)
    assert len(memory) == 1 and intake.status().problems == []


@pytest.mark.parametrize(
    ("depth", "words"),
    [
        (lambda stamp: raw(DEPTH, "32FC1", stamp, "range"), "its CameraInfo has not arrived"),
        (lambda stamp: raw(DEPTH, "32FC1", stamp, "unknown"), "'unknown' is not in TF"),
        (lambda stamp: raw(DEPTH[:40], "32FC1", stamp), "Depth is 96x40 and colour 96x72"),
        (lambda stamp: raw(IMAGE, "rgb8", stamp), "16UC1 or 32FC1"),
        (lambda stamp: raw(DEPTH, "32FC1", stamp + 99 * SECOND), "same clock"),
        (lambda stamp: raw(DEPTH, "32FC1", stamp - 99 * SECOND), "same clock"),
    ],
)
def test_unusable_depth_leaves_the_colour(depth, words):
    intake, memory = make()
    intake.on_tf(tf("eye", "range", planar(0.05, 0, 0)), static=True)
    drive(intake, depth=depth)
    intake.flush()
    assert [keyframe.depth for keyframe in memory.snapshot().keyframes] == [None] * 12
    assert words in intake.status().problems[0]


def test_known_views_are_neither_decoded_nor_held():
    class Tripwire:
        def __init__(self, stamp_ns):
            self.header = raw(IMAGE, "rgb8", stamp_ns).header

    intake, _ = make()
    intake.on_tf(tf("map", "base_link", np.eye(4)), static=True)
    drive(intake, [0], parent=None)
    held = weakref.WeakSet()
    for tick in range(1, 19):
        for hear in (intake.on_depth, intake.on_image):
            held.add(message := Tripwire(START + (tick + 1) * TICK))
            hear(message)
    assert intake.status().counts["skipped: view already known"] == 18
    assert len(held) <= 3


@pytest.mark.parametrize("pitch", [-1.2, -0.3, 0.0, 0.5, 1.1])
@pytest.mark.parametrize("is_body", [False, True])
def test_axes_are_told_by_geometry(is_body, pitch):
    mount = camera_at((0, 0, 1), 0.7, pitch)
    intake, memory = make(to_target_pose(mount) if is_body else mount)
    drive(intake, [0])
    np.testing.assert_allclose(memory.snapshot().camera_pose, mount, atol=1e-12)


def test_a_misnamed_frame_is_reported_and_a_setting_decides():
    intake, _ = make(to_target_pose(MOUNT), "eye_optical")
    drive(intake, [0], frame="eye_optical")
    assert "input.camera_axes" in intake.status().problems[0]
    intake, memory = make(to_target_pose(MOUNT), "eye_optical", input__camera_axes="body")
    drive(intake, [0], frame="eye_optical")
    assert intake.status().problems == []
    np.testing.assert_allclose(memory.snapshot().camera_pose, MOUNT, atol=1e-12)


def test_one_cameras_fault_does_not_stop_another():
    intake, memory = make()
    for tick in range(3):
        intake.on_image(raw(IMAGE, "rgb8", START + tick * TICK), camera="rear")
        drive(intake, [tick])
    assert len(memory) == 3 and "'rear'" in intake.status().problems[0]
    intake.on_camera_info(camera_info(), camera="rear")
    assert [keyframe.camera for keyframe in memory.snapshot().keyframes] == ["camera"] * 3 + ["rear"] * 3


def test_the_first_camera_that_works_stands_for_the_robot():
    intake, memory = make()
    rear = camera_at((-0.2, 0, 0.5), np.pi)
    intake.on_tf(tf("base_link", "rear", rear), static=True)
    intake.on_camera_info(camera_info(), camera="rear")
    for tick, front_frame, expected in [(0, "eye", MOUNT), (1, "eye", MOUNT), (100, None, rear)]:
        stamp_ns = START + tick * TICK
        intake.on_tf(tf("map", "base_link", planar(tick, 0, 0), stamp_ns), static=False)
        if front_frame:
            intake.on_image(raw(IMAGE, "rgb8", stamp_ns, front_frame))
        intake.on_image(raw(IMAGE, "rgb8", stamp_ns, "rear"), camera="rear")
        assert memory.snapshot().mount == pytest.approx(expected)
        assert memory.snapshot().camera_pose == pytest.approx(planar(tick, 0, 0) @ expected)


def test_an_unforeseen_failure_costs_only_its_own_image(monkeypatch):
    intake, memory = make()
    judge = memory.judge
    monkeypatch.setattr(memory, "judge", lambda frame: 1 / 0 if frame.stamp_ns == START else judge(frame))
    with pytest.raises(ZeroDivisionError):
        drive(intake, [0])
    drive(intake, [1, 2])
    assert len(memory) == 2
