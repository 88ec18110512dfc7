"""The robot's own map and costmap, placed in the world frame."""

import math
from functools import partial

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from camcue_ros.config import Settings
from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Array
from camcue_ros.memory.memory import Memory
from camcue_ros.navigation import PlannerGrid
from camcue_ros.ros.messages import from_pose
from camcue_ros.ros.qos import MatchedTopic
from camcue_ros.sensors.intake import Intake

# It stands in for a grid that cannot be read: a goal that was not checked is not given.
_ALL_UNKNOWN = PlannerGrid(np.full((1, 1), -1), 1.0, np.eye(4), np.zeros(3))


class Grids:
    """It belongs to the executor's thread, but any thread may read `placed` and `problems`."""

    def __init__(self, node: Node, settings: Settings, intake: Intake, memory: Memory) -> None:
        """Raises SettingError."""
        self._settings, self._intake, self._memory = settings, intake, memory
        names = {"map": settings.navigation.map_topic, "costmap": settings.navigation.costmap_topic}
        self._latest: dict[str, OccupancyGrid] = {}
        self._topics = {
            kind: MatchedTopic(node, name, [OccupancyGrid], partial(self._hear, kind), 1)
            for kind, name in names.items()
            if name
        }
        self.placed: tuple[PlannerGrid, ...] = ()
        self.problems: tuple[str, ...] = ()

    def poll(self) -> None:
        """Follow the publishers, TF and the robot."""
        for topic in self._topics.values():
            topic.match()
        self._place()

    def close(self) -> None:
        for topic in self._topics.values():
            topic.close()

    def _hear(self, kind: str, message: OccupancyGrid) -> None:
        self._latest[kind] = message
        self._place()

    def _place(self) -> None:
        placed, problems = [], []
        for kind, message in self._latest.items():
            try:
                placed.append(self._grid(message, kind == "costmap"))
            except SensorError as error:
                placed.append(_ALL_UNKNOWN)
                problems.append(
                    f"No goals are given, as {self._topics[kind].name} cannot be used. {error} "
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
