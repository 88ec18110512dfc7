"""Where an image was taken among posed frames, by its SIFT features alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import invert, make_pose, transform
from camcue_ros.memory.keyframe import PosedFrame


@dataclass(frozen=True)
class LocalisationParameters:
    width: int = 400  # pixels at which features are found
    features: int = 500
    contrast: float = 0.02  # half of SIFT's usual threshold, as rooms are bare
    ratio: float = 0.8  # Lowe's test
    retrieved: int = 4  # frames whose landmarks an image is located by
    partners: int = 3  # frames with which one without depth is triangulated,
    baseline: float = 0.35  # metres from it at best
    least_parallax: float = 0.04  # radians
    inlier_angle: float = 0.012  # radians
    least_inliers: int = 12
    iterations: int = 300
    turn_lever: float = 2.0  # metres of travel that change a view as much as a radian of turn


_PARAMETERS = LocalisationParameters()


@dataclass(frozen=True, eq=False)
class Features:
    rays: Array  # (n, 3) in the camera, with z 1
    ranges: Array  # (n,) measured z, or 0
    descriptors: Array  # (n, 128) RootSIFT, of unit length


def features_of(frame: PosedFrame) -> Features:
    camera = frame.intrinsics.with_width(_PARAMETERS.width)
    grey = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)
    how = cv2.INTER_AREA if camera.width < frame.intrinsics.width else cv2.INTER_CUBIC
    grey = cv2.createCLAHE(2.0, (4, 4)).apply(
        cv2.resize(grey, (camera.width, camera.height), interpolation=how)
    )
    sift = cv2.SIFT.create(_PARAMETERS.features, contrastThreshold=_PARAMETERS.contrast)
    keypoints, found = sift.detectAndCompute(grey, None)
    pixels = np.reshape([keypoint.pt for keypoint in keypoints], (-1, 2))
    rays = np.column_stack([(pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy), np.ones(len(pixels))])
    ranges = np.zeros(len(rays))
    if (depth := frame.depth) is not None:
        columns, rows = np.rint(frame.intrinsics.project(rays)).astype(int).T
        ranges = depth[rows.clip(0, depth.shape[0] - 1), columns.clip(0, depth.shape[1] - 1)]
    descriptors = np.asarray(found if keypoints else np.empty((0, 128)), np.float32)
    return Features(rays, ranges, np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1)))


def match(first: Features, second: Features) -> tuple[Array, Array]:
    """Indices, into each, of the features that are each other's nearest, and clearly so."""
    if min(len(first.rays), len(second.rays)) < 2:
        return np.empty(0, int), np.empty(0, int)
    cosines, rows = first.descriptors @ second.descriptors.T, np.arange(len(first.rays))
    nearest = cosines.argmax(1)
    best = cosines[rows, nearest]
    mutual = best >= cosines.max(0)[nearest]
    cosines[rows, nearest] = -1
    good = mutual & (1 - best < _PARAMETERS.ratio**2 * (1 - cosines.max(1)))
    return rows[good], nearest[good]


def solve_pose(rays: Array, points: Array) -> tuple[Pose, Array] | None:
    """The camera pose that puts the most points on their rays, and those points."""
    if len(points) < _PARAMETERS.least_inliers:
        return None
    centre = points.mean(0)  # OpenCV works in float32, and a map's origin may be kilometres away
    found, turn, shift, inliers = cv2.solvePnPRansac(
        points - centre,
        np.ascontiguousarray(rays[:, :2]),
        np.eye(3),
        np.zeros(4),
        iterationsCount=_PARAMETERS.iterations,
        reprojectionError=_PARAMETERS.inlier_angle,
        flags=cv2.SOLVEPNP_AP3P,
    )
    if not found or not np.isfinite([turn, shift]).all():
        return None
    chosen = np.ravel(inliers)
    if len(np.unique(rays[chosen], axis=0)) < _PARAMETERS.least_inliers:
        return None
    pose = invert(make_pose(cv2.Rodrigues(turn)[0], shift.ravel()))
    pose[:3, 3] += centre
    return pose, points[chosen]


class Landmarks:
    """The features of some frames, as points in their world. Each frame's are found when first needed."""

    def __init__(self, frames: Sequence[PosedFrame]) -> None:
        self.frames = frames
        self._poses = np.reshape([frame.camera_pose for frame in frames], (-1, 4, 4))
        self.features = cache(lambda index: features_of(frames[index]))
        self._points: dict[int, Array] = {}

    def view_gaps(self, camera_pose: Pose, baseline: float = 0.0) -> Array:
        """In metres, how unlike each frame's view is to one from `baseline` beside this pose."""
        distances = np.linalg.norm(self._poses[:, :3, 3] - camera_pose[:3, 3], axis=1)
        turns = np.arccos(np.clip(self._poses[:, :3, 2] @ camera_pose[:3, 2], -1, 1))
        return np.abs(distances - baseline) + _PARAMETERS.turn_lever * turns

    def matching(self, features: Features, among: Sequence[int] | Array) -> tuple[Array, Array]:
        """Rays of the features, and the landmarks that they resemble in the likest of these frames."""
        matches = {int(index): match(features, self.features(int(index))) for index in among}
        likest = sorted(matches, key=lambda index: -len(matches[index][0]))[: _PARAMETERS.retrieved]
        rays = np.concatenate([features.rays[matches[index][0]] for index in likest])
        points = np.concatenate([self._points_of(index)[matches[index][1]] for index in likest])
        known = np.isfinite(points[:, 0])
        return rays[known], points[known]

    def _points_of(self, index: int) -> Array:
        """NaN for a feature whose range is neither measured nor triangulated."""
        if index not in self._points:
            features, pose = self.features(index), self._poses[index]
            ranges = np.where(features.ranges > 0, features.ranges, np.nan)
            if np.isnan(ranges).sum() > len(ranges) / 2:
                others = [
                    int(i) for i in np.argsort(self.view_gaps(pose, _PARAMETERS.baseline)) if i != index
                ]
                for other in others[: _PARAMETERS.partners]:
                    ours, theirs = match(features, self.features(other))
                    relative = invert(pose) @ self._poses[other]
                    found = _triangulate(features.rays[ours], self.features(other).rays[theirs], relative)
                    ranges[ours] = np.where(np.isnan(ranges[ours]), found, ranges[ours])
            self._points[index] = transform(pose, features.rays * ranges[:, None])
        return self._points[index]


def _triangulate(rays: Array, other_rays: Array, other_pose: Pose) -> Array:
    """How far along each ray it meets the other camera's. NaN where they miss, or are nearly parallel."""
    others, offset = other_rays @ other_pose[:3, :3].T, other_pose[:3, 3]
    normals = np.cross(rays, others)
    sines = np.linalg.norm(normals, axis=1).clip(1e-9)
    ranges, other_ranges = ((np.cross(offset, r) * normals).sum(1) / sines**2 for r in (others, rays))
    meet = np.abs(normals @ offset) / sines < _PARAMETERS.inlier_angle * np.minimum(ranges, other_ranges)
    return np.where(meet & (sines > _PARAMETERS.least_parallax), ranges, np.nan)
