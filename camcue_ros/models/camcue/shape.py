"""The sizes that a checkpoint fixes."""

from dataclasses import dataclass

from camcue_ros.config.fields import entries, setting

_SIZES = (1, 4096)


@dataclass(frozen=True)
class CamCueShape:
    view_tokens: int = setting(
        0, "The most visual tokens for a view. 0: the backbone's own.", within=(0, 4096)
    )
    ray_patch_width: int = setting(128, "Of the ray encoder's patch embedding.", within=_SIZES)
    slots: int = setting(16, "Pose slots that open the reply.", within=_SIZES)
    blocks: int = setting(1, "Rounds of attention in the pose adapter.", within=(1, 32))
    heads: int = setting(8, "Of that attention.", within=_SIZES)
    query_width: int = setting(256, "Of the pose adapter's queries: d_q.", within=_SIZES)
    lora_rank: int = setting(16, "LoRA's rank.", within=_SIZES)
    lora_alpha: int = setting(64, "LoRA's scale, times its rank.", within=_SIZES)

    def check(self) -> None:
        """Raises ValueError."""
        for entry in entries(self):
            low, high = entry.within or _SIZES
            if type(entry.value) is not int or not low <= entry.value <= high:
                raise ValueError(f"{entry.name} is {entry.value!r}, not a whole number from {low} to {high}")
        if self.query_width % self.heads:
            raise ValueError(f"query_width is {self.query_width}, not a multiple of heads, {self.heads}")
