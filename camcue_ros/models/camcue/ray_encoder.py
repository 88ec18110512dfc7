"""Equations 1 and 2: a camera becomes tokens on the image's token grid."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.rays import plucker_rays


class RayEncoder(nn.Module):
    """Embeds patches of the Plücker map and merges neighbours, as the backbone does with pixels."""

    def __init__(self, patch_size: int, merge_size: int, patch_width: int, width: int) -> None:
        super().__init__()
        self._token_size = patch_size * merge_size
        self.embed = nn.Conv2d(6, patch_width, patch_size, stride=patch_size)
        self.merge = nn.Conv2d(patch_width, width, merge_size, stride=merge_size)

    def ray_map(self, camera_pose: Pose, intrinsics: Intrinsics, rows: int, columns: int) -> Tensor:
        """(6, height, width) rays of the image as the backbone stretches it to `rows` x `columns` tokens."""
        stretched = intrinsics.resized(columns * self._token_size, rows * self._token_size)
        return torch.from_numpy(plucker_rays(camera_pose, stretched)).to(self.embed.weight).permute(2, 0, 1)

    def forward(self, ray_map: Tensor) -> Tensor:
        """(6, height, width) to (rows, columns, width)."""
        return self.merge(F.gelu(self.embed(ray_map))).permute(1, 2, 0)
