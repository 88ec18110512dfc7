"""One dense map from a view's own stereo, what other views confirmed, and the planes that fit both."""

from collections.abc import Sequence

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.scene.depth.consistency import NearnessMap
from camcue_ros.scene.depth.pixels import resample, shrink_image, spread, with_area
from camcue_ros.scene.depth.planes import find_planes
from camcue_ros.scene.depth.shell import Shell
from camcue_ros.scene.depth.smoothing import aggregate

_GRID_PIXELS = 92 * 69
_LEVEL_STEP = 0.05  # in the logarithm of nearness
_LEVELS = np.exp(np.arange(np.log(1 / 14), np.log(1 / 0.25), _LEVEL_STEP)).astype(np.float32)

# What one pixel's vote is worth
_CONFIRMED = 1.0
_BORROWED = 0.3
_GUESSED = 0.1

# What a pixel pays for lying on no plane, or on one that is not the building's
_SHAPELESS = 0.08
_LOCAL_PLANE = 0.04
_IMPOSSIBLE = 2.0
_BEYOND = 0.3

_JUMP, _STEP, _SWITCH = 4.0, 0.15, 3.0
_PLANES = 6
_REACH = 0.15


def fuse(
    image: Image, guessed: NearnessMap, confirmed: NearnessMap, others: Sequence[NearnessMap], shell: Shell
) -> Array:
    """Nearness at the size of `confirmed`."""
    grid, pose = with_area(confirmed.camera, _GRID_PIXELS), confirmed.camera_pose
    small = shrink_image(image, grid)
    own = resample(confirmed.nearness, grid)
    borrowed = [other.shrunk(with_area(other.camera, _GRID_PIXELS)).seen_from(grid, pose) for other in others]
    ballots = [(own, _CONFIRMED), (resample(guessed.nearness, grid), _GUESSED)]
    votes = _tally([*ballots, *((nearness, _BORROWED) for nearness in borrowed)])

    shapeless, anchored = _follow_votes(votes, [own, *borrowed], small)
    planes = find_planes(grid.directions()[anchored], shapeless[anchored], 0.025, _PLANES)
    reached = (
        spread(shapeless, anchored)[1] < _REACH * np.hypot(grid.width, grid.height)
        if anchored.any()
        else anchored
    )

    def surfaces(camera: Intrinsics) -> Array:
        building = [shell.nearness(camera, pose), shell.floor_nearness(camera, pose)]
        return np.dstack([resample(shapeless * reached, camera), *building, camera.directions() @ planes.T])

    proposals = surfaces(grid)
    costs = -np.take_along_axis(votes, _level(proposals), -1)
    costs += np.array([_SHAPELESS, 0, _LOCAL_PLANE / 2, *[_LOCAL_PLANE] * len(planes)], np.float32)
    costs[..., 1:] += _IMPOSSIBLE * ((proposals[..., 1:] < _LEVELS[0]) | (proposals[..., 1:] > _LEVELS[-1]))
    costs += _BEYOND * (proposals < 0.9 * proposals[..., 1:2])
    labels = aggregate(costs, small, _SWITCH).argmin(-1).astype(np.uint8)

    labels = resample(cv2.medianBlur(labels, 3), confirmed.camera)
    chosen = np.take_along_axis(surfaces(confirmed.camera), labels[..., None], -1)[..., 0]
    exact = confirmed.nearness
    error = np.abs(chosen - exact)
    keep = (exact > 0) & ((labels == 0) | (error > 0.03 * exact))
    return cv2.medianBlur(np.where(keep, exact, chosen).astype(np.float32), 3)


def _level(nearness: Array) -> Array:
    steps = np.log(np.maximum(nearness, _LEVELS[0]) / _LEVELS[0]) / _LEVEL_STEP
    return np.minimum(steps + 0.5, len(_LEVELS) - 1).astype(int)


def _tally(ballots: Sequence[tuple[Array, float]]) -> Array:
    """(height, width, levels): the support for each nearness."""
    votes = np.zeros((*ballots[0][0].shape, len(_LEVELS)), np.float32)
    for nearness, weight in ballots:
        rows, columns = np.nonzero(nearness)
        votes[rows, columns, _level(nearness[rows, columns])] += weight
    kernel = np.array([[0.3, 0.85, 1, 0.85, 0.3]], np.float32)
    return cv2.filter2D(votes.reshape(-1, len(_LEVELS)), -1, kernel).reshape(votes.shape)


def _follow_votes(votes: Array, voters: Sequence[Array], image: Image) -> tuple[Array, Array]:
    """The smooth surface with the most votes, and where a confirmed point lies on it."""
    rough = _LEVELS[aggregate(-votes, image, _JUMP, _STEP).argmin(-1)]
    stack = np.stack(voters)
    close = np.abs(stack - rough) < 1.5 * _LEVEL_STEP * rough
    anchored = close.any(0)
    return np.where(anchored, (stack * close).sum(0) / np.maximum(close.sum(0), 1), rough).astype(
        np.float32
    ), anchored
