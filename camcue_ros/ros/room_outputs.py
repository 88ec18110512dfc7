"""What the node publishes about the room, while anyone watches."""

import time

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from camcue_ros.object_map.objects import MapObject
from camcue_ros.ros.markers import no_markers, to_object_markers
from camcue_ros.ros.messages import to_cloud
from camcue_ros.ros.outputs import Outputs
from camcue_ros.ros.qos import latched
from camcue_ros.views.scene import Scene
from camcue_ros.views.view import View

_PERIOD = 3.0  # seconds
_BELOW_CEILING = 2.1  # metres; anything higher would hide the room from above


class RoomOutputs:
    def __init__(self, node: Node, outputs: Outputs) -> None:
        self._node, self._outputs = node, outputs
        self._cloud = node.create_publisher(PointCloud2, "~/cloud", latched())
        self._markers = node.create_publisher(MarkerArray, "~/object_markers", latched())
        self._views: tuple[View, ...] = ()  # as last published
        self._objects: tuple[MapObject, ...] = ()
        self._due_at = 0.0

    @property
    def is_due(self) -> bool:
        watchers = self._cloud.get_subscription_count() + self._markers.get_subscription_count()
        return watchers > 0 and time.monotonic() >= self._due_at

    def show(self, scene: Scene) -> None:
        """Publish whatever has changed."""
        known = scene.object_map
        if scene.views != self._views and self._cloud.get_subscription_count():
            self._cloud.publish(
                to_cloud(self._outputs.map_header(scene.from_world), *known.coloured_points(_BELOW_CEILING))
            )
            self._views, self._due_at = scene.views, time.monotonic() + _PERIOD
        if known.objects != self._objects and self._markers.get_subscription_count():
            self._markers.publish(
                to_object_markers(self._outputs.map_header(scene.from_world), known.listed())
            )
            self._objects, self._due_at = known.objects, time.monotonic() + _PERIOD

    def erase(self) -> None:
        """Take a forgotten room off the screen."""
        self._markers.publish(no_markers())
        self._cloud.publish(to_cloud(self._outputs.header(), np.empty((0, 3)), np.empty((0, 3), np.uint8)))
        self._views, self._objects, self._due_at = (), (), 0.0

    def close(self) -> None:
        self._node.destroy_publisher(self._cloud)
        self._node.destroy_publisher(self._markers)
