"""The robot's own map and costmap, placed in the world frame."""

import math

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from camcue_ros.config import Settings
from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Array
from camcue_ros.memory.memory import Memory
from camcue_ros.navigation import PlannerGrid
from camcue_ros.ros.live_grid import LiveGrid
from camcue_ros.ros.messages import from_pose
from camcue_ros.sensors.intake import Intake

# It stands in for a grid that cannot be read: a goal that was not checked is not given.
_ALL_UNKNOWN = PlannerGrid(np.full((1, 1), -1), 1.0, np.eye(4), np.zeros(3))


class Grids:
    """It belongs to the executor's thread, but any thread may read `placed` and `problems`."""

    def __init__(self, node: Node, settings: Settings, intake: Intake, memory: Memory) -> None:
        """Raises SettingError."""
        self._settings, self._intake, self._memory = settings, intake, memory
        names = {"map": settings.navigation.map_topic, "costmap": settings.navigation.costmap_topic}
        self._topics = {kind: LiveGrid(node, name, self._place) for kind, name in names.items() if name}
        self.placed: tuple[PlannerGrid, ...] = ()
        self.problems: tuple[str, ...] = ()

    def poll(self) -> None:
        """Follow the publishers, TF and the robot."""
        for topic in self._topics.values():
            topic.poll()
        self._place()

    def close(self) -> None:
        for topic in self._topics.values():
            topic.close()

    def _place(self) -> None:
        placed, problems = [], []
        for kind, topic in self._topics.items():
            # A map stays true when its publisher has gone, but a costmap's obstacles move.
            if topic.grid is None or (kind == "costmap" and not topic.is_published):
                continue
            try:
                placed.append(self._grid(topic.grid, kind == "costmap"))
            except SensorError as error:
                placed.append(_ALL_UNKNOWN)
                problems.append(
                    f"No goals are given, as {topic.name} cannot be used. {error} "
                    f"To do without it, set navigation.{kind}_topic to ''."
                )
        self.placed, self.problems = tuple(placed), tuple(problems)

    def _grid(self, message: OccupancyGrid, is_costmap: bool) -> PlannerGrid:
        info = message.info
        if not (0 < len(message.data) == info.width * info.height and 0 < info.resolution < math.inf):
            raise SensorError(
                f"It has {len(message.data)} values for {info.width}x{info.height} cells of "
                f"{info.resolution:g} m. Check its publisher."
            )
        try:
            origin = from_pose(info.origin)
        except ValueError:
            raise SensorError("Its origin needs finite numbers and a unit quaternion.") from None
        to_world = self._intake.lookup(self._settings.world_frame, message.header.frame_id)
        values = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
        return PlannerGrid(values, info.resolution, to_world @ origin, self._robot(), is_costmap)

    def _robot(self) -> Array:
        """Where the base is or, if TF has none, the camera."""
        try:
            return self._intake.lookup(self._settings.world_frame, self._settings.base_frame)[:3, 3]
        except SensorError:
            if (camera_pose := self._memory.snapshot().camera_pose) is None:
                raise
            return camera_pose[:3, 3]
