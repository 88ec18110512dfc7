"""Settings for imagining a view."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class SynthesisSettings:
    method: str = setting(
        "auto",
        "auto is LVSM on CUDA, where it does better than reprojection, else reprojection.",
        choices=("auto", "reprojection", "lvsm"),
    )
    min_trust: float = setting(0.5, "Below this trust, answers rest on real frames.", within=(0, 1))
    reprojection_views: int = setting(10, "How many keyframes reprojection blends.", within=(1, 32))
    lvsm_views: int = setting(
        4, "How many keyframes LVSM is given. The paper gives four; it was trained on two.", within=(1, 16)
    )
    lvsm_checkpoint: str = setting(
        "scene_decoder_only_256.pt",
        "A local file, or a released one to download: this or lvsm_scene_decoder_only_res512.pt.",
    )
    lvsm_resolution: int = setting(
        0,
        "Side of LVSM's square images. 0: 512 if the checkpoint's name says so, else 256.",
        within=(0, 1024),
    )
