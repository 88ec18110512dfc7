"""Space carving: what a view has where the other views saw through is an error, or has gone."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Mask
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Carving:
    nearest: int = 150  # views that may vote
    voters: int = 24
    spread: int = 3  # every n-th of the best overlapping votes, since the very best repeat the view itself
    least_overlap: float = 0.05
    tolerance: float = 1.5  # errors of depth
    estimated_tolerance: float = 3.0
    guess_support: float = 0.5  # a guess goes if more see through it than this share of those that find it


CARVING = Carving()


def carved(views: Sequence[View], everyone: Sequence[View]) -> list[View]:
    """The `views`, each without the depth that `everyone` refutes. It follows their poses as they are now."""
    places = np.array([view.camera_pose[:3, 3] for view in everyone])
    frusta = np.array([view.frustum for view in everyone])
    result = []
    for view in views:
        eye = view.camera_pose[:3, 3]
        near = np.argsort(np.linalg.norm(places - eye, axis=1), kind="stable")[: CARVING.nearest]
        inside = frusta[near, :, :3] @ (view.probes + eye).T + frusta[near, :, 3:] > 0
        overlap = inside.all(1).sum(1) / max(1, len(view.probes))
        ranked = [everyone[near[i]] for i in np.argsort(-overlap) if overlap[i] > CARVING.least_overlap]
        others = [other for other in ranked if other.keyframe is not view.keyframe]
        stride = min(CARVING.spread, 1 + len(others) // CARVING.voters)
        result.append(view.without(_refuted(view, others[::stride][: CARVING.voters])) if others else view)
    return result


def _refuted(view: View, voters: Sequence[View]) -> Mask:
    """In its coarse pixels. Against a sensor's reading only later ones count: the thing may be new."""
    eye, depth = view.camera_pose[:3, 3], view.coarse_depth
    offsets = np.ascontiguousarray((view.coarse.points() - eye).reshape(-1, 3).T, np.float32)
    is_reading = (view.coarse_sure & view.measured).ravel()
    through, found = np.zeros((2, depth.size), np.float32)
    guesses = np.flatnonzero(~is_reading & (depth.ravel() > 0))
    known = np.flatnonzero(depth.ravel() > 0)
    questions = [(pixels, offsets.take(pixels, 1)) for pixels in (guesses, known)]
    for voter in voters:
        pixels, asked = questions[voter.measured and voter.keyframe.stamp_ns > view.keyframe.stamp_ns]
        if len(pixels):
            seen = voter.coarse.compare_offsets(asked, eye)
            tolerance = CARVING.tolerance if voter.measured else CARVING.estimated_tolerance
            through[pixels[seen.indices[seen.clearance(ignoring_holes=True) > tolerance]]] += 1
            found[pixels[seen.indices[seen.is_sure & (np.abs(seen.excess) < tolerance)]]] += 1
    refuted = through > np.where(is_reading | (not view.measured), found + 1, CARVING.guess_support * found)
    return cv2.medianBlur(refuted.reshape(depth.shape).astype(np.uint8), 3) > 0
