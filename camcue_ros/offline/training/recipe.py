"""What a training run does. The defaults are tables 8 and 9 of the paper."""

from dataclasses import dataclass, field

from camcue_ros.config.fields import setting
from camcue_ros.config.reference import commented_yaml
from camcue_ros.models.camcue.loss import POSE_WEIGHT
from camcue_ros.models.camcue.shape import CamCueShape
from camcue_ros.models.lvsm.checkpoint import RELEASED

_STEPS, _BATCH, _RATE, _SHARE = (0, 10**8), (1, 2**16), (0, 1), (0, 1)
# These may change when a run is resumed.
FREE_SETTINGS = ("device_batch", "gradient_checkpointing", "save_every", "validate_every", "validation_size")
_HEADER = """\
# The recipe of `camcue train`, at its defaults: the paper's tables 8 and 9. Copy this file, keep the lines
# that you change, and pass it as `--recipe FILE`.
"""


@dataclass(frozen=True)
class HeadStartRecipe:
    steps: int = setting(0, "Steps for the pose parts alone, before the main ones.", within=_STEPS)
    batch_size: int = setting(32, "Samples in a step, over all processes.", within=_BATCH)
    rate: float = setting(2e-3, "Peak learning rate.", within=_RATE)
    mixed_context: float = setting(0.85, "As `mixed_context`, for these steps.", within=_SHARE)
    settling: int = setting(
        200, "Gentle steps that end a head start, with no context redrawn.", within=_STEPS
    )


@dataclass(frozen=True)
class LvsmRecipe:
    start: str = setting(RELEASED[0], "The checkpoint to fine-tune. Empty: a new network.")
    rate: float = setting(5e-5, "Peak learning rate.", within=_RATE)
    resolution: int = setting(256, "Side of the square images.", within=(8, 1024))
    views: int = setting(4, "Context views in a sample.", within=(1, 4))
    width: int = setting(768, "Of a new network: a multiple of 64.", within=(64, 4096))
    blocks: int = setting(24, "Of a new network.", within=(1, 128))


@dataclass(frozen=True)
class Recipe:
    model: str = setting("camcue", "What to train.", choices=("camcue", "lvsm"))
    steps: int = setting(9000, "Updates of the weights.", within=_STEPS)
    batch_size: int = setting(8, "Samples in a step, over all processes.", within=_BATCH)
    device_batch: int = setting(2, "The most samples in one pass. Gradients accumulate.", within=_BATCH)
    warmup: float = setting(0.03, "Share of the steps before the cosine decay.", within=_SHARE)
    precision: str = setting(
        "auto", "auto is bfloat16 on a GPU that has it.", choices=("auto", "bfloat16", "float32")
    )
    gradient_checkpointing: bool = setting(True, "Recompute activations, to save memory.")
    seed: int = setting(0, "Of the new weights, the samples' order and dropout.", within=(0, 2**32 - 1))
    save_every: int = setting(120, "Seconds between saves.", within=(0, 10**6))
    validate_every: int = setting(
        1000, "Steps between validations. Each stage ends with one.", within=(1, 10**8)
    )
    validation_size: int = setting(256, "The most validation samples.", within=(0, 10**6))

    backbone: str = setting("auto", "A hub id or folder. auto is Qwen2.5-VL-7B on CUDA, else SmolVLM-256M.")
    start: str = setting("", "A CamCue checkpoint to fine-tune. It fixes the shape.")
    pose_rate: float = setting(5e-5, "Peak learning rate of the pose parts.", within=_RATE)
    lora_rate: float = setting(1e-5, "Peak learning rate of LoRA.", within=_RATE)
    lora_dropout: float = setting(0.1, "LoRA's dropout.", within=(0, 0.9))
    pose_weight: float = setting(POSE_WEIGHT, "Of the pose loss, against the language loss.", within=(0, 1e3))
    poses: bool = setting(True, "false is the paper's QA-only baseline: no rays, pose loss or second pass.")
    second_pass: float = setting(0.5, "Share of answers given after the imagined view.", within=_SHARE)
    synthesis: str = setting(
        "auto", "What draws that view, as `synthesis.method`.", choices=("auto", "reprojection", "lvsm")
    )
    unposed_every: int = setting(5, "Posed samples for each one from --unposed.", within=(1, 10**6))
    mixed_context: float = setting(
        0.0, "Share of samples whose context views are redrawn from nearby groups.", within=_SHARE
    )
    shape: CamCueShape = field(default_factory=CamCueShape)
    head_start: HeadStartRecipe = field(default_factory=HeadStartRecipe)
    lvsm: LvsmRecipe = field(default_factory=LvsmRecipe)


def recipe_file() -> str:
    """What config/train.yaml holds."""
    return _HEADER + commented_yaml(Recipe())


if __name__ == "__main__":
    print(recipe_file(), end="")
