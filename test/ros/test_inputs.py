"""Cameras as robots publish them, and what the node says when they do not."""

from contextlib import closing
from functools import partial

import numpy as np
import pytest
from camcue_ros.srv import Query
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data as best_effort
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String
from support.ros import Peer, frames, running_node
from tf2_msgs.msg import TFMessage

from camcue_ros.errors import ErrorCode, ModelError
from camcue_ros.ros import messages
from camcue_ros.ros.player import play
from camcue_ros.ros.qos import latched

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("script")]


class Driver:
    """One camera's publishers."""

    def __init__(self, peer, image, info, qos=10, tf="/tf", kind=Image, frame_id="eye_optical"):
        self.peer, self.frame_id = peer, frame_id
        self.encode = messages.to_image if kind is Image else messages.to_jpeg
        self.image = peer.publisher(kind, image, qos)
        self.info = peer.publisher(CameraInfo, info, qos)
        self.tf = peer.publisher(TFMessage, tf, qos)

    def show(self, frame, node, posed=True):
        """Repeats the frame, as a camera would, until the node has it."""
        header = messages.to_header(self.frame_id, frame.stamp_ns)
        link = messages.to_transform(
            messages.to_header("map", frame.stamp_ns), self.frame_id, frame.camera_pose
        )

        def publish():
            self.tf.publish(TFMessage(transforms=[link] if posed else []))
            self.info.publish(messages.to_camera_info(header, frame.intrinsics))
            self.image.publish(self.encode(header, frame.image))
            return not posed or any(kept.stamp_ns == frame.stamp_ns for kept in keyframes(node))

        self.peer.wait(publish)


def keyframes(node):
    return node.session().memory.snapshot().keyframes


def test_the_player_loses_nothing(peer):
    with running_node() as node:
        assert play(frames() * 5) == 5 * len(frames())
        count = str(5 * len(frames()))
        status, values = peer.status(
            lambda _, values: values["received"] == values.get("depth received") == count
        )
        assert not [name for name in values if name.startswith("dropped")], status.message
        sent = {frame.stamp_ns: frame for frame in frames()}
        assert len(keyframes(node)) == len(sent)
        for kept in keyframes(node):
            # The memory keeps depth to the millimetre.
            for name, within in {"image": 0, "depth": 5.1e-4, "camera_pose": 1e-6, "mount": 1e-6}.items():
                wanted = getattr(sent[kept.stamp_ns], name)
                np.testing.assert_allclose(getattr(kept, name), wanted, atol=within)


def test_qos_and_type_follow_a_publisher_that_is_replaced(peer):
    def listens_only(reliability):
        subscriptions = peer.node.get_subscriptions_info_by_topic("/eye/image_raw")
        return [subscription.qos_profile.reliability.name for subscription in subscriptions] == [reliability]

    drivers = [(best_effort, Image), (10, Image), (best_effort, Image), (10, CompressedImage)]
    with running_node({}, "-r", "image:=/eye/image_raw") as node:
        for frame, (qos, kind) in zip(frames()[::2], drivers, strict=False):
            with closing(Peer()) as robot:
                Driver(robot, "/eye/image_raw", "/eye/camera_info", qos, kind=kind).show(frame, node)
                peer.wait(partial(listens_only, "BEST_EFFORT" if qos is best_effort else "RELIABLE"))


def test_several_cameras_with_namespaced_tf():
    parameters = {"input.image_topics": ["front/image", "rear/image/compressed"], "input.tf_topic": "tf"}
    with running_node(parameters, "-r", "__ns:=/robot") as node, closing(Peer("/robot/camcue")) as peer:
        front = Driver(peer, "/robot/front/image", "/robot/front/camera_info", tf="/robot/tf")
        rear_topics = ("/robot/rear/image/compressed", "/robot/rear/camera_info")
        rear = Driver(peer, *rear_topics, tf="/robot/tf", kind=CompressedImage, frame_id="rear_optical")
        front.show(frames()[0], node)
        rear.show(frames()[1], node)
        assert len({kept.camera for kept in keyframes(node)}) == 2
        assert node.count_publishers("/robot/tf_static")
        assert not node.count_publishers("/tf_static")


def test_what_was_latched_before_the_node_started_is_heard(peer):
    frame = frames()[0]
    header = messages.to_header("eye_optical", frame.stamp_ns)
    link = messages.to_transform(messages.to_header("map", 0), "eye_optical", frame.camera_pose)
    peer.node.create_publisher(TFMessage, "/tf_static", latched()).publish(TFMessage(transforms=[link]))
    peer.node.create_publisher(TFMessage, "/tf_static", 1)  # someone's mistake, which must not hide the rest
    info = messages.to_camera_info(header, frame.intrinsics)
    peer.node.create_publisher(CameraInfo, "/camera_info", latched()).publish(info)
    with running_node() as node:
        image = peer.publisher(Image, "/image")
        peer.wait(lambda: image.publish(messages.to_image(header, frame.image)) or keyframes(node))
        status, _ = peer.status(lambda _, values: values["keyframes"] == "1")
        assert status.level == DiagnosticStatus.OK, status.message


def test_a_mistyped_topic_is_named_with_the_choices(peer, capfd):
    peer.node.create_publisher(Image, "/eye/image_raw", 1)
    with running_node({}, "-r", "image:=/eye/imgae_raw"):
        status, _ = peer.status(lambda message, _: "/eye/image_raw" in message)
        reply = peer.query(Query.Request(viewpoint="at the desk"))
        assert (status.level, reply.error_code) == (DiagnosticStatus.ERROR, ErrorCode.NO_FRAMES)
        capfd.readouterr()
        log = []
        peer.wait(lambda: log.append(capfd.readouterr().err) or "imgae" in "".join(log))
        for text in (status.message, reply.error_msg, "".join(log)):
            assert "Nothing publishes /eye/imgae_raw" in text
            assert "CompressedImage: /eye/image_raw." in text

        peer.node.create_publisher(String, "/eye/imgae_raw", 1)
        peer.status(lambda message, _: "carries std_msgs/msg/String" in message)
        assert "imgae" not in capfd.readouterr().err  # throttled


def test_a_missing_link_and_a_missing_clock_are_named(peer):
    with running_node({"use_sim_time": True}) as node:
        Driver(peer, "/image", "/camera_info").show(frames()[0], node, posed=False)
        status, _ = peer.status(lambda message, _: "'eye_optical'" in message)
        reply = peer.query(Query.Request(viewpoint="at the desk"))
        for text in (status.message, reply.error_msg):
            assert "'eye_optical'" in text
            assert "no time has come on /clock" in text


def test_a_model_that_fails_in_the_background_is_named_and_frames_are_still_taken(peer, script):
    script.index_error = ModelError("Could not load the detector.")
    with running_node() as node:
        play(frames()[:2])
        status, _ = peer.status(
            lambda message, values: values["keyframes"] == "2" and "Could not load the detector." in message
        )
        assert status.level == DiagnosticStatus.WARN
        assert len(keyframes(node)) == 2
