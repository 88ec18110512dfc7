"""Correcting small errors in a robot's poses: half a degree is enough to spoil stereo matching."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import invert, make_pose
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.perception.depth.pixels import shrink_image, with_area


@dataclass(frozen=True)
class Alignment:
    pixels: int = 400 * 300
    features: int = 600
    min_matches: int = 12
    match_error: float = 0.002  # radians
    tolerances: tuple[float, ...] = (
        0.03,
        0.015,
        0.008,
        0.004,
        0.003,
        0.003,
    )  # radians at which a match counts for a quarter
    worthwhile: float = 1.25  # times as many matches must fit as before; otherwise the given poses were good
    min_side: int = 48  # pixels
    corner_quality: float = 0.003  # of the best corner's
    match_ratio: float = 0.8  # Lowe's test
    max_nearness: int = 4  # per metre
    least_z: float = 0.1


_ALIGN = Alignment()

_POSE_ERROR = np.array([0.01] * 3 + [0.015] * 3)  # what is expected: radians, then metres


@dataclass(frozen=True)
class _Features:
    rays: Array  # (n, 3), with z = 1
    descriptors: Array | None


def relative_poses(keyframe: Keyframe, neighbours: Sequence[Keyframe]) -> Array:
    """(neighbours, 4, 4) keyframe-to-neighbour transforms, adjusted until shared features triangulate."""
    given = np.array([invert(other.camera_pose) @ keyframe.camera_pose for other in neighbours])
    own = _detect(keyframe)
    seen = np.stack([_match(own, _detect(other)) for other in neighbours], axis=1)
    matched = np.isfinite(seen[..., 0])
    matched &= matched.sum(0) >= _ALIGN.min_matches
    shared = matched.any(1)
    if not shared.any():
        return given
    return _adjust(given, own.rays[shared], np.nan_to_num(seen[shared]), matched[shared])


def _detect(keyframe: Keyframe) -> _Features:
    camera = with_area(keyframe.intrinsics, _ALIGN.pixels)
    if min(camera.width, camera.height) < _ALIGN.min_side:
        return _Features(np.zeros((0, 3)), None)
    grey = cv2.cvtColor(shrink_image(keyframe.image, camera), cv2.COLOR_RGB2GRAY)
    detector = cv2.ORB_create(edgeThreshold=16)
    # Upright features on one scale: neighbours differ little in roll and distance, and these match better.
    corners = cv2.goodFeaturesToTrack(grey, _ALIGN.features, _ALIGN.corner_quality, 5)
    points = (
        []
        if corners is None
        else [cv2.KeyPoint(float(x), float(y), 31, 0) for x, y in corners.reshape(-1, 2)]
    )
    points, descriptors = detector.compute(grey, points)
    pixels = np.array([(*point.pt, 1) for point in points]).reshape(-1, 3)
    return _Features(pixels @ np.linalg.inv(camera.matrix).T, descriptors)


def _match(own: _Features, other: _Features) -> Array:
    """(own features, 2): where on its z = 1 plane the other view sees each, or NaN."""
    seen = np.full((len(own.rays), 2), np.nan)
    if len(own.rays) and len(other.rays) > 1:
        for best, second in cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(own.descriptors, other.descriptors, k=2):
            if best.distance < _ALIGN.match_ratio * second.distance:
                seen[best.queryIdx] = other.rays[best.trainIdx, :2]
    return seen


def _adjust(given: Array, rays: Array, seen: Array, matched: Array) -> Array:
    """Bundle adjustment by Gauss-Newton. `seen` is (features, neighbours, 2)."""
    count = len(given)
    poses, change = given, np.zeros((count, 6))
    nearness = _triangulate(given, rays, seen, matched)
    fitted_before = _fitting(given, rays, seen, matched, nearness)
    prior = np.tile((_ALIGN.match_error / _POSE_ERROR) ** 2, count)
    for tolerance in _ALIGN.tolerances:
        error, by_nearness, by_pose = _linearise(poses, rays, seen, nearness)
        weight = matched / (1 + (error**2).sum(-1) / tolerance**2) ** 2
        # The features' nearness is eliminated, which leaves a small system in the poses.
        stiffness = np.einsum("fn,fni,fni->f", weight, by_nearness, by_nearness) + 1e-6
        pull = np.einsum("fn,fni,fni->f", weight, by_nearness, error)
        coupling = np.einsum("fn,fni,fnij->fnj", weight, by_nearness, by_pose).reshape(len(rays), -1)
        system = block_diag(*np.einsum("fn,fnij,fnik->njk", weight, by_pose, by_pose)) + np.diag(prior)
        system -= coupling.T @ (coupling / stiffness[:, None])
        target = np.einsum("fn,fnij,fni->nj", weight, by_pose, error).ravel() - prior * change.ravel()
        step = np.linalg.solve(system, target - coupling.T @ (pull / stiffness))
        nearness = np.clip(nearness + (pull - coupling @ step) / stiffness, 0, _ALIGN.max_nearness)
        change += step.reshape(count, 6)
        poses = np.array([_nudge(values) for values in change]) @ given
    fitted = _fitting(poses, rays, seen, matched, _triangulate(poses, rays, seen, matched))
    return poses if fitted > _ALIGN.worthwhile * fitted_before + 2 * _ALIGN.min_matches else given


def _nudge(values: Array) -> Pose:
    return make_pose(Rotation.from_rotvec(values[:3]).as_matrix(), values[3:])


def _linearise(poses: Array, rays: Array, seen: Array, nearness: Array) -> tuple[Array, Array, Array]:
    """Each observation's error, and how its prediction moves with the nearness and with the pose."""
    points = np.einsum("nij,fj->fni", poses[:, :3, :3], rays) + nearness[:, None, None] * poses[:, :3, 3]
    z = np.maximum(points[..., 2:], _ALIGN.least_z)
    predicted = points[..., :2] / z
    by_point = (np.eye(3)[:2] - predicted[..., None] * np.eye(3)[2]) / z[..., None]
    by_pose = np.concatenate(
        [np.cross(points[:, :, None], by_point), by_point * nearness[:, None, None, None]], -1
    )
    return seen - predicted, np.einsum("fnij,nj->fni", by_point, poses[:, :3, 3]), by_pose


def _triangulate(poses: Array, rays: Array, seen: Array, matched: Array) -> Array:
    """Each feature's nearness: of those that single neighbours imply, the one that suits the rest best."""
    turned, shift = np.einsum("nij,fj->fni", poses[:, :3, :3], rays), poses[:, :3, 3]
    slope, offset = shift[:, :2] - seen * shift[:, 2:], seen * turned[..., 2:] - turned[..., :2]
    implied = np.clip((slope * offset).sum(-1) / ((slope**2).sum(-1) + 1e-9), 0, _ALIGN.max_nearness)
    errors = np.linalg.norm(implied[..., None, None] * slope[:, None] - offset[:, None], axis=-1)
    misfit = np.where(matched, (np.minimum(errors, _ALIGN.tolerances[0]) * matched[:, None]).sum(-1), np.inf)
    return implied[np.arange(len(rays)), misfit.argmin(1)]


def _fitting(poses: Array, rays: Array, seen: Array, matched: Array, nearness: Array) -> int:
    error = _linearise(poses, rays, seen, nearness)[0]
    return int((matched & (np.linalg.norm(error, axis=-1) < _ALIGN.tolerances[-1])).sum())
