"""A new view drawn by LVSM."""

from collections.abc import Sequence

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.models.lvsm.model import Lvsm
from camcue_ros.query import ImaginedView
from camcue_ros.synthesis.fill import fill_smoothly
from camcue_ros.synthesis.reprojection import reproject
from camcue_ros.views.view import View

_MASK_WIDTH = 96
_BRIDGED_GAP = np.ones((7, 7), np.uint8)  # LVSM needs no depth, so narrow holes in the depth are not its own


def render_with_lvsm(
    model: Lvsm, views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics
) -> ImaginedView:
    """LVSM's square picture. It draws what no view saw as readily as the rest, so that part is blurred."""
    image, square = model.render([view.keyframe for view in views], camera_pose, intrinsics)
    rough = reproject(views, camera_pose, square.with_width(_MASK_WIDTH))
    size = (square.width, square.height)
    bridged = cv2.morphologyEx(rough.seen.astype(np.uint8), cv2.MORPH_CLOSE, _BRIDGED_GAP)
    seen = cv2.resize(bridged, size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    image = cv2.convertScaleAbs(fill_smoothly(image.astype(np.float32), seen.astype(np.float32), 128))
    depth = cv2.resize(rough.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return ImaginedView(image, square, camera_pose, seen, depth)
