"""One dense map from a view's own evidence, what other views confirmed, and the surfaces that fit both."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Image, Mask
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.perception.depth.consistency import NearnessMap
from camcue_ros.perception.depth.pixels import enlarge, resample, spread, with_area
from camcue_ros.perception.depth.planes import find_planes
from camcue_ros.perception.depth.prediction import scale_prediction
from camcue_ros.perception.depth.room_layout import RoomLayout
from camcue_ros.perception.depth.smoothing import aggregate


@dataclass(frozen=True)
class Fusion:
    grid_pixels: int = 92 * 69
    level_step: float = 0.05  # in the logarithm of nearness
    # What a certain pixel's vote is worth, beside 1 for a confirmed one
    unconfirmed: float = 0.7
    borrowed: float = 0.5
    # What a pixel pays for the surface that it takes
    shapeless: float = 0.1
    local_plane: float = 0.04
    floor: float = 0.02
    predicted: float = -0.2  # a model's map, once it fits, is better than a doubtful match
    textured_wall: float = 0.25  # what has texture and stands in no plane is furniture
    outside_layout: float = 0.3
    impossible: float = 2.0
    jump: float = 4.0  # costs of a change between neighbouring pixels
    step: float = 0.15
    switch: float = 5.0
    planes: int = 6
    plane_tolerance: float = 0.025
    # How far from any evidence a shapeless surface goes, as a share of the image's diagonal.
    reach: float = 0.15
    likely: float = 0.6  # certainties
    sure: float = 0.8
    anchor_levels: float = 1.5  # within which evidence lies on a surface
    beyond_layout: float = 0.9  # of its nearness
    full_contrast: int = 30  # grey levels
    bare: float = 0.2  # share of that which is no texture


_FUSE = Fusion()

_LEVELS = np.exp(np.arange(np.log(1 / 14), np.log(1 / 0.2), _FUSE.level_step)).astype(np.float32)


def fuse(
    unconfirmed: NearnessMap,
    confirmed: NearnessMap,
    others: Sequence[NearnessMap],
    layout: RoomLayout,
    prediction: Array | None = None,
) -> Array:
    """Nearness at the size of `confirmed`. `prediction` is a depth model's, of any size and scale."""
    camera, pose = confirmed.camera, confirmed.camera_pose
    grid = with_area(camera, _FUSE.grid_pixels)
    own, unchecked = confirmed.shrunk(grid), unconfirmed.shrunk(grid)
    borrowed = [other.shrunk(with_area(other.camera, _FUSE.grid_pixels)).seen_from(own) for other in others]
    votes = _tally(own, unchecked, borrowed)

    evidence = [
        own.nearness,
        unchecked.nearness * (unchecked.certainty > _FUSE.likely),
        *(b.nearness for b in borrowed),
    ]
    shapeless, anchored = _follow_votes(votes, np.stack(evidence), own.image)
    planes = find_planes(
        grid.directions()[anchored], shapeless[anchored], _FUSE.plane_tolerance, _FUSE.planes
    )
    predicted = scale_prediction(prediction, shapeless * anchored, camera)

    def surfaces(size: Intrinsics) -> Array:
        return np.dstack(
            [
                enlarge(shapeless, size),
                layout.nearness(size, pose),
                layout.floor_nearness(size, pose),
                resample(predicted, size),
                size.directions() @ planes.T,
            ]
        )

    labels = resample(_choose(surfaces(grid), votes, own.image), camera)
    chosen = np.take_along_axis(surfaces(camera), labels[..., None], -1)[..., 0]

    # The grid is coarse, so detail comes back from the confirmed pixels, unless a plane explains them.
    exact = confirmed.nearness
    differs = np.abs(chosen - exact) > _FUSE.plane_tolerance * exact
    keep = (exact > 0) & np.where(differs, confirmed.certainty > _FUSE.sure, labels == 0)
    return cv2.medianBlur(np.where(keep, exact, chosen).astype(np.float32), 3)


def _level(nearness: Array) -> Array:
    steps = np.log(np.maximum(nearness, _LEVELS[0]) / _LEVELS[0]) / _FUSE.level_step
    return np.minimum(steps + 0.5, len(_LEVELS) - 1).astype(int)


def _tally(own: NearnessMap, unchecked: NearnessMap, borrowed: Sequence[NearnessMap]) -> Array:
    """(height, width, levels): the support for each nearness."""
    ballots = [
        (own.nearness, own.certainty),
        (unchecked.nearness, _FUSE.unconfirmed * unchecked.certainty**2),
    ]
    ballots += [(other.nearness, _FUSE.borrowed * other.certainty) for other in borrowed]
    votes = np.zeros((*own.nearness.shape, len(_LEVELS)), np.float32)
    for nearness, weights in ballots:
        rows, columns = np.nonzero(nearness)
        votes[rows, columns, _level(nearness[rows, columns])] += weights[rows, columns]
    kernel = np.array([[0.3, 0.85, 1, 0.85, 0.3]], np.float32)
    return cv2.filter2D(votes.reshape(-1, len(_LEVELS)), -1, kernel).reshape(votes.shape)


def _follow_votes(votes: Array, evidence: Array, image: Image) -> tuple[Array, Mask]:
    """The smooth surface with the most votes, and where one of the maps in `evidence` lies on it."""
    rough = _LEVELS[aggregate(-votes, image, _FUSE.jump, _FUSE.step).argmin(-1)]
    close = np.abs(evidence - rough) < _FUSE.anchor_levels * _FUSE.level_step * rough
    anchored = close.any(0)
    if not anchored.any():
        return np.zeros_like(rough), anchored
    surface = np.where(anchored, (evidence * close).sum(0) / np.maximum(close.sum(0), 1), rough)
    reached = spread(surface, anchored)[1] < _FUSE.reach * np.hypot(*surface.shape)
    return (surface * reached).astype(np.float32), anchored


def _choose(surfaces: Array, votes: Array, image: Image) -> Array:
    """Each pixel's index among the surfaces: shapeless, layout, floor, predicted, then the view's planes."""
    layout, floor = surfaces[..., 1], surfaces[..., 2]
    fees = [_FUSE.shapeless, 0, _FUSE.floor, _FUSE.predicted, *[_FUSE.local_plane] * (surfaces.shape[-1] - 4)]
    costs = np.array(fees, np.float32) - np.take_along_axis(votes, _level(surfaces), -1)
    costs[..., 1] += _FUSE.textured_wall * _texture(image) * (layout > floor)
    costs[..., 1:] += _FUSE.impossible * (
        (surfaces[..., 1:] < _LEVELS[0]) | (surfaces[..., 1:] > _LEVELS[-1])
    )
    costs += _FUSE.outside_layout * (surfaces < _FUSE.beyond_layout * layout[..., None])
    return cv2.medianBlur(aggregate(costs, image, _FUSE.switch).argmin(-1).astype(np.uint8), 3)


def _texture(image: Image) -> Array:
    """From 0 where the image is bare to 1."""
    contrast = ndimage.morphological_gradient(image, size=(3, 3, 1)).max(-1)
    return np.clip(cv2.blur(contrast.astype(np.float32), (5, 5)) / _FUSE.full_contrast - _FUSE.bare, 0, 1)
