"""Settings for imagining a view."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class SynthesisSettings:
    method: str = setting(
        "auto", "auto is LVSM on CUDA, else reprojection.", choices=("auto", "reprojection", "lvsm")
    )
    min_trust: float = setting(0.5, "Below this trust, answers rest on real frames.", within=(0, 1))
