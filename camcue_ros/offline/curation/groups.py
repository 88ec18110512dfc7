"""Algorithms 1 and 2: target views, each with four context views that between them show it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import angle_between, distance_between, invert, transform

# Appendix A.1, in metres and radians.
_CONTEXT_VIEWS = 4
NEAREST, _FARTHEST = 0.4, 2.5
_DISTINCT_DISTANCE, _DISTINCT_ANGLE = 0.6, math.radians(15)
_LEAST_COVERAGE = 0.8
_REDUNDANT_DISTANCE, _REDUNDANT_ANGLE = 0.5, math.radians(45)
# The paper gives neither of these.
_DEPTH_TOLERANCE = 0.05
_SAMPLES_ACROSS = 40


@dataclass(frozen=True, eq=False)
class DepthView:
    camera_pose: Pose
    intrinsics: Intrinsics
    depth: Depth


@dataclass(frozen=True)
class Group:
    target: int
    context: tuple[int, ...]  # the one that shows most comes first


def select_groups(
    views: Sequence[DepthView], targets: Sequence[int], others: Sequence[int], dense: bool = False
) -> Iterator[Group]:
    """Algorithm 1, by index into `views`. Context views are drawn from `others`.

    `dense` also keeps the targets that are like an earlier one.
    """
    kept: list[DepthView] = []
    for index in targets:
        target = views[index]
        # The paper tests this last. The outcome is the same.
        if any(_is_redundant(target, earlier) for earlier in kept):
            continue
        candidates = [other for other in others if _passes_pose_filter(target, views[other])]
        points = _target_samples(target)
        if len(candidates) < _CONTEXT_VIEWS or not len(points):
            continue
        visible = np.array([_visible(points, views[other]) for other in candidates])
        chosen = _cover_greedily(visible)
        if visible[chosen].any(0).mean() >= _LEAST_COVERAGE:
            kept += [] if dense else [target]
            yield Group(index, tuple(candidates[row] for row in chosen))


def _passes_pose_filter(target: DepthView, other: DepthView) -> bool:
    distance = distance_between(target.camera_pose, other.camera_pose)
    return NEAREST < distance < _FARTHEST and (
        distance > _DISTINCT_DISTANCE
        or angle_between(target.camera_pose, other.camera_pose) > _DISTINCT_ANGLE
    )


def _is_redundant(target: DepthView, earlier: DepthView) -> bool:
    return (
        distance_between(target.camera_pose, earlier.camera_pose) < _REDUNDANT_DISTANCE
        and angle_between(target.camera_pose, earlier.camera_pose) < _REDUNDANT_ANGLE
    )


def _target_samples(target: DepthView) -> Array:
    """(n, 3) world points on a grid over the target's image, where it has depth."""
    step = max(1, target.intrinsics.width // _SAMPLES_ACROSS)
    points = target.intrinsics.unproject(target.depth)[step // 2 :: step, step // 2 :: step]
    return transform(target.camera_pose, points[points[..., 2] > 0].astype(float))


def _visible(points: Array, view: DepthView) -> Mask:
    """Algorithm 2."""
    local = transform(invert(view.camera_pose), points)
    visible = view.intrinsics.contains(local)
    columns, rows = np.floor(view.intrinsics.project(local[visible]) + 0.5).astype(int).T
    visible[visible] = local[visible, 2] <= view.depth[rows, columns] + _DEPTH_TOLERANCE
    return visible


def _cover_greedily(visible: Mask) -> list[int]:
    """Rows of (views, points), each adding most to those before it. Of equals, the one that sees most."""
    chosen: list[int] = []
    for _ in range(_CONTEXT_VIEWS):
        gains = visible[:, ~visible[chosen].any(0)].sum(1) + 0.5 * visible.mean(1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return chosen
