"""Settings that only the ROS node reads."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class NodeSettings:
    autostart: bool = setting(
        True,
        "Configure and activate at once. False: wait for a manager, as in lifecycle_manager.yaml.",
    )
    queue_size: int = setting(4, "Queries that may wait before the next is answered BUSY.", within=(0, 100))
    max_wait: float = setting(
        40.0,
        "Seconds that ~/query and ~/preview wait for keyframes to be indexed, before the reply is BUSY.",
        within=(0.001, 86400),
    )
    memory_folder: str = setting("~/.ros/camcue", "Where memories are saved and loaded, by name.")
    autosave: str = setting("", "Name of a memory to load at the start and keep saved. Empty: none.")
    autosave_period: float = setting(60.0, "Seconds between autosaves.", within=(0.1, 86400))
