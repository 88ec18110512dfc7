"""The object map's services, markers and client, over DDS."""

import math

import numpy as np
import pytest
from camcue_ros.srv import EditObject, Objects
from geometry_msgs.msg import Vector3
from rclpy.serialization import deserialize_message, serialize_message
from std_srvs.srv import Trigger
from support.ros import frames, pose_request, running_node
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from camcue_ros.errors import ErrorCode, InvalidQueryError, NoFramesError, NotFoundError
from camcue_ros.geometry.poses import camera_at, to_target_pose
from camcue_ros.object_map.file import from_fields
from camcue_ros.ros.client import Client
from camcue_ros.ros.messages import to_header, to_transform
from camcue_ros.ros.objects import from_object, to_object
from camcue_ros.ros.qos import latched

BOX = {"name": "desk", "centre": [1, -2, 0.4], "size": [1.4, 0.7, 0.8], "yaw": -2.5, "id": 7}
KNOWN = {"rgb": [1, 128, 255], "rests_on": 3, "first_seen_ns": 0, "last_seen_ns": 1_700_000_000_123_456_789}


def labels(message):
    return {marker.text for marker in message.markers if marker.ns == "names"}


@pytest.mark.parametrize("more", [{}, KNOWN | {"own_names": ["Zoë's desk"], "confidence": 0.6}])
def test_an_object_survives(more):
    item = from_fields(BOX | more | {"other_names": {"bench": 0.1, "table": 0.4}})
    message = to_object(item)
    assert message.other_names == ["table", "bench"]
    back = from_object(deserialize_message(serialize_message(message), type(message)))
    np.testing.assert_allclose([*back.centre, *back.size, back.yaw], [*item.centre, *item.size, item.yaw])
    for name in ("id", "kind", "name", "own_names", "confidence", *KNOWN):
        assert getattr(back, name) == getattr(item, name)


@pytest.mark.slow
def test_edits_outlast_a_restart_and_queries_use_them(tmp_path):
    """With the real detector, and without being asked to save."""
    parameters = {"node.memory_folder": str(tmp_path)}
    corner = frames()[3].camera_pose[:3, 3]
    with running_node(parameters) as node, Client(images=False) as client:
        with pytest.raises(NoFramesError, match="No frames"):
            client.objects.find()
        node.session().memory.restore(frames())
        listed = client.objects.find()
        phantom = next(item for item in listed if item.kind == "thing")
        assert phantom.id in [item.id for item in client.objects.find(phantom.name)]
        assert client.objects.remove(phantom.id).name == phantom.name
        place = client.objects.name_place("the charging corner", corner)

    with running_node(parameters), Client(images=False) as client:
        ids = {item.id for item in client.objects.find()}
        assert ids == {item.id for item in listed} - {phantom.id} | {place.id}
        reply = client.query("standing in the charging corner")
    assert np.linalg.norm(reply.target_pose[:2, 3] - corner[:2]) < 0.6


@pytest.mark.slow
def test_an_added_object_is_placed_by_tf_and_shown_as_it_is_edited(node, peer):
    shown = peer.listen(MarkerArray, "object_markers", latched(10))
    peer.wait(lambda: shown)
    link = to_transform(to_header("map", 0), "dock", to_target_pose(camera_at((1, 2, 0), math.pi / 2)))
    peer.publisher(TFMessage, "/tf").publish(TFMessage(transforms=[link]))
    peer.status()
    with Client(images=False) as client:
        bin_ = client.objects.add("Bin", (1, 0, 0.2), (0.4, 0.3, 0.4), 0.1, frame_id="dock")
        assert [*bin_.centre, bin_.yaw] == pytest.approx([1, 3, 0.2, math.pi / 2 + 0.1])
        peer.wait(lambda: f"{bin_.id} bin" in labels(shown[-1]))
        assert client.objects.rename(bin_.id, "basket").name == "basket"
        assert client.objects.name(bin_.id, "Zoë's <b>box</b>").own_names == ("Zoë's <b>box</b>",)
        peer.wait(lambda: f"{bin_.id} Zoë's <b>box</b>" in labels(shown[-1]))
        client.objects.remove(bin_.id)
        peer.wait(lambda: not any("box" in label for label in labels(shown[-1])))
        with pytest.raises(NotFoundError, match=f"id {bin_.id}"):
            client.objects.remove(bin_.id)
        assert client.objects.undo().own_names == ("Zoë's <b>box</b>",)
        peer.wait(lambda: f"{bin_.id} Zoë's <b>box</b>" in labels(shown[-1]))
        client.objects.remove(bin_.id)
        with pytest.raises(InvalidQueryError, match="three finite"):
            client.objects.name_place("here", (1, 2))
        place = client.objects.name_place("here", (1, 2, 0))
    peer.wait(lambda: f"{place.id} here" in labels(shown[-1]))
    peer.call(Trigger, "clear_memory", Trigger.Request())
    peer.wait(lambda: not labels(shown[-1]))


@pytest.mark.slow
def test_a_request_that_does_not_say_what_to_do_is_refused(node, peer):
    pose, size = pose_request().pose, Vector3(x=1.0, y=1.0, z=1.0)
    for fields, cause in [
        ({"action": "delete", "id": 1}, "add, rename, remove, name, undo"),
        ({"action": "undo", "id": 1}, "no id"),
        ({"action": "undo"}, "no edit to undo"),
        ({"action": "Remove"}, "Give an id"),
        ({"action": "name", "name": "it", "id": 1, "pose": pose}, "either"),
        ({"action": "add", "name": "bin", "size": size}, "a pose"),
        ({"action": "add", "name": "bin", "pose": pose}, "size"),
        ({"action": "add", "name": " ", "pose": pose, "size": size}, "no letter"),
        ({"action": "name", "name": "a" * 100_000, "pose": pose}, "100 characters"),
    ]:
        reply = peer.call(EditObject, "edit_object", EditObject.Request(**fields))
        assert reply.error_code == ErrorCode.INVALID_QUERY, reply.error_msg
        assert cause in reply.error_msg
    too_long = peer.call(Objects, "objects", Objects.Request(phrase="a" * 100_000))
    assert too_long.error_code == ErrorCode.INVALID_QUERY
    peer.transition("deactivate")
    assert peer.call(Objects, "objects", Objects.Request()).error_code == ErrorCode.BUSY
