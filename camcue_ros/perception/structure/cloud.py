"""A point for each voxel that holds a surface, without what newer views show to be gone."""

from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.structure.voxels import FUSION, Voxels


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array  # (n, 3) in the world frame
    normals: Array  # (n, 3) toward the cameras; shorter than 1 where views disagree
    colours: Array  # (n, 3) uint8

    @classmethod
    def of(cls, voxels: Voxels) -> "Cloud":
        emptied, agreeing, denying = voxels.votes
        # Estimated depth scatters, so its points count only where views agree on them more than not.
        confirmed = agreeing >= min(FUSION.least_agreeing, len(voxels.views))
        confirmed &= denying < FUSION.most_denying * agreeing
        means = voxels.means.compress((emptied < FUSION.emptying) & (confirmed | ~voxels.estimated), 1)
        return cls(means[:3].T + voxels.origin, means[3:6].T, means[6:].T.astype(np.uint8, order="C"))
