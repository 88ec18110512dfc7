"""One dense map from a view's own evidence, what other views confirmed, and the surfaces that fit both."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Image, Mask
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.perception.depth.consistency import NearnessMap
from camcue_ros.perception.depth.pixels import enlarge, resample, spread, with_area
from camcue_ros.perception.depth.planes import find_planes
from camcue_ros.perception.depth.prediction import scale_prediction
from camcue_ros.perception.depth.room_layout import Shell
from camcue_ros.perception.depth.smoothing import aggregate

_GRID_PIXELS = 92 * 69
_LEVEL_STEP = 0.05  # in the logarithm of nearness
_LEVELS = np.exp(np.arange(np.log(1 / 14), np.log(1 / 0.2), _LEVEL_STEP)).astype(np.float32)

# What a certain pixel's vote is worth, beside 1 for a confirmed one
_GUESSED = 0.7
_BORROWED = 0.5

# What a pixel pays for the surface that it takes
_SHAPELESS = 0.1
_LOCAL_PLANE = 0.04
_FLOOR = 0.02
_PREDICTED = -0.2  # a model's map, once it fits, is better than a doubtful match
_TEXTURED_WALL = 0.25  # what has texture and stands in no plane is furniture
_OUTSIDE_SHELL = 0.3
_IMPOSSIBLE = 2.0

_JUMP, _STEP, _SWITCH = 4.0, 0.15, 5.0  # costs of a change between neighbouring pixels
_PLANES = 6
_PLANE_TOLERANCE = 0.025
_REACH = 0.15  # how far from any evidence a shapeless surface goes, as a share of the image's diagonal
_LIKELY, _SURE = 0.6, 0.8  # certainties


def fuse(
    guessed: NearnessMap,
    confirmed: NearnessMap,
    others: Sequence[NearnessMap],
    shell: Shell,
    prediction: Array | None = None,
) -> Array:
    """Nearness at the size of `confirmed`. `prediction` is a depth model's, of any size and scale."""
    camera, pose = confirmed.camera, confirmed.camera_pose
    grid = with_area(camera, _GRID_PIXELS)
    own, guess = confirmed.shrunk(grid), guessed.shrunk(grid)
    borrowed = [other.shrunk(with_area(other.camera, _GRID_PIXELS)).seen_from(own) for other in others]
    votes = _tally(own, guess, borrowed)

    evidence = [own.nearness, guess.nearness * (guess.certainty > _LIKELY), *(b.nearness for b in borrowed)]
    shapeless, anchored = _follow_votes(votes, np.stack(evidence), own.image)
    planes = find_planes(grid.directions()[anchored], shapeless[anchored], _PLANE_TOLERANCE, _PLANES)
    predicted = scale_prediction(prediction, shapeless * anchored, camera)

    def surfaces(size: Intrinsics) -> Array:
        return np.dstack(
            [
                enlarge(shapeless, size),
                shell.nearness(size, pose),
                shell.floor_nearness(size, pose),
                resample(predicted, size),
                size.directions() @ planes.T,
            ]
        )

    labels = resample(_choose(surfaces(grid), votes, own.image), camera)
    chosen = np.take_along_axis(surfaces(camera), labels[..., None], -1)[..., 0]

    # The grid is coarse, so detail comes back from the confirmed pixels, unless a plane explains them.
    exact = confirmed.nearness
    differs = np.abs(chosen - exact) > _PLANE_TOLERANCE * exact
    keep = (exact > 0) & np.where(differs, confirmed.certainty > _SURE, labels == 0)
    return cv2.medianBlur(np.where(keep, exact, chosen).astype(np.float32), 3)


def _level(nearness: Array) -> Array:
    steps = np.log(np.maximum(nearness, _LEVELS[0]) / _LEVELS[0]) / _LEVEL_STEP
    return np.minimum(steps + 0.5, len(_LEVELS) - 1).astype(int)


def _tally(own: NearnessMap, guess: NearnessMap, borrowed: Sequence[NearnessMap]) -> Array:
    """(height, width, levels): the support for each nearness."""
    ballots = [(own.nearness, own.certainty), (guess.nearness, _GUESSED * guess.certainty**2)]
    ballots += [(other.nearness, _BORROWED * other.certainty) for other in borrowed]
    votes = np.zeros((*own.nearness.shape, len(_LEVELS)), np.float32)
    for nearness, weights in ballots:
        rows, columns = np.nonzero(nearness)
        votes[rows, columns, _level(nearness[rows, columns])] += weights[rows, columns]
    kernel = np.array([[0.3, 0.85, 1, 0.85, 0.3]], np.float32)
    return cv2.filter2D(votes.reshape(-1, len(_LEVELS)), -1, kernel).reshape(votes.shape)


def _follow_votes(votes: Array, evidence: Array, image: Image) -> tuple[Array, Mask]:
    """The smooth surface with the most votes, and where one of the maps in `evidence` lies on it."""
    rough = _LEVELS[aggregate(-votes, image, _JUMP, _STEP).argmin(-1)]
    close = np.abs(evidence - rough) < 1.5 * _LEVEL_STEP * rough
    anchored = close.any(0)
    if not anchored.any():
        return np.zeros_like(rough), anchored
    surface = np.where(anchored, (evidence * close).sum(0) / np.maximum(close.sum(0), 1), rough)
    reached = spread(surface, anchored)[1] < _REACH * np.hypot(*surface.shape)
    return (surface * reached).astype(np.float32), anchored


def _choose(surfaces: Array, votes: Array, image: Image) -> Array:
    """Each pixel's index among the surfaces: shapeless, shell, floor, predicted, then the view's planes."""
    shell, floor = surfaces[..., 1], surfaces[..., 2]
    fees = [_SHAPELESS, 0, _FLOOR, _PREDICTED, *[_LOCAL_PLANE] * (surfaces.shape[-1] - 4)]
    costs = np.array(fees, np.float32) - np.take_along_axis(votes, _level(surfaces), -1)
    costs[..., 1] += _TEXTURED_WALL * _texture(image) * (shell > floor)
    costs[..., 1:] += _IMPOSSIBLE * ((surfaces[..., 1:] < _LEVELS[0]) | (surfaces[..., 1:] > _LEVELS[-1]))
    costs += _OUTSIDE_SHELL * (surfaces < 0.9 * shell[..., None])
    return cv2.medianBlur(aggregate(costs, image, _SWITCH).argmin(-1).astype(np.uint8), 3)


def _texture(image: Image) -> Array:
    """From 0 where the image is bare to 1."""
    contrast = ndimage.morphological_gradient(image, size=(3, 3, 1)).max(-1)
    return np.clip(cv2.blur(contrast.astype(np.float32), (5, 5)) / 30 - 0.2, 0, 1)
