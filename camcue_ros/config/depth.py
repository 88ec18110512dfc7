"""Settings for depth."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class DepthSettings:
    max_range: float = setting(10.0, "Depth beyond this many metres is ignored.", within=(0.5, 100))
    model: str = setting(
        "",
        "Hub id or folder of a single-image depth model, to help a camera without depth. Empty: none.",
    )
