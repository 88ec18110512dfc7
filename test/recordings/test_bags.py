"""Choosing a bag's topics, and refusing a bag with the reason."""

import re

import numpy as np
import pytest
from support.bags import COUNT, PERIOD, Robot, base_at, camera_pose_at, write_bag
from support.messages import MOUNT, START, camera_info, frame_at, look, planar, raw, tf, typestore

from camcue_ros.config import Settings, override
from camcue_ros.errors import RecordingError
from camcue_ros.recordings.bag_file import BagFile, is_bag
from camcue_ros.recordings.sources import read_frames, remember
from camcue_ros.recordings.tum import write_tum
from camcue_ros.sensors.calibration import Calibration
from camcue_ros.sensors.encodings import decode_image

pytestmark = pytest.mark.slow
IMAGE, DEPTH = look(MOUNT)


def keyframes(bag, settings=None, **options):
    return remember(bag, override(Settings(), settings or {}), **options).snapshot().keyframes


def test_the_colour_camera_and_its_aligned_depth_are_found_among_the_rest(tmp_path):
    others = {
        "/camera/infra1/image_rect_raw": raw(IMAGE[..., 0], "mono8", frame="infra"),
        "/camera/infra1/camera_info": camera_info(frame="infra"),
        "/camera/depth/image_rect_raw": raw(DEPTH, "32FC1", frame="infra"),
        "/camera/depth/camera_info": camera_info(frame="infra"),
        "/camera/color/image_rect_color": raw(IMAGE, "rgb8"),
        "/camera/confidence": raw(DEPTH, "32FC1"),
        "/detector/overlay": raw(IMAGE, "rgb8"),
    }
    extra = [(START, topic, message) for topic, message in others.items()]
    robot = Robot(depth_topic="/camera/aligned_depth_to_color/image_raw", extra=extra)
    found = keyframes(write_bag(tmp_path / "bag", robot.events()))
    assert len(found) == COUNT and all(keyframe.depth is not None for keyframe in found)


def test_several_cameras_are_listed_and_can_all_be_used(tmp_path):
    rear = Robot(
        frame="rear",
        links=(("base_link", "rear", MOUNT),),
        image_topic="/rear/color/image_raw",
        depth=None,
        tf_stamps=(),
        odom_stamps=(),
    )
    bag = write_bag(tmp_path / "bag", Robot(extra=rear.events()).events())
    with pytest.raises(RecordingError, match=r"/camera/color/image_raw, /rear/color/image_raw.*image_topics"):
        keyframes(bag)
    with pytest.raises(RecordingError, match=r"names /typo.*choices are: /camera/color/image_raw"):
        keyframes(bag, {"input.image_topics": "typo"})
    both = {"input.image_topics": "camera/color/image_raw,/rear/color/image_raw"}
    kinds = sorted((keyframe.camera[:5], keyframe.depth is None) for keyframe in keyframes(bag, both))
    assert kinds == [("/came", False)] * COUNT + [("/rear", True)] * COUNT
    assert all(k.depth is None for k in keyframes(bag, {**both, "input.depth_topics": "none"}))


def test_each_robots_tf_stays_its_own(tmp_path):
    stranger = [
        (START + step * PERIOD, "/r2/tf_static", tf("base_link", "eye", np.eye(4))) for step in range(3)
    ]
    robot = Robot(tf_topic="/r1/tf", extra=stranger)
    bag = write_bag(tmp_path / "unclear", robot.events())
    with pytest.raises(RecordingError, match=r"/r1/tf, /r1/tf_static, /r2/tf_static.*input.tf_topic"):
        keyframes(bag)
    chosen = keyframes(bag, {"input.tf_topic": "/r1/tf"})
    robot.image_topic = "/r1/camera/image_raw"
    for found in (chosen, keyframes(write_bag(tmp_path / "clear", robot.events()))):
        assert len(found) == COUNT and all(np.allclose(keyframe.mount, MOUNT) for keyframe in found)


@pytest.mark.parametrize(
    ("robot", "words"),
    [
        (Robot(links=()), r"TF link missing \(12\).*'eye' is not in TF.*base_link, map, odom"),
        (Robot(odom_stamps=()), "set world_frame to 'odom'"),
        (Robot(tf_clock=1.7e9), "use_sim_time"),
        (Robot(info=None), "no CameraInfo for /camera/color/image_raw.*--camera-info"),
        (Robot(links=(), tf_stamps=(), odom_stamps=()), "has no TF"),
        (Robot(image=lambda pose, *header: raw(IMAGE, "h265", *header)), "'h265' is not supported"),
    ],
)
def test_what_cannot_be_recovered_gets_a_message(robot, words, tmp_path):
    with pytest.raises(RecordingError, match=words):
        keyframes(write_bag(tmp_path / "bag", robot.events()))


def test_a_calibration_file_stands_in_for_camera_info(tmp_path):
    write_tum(tmp_path / "tum", [frame_at(MOUNT)])
    bag = write_bag(tmp_path / "bag", Robot(info=None).events())
    assert len(keyframes(bag, camera_info=tmp_path / "tum/camera_info.yaml")) == COUNT


def test_corrupt_messages_are_counted_and_the_rest_used(tmp_path, caplog):
    topic = Robot.image_topic
    extra = [(START + 9, topic, b"\0\1\0\0junk"), (START + 9, topic, raw(IMAGE, "rgba8", START + PERIOD - 1))]
    assert len(keyframes(write_bag(tmp_path / "bag", Robot(extra=extra).events()))) == COUNT
    assert "unusable image (1), corrupt messages (1)" in caplog.text and "cannot be 96x72" in caplog.text


