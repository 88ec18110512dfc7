"""Settings for answering, and for the vision-language model."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class AnsweringSettings:
    method: str = setting(
        "auto",
        "auto is geometry where that decides the question, else the server if set, else the VLM.",
        choices=("auto", "geometry", "vlm", "server"),
    )


@dataclass(frozen=True)
class VlmSettings:
    model: str = setting(
        "auto",
        "Hub id or folder of the vision-language model. auto: the checkpoint's, else the best that fits.",
    )
