"""Typed settings with one set of defaults. ROS parameters, `--set` and YAML share the dotted names."""

from dataclasses import dataclass
from pathlib import Path

from camcue_ros.config.depth import DepthSettings
from camcue_ros.config.fields import entries, override, setting
from camcue_ros.config.grounding import (
    CameraSettings,
    DetectorSettings,
    GroundingSettings,
    NavigationSettings,
)
from camcue_ros.config.intake import InputSettings, MemorySettings
from camcue_ros.config.language import LanguageSettings, ServerSettings
from camcue_ros.config.node import NodeSettings
from camcue_ros.config.synthesis import SynthesisSettings
from camcue_ros.config.vlm import AnsweringSettings, VlmSettings

__all__ = ["Settings", "entries", "override"]


@dataclass(frozen=True)
class Settings:
    world_frame: str = setting("map", "Fixed frame, z up, in which frames are remembered and poses given.")
    base_frame: str = setting("base_link", "The robot's base, for navigation goals.")
    device: str = setting("auto", "Where the models run: auto, cpu, cuda or cuda:N.")
    cache_folder: str = setting(
        "~/.cache/camcue", "Where per-frame work on recordings is kept between runs. Empty: keep none."
    )
    input: InputSettings = InputSettings()
    memory: MemorySettings = MemorySettings()
    depth: DepthSettings = DepthSettings()
    detector: DetectorSettings = DetectorSettings()
    language: LanguageSettings = LanguageSettings()
    grounding: GroundingSettings = GroundingSettings()
    camera: CameraSettings = CameraSettings()
    synthesis: SynthesisSettings = SynthesisSettings()
    answering: AnsweringSettings = AnsweringSettings()
    vlm: VlmSettings = VlmSettings()
    server: ServerSettings = ServerSettings()
    navigation: NavigationSettings = NavigationSettings()
    node: NodeSettings = NodeSettings()

    @property
    def cache_path(self) -> Path | None:
        return Path(self.cache_folder).expanduser() if self.cache_folder else None
