"""A new view made of the keyframes' own pixels, moved by their depth."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.depth_warp import pixel_transfer
from camcue_ros.geometry.poses import invert
from camcue_ros.query import ImaginedView
from camcue_ros.scene.selection import pose_gaps
from camcue_ros.scene.view import View
from camcue_ros.scene.witnesses import Witnesses
from camcue_ros.synthesis.exposure import exposure_gains
from camcue_ros.synthesis.fill import fill_smoothly

_GEOMETRY_WIDTH = 320  # depth and weights are found at this width at most, colours at the full one
_MESH_SHARE = 0.67  # the views' depth maps, relative to that
_ASSUMED_DEPTH = 3.0  # metres, when no surface at all is in view
_SIMILAR_ANGLE = math.radians(6)
_HARMLESS_SHIFT = 0.006  # radians: a depth error that moves a pixel by less does not matter
_FEATHER = 0.06  # of the width: a view fades in over this distance from the edge of what it sees
_GAP_POWER = 2.0
_ANCHOR = 2.0


def reproject(views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics) -> ImaginedView:
    """Find the surface behind each pixel, then blend the views that saw it."""
    small = intrinsics.with_width(min(intrinsics.width, _GEOMETRY_WIDTH))
    mesh = small.with_width(max(2, round(small.width * _MESH_SHARE)))
    depths = [_resize(view.depth, mesh, cv2.INTER_NEAREST_EXACT) for view in views]
    witnesses = Witnesses(views, depths, camera_pose, small)

    surface = witnesses.front_surface()[0].reshape(small.height, small.width)
    known = surface > 0
    surface = _complete(surface)
    weights = _blend_weights(witnesses, surface, known)
    gaps = pose_gaps(views, camera_pose).astype(np.float32)
    weights /= (0.2 + gaps[:, None, None]) ** _GAP_POWER
    seen = weights.any(0)
    weights /= np.maximum(weights.sum(0), 1e-30)

    surface = _enlarge(surface, intrinsics)
    colours = [_warp(view, camera_pose, intrinsics, surface) for view in views]
    image = _blend(colours, weights, intrinsics, gaps)
    seen = _resize(_without_cracks(seen).astype(np.uint8), intrinsics, cv2.INTER_NEAREST_EXACT) > 0
    return ImaginedView(image, intrinsics, camera_pose, seen, seen / surface)


def _resize(pixels: Array, camera: Intrinsics, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.resize(pixels, (camera.width, camera.height), interpolation=interpolation)


def _complete(surface: Array) -> Array:
    """Inverse depth everywhere. Cracks along outlines take one side's depth, not one between the two."""
    surface = np.where(surface > 0, surface, cv2.dilate(surface, np.ones((3, 3), np.uint8)))
    return cv2.medianBlur(fill_smoothly(surface, (surface > 0).astype(np.float32), 1 / _ASSUMED_DEPTH), 3)


def _enlarge(surface: Array, intrinsics: Intrinsics) -> Array:
    """Interpolate inverse depth, except across outlines."""
    smooth, stepped = _resize(surface, intrinsics), _resize(surface, intrinsics, cv2.INTER_NEAREST_EXACT)
    return np.where(np.abs(smooth - stepped) < 0.01 * stepped, smooth, stepped)


def _without_cracks(seen: Mask) -> Mask:
    return cv2.morphologyEx(seen.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0


def _blend_weights(witnesses: Witnesses, surface: Array, known: Mask) -> Array:
    """(views, height, width): how well each view shows each pixel's surface; 0 where it does not."""
    sighting = witnesses.sight(surface.ravel())
    angles, magnifications = witnesses.obliquity(surface.ravel())
    slack = witnesses.tolerances + _HARMLESS_SHIFT / (angles + 1e-3)
    point = np.maximum(sighting.inverse_depth, 1e-6)
    nearer_by, farther_by = sighting.nearest / point - 1, 1 - sighting.farthest / point
    visible = sighting.inside & (nearer_by > -2 * slack) & (farther_by > -slack)
    visible &= (angles < math.radians(45)) | _same_side(witnesses, surface)

    weights = 1 / (1 + (angles / _SIMILAR_ANGLE) ** 2) / np.maximum(magnifications, 1) ** 2
    weights /= 1 + np.square(np.square(nearer_by / slack))  # beside a nearer outline, its colour bleeds
    weights = weights.reshape(-1, *surface.shape)
    for weight, mask in zip(weights, visible.reshape(weights.shape), strict=True):
        weight *= _feathered(mask)
    return weights


def _same_side(witnesses: Witnesses, surface: Array) -> Mask:
    """(views, pixels): False where the view saw the front of the surface and the target sees its back."""
    camera = witnesses.intrinsics
    across, down = (cv2.medianBlur(slope, 5) for slope in np.gradient(surface)[::-1])
    rays = camera.directions()
    x, y = across * camera.fx, down * camera.fy
    planes = np.stack([x, y, surface - x * rays[..., 0] - y * rays[..., 1]]).reshape(3, -1)
    return witnesses.relative_poses[:, :3, 3].astype(np.float32) @ planes < 1.2  # the surface is at 1


def _feathered(visible: Mask) -> Array:
    distances = cv2.distanceTransform(visible.astype(np.uint8), cv2.DIST_L2, 3)
    reach = _FEATHER * visible.shape[1]
    return np.square(np.minimum(distances, reach) / reach)


def _warp(view: View, camera_pose: Pose, intrinsics: Intrinsics, surface: Array) -> Image:
    """The view's colour at each target pixel's point."""
    image, camera = view.image, view.intrinsics
    if camera.fx > 1.5 * intrinsics.fx:  # sampling it sparsely would alias
        camera = camera.with_width(max(2, round(camera.width * intrinsics.fx / camera.fx)))
        image = _resize(image, camera, cv2.INTER_AREA)
    transfer = pixel_transfer(invert(view.camera_pose) @ camera_pose, intrinsics.matrix, camera.matrix)
    columns = np.arange(intrinsics.width, dtype=np.float32)
    rows = np.arange(intrinsics.height, dtype=np.float32)[:, None]
    u, v, scale = (d * surface + (a * columns + c) + b * rows for a, b, c, d in transfer)
    scale = np.maximum(scale, 1e-3)
    return cv2.remap(image, u / scale, v / scale, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _blend(colours: Sequence[Image], weights: Array, intrinsics: Intrinsics, gaps: Array) -> Image:
    coarse = intrinsics.with_width(80)
    samples = np.stack([_resize(image, coarse) for image in colours]).reshape(len(colours), -1, 3)
    visible = np.stack([_resize(weight, coarse) > 0 for weight in weights]).reshape(len(colours), -1)
    gains = exposure_gains(samples, visible, visible.mean(1) / (0.2 + gaps) ** _ANCHOR)

    total = np.zeros((intrinsics.height, intrinsics.width, 3), np.float32)
    for image, weight, gain in zip(colours, weights, gains, strict=True):
        share = _resize(cv2.merge([weight * factor for factor in gain]), intrinsics)
        cv2.accumulateProduct(image.astype(np.float32), share, total)
    covered = _resize(weights.sum(0), intrinsics)
    total /= np.maximum(covered, 1e-6)[..., None]
    return cv2.convertScaleAbs(fill_smoothly(total, np.minimum(covered, 1), 128))
