"""Settings for taking in and remembering frames."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class InputSettings:
    tf_timeout: float = setting(0.5, "Seconds that an image waits for its transform.", within=(0, 30))


@dataclass(frozen=True)
class MemorySettings:
    max_keyframes: int = setting(300, "Beyond this, the most redundant keyframe goes.", within=(2, 100_000))
