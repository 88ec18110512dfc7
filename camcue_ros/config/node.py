"""Settings that only the ROS node reads."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class NodeSettings:
    queue_size: int = setting(4, "Queries that may wait before the next is answered BUSY.", within=(0, 100))
