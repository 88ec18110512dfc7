"""A robot that swings from side to side as it drives, with a camera whose stamps are late."""

import re
from dataclasses import replace

import numpy as np
import pytest
from support.bags import millimetres
from support.messages import CAMERA, MOUNT, SECOND, START, camera_info, frame_at, look, planar, raw, tf

from camcue_ros.config import Settings, override
from camcue_ros.geometry.poses import angle_between, camera_at, distance_between
from camcue_ros.memory.memory import Memory
from camcue_ros.recordings.sources import read_frames
from camcue_ros.recordings.tum import write_tum
from camcue_ros.sensors.intake import Intake

TICK = SECOND // 50
TAKEN = range(START, START + 8 * SECOND, 20 * TICK)


def base_at(stamp_ns):
    seconds = (stamp_ns - START) / SECOND
    return planar(-1.5 + 0.3 * seconds, 0.5 * np.sin(seconds), 0.1 * seconds + 0.6 * np.sin(2.5 * seconds))


def driven(late, mount=MOUNT, has_depth=True, wobble=0.0, jump=None, **settings):
    """`wobble` is the radians by which each picture's true heading differs from TF's, at random."""
    settings = override(Settings(), {f"input.{name}": value for name, value in settings.items()})
    memory, random, late_ns = Memory(settings.memory), np.random.default_rng(0), round(late * SECOND)
    intake = Intake(settings, memory)
    intake.on_tf(tf("base_link", "eye_optical", mount), static=True)
    intake.on_camera_info(camera_info(CAMERA))
    for now in range(START - SECOND, TAKEN.stop + SECOND, TICK):
        has_jumped = jump is not None and now > START + 2 * SECOND
        intake.on_tf(tf("map", "odom", jump if has_jumped else np.eye(4), now), static=False)
        intake.on_tf(tf("odom", "base_link", base_at(now), now), static=False)
        if now in TAKEN:
            image, depth = look(base_at(now) @ planar(0, 0, random.normal(0, wobble)) @ mount)
            if has_depth:
                intake.on_depth(raw(millimetres(depth), "16UC1", now + late_ns, "eye_optical"))
            intake.on_image(raw(image, "rgb8", now + late_ns, "eye_optical"))
    intake.flush()
    return memory.snapshot().keyframes, " ".join(intake.status().problems)


def assert_posed(keyframes, late, world=None, degrees=1.0):
    assert len(keyframes) >= 10
    for each in keyframes:
        true = (np.eye(4) if world is None else world) @ base_at(each.stamp_ns - round(late * SECOND)) @ MOUNT
        assert np.degrees(angle_between(each.camera_pose, true)) < degrees
        assert distance_between(each.camera_pose, true) < 0.01 * degrees


@pytest.mark.parametrize("late", [0.07, 0.1, 0.25])
def test_a_delay_is_named_and_earlier_and_later_frames_are_corrected(late):
    keyframes, said = driven(late)
    assert_posed(keyframes, late)
    assert float(re.search(r"ms late.*input\.image_delay to ([\d.]+)\.", said)[1]) == pytest.approx(
        late, abs=0.011
    )


def test_a_camera_on_its_side_is_corrected_too():
    assert_posed(driven(0.1, MOUNT @ planar(0, 0, np.pi / 2))[0], 0.1)


def test_a_correction_keeps_what_a_loop_closure_did():
    jump = planar(0.5, -0.3, 0.2)
    assert_posed(driven(0.1, jump=jump, loop_closure="rigid")[0], 0.1, jump)


@pytest.mark.parametrize("wobble", [0, 0.03, 0.1])
def test_true_stamps_are_left_alone_however_poor_the_poses(wobble):
    keyframes, said = driven(0, wobble=wobble)
    assert_posed(keyframes, 0, degrees=1e-3)
    assert not said


@pytest.mark.parametrize("late", [0.1, -0.06, 0.4])
def test_the_setting_corrects_a_camera_without_depth(late):
    keyframes, said = driven(late, has_depth=False, image_delay=late)
    assert_posed(keyframes, late, degrees=1e-3)
    assert not said


def test_the_setting_is_not_second_guessed():
    keyframes, said = driven(0.1, image_delay=0.02)
    assert_posed(keyframes, 0.02, degrees=1e-3)
    assert not said


def test_the_setting_corrects_a_tum_folder(tmp_path):
    frames = [frame_at(camera_at((0, 0, 1), 0.1 * n), START + n * SECOND // 10) for n in range(4)]
    write_tum(tmp_path, [replace(frame, depth=None) for frame in frames])
    read = read_frames(tmp_path, override(Settings(), {"input.image_delay": 0.1}))
    for got, earlier in zip(read, frames[:-1], strict=True):
        np.testing.assert_allclose(got.camera_pose, earlier.camera_pose, atol=1e-9)
