import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from scipy.spatial.transform import Rotation

import camcue_ros
from camcue_ros import action, msg, srv
from camcue_ros.errors import ErrorCode
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, make_pose
from camcue_ros.query import Alternative, Evidence, LandmarkUsed, StageRecord
from camcue_ros.ros import messages, replies
from camcue_ros.sensors.calibration import Calibration
from camcue_ros.sensors.encodings import decode_depth, decode_image

HEADER = messages.to_header("map", 1_700_000_000_123_456_789)


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("reply", [srv.Query.Response, action.Ask.Result])
def test_error_constants_are_the_cores(reply):
    constants = {name: getattr(reply, name) for name in dir(reply) if name.isupper() and "SLOT" not in name}
    assert constants == {code.name: code.value for code in ErrorCode}


def test_the_action_has_every_field_of_the_service():
    assert action.Ask.Goal.get_fields_and_field_types() == srv.Query.Request.get_fields_and_field_types()
    shared = srv.Query.Response.get_fields_and_field_types()
    assert shared.items() <= action.Ask.Result.get_fields_and_field_types().items()


def test_colcon_and_pip_agree_on_the_version():
    manifest = ElementTree.parse(Path(__file__).parents[2] / "package.xml")
    assert manifest.findtext("version") == camcue_ros.__version__


def test_poses_and_stamps_survive():
    rng = np.random.default_rng(0)
    for _ in range(50):
        pose = make_pose(Rotation.from_rotvec(rng.normal(size=3) * 2).as_matrix(), rng.normal(size=3) * 100)
        sent = over_the_wire(messages.to_pose_stamped(HEADER, pose))
        np.testing.assert_allclose(messages.from_pose(sent.pose), pose, atol=1e-12)
    assert messages.from_time(sent.header.stamp) == 1_700_000_000_123_456_789


def test_images_and_calibration_read_back():
    image = np.zeros((24, 64, 3), np.uint8)[:, ::2]  # not contiguous
    image[..., 0] = 200
    depth = np.tile(np.arange(32, dtype=np.float32) / 4, (24, 1))
    camera = Intrinsics(32, 24, 30.0, 31.0, 15.2, 11.7)
    np.testing.assert_array_equal(decode_image(over_the_wire(messages.to_image(HEADER, image))), image)
    np.testing.assert_allclose(decode_image(over_the_wire(messages.to_jpeg(HEADER, image))), image, atol=2)
    np.testing.assert_array_equal(
        decode_depth(over_the_wire(messages.to_depth_image(HEADER, depth)), 0), depth
    )
    info = over_the_wire(messages.to_camera_info(HEADER, camera))
    assert Calibration.from_message(info, False).raw == camera
    assert list(info.p) == [30, 0, 15.2, 0, 0, 31, 11.7, 0, 0, 0, 1, 0]  # RViz reads P


def test_a_clouds_colour_is_packed_as_rviz_reads_it():
    cloud = messages.to_cloud(HEADER, np.array([[1.0, 2, 3]]), np.array([[0x11, 0x22, 0x33]], np.uint8))
    assert [(field.name, field.offset) for field in cloud.fields] == [
        ("x", 0),
        ("y", 4),
        ("z", 8),
        ("rgb", 12),
    ]
    assert np.frombuffer(cloud.data, "<f4")[:3].tolist() == [1, 2, 3]
    assert np.frombuffer(cloud.data, "<u4")[3] == 0x112233


def test_evidence_survives():
    pose = camera_at((1, 2, 1.6), 0.7, -0.1)
    sofa = LandmarkUsed("sofa", np.float32(0.5), (1.0, 2.0, 0.4), (2.0, 0.9, 0.8), -2.5)
    stages = (StageRecord("ground", "landmarks", 0.25),)
    evidence = Evidence(
        0.75, (Alternative(pose, 0.2),), 0.5, "on the café's sofa", ("um",), (sofa,), (7,), stages
    )
    evidence.details["key"] = "value"
    sent = over_the_wire(replies.to_evidence(evidence))
    assert isinstance(sent, msg.Evidence)
    back = replies.from_evidence(sent)
    np.testing.assert_allclose(back.alternatives[0].camera_pose, pose, atol=1e-12)
    assert back.landmarks[0].yaw == pytest.approx(-2.5)
    assert (back.landmarks[0].centre, back.landmarks[0].size) == (sofa.centre, sofa.size)
    for name in vars(evidence).keys() - {"alternatives", "landmarks"}:
        assert getattr(back, name) == getattr(evidence, name)
