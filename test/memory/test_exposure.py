from dataclasses import replace

import numpy as np
import pytest
from support.bags import Robot, write_bag
from support.messages import SECOND, START, frame_at, look, raw

from camcue_ros.config import Settings
from camcue_ros.errors import RecordingError
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.memory import Memory, Verdict
from camcue_ros.recordings.sources import remember
from camcue_ros.recordings.tum import write_tum

LIT = [frame_at(camera_at((0, 0, 1), 0.5 * n), START + n * SECOND) for n in range(10)]


def dimmed(frame, share):
    return replace(frame, image=np.rint(frame.image * share).astype(np.uint8))


def kept(frames):
    memory = Memory(Settings().memory)
    for frame in frames:
        memory.add(frame)
    return memory.snapshot().keyframes


def assert_untouched(keyframes, frames):
    for keyframe, frame in zip(keyframes, frames, strict=True):
        assert np.array_equal(keyframe.image, frame.image)


def assert_brightened(keyframes, frames):
    for keyframe, frame in zip(keyframes, frames, strict=True):
        gains = keyframe.image.mean((0, 1)) / frame.image.mean((0, 1))
        assert gains.min() > 0.75 and gains.max() < 1.1 and np.ptp(gains) < 0.02


@pytest.mark.parametrize("share", [1, 0.5, 0.35])
def test_frames_with_enough_light_keep_their_pixels(share):
    frames = [dimmed(frame, share) for frame in LIT]
    assert_untouched(kept(frames), frames)


@pytest.mark.parametrize("share", [0.1, 0.15, 0.25])
def test_dark_frames_are_brightened_with_their_hues(share):
    assert_brightened(kept(dimmed(frame, share) for frame in LIT), LIT)


@pytest.mark.parametrize("share", [0.02, 0.15])
def test_a_dark_thing_that_passes_stays_dark(share):
    frames = [*LIT[:4], *(dimmed(frame, share) for frame in LIT[4:6]), *LIT[6:]]
    assert_untouched(kept(frames), frames)


def test_a_dark_room_after_a_lit_one_is_brightened_and_the_next_lit_one_is_not():
    keyframes = kept([*LIT[:4], *(dimmed(frame, 0.15) for frame in LIT[4:9]), LIT[9]])
    assert_brightened(keyframes[6:9], LIT[6:9])
    assert_untouched(keyframes[9:], LIT[9:])


def test_each_camera_has_its_own_exposure():
    pairs = [(frame, replace(dimmed(frame, 0.15), camera="rear")) for frame in LIT]
    keyframes = kept(frame for pair in pairs for frame in pair)
    assert_untouched(keyframes[::2], LIT)
    assert_brightened(keyframes[1::2], LIT)


@pytest.mark.parametrize("share", [0.02, 0.15])
def test_lit_views_outlast_the_night(share):
    night = [replace(dimmed(frame, share), stamp_ns=frame.stamp_ns + 100 * SECOND) for frame in LIT]
    assert_untouched(kept(LIT + night), LIT)


def test_a_lamp_in_a_black_room_is_not_light_enough():
    image = dimmed(LIT[0], 0.03).image
    image[:10, :10] = 255
    assert Memory(Settings().memory).judge(replace(LIT[0], image=image)) is Verdict.DARK


def test_a_folder_says_how_much_of_it_is_too_dark(tmp_path, caplog):
    black = [dimmed(frame, 0.03) for frame in LIT]
    write_tum(tmp_path / "night", black)
    with pytest.raises(RecordingError, match=r"10 of 10 .* too dark.*exposure"):
        remember(tmp_path / "night", Settings())
    write_tum(tmp_path / "dawn", black[:4] + LIT[4:])
    assert len(remember(tmp_path / "dawn", Settings())) == 6 and "4 of 10" in caplog.text


def test_a_bag_that_is_too_dark_says_so(tmp_path):
    robot = Robot(image=lambda pose, stamp, frame: raw(look(pose)[0] // 30, "rgb8", stamp, frame))
    with pytest.raises(RecordingError, match=r"image_raw are too dark.*exposure"):
        remember(write_bag(tmp_path / "bag", robot.events()), Settings())
