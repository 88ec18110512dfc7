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
    precision: str = setting(
        "auto",
        "auto is 16 bits on a GPU, and on a CPU with AVX-512 BF16.",
        choices=("auto", "float32"),
    )
    cache_megabytes: int = setting(
        128, "For the visual tokens of recent images, on the model's device.", within=(0, 65536)
    )
    cuda_graphs: bool = setting(True, "On a GPU, replay short passes as CUDA graphs, which is quicker.")
