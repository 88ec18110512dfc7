"""The settings as ROS parameters."""

from collections.abc import Sequence

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from camcue_ros.config import Settings, entries, override
from camcue_ros.config.fields import Entry
from camcue_ros.errors import SettingError

_ENTRIES = {entry.name: entry for entry in entries(Settings())}
_TYPES = {
    bool: Parameter.Type.BOOL,
    int: Parameter.Type.INTEGER,
    float: Parameter.Type.DOUBLE,
    str: Parameter.Type.STRING,
    tuple: Parameter.Type.STRING_ARRAY,
}


def declare_settings(node: Node) -> None:
    """Raises SettingError for a value that is not allowed."""
    # Read here, since rclpy would refuse 1 for 1.0 and any empty list, and ignore a mistyped name.
    given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    for name in sorted(given.keys() - _ENTRIES.keys()):
        if not node.has_parameter(name):
            try:
                override(Settings(), {name: given[name]})
            except SettingError as error:
                node.get_logger().warning(str(error))  # not fatal: the file may serve other nodes too
    for name, entry in _ENTRIES.items():
        value = entry.parse(given.get(name, entry.value))
        kind = _TYPES[type(value)]
        node.declare_parameter(name, kind, _describe(entry), ignore_override=True)
        node.set_parameters([Parameter(name, kind, list(value) if isinstance(value, tuple) else value)])


def read_settings(node: Node) -> Settings:
    return override(Settings(), {name: node.get_parameter(name).value for name in _ENTRIES})


def check_change(parameters: Sequence[Parameter], in_use: bool) -> None:
    """Raises SettingError unless every parameter may take its new value now."""
    for parameter in parameters:
        if parameter.name in _ENTRIES:
            _ENTRIES[parameter.name].parse(parameter.value)
            if in_use:
                raise SettingError(
                    f"{parameter.name} is read when the node is configured. Deactivate and clean up the node "
                    "with `ros2 lifecycle set`, change it, then configure and activate."
                )


def _describe(entry: Entry) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=entry.doc)
    if entry.choices:
        descriptor.additional_constraints = f"One of: {', '.join(entry.choices)}."
    if entry.within and isinstance(entry.value, float):
        low, high = map(float, entry.within)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif entry.within:
        low, high = map(int, entry.within)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor
