"""However a robot says it, live or in a bag, the same room is remembered."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.bags import COUNT, PERIOD, Robot, camera_pose_at, millimetres, write_bag
from support.messages import (
    CAMERA,
    MOUNT,
    START,
    bayer,
    camera_info,
    compressed,
    compressed_depth,
    distorted_rays,
    look,
    raw,
    yuv,
)

from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import OPTICAL_TO_BODY, camera_at, invert, to_target_pose
from camcue_ros.memory.memory import Memory
from camcue_ros.query import Query
from camcue_ros.recordings.sources import remember
from camcue_ros.sensors.camera import CameraTopics
from camcue_ros.sensors.intake import Intake

STAMPS = range(START, START + COUNT * PERIOD, PERIOD)
DEPTH_CAMERA = Intrinsics.from_field_of_view(80, 60, np.radians(85))
DEPTH_MOUNT = camera_at((0.1, 0.05, 1.02), 0.02, -0.21)
LENS = (-0.12, 0.03, 0.002, -0.003, 0.0)


def colour(encode):
    return lambda pose, stamp, frame: encode(look(pose)[0], stamp, frame)


def depth(encode):
    return lambda pose, stamp, frame: encode(look(pose)[1], stamp, frame)


def info(camera=CAMERA, **changes):
    return lambda stamp, frame: replace(camera_info(camera, stamp, frame), **changes)


def lens(model, d):
    def seen(pose):
        return look(pose, distorted_rays(CAMERA, model, d))

    return Robot(
        image=lambda pose, *header: raw(seen(pose)[0], "rgb8", *header),
        depth=lambda pose, *header: raw(seen(pose)[1], "32FC1", *header),
        info=lambda *header: camera_info(CAMERA, *header, model, d),
    )


def separate_depth(frame_mount):
    def measure(pose, stamp, frame):
        measured = look(pose @ invert(MOUNT) @ DEPTH_MOUNT, DEPTH_CAMERA.directions())[1]
        return raw(millimetres(measured), "16UC1", stamp, "range")

    return Robot(
        depth=measure,
        depth_info=lambda stamp, frame: camera_info(DEPTH_CAMERA, stamp, "range"),
        links=(("base_link", "eye", MOUNT), ("base_link", "range", frame_mount)),
    )


def windowed(stamp, frame):
    sensor = CAMERA.resized(192, 144).cropped(-20, -10, 256, 192)
    message = replace(camera_info(sensor, stamp, frame), binning_x=2, binning_y=2)
    return replace(message, roi=replace(message.roi, x_offset=20, y_offset=10, width=192, height=144))


DIALECTS = {
    "clean": Robot(),
    "bgra, padded": Robot(
        image=colour(lambda i, *h: raw(cv2.cvtColor(i, cv2.COLOR_RGB2BGRA), "bgra8", *h, padding=12))
    ),
    "bayer": Robot(image=colour(lambda i, *h: raw(bayer(i, "grbg"), "bayer_grbg8", *h))),
    "yuv": Robot(image=colour(lambda i, *h: raw(yuv(i, "yuyv"), "yuv422_yuy2", *h))),
    "big-endian": Robot(
        image=colour(lambda i, *h: raw(i.astype(np.uint16) * 257, "rgb16", *h, big_endian=True)),
        depth=depth(lambda d, *h: raw(millimetres(d), "16UC1", *h, padding=3, big_endian=True)),
    ),
    "compressed": Robot(
        image=colour(lambda i, *h: compressed(i[..., ::-1], "rgb8; jpeg compressed bgr8", *h)),
        depth=depth(compressed_depth),
        image_topic="/camera/color/image_raw/compressed",
        depth_topic="/camera/depth/image_raw/compressedDepth",
    ),
    "float metres": Robot(depth=depth(lambda d, *h: raw(d, "32FC1", *h))),
    "float millimetres": Robot(depth=depth(lambda d, *h: raw(d * 1000, "32FC1", *h))),
    "half-size depth": Robot(
        depth=lambda pose, *h: raw(look(pose, CAMERA.with_width(48).directions())[1], "32FC1", *h)
    ),
    "depth in its own frame": separate_depth(DEPTH_MOUNT),
    "depth in its own x-forward frame": separate_depth(DEPTH_MOUNT @ OPTICAL_TO_BODY.T),
    "late depth": Robot(depth_delay=0.45),
    "depth stamped a little early": Robot(depth_offset=-0.004),
    "depth from another moment": Robot(depth_offset=0.06),
    "plumb_bob": lens("plumb_bob", LENS),
    "rational_polynomial": lens("rational_polynomial", (0.5, -0.1, 0.001, 0.002, 0.01, 0.4, -0.05, 0.02)),
    "equidistant": lens("equidistant", (0.05, -0.02, 0.01, 0.0)),
    "already rectified": Robot(
        image_topic="/camera/color/image_rect_color",
        info=lambda *h: camera_info(replace(CAMERA, fx=80, cx=44), *h, d=LENS, rectified=CAMERA),
    ),
    "zero K": Robot(info=info(k=np.zeros(9))),
    "calibration of another resolution": Robot(info=info(CAMERA.resized(640, 480))),
    "binning and ROI": Robot(info=windowed),
    "CameraInfo with a fixed stamp": Robot(info=lambda stamp, frame: camera_info(CAMERA, 0, frame)),
    "x-forward frame": Robot(links=(("base_link", "eye", to_target_pose(MOUNT)),)),
    "leading slashes": Robot(frame="/eye", links=(("/base_link", "/eye", MOUNT),)),
    "late TF": Robot(tf_delay=0.4),
    "map published once": Robot(odom_stamps=(START - PERIOD,)),
    "future-dated map": Robot(odom_ahead=1.0),
    "namespaced": Robot(
        tf_topic="/r1/tf", image_topic="/r1/oak/rgb/image_raw", depth_topic="/r1/oak/stereo/raw"
    ),
    "zero stamps": Robot(
        image=colour(lambda i, stamp, frame: raw(i, "rgb8", 0, frame)),
        depth=depth(lambda d, stamp, frame: raw(d, "32FC1", 0, frame)),
        tf_stamps=tuple(STAMPS),
    ),
}


def hear(robot, settings=None, loops=1):
    """As the node does it: no message is known before it arrives."""
    settings = settings or Settings()
    memory = Memory(settings.memory)
    intake = Intake(settings, memory)
    intake.name_topics(CameraTopics(image=robot.image_topic, depth=robot.depth_topic))
    for _, topic, message in robot.events() * loops:
        if topic.startswith(robot.tf_topic):
            intake.on_tf(message, static=topic.endswith("static"))
        elif topic.endswith("camera_info"):
            is_colour = robot.image_topic.startswith(topic.removesuffix("camera_info"))
            (intake.on_camera_info if is_colour else intake.on_depth_info)(message)
        else:
            (intake.on_image if topic == robot.image_topic else intake.on_depth)(message)
    intake.flush()
    return memory, intake.status()


def assert_is_the_room(memory, coverage=0.9):
    keyframes = sorted(memory.snapshot().keyframes, key=lambda keyframe: keyframe.stamp_ns)
    assert [keyframe.stamp_ns for keyframe in keyframes] == list(STAMPS)
    for keyframe in keyframes:
        np.testing.assert_allclose(keyframe.camera_pose, camera_pose_at(keyframe.stamp_ns), atol=1e-9)
        np.testing.assert_allclose(keyframe.mount, MOUNT, atol=1e-9)
        image, true_depth = look(keyframe.camera_pose, keyframe.intrinsics.directions())
        known = keyframe.depth > 0
        assert np.abs(keyframe.image - image.astype(float)).mean() < 2.5
        assert known.mean() > coverage
        assert np.abs(keyframe.depth / true_depth - 1)[known].mean() < 0.012


@pytest.mark.slow
@pytest.mark.parametrize("dialect", DIALECTS)
def test_live(dialect):
    memory, status = hear(DIALECTS[dialect])
    assert_is_the_room(memory)
    assert status.counts["received"] == status.counts["kept"] == COUNT
    assert [problem for problem in status.problems if "no stamp" not in problem] == []
    assert bool(status.problems) == (dialect == "zero stamps")


@pytest.fixture(scope="module")
def view_of():
    from camcue_ros.pipeline import Pipeline

    def view(memory):
        query = Query(camera_pose=camera_at((0.0, 0.0, 1.1), 1.4, -0.2))
        settings = override(Settings(), {"camera.field_of_view": 60, "synthesis.method": "reprojection"})
        return Pipeline(settings, memory).ask(query).view.image.astype(float)

    clean_view = view(hear(Robot())[0])
    misread = Robot(info=info(replace(CAMERA, fx=CAMERA.fx * 1.15, fy=CAMERA.fy * 1.15)))
    assert np.abs(view(hear(misread)[0]) - clean_view).mean() > 3  # so that a wrong reading would show
    return view, clean_view


@pytest.mark.slow
@pytest.mark.parametrize("dialect", DIALECTS)
def test_bag_gives_the_same_keyframes_and_view(dialect, view_of, tmp_path):
    memory = remember(write_bag(tmp_path / "bag", DIALECTS[dialect].events()), Settings())
    assert_is_the_room(memory)
    view, clean_view = view_of
    assert np.abs(view(memory) - clean_view).mean() < 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        *(("sqlite3", mode) for mode in (None, "FILE", "MESSAGE")),
        *(("mcap", mode) for mode in ("FILE", "MESSAGE", "STORAGE")),
        *(("ros1", mode) for mode in (None, "BZ2", "LZ4")),
    ],
)
def test_storage(storage, compression, tmp_path):
    bag = write_bag(tmp_path / "drive.bag", Robot().events(), storage, compression)
    assert_is_the_room(remember(bag, Settings()))


@pytest.mark.slow
@pytest.mark.parametrize(("storage", "suffix"), [("mcap", ".mcap"), ("sqlite3", ".db3"), ("ros1", ".bag")])
def test_split_bag_and_bare_file(storage, suffix, tmp_path):
    def write_file(name, events):
        bag = write_bag(tmp_path / f"whole{name.stem}", events, storage)
        name.parent.mkdir(exist_ok=True)
        return (bag if bag.is_file() else next(bag.glob(f"*{suffix}"))).rename(name)

    events = Robot().events()
    assert_is_the_room(remember(write_file(tmp_path / f"bare{suffix}", events), Settings()))
    for part, start in enumerate(range(0, len(events), 7)):
        write_file(tmp_path / "split" / f"drive_{part}{suffix}", events[start : start + 7])
    assert part >= 10  # so that the parts' order is not their names'
    assert_is_the_room(remember(tmp_path / "split", Settings()))


@pytest.mark.slow
def test_a_looping_bag_changes_nothing():
    memory, status = hear(Robot(tf_delay=0.1), loops=3)
    assert_is_the_room(memory)
    assert status.counts == {
        "received": 36,
        "depth received": 36,
        "kept": 12,
        "skipped: view already known": 24,
    }
