"""Our conversions against ROS's own, wherever those are installed."""

import importlib

import numpy as np
import pytest
from support.messages import MOUNT, SECOND, START, bayer, look, yuv

from camcue_ros.geometry.poses import camera_at, pose_from_values, pose_to_values, to_target_pose
from camcue_ros.recordings.bag_file import BagFile
from camcue_ros.sensors.encodings import decode_depth, decode_image
from camcue_ros.sensors.transforms import TransformBuffer, stamp_of

pytestmark = pytest.mark.slow
IMAGE, DEPTH = look(MOUNT)


def upstream(name):
    try:
        return importlib.import_module(name)
    except (ImportError, AttributeError) as error:  # the latter when it was built for another NumPy
        pytest.skip(f"{name} is not installed, or does not load: {error}")


@pytest.fixture
def messages():
    upstream("rclpy")
    return importlib.import_module("camcue_ros.ros.messages")


def pose_of(stamped):
    t, q = stamped.transform.translation, stamped.transform.rotation
    return pose_from_values([t.x, t.y, t.z, q.x, q.y, q.z, q.w])


class Buffers:
    def __init__(self, messages):
        self.messages, self.ours = messages, TransformBuffer()
        self.theirs = upstream("tf2_ros").Buffer(upstream("rclpy.duration").Duration(seconds=1000))

    def insert(self, parent, child, pose, stamp_ns, static=False):
        stamped = self.messages.to_transform(self.messages.to_header(parent, stamp_ns), child, pose)
        self.ours.insert(stamped, static)
        (self.theirs.set_transform_static if static else self.theirs.set_transform)(stamped, "test")

    def assert_agree(self, target, source, stamp_ns):
        theirs = self.theirs.lookup_transform(
            target, source, upstream("rclpy.time").Time(nanoseconds=stamp_ns)
        )
        np.testing.assert_allclose(self.ours.lookup(target, source, stamp_ns), pose_of(theirs), atol=1e-6)


def test_tf2_ros_on_a_random_tree(messages):
    buffers, random = Buffers(messages), np.random.default_rng(0)
    for child in range(1, 10):
        parent = random.integers(child)
        for second in range(-1, 7):
            stamp_ns = START + second * SECOND + int(random.integers(SECOND // 2))
            buffers.insert(
                f"f{parent}", f"f{child}", pose_from_values(random.normal(size=7)), stamp_ns, child % 3 == 0
            )
    for _ in range(300):
        target, source = random.integers(10, size=2)
        for stamp_ns in (0, START + int(random.integers(5 * SECOND))):
            buffers.assert_agree(f"f{target}", f"f{source}", stamp_ns)


def test_tf2_ros_on_a_real_drive(messages, shared):
    buffers, stamps = Buffers(messages), []
    with BagFile(shared / "bags/evo/nav2_turtlebot.mcap") as bag:
        for topic, message in bag.messages(["/tf", "/tf_static"]):
            for link in message.transforms:
                names = link.header.frame_id, link.child_frame_id
                buffers.insert(*names, pose_of(link), stamp_of(link), static=topic == "/tf_static")
                stamps += [stamp_of(link)] * (link.child_frame_id == "base_link")
    for stamp_ns in stamps[-1500:-100:7]:
        buffers.assert_agree("map", "oakd_rgb_camera_optical_frame", stamp_ns + 1234567)


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", IMAGE),
        ("bgr8", IMAGE),
        ("rgba8", np.dstack([IMAGE, IMAGE[..., 0]])),
        ("bgra8", np.dstack([IMAGE, IMAGE[..., 0]])),
        ("bgr16", IMAGE.astype(np.uint16) * 257),
        ("mono8", IMAGE[..., 0].copy()),
        ("mono16", IMAGE[..., 0].astype(np.uint16) * 257),
        *((f"bayer_{pattern}8", bayer(IMAGE, pattern)) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
        ("yuv422", yuv(IMAGE, "uyvy")),
        ("yuv422_yuy2", yuv(IMAGE, "yuyv")),
    ],
)
def test_cv_bridge_decodes_alike(encoding, pixels):
    bridge = upstream("cv_bridge").CvBridge()
    message = bridge.cv2_to_imgmsg(pixels)
    message.encoding = encoding  # cv_bridge's own check fails when cv2 is OpenCV 5 and its C++ half is 4
    assert np.abs(decode_image(message) - bridge.imgmsg_to_cv2(message, "rgb8").astype(int)).max() <= 1


def test_cv_bridge_reads_what_we_publish_and_the_reverse(messages):
    bridge, header = upstream("cv_bridge").CvBridge(), messages.to_header("eye", START)
    assert np.array_equal(bridge.imgmsg_to_cv2(messages.to_image(header, IMAGE), "bgr8"), IMAGE[..., ::-1])
    assert np.array_equal(bridge.imgmsg_to_cv2(messages.to_depth_image(header, DEPTH)), DEPTH)
    jpeg = bridge.compressed_imgmsg_to_cv2(messages.to_jpeg(header, IMAGE), "rgb8")
    assert np.abs(jpeg - IMAGE.astype(float)).mean() < 4
    assert np.array_equal(
        decode_image(bridge.cv2_to_compressed_imgmsg(IMAGE[..., ::-1].copy(), "png")), IMAGE
    )
    assert np.array_equal(decode_depth(bridge.cv2_to_imgmsg(DEPTH, "32FC1")), DEPTH)


def test_sensor_msgs_py_reads_our_cloud(messages):
    point_cloud2 = upstream("sensor_msgs_py.point_cloud2")
    points, colours = np.random.default_rng(0).normal(size=(96, 3)).astype(np.float32), IMAGE[0]
    read = point_cloud2.read_points(messages.to_cloud(messages.to_header("map", START), points, colours))
    assert np.array_equal(np.stack([read[axis] for axis in "xyz"], -1), points)
    packed = np.ascontiguousarray(read["rgb"]).view(np.uint32)
    assert np.array_equal(np.stack([packed >> shift & 255 for shift in (16, 8, 0)], -1), colours)


def test_tf_transformations_reads_our_poses():
    transformations, random = upstream("tf_transformations"), np.random.default_rng(0)
    for yaw, pitch in random.uniform(-1, 1, (50, 2)) * (3, 1.4):
        camera_pose = camera_at((1, 2, 3), yaw, pitch)
        quaternion = pose_to_values(to_target_pose(camera_pose))[3:]
        assert transformations.euler_from_quaternion(quaternion) == pytest.approx((0, -pitch, yaw), abs=1e-9)
        optical = transformations.euler_matrix(-np.pi / 2, 0, -np.pi / 2)  # as every URDF has it
        rotation = transformations.quaternion_matrix(quaternion) @ optical
        np.testing.assert_allclose(rotation[:3, :3], camera_pose[:3, :3], atol=1e-9)
