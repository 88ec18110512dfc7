"""Equations 1 and 2: a camera becomes tokens on the image's token grid."""

import torch.nn.functional as F
from torch import Tensor, nn

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.rays import plucker_rays

# Rays along the side of a patch. They change almost linearly across it, so more would add nothing.
_RAYS = 2


class RayEncoder(nn.Module):
    """Embeds patches of the Plücker map and merges neighbours, as the backbone does with pixels."""

    def __init__(self, merge_size: int, patch_width: int, width: int) -> None:
        super().__init__()
        self._merge_size = merge_size
        self.embed = nn.Linear(6 * _RAYS**2, patch_width)
        self.merge = nn.Linear(merge_size**2 * patch_width, width)

    def patches(self, camera_pose: Pose, intrinsics: Intrinsics, rows: int, columns: int) -> Array:
        """(rows * columns, patches, 6 * rays): the Plücker map of an image of that many tokens, cut up."""
        merge = self._merge_size
        rays = plucker_rays(camera_pose, intrinsics.resized(columns * merge * _RAYS, rows * merge * _RAYS))
        cut = rays.reshape(rows, merge, _RAYS, columns, merge, _RAYS, 6).transpose(0, 3, 1, 4, 2, 5, 6)
        return cut.reshape(rows * columns, merge**2, -1)

    def forward(self, patches: Tensor) -> Tensor:
        """(tokens, patches, 6 * rays) to (tokens, width)."""
        return self.merge(F.gelu(self.embed(patches)).flatten(1))
