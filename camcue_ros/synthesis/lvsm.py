"""A new view whose middle is drawn by LVSM."""

from collections.abc import Sequence

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.models.lvsm.model import LICENCE, Lvsm
from camcue_ros.query import ImaginedView
from camcue_ros.synthesis.fill import fill_smoothly
from camcue_ros.synthesis.synthesiser import Synthesiser
from camcue_ros.views.view import View

# Both are shares of the square's side.
_BRIDGED_GAP = 0.07  # LVSM needs no depth, so narrow holes in the depth are not its own
_FEATHER = 0.04


def render_with_lvsm(
    model: Lvsm, around: Synthesiser, views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics
) -> ImaginedView:
    """Draw the camera's whole picture: the central square with LVSM, and the rest with `around`.

    LVSM draws what no view saw as readily as the rest, so that part is blurred.
    """
    whole = around.render(views[: around.view_count], camera_pose, intrinsics)
    keyframes = [view.keyframe for view in views[: model.view_count]]
    drawn, square = model.render(keyframes, camera_pose, intrinsics)
    size = (intrinsics.width, intrinsics.height)
    to_whole = (intrinsics.matrix @ np.linalg.inv(square.matrix))[:2]
    middle = cv2.warpAffine(drawn, to_whole, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    weight = _square_weight(intrinsics)

    gap = round(_BRIDGED_GAP * min(size)) | 1  # an odd kernel has a centre
    bridged = cv2.morphologyEx(whole.seen.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((gap, gap), np.uint8))
    seen = whole.seen | ((bridged > 0) & (weight == 1))
    image = weight[..., None] * middle + (1 - weight[..., None]) * whole.image
    image = cv2.convertScaleAbs(fill_smoothly(image, seen.astype(np.float32), 128))
    return ImaginedView(image, intrinsics, camera_pose, seen, whole.depth, licence=LICENCE)


def _square_weight(camera: Intrinsics) -> Array:
    """Return a (height, width) weight that is 1 in the central square, and fades to 0 at its inner edges."""
    side = min(camera.width, camera.height)

    def along(length: int) -> Array:
        if length == side:
            return np.ones(length)
        inside = side / 2 - np.abs(np.arange(length) - (length - 1) / 2)
        return np.clip(inside / (_FEATHER * side), 0, 1)

    return np.outer(along(camera.height), along(camera.width)).astype(np.float32)