def test_every_frame_can_be_read_whether_or_not_it_is_new(tmp_path):
    bag = write_bag(tmp_path / "bag", Robot(depth_delay=0.3).events())
    settings = override(Settings(), {"memory.min_distance": 5, "memory.min_angle": 90})
    frames = list(read_frames(bag, settings))
    assert [frame.stamp_ns for frame in frames] == list(range(START, START + COUNT * PERIOD, PERIOD))
    assert all(frame.depth is not None for frame in frames)


@pytest.mark.parametrize("share", [0, 0.01, 0.6])
@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_truncated_bag_is_refused_with_the_remedy(storage, share, tmp_path):
    bag = write_bag(tmp_path / "drive.bag", Robot().events(), storage)
    file = bag if bag.is_file() else max(bag.iterdir(), key=lambda file: file.stat().st_size)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(RecordingError, match=r"cannot be read.*reindex"):
        keyframes(bag)


def test_real_bags_without_a_posed_camera_say_what_they_lack(shared):
    lacks = {"raw": "no CameraInfo", "compressed": "no CameraInfo"}
    paths = [path for path in (shared / "bags").glob("*/**/*") if is_bag(path)]
    assert len(paths) > 30
    for path in paths:
        words = "has no TF" if path.parent.name == "fiducials" else lacks.get(path.stem, "no camera images")
        with pytest.raises(RecordingError, match="zstd -d" if path.suffix == ".zstd" else words):
            keyframes(path)


def test_a_real_ros_1_camera_is_decoded_and_undistorted(shared):
    with BagFile(shared / "bags/fiducials/aruco_images.bag") as bag:
        calibration = Calibration.from_message(bag.first("/raspicam_node/camera_info"))
        image, intrinsics = calibration.undistort(decode_image(bag.first("/raspicam_node/image/compressed")))
    assert calibration.distortion and image.shape == (960, 1280, 3) and image.std() > 10
    assert intrinsics.fx == pytest.approx(calibration.raw.fx, rel=0.1)


def test_a_bag_whose_map_restarts_is_not_read_as_a_mix(tmp_path, caplog):
    restart_ns, events = START + 6 * PERIOD - PERIOD // 3, []
    for arrival, topic, message in Robot().events():
        if topic == "/tf" and message.transforms[0].child_frame_id == "base_link" and arrival >= restart_ns:
            message = tf("odom", "base_link", np.linalg.inv(base_at(restart_ns)) @ base_at(arrival), arrival)
        events.append((arrival, topic, message))
    memory = remember(write_bag(tmp_path / "bag", events), override(Settings(), {"input.use_depth": False}))
    assert min(keyframe.stamp_ns for keyframe in memory.snapshot().keyframes) == START + 6 * PERIOD
    assert "new origin" in caplog.text


def test_a_camera_on_its_side_gives_upright_keyframes(tmp_path):
    quarter = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])
    robot = Robot(
        image=lambda pose, stamp, frame: raw(look(pose @ quarter)[0], "rgb8", stamp, frame),
        depth=None,
        links=(("base_link", "eye", MOUNT @ quarter),),
    )
    for each in keyframes(write_bag(tmp_path / "bag", robot.events())):
        np.testing.assert_allclose(each.camera_pose, camera_pose_at(each.stamp_ns), atol=1e-5)
        assert (
            np.abs(each.image - look(each.camera_pose, each.intrinsics.directions())[0].astype(float)).mean()
            < 4
        )


def test_a_pose_that_is_only_odometry_is_used(tmp_path):
    def as_odometry(message):
        (link,), types = message.transforms, typestore().types
        shift, zero = link.transform.translation, types["geometry_msgs/msg/Vector3"](0.0, 0.0, 0.0)
        pose = types["geometry_msgs/msg/Pose"](
            types["geometry_msgs/msg/Point"](shift.x, shift.y, shift.z), link.transform.rotation
        )
        twist = types["geometry_msgs/msg/Twist"](zero, zero)
        return types["nav_msgs/msg/Odometry"](
            link.header,
            link.child_frame_id,
            types["geometry_msgs/msg/PoseWithCovariance"](pose, np.zeros(36)),
            types["geometry_msgs/msg/TwistWithCovariance"](twist, np.zeros(36)),
        )

    events = [
        (stamp, "/odom", as_odometry(message))
        if topic == "/tf" and message.transforms[0].child_frame_id == "base_link"
        else (stamp, topic, message)
        for stamp, topic, message in Robot().events()
    ]
    found = keyframes(write_bag(tmp_path / "bag", events))
    assert len(found) == COUNT
    np.testing.assert_allclose(found[-1].camera_pose, camera_pose_at(found[-1].stamp_ns), atol=1e-5)


@pytest.mark.parametrize(("parent", "cause"), [("odom", "two publishers"), ("map", "two parents")])
def test_a_link_with_two_sources_is_named(tmp_path, parent, cause):
    stamps = range(START - 10 * PERIOD, START + COUNT * PERIOD, PERIOD // 4)
    rival = [
        (t + 9, "/tf", tf(parent, "base_link", base_at(t + 9) @ planar(0.5, 0, 0.2), t + 9)) for t in stamps
    ]
    with pytest.raises(RecordingError, match=cause):
        keyframes(write_bag(tmp_path / "bag", Robot(tf_stamps=tuple(stamps), extra=rival).events()))


def test_a_reindexed_bag_that_names_no_storage_opens(tmp_path):
    metadata = write_bag(tmp_path / "bag", Robot().events()) / "metadata.yaml"
    metadata.write_text(re.sub(r"storage_identifier: \w+", 'storage_identifier: ""', metadata.read_text()))
    assert len(keyframes(metadata.parent)) == COUNT
