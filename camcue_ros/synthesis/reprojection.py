"""A new view made of the keyframes' own pixels, moved by their depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.depth_warp import pixel_transfer
from camcue_ros.geometry.device import HOST, Device, Values
from camcue_ros.geometry.poses import invert
from camcue_ros.query import ImaginedView
from camcue_ros.synthesis.blending import blend
from camcue_ros.synthesis.fill import fill_smoothly
from camcue_ros.synthesis.similarity import expected_similarity
from camcue_ros.views.selection import pose_gaps
from camcue_ros.views.source_views import SourceViews
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Reprojection:
    # Depth and weights are found at these widths at most, and colours at the full one.
    fine_width: int = 320
    coarse_width: int = 214  # which loses nothing once the nearest view is `far_pose` away
    far_pose: float = 0.15  # radians of pose gap
    guessed: float = 0.4  # the weight of a view whose own depth there is a guess
    # Weights are raised to the first power beside a view, and to the second far from any: errors average out.
    sharpness: tuple[float, float] = (1.2, 0.35)
    far_angle: float = 0.1  # radians
    assumed_depth: float = 3.0  # metres, when no surface at all is in view
    feather: float = 0.04  # of the width: a view fades in over this distance from the edge of what it sees
    harmless_shift: float = 0.008  # radians: a depth error that moves a pixel by less does not matter
    # Angles between a view's ray and the target's.
    depthless_angle: float = math.radians(3)  # within it, a guessed depth will do
    similar_angle: float = math.radians(4)  # a view's weight has halved here
    outline_angle: float = math.radians(20)  # within it, pixels right beside a nearer object are still used
    same_side_angle: float = math.radians(45)  # within it, both are taken to face the same side of a surface
    near_pose: float = 0.2  # radians of pose gap within which views count alike
    outline_step: float = 0.01  # share of inverse depth
    beyond_plane: float = 1.2
    aliasing: float = 1.5  # ratio of focal lengths from which a view is shrunk first


_DRAW = Reprojection()


def reproject(
    views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics, device: Device = HOST
) -> ImaginedView:
    """Find the surface behind each pixel and who saw it, on `device`. Then blend their colours, in OpenCV."""
    gaps = pose_gaps(views, camera_pose).astype(np.float32)
    width = _DRAW.fine_width if gaps.min() < _DRAW.far_pose else _DRAW.coarse_width
    small = intrinsics.with_width(min(intrinsics.width, width))
    sources = SourceViews(views, camera_pose, small, small.width, device)
    front, _ = sources.front_surface()
    surface = device.get(sources.with_outlines(front.reshape(small.height, small.width)))
    known = _morph(surface > 0, cv2.MORPH_CLOSE)
    surface = _complete(surface)

    nearness = 1 / (_DRAW.near_pose + gaps)
    weights, angles = _blend_weights(sources, surface, known)
    weights *= nearness[:, None, None] ** 3
    seen = _morph(_morph(weights.max(0) > 0, cv2.MORPH_CLOSE), cv2.MORPH_OPEN)  # no cracks, no specks
    angle = (angles * weights).sum(0) / np.maximum(weights.sum(0), 1e-30)
    beside, far = _DRAW.sharpness
    shares = _smooth_shares((weights * seen) ** (far + (beside - far) / (1 + (angle / _DRAW.far_angle) ** 2)))

    surface = _enlarge(surface, intrinsics)
    image, variance = blend(
        [_warp(view, camera_pose, intrinsics, surface) for view in views], shares, nearness
    )
    similarity = expected_similarity(image, variance, angle, seen)
    seen = _resize(seen.astype(np.uint8), intrinsics, cv2.INTER_NEAREST_EXACT) > 0
    return ImaginedView(image, intrinsics, camera_pose, seen, seen / surface, similarity)


def _resize(pixels: Array, camera: Intrinsics, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.resize(pixels, (camera.width, camera.height), interpolation=interpolation)


def _complete(surface: Array) -> Array:
    """Inverse depth everywhere. Cracks along outlines take one side's depth, not one between the two."""
    surface = np.where(surface > 0, surface, cv2.dilate(surface, np.ones((3, 3), np.uint8)))
    return cv2.medianBlur(
        fill_smoothly(surface, (surface > 0).astype(np.float32), 1 / _DRAW.assumed_depth), 3
    )


def _enlarge(surface: Array, intrinsics: Intrinsics) -> Array:
    """Interpolate inverse depth, except across outlines."""
    smooth, stepped = _resize(surface, intrinsics), _resize(surface, intrinsics, cv2.INTER_NEAREST_EXACT)
    return np.where(np.abs(smooth - stepped) < _DRAW.outline_step * stepped, smooth, stepped)


