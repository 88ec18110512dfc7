"""Space carving: what a view has where the other views saw through is an error, or has gone."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Mask
from camcue_ros.geometry.depth_warp import pixel_grid, pixel_transfer
from camcue_ros.geometry.poses import invert
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Carving:
    nearest: int = 150  # views that may vote
    voters: int = 24
    spread: int = 3  # every n-th of the best overlapping votes, since the very best repeat the view itself
    least_overlap: float = 0.05
    tolerance: tuple[float, float] = (0.03, 0.03)  # metres, and more for each metre of depth
    estimated_tolerance: tuple[float, float] = (0.1, 0.12)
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
    camera, depth = view.coarse_intrinsics, view.coarse_depth
    inverse = 1 / np.maximum(depth, 1e-3)
    pixels = np.vstack([pixel_grid(camera.width, camera.height), inverse.ravel()])
    is_reading = view.coarse_sure & view.measured
    through, found = np.zeros((2, *depth.shape), np.float32)
    for voter in voters:
        relative = invert(voter.camera_pose) @ view.camera_pose
        transfer = pixel_transfer(relative, camera.matrix, voter.coarse_intrinsics.matrix)
        u, v, scale = (transfer @ pixels).reshape(3, *depth.shape)
        shrink = 1 / np.maximum(scale, 1e-6)
        surface, free = cv2.split(cv2.remap(voter.coarse_evidence, u * shrink, v * shrink, cv2.INTER_NEAREST))
        z = scale * depth
        least, share = CARVING.tolerance if voter.measured else CARVING.estimated_tolerance
        is_later = voter.measured and voter.keyframe.stamp_ns > view.keyframe.stamp_ns
        counts = (z > 0) & (is_later | ~is_reading)
        through += counts & (free > z + least + share * z)
        found += counts & (surface > 0) & (np.abs(surface - z) < least + share * z)
    refuted = through > np.where(is_reading | (not view.measured), found + 1, CARVING.guess_support * found)
    return cv2.medianBlur(refuted.astype(np.uint8), 3) > 0
