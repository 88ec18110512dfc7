import numpy as np
import pytest
from camcue_ros.srv import Query
from geometry_msgs.msg import PoseStamped
from scipy.spatial.transform import Rotation
from support.ros import frames
from tf2_msgs.msg import TFMessage

from camcue_ros.geometry.poses import camera_at, invert, make_pose, to_target_pose
from camcue_ros.ros.messages import from_pose, to_header, to_pose_stamped, to_transform
from camcue_ros.ros.pose_axes import with_x_forward
from camcue_ros.ros.qos import latched

Z_FORWARD = ["gaze_a1b2c", "robot1/gaze_7", "camera_color_optical_frame", "camera_optical"]
FRAME = camera_at((1, 2, 1.6), 0.7, -0.9)  # looking well down


def turn(axis, degrees):
    return make_pose(Rotation.from_euler(axis, degrees, degrees=True).as_matrix(), (0, 0, 0))


def looks_along(name, pose, frame=FRAME, world=None):
    """`world` turns the upright frame into the world frame."""
    placed = frame @ pose if world is None else world @ frame @ pose
    to_upright = None if world is None else invert(world)
    found = with_x_forward(to_pose_stamped(to_header(name, 0), pose), placed, to_upright)
    return (found if world is None else to_upright @ found)[:3, 0]


@pytest.mark.parametrize("name", Z_FORWARD)
@pytest.mark.parametrize("pose", [np.eye(4), turn("y", 30), turn("x", 20), turn("z", 5)])
def test_in_a_gaze_or_optical_frame_a_pose_looks_along_z(name, pose):
    assert looks_along(name, pose) == pytest.approx((FRAME @ pose)[:3, 2])


def test_so_does_a_camera_that_is_mounted_on_its_side():
    assert looks_along("camera_optical", np.eye(4), FRAME @ turn("z", 90)) == pytest.approx(FRAME[:3, 2])


@pytest.mark.parametrize("world", [None, turn("x", 90)])
@pytest.mark.parametrize("yaw", [0.7, 2.3, -1.5])
def test_an_x_forward_pose_that_was_transformed_into_such_a_frame_keeps_its_meaning(yaw, world):
    meant = to_target_pose(camera_at((0, 0, 1), yaw, -0.2))
    assert looks_along("gaze_a1b2c", invert(FRAME) @ meant, world=world) == pytest.approx(meant[:3, 0])


@pytest.mark.parametrize("name", ["face_a1b2c", "base_link", "stargaze_link", "gaze_rig/base_link"])
def test_in_any_other_frame_it_looks_along_x(name):
    assert looks_along(name, np.eye(4)) == pytest.approx(FRAME[:3, 0])


@pytest.mark.slow
def test_the_node_sees_the_same_from_a_persons_gaze_and_face(node, peer):
    gaze = frames()[1].camera_pose
    links = {"gaze_a1b2c": gaze, "face_a1b2c": to_target_pose(gaze)}
    transforms = [to_transform(to_header("map", 0), *link) for link in links.items()]
    peer.publisher(TFMessage, "/tf_static", latched()).publish(TFMessage(transforms=transforms))
    for name in links:
        request = Query.Request(pose=PoseStamped(header=to_header(name, 0)))
        peer.wait(lambda request=request: not peer.query(request).error_code)
        assert from_pose(peer.query(request).target_pose.pose) == pytest.approx(links["face_a1b2c"], abs=1e-4)
