"""The tables of docs/ros.md, against a running node."""

from importlib import import_module

import pytest
from rclpy.action import get_action_server_names_and_types_by_node
from support.manual import table
from support.ros import running_node

from camcue_ros.errors import ErrorCode

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("script")]
EVERY_NODES = ("rcl_interfaces/", "lifecycle_msgs/", "type_description_interfaces/")


def listed(heading, node):
    return {row[0][0].replace("~", f"/{node}"): row[1] for row in table("ros.md", heading)}


def named(name, *ros_arguments):
    """The graph is searched by name, and may still list an earlier test's node."""
    return running_node({}, "-r", f"__node:={name}", *ros_arguments)


def ours(names_and_types):
    return {
        name: types
        for name, types in names_and_types
        if not types[0].startswith(EVERY_NODES) and "/_action/" not in name
    }


def message_class(name):
    package, folder, kind = name.split("/")
    return getattr(import_module(f"{package}.{folder}"), kind)


def test_outputs_services_and_the_action():
    with named("listed") as node:
        assert listed("Outputs", "listed") == ours(node.get_publisher_names_and_types_by_node("listed", "/"))
        services = node.get_service_names_and_types_by_node("listed", "/")
        actions = get_action_server_names_and_types_by_node(node, "listed", "/")
        assert listed("Services and the action", "listed") == ours([*services, *actions])
        for (name,), _, (durability,), _ in table("ros.md", "Outputs"):
            (publisher,) = node.get_publishers_info_by_topic(node.resolve_topic_name(name))
            assert publisher.qos_profile.durability.name.lower() == durability


def test_each_input_can_be_remapped(peer):
    inputs = listed("Inputs", "remapped")
    moved = {name: f"/moved/number{index}" for index, name in enumerate(inputs)}
    rules = [word for name, target in moved.items() for word in ("-r", f"{name}:={target}")]
    with named("remapped", *rules) as node:
        for name, types in inputs.items():
            peer.publisher(message_class(types[0]), moved[name])
        heard = ours(node.get_subscriber_names_and_types_by_node("remapped", "/"))
        assert heard.keys() == set(moved.values())


def test_error_codes():
    codes = {name: int(number) for (number,), (name,), _ in table("ros.md", "Error codes")}
    assert codes == {code.name: code.value for code in ErrorCode}
