"""Every view's points in one voxel grid, without what newer views show to be gone."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Depth, Mask
from camcue_ros.perception.structure.voxels import Voxels, in_frame, keys_of
from camcue_ros.views.view import View


class Cloud:
    _voxels: Voxels

    def __init__(self, views: Sequence[View], earlier: "Cloud | None" = None) -> None:
        """With an `earlier` cloud of much the same views, only the difference is worked out."""
        voxels = Voxels(views[0].camera_pose[:3, 3])
        if earlier and 2 * len(earlier._voxels.views.intersection(views)) > len(earlier._voxels.views):
            voxels = earlier._voxels
        self._voxels = voxels = voxels.following(views)

        emptied, agreeing, denying = voxels.votes
        # Estimated depth scatters, so its points count only where views agree on them more than not.
        borne_out = (agreeing >= min(2, len(views))) & (denying < 0.5 * agreeing)
        means = voxels.means.compress((emptied < 2) & (borne_out | ~voxels.estimated), 1)
        self._offsets, self._gone = means[:3].astype(np.float32), voxels.keys[emptied >= 2]
        self.points: Array = means[:3].T + voxels.origin  # (n, 3) in the world frame
        self.normals: Array = means[3:6].T  # (n, 3) toward the cameras; shorter than 1 where views disagree
        self.colours: Array = means[6:].T.astype(np.uint8, order="C")  # (n, 3)

    def is_gone(self, points: Array) -> Mask:
        """Which of the (n, 3) world points lie where newer views saw empty space."""
        if not len(self._gone):
            return np.zeros(len(points), bool)
        keys = keys_of((points - self._voxels.origin).T)
        return self._gone[np.searchsorted(self._gone, keys).clip(max=len(self._gone) - 1)] == keys

    def depth_from(self, view: View) -> Depth:
        """The nearest point in each of the view's coarse pixels; infinite where there is none."""
        _, depths, pixels = in_frame(self._offsets, self._voxels.origin, view)
        depth = np.full(view.coarse_depth.shape, np.inf, np.float32)
        np.minimum.at(depth.reshape(-1), pixels, depths)
        return ndimage.grey_opening(depth, 3)  # the far side must not show between near points