def _morph(mask: Mask, operation: int) -> Mask:
    return cv2.morphologyEx(mask.astype(np.uint8), operation, np.ones((3, 3), np.uint8)) > 0


def _blend_weights(sources: SourceViews, surface: Array, known: Mask) -> tuple[Array, Array]:
    """(views, height, width): how well each view shows each pixel's surface, or 0; and from what angle."""
    device = sources.device
    inverse_depth = device.put(surface.ravel())
    projection = sources.project(inverse_depth)
    angles, magnifications = sources.obliquity(inverse_depth)
    tolerances = sources.tolerances + _DRAW.harmless_shift / (angles + 1e-3)
    slack = tolerances * projection.inverse_depth.clip(min=1e-3)
    # By how many slacks the view's own surfaces lie in front of the point.
    nearest, recorded, farthest = (
        (inverse - projection.inverse_depth) / slack
        for inverse in (projection.nearest, projection.recorded, projection.farthest)
    )
    on_slope = (abs(nearest + farthest - 2 * recorded) < (nearest - farthest) / 2) & (farthest < 1)
    beside_outline = (angles < _DRAW.outline_angle) & (recorded < 1)
    visible = projection.inside & (nearest > -2) & ((nearest < 1) | on_slope | beside_outline)
    visible &= ~projection.sensed | sources.confirms(projection, leeway=4)  # or else something has moved
    visible &= device.put(known.ravel()) | (angles < _DRAW.depthless_angle)
    visible &= (angles < _DRAW.same_side_angle) | _same_side(sources, surface)

    weights = 1 / (1 + (angles / _DRAW.similar_angle) ** 2) / magnifications.clip(min=1) ** 2
    weights /= 1 + (nearest**2) ** 2  # a nearer object's colour bleeds past its outline
    weights *= _DRAW.guessed + (1 - _DRAW.guessed) * device.real(projection.sensed)
    weights = device.get(weights).reshape(-1, *surface.shape)
    for weight, mask in zip(weights, device.get(visible).reshape(weights.shape), strict=True):
        weight *= _feathered(mask)
    return weights, device.get(angles).reshape(weights.shape)


def _same_side(sources: SourceViews, surface: Array) -> Values:
    """(views, pixels): False where the view saw the front of the surface and the target sees its back."""
    camera = sources.intrinsics
    across, down = (cv2.medianBlur(cv2.Sobel(surface, -1, *axis) / 8, 5) for axis in ((1, 0), (0, 1)))
    rays = camera.directions()
    x, y = across * camera.fx, down * camera.fy
    planes = np.stack([x, y, surface - x * rays[..., 0] - y * rays[..., 1]]).reshape(3, -1)
    return sources.centres @ sources.device.put(planes) < _DRAW.beyond_plane  # 1 is on the plane


def _feathered(visible: Mask) -> Array:
    distances = cv2.distanceTransform(visible.astype(np.uint8), cv2.DIST_L2, 3)
    reach = _DRAW.feather * visible.shape[1]
    return np.square(np.minimum(distances, reach) / reach)


def _smooth_shares(weights: Array) -> Array:
    """Weights that sum to 1 wherever there are any, and that do not jump from one view to another."""
    shares = weights / np.maximum(weights.sum(0), 1e-30)
    shares = np.stack([cv2.blur(share, (5, 5)) for share in shares]).clip(1e-6) * (weights > 0)
    return shares / np.maximum(shares.sum(0), 1e-30)


def _warp(view: View, camera_pose: Pose, intrinsics: Intrinsics, surface: Array) -> Image:
    """The view's colour at each target pixel's point."""
    image, camera = view.image, view.intrinsics
    if camera.fx > _DRAW.aliasing * intrinsics.fx:  # sampling it sparsely would alias
        camera = camera.with_width(max(2, round(camera.width * intrinsics.fx / camera.fx)))
        image = _resize(image, camera, cv2.INTER_AREA)
    transfer = pixel_transfer(invert(view.camera_pose) @ camera_pose, intrinsics.matrix, camera.matrix)
    columns = np.arange(intrinsics.width, dtype=np.float32)
    rows = np.arange(intrinsics.height, dtype=np.float32)[:, None]
    u, v, scale = (d * surface + (a * columns + c) + b * rows for a, b, c, d in transfer)
    scale = np.maximum(scale, 1e-3)
    return cv2.remap(image, u / scale, v / scale, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
