"""How far an imagined view can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import distance_between
from camcue_ros.query import ImaginedView
from camcue_ros.synthesis.synthesiser import Synthesiser
from camcue_ros.views.selection import pose_gaps, select_views
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Trust:
    least_overlap: float = 0.1  # share of a withheld keyframe that the other keyframes must have seen
    nearest_tried: int = 3
    radii: tuple[float, ...] = (0.0, 0.25, 0.5, 1.0)  # metres; few, so that scores can be reused
    useless_psnr: float = 11.0  # dB; about what two unrelated pictures of rooms score
    faithful_psnr: float = 22.0
    similarities: tuple[float, float] = (0.3, 0.9)  # of a useless view, and of a faithful one
    untested_fidelity: float = 0.5


_TRUST = Trust()


def trust(view: ImaginedView, withheld_psnr: float | None) -> float:
    """From 0 to 1, and at most the share that was seen.

    A synthesiser that cannot judge its own view is judged by its fidelity on a keyframe near there.
    """
    coverage = float(view.seen.mean())
    if view.similarity is not None:
        return min(coverage, float(np.interp(view.similarity, _TRUST.similarities, (0, 1))))
    if withheld_psnr is None:
        return coverage * _TRUST.untested_fidelity
    return coverage * float(np.interp(withheld_psnr, (_TRUST.useless_psnr, _TRUST.faithful_psnr), (0, 1)))


class WithheldTest:
    """Has a synthesiser draw a real keyframe from the others. Scores last while the views stay the same."""

    def __init__(self) -> None:
        self._views: tuple[View, ...] = ()
        self._scores: dict[tuple[Synthesiser, View, float, int], float | None] = {}

    def psnr(
        self,
        synthesiser: Synthesiser,
        views: Sequence[View],
        candidates: Sequence[View],
        camera_pose: Pose,
        width: int,
    ) -> float | None:
        """The score on the candidate nearest the pose that other views overlap; None if there is none.

        Errors grow with distance, so neighbours are withheld too, until the keyframe is about as far from
        the rest as the pose is from the candidates. The whole picture is compared, `width` pixels wide.
        """
        if tuple(views) != self._views:
            self._views, self._scores = tuple(views), {}
        distance = min(distance_between(view.camera_pose, camera_pose) for view in candidates)
        radius = max(radius for radius in _TRUST.radii if radius <= distance)
        for index in np.argsort(pose_gaps(candidates, camera_pose))[: _TRUST.nearest_tried]:
            key = (synthesiser, candidates[index], radius, width)
            if key not in self._scores:
                self._scores[key] = self._score(*key)
            if self._scores[key] is not None:
                return self._scores[key]
        return None

    def _score(self, synthesiser: Synthesiser, withheld: View, radius: float, width: int) -> float | None:
        camera = withheld.intrinsics.with_width(min(width, withheld.intrinsics.width))
        others = [
            view
            for view in self._views
            if view is not withheld and distance_between(view.camera_pose, withheld.camera_pose) >= radius
        ]
        sources = select_views(others, withheld.camera_pose, camera, synthesiser.view_count)
        if not sources:
            return None
        drawn = synthesiser.render(sources, withheld.camera_pose, camera)
        if drawn.seen.mean() < _TRUST.least_overlap:
            return None
        real = cv2.resize(withheld.image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
        image, real = drawn.image[drawn.seen].astype(np.float32), real[drawn.seen].astype(np.float32)
        image *= np.clip((real.mean(0) + 1) / (image.mean(0) + 1), 0.5, 2)  # another exposure is no error
        return float(10 * np.log10(255**2 / max(np.square(image - real).mean(), 0.1)))
