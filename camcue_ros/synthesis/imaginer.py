"""The select and imagine stages: from a pose to a view and its trust."""

import ctypes
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from camcue_ros.config import Settings
from camcue_ros.errors import ModelError, NoFramesError, StillDownloadingError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.device import HOST, Device
from camcue_ros.query import ImaginedView
from camcue_ros.stages import Imagination
from camcue_ros.synthesis.reprojection import reproject
from camcue_ros.synthesis.synthesiser import LastDrawn, Synthesiser
from camcue_ros.synthesis.trust import WithheldTest, trust
from camcue_ros.views.carving import carved
from camcue_ros.views.scene import Scene
from camcue_ros.views.selection import select_views
from camcue_ros.views.view import View

_log = logging.getLogger(__name__)


class Imaginer:
    def __init__(self, settings: Settings, device: Device = HOST) -> None:
        """`device` is for reprojection."""
        self._settings = settings
        render = LastDrawn(partial(reproject, device=device))  # LVSM starts from the same picture
        self._reprojection = Synthesiser("reprojection", settings.synthesis.reprojection_views, render)
        self._synthesisers: list[Synthesiser] = []  # those that may be used, the preferred one first
        self._why_not_lvsm, self._is_downloading = "", False
        self._test = WithheldTest()

    def load(self) -> None:
        """Load any weights now, not during the first query. Reprojection serves while `auto` downloads."""
        if self._synthesisers and not self._is_downloading:
            return
        method = self._settings.synthesis.method
        if method == "reprojection":
            self._synthesisers = [self._reprojection]
        elif method == "lvsm":
            self._synthesisers = [self._load_lvsm()]
        else:
            self._synthesisers = [*self._lvsm_if_possible(), self._reprojection]

    def warm_up(self) -> None:
        """Raises StillDownloadingError if it should be called again later."""
        self.load()
        if self._is_downloading:
            raise StillDownloadingError(self._why_not_lvsm)
        for synthesiser in self._synthesisers:
            synthesiser.warm_up()

    def select(self, scene: Scene, camera_pose: Pose) -> list[View]:
        """The context views, most useful first."""
        self.load()
        count = max(synthesiser.view_count for synthesiser in self._synthesisers)
        return select_views(scene.views, camera_pose, scene.camera, count)

    def imagine(self, scene: Scene, camera_pose: Pose, context_views: Sequence[View]) -> Imagination:
        if not context_views:
            raise NoFramesError(
                "There are no frames to imagine a view from. Let the camera see the room first."
            )
        self.load()
        why_not_lvsm = self._why_not_lvsm
        try:
            best = self._best_of(self._synthesisers, scene, camera_pose, context_views)
        except ModelError as error:
            if self._settings.synthesis.method != "auto":
                raise
            _log.warning("Using reprojection for this view. %s", error)
            best, why_not_lvsm = (
                self._best_of([self._reprojection], scene, camera_pose, context_views),
                str(error),
            )
        return replace(best, details={**best.details, "lvsm_skipped": why_not_lvsm}) if why_not_lvsm else best

    def draw(self, views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics) -> ImaginedView:
        """From exactly these views, with the preferred synthesiser and no test of trust."""
        self.load()
        return self._synthesisers[0].render(views, camera_pose, intrinsics)

    def _best_of(
        self, synthesisers: list[Synthesiser], scene: Scene, camera_pose: Pose, views: Sequence[View]
    ) -> Imagination:
        """Use the one that best reproduces a keyframe near the pose, and reprojection if LVSM's is poor."""
        # Reprojection judges its own view, so it is tested only against a rival. The test is at full size,
        # as a small copy would hide that LVSM draws fewer pixels than the view has.
        tested = [] if synthesisers == [self._reprojection] else synthesisers
        scores = {
            each: self._test.psnr(each, scene.views, views, camera_pose, scene.camera.width)
            for each in tested
        }
        sources = carved(views[: max(each.view_count for each in synthesisers)], scene.views)
        attempts = []
        for synthesiser in sorted(synthesisers, key=lambda each: -(scores.get(each) or -math.inf)):
            count, score = synthesiser.view_count, scores.get(synthesiser)
            view = synthesiser.render(sources[:count], camera_pose, scene.camera)
            attempts.append(Imagination(view, trust(view, score), synthesiser.name, tuple(views[:count])))
            # The two judge their trust differently, so LVSM must not outbid a reprojection that beat it.
            has_won = synthesiser is self._reprojection and score is not None
            if has_won or attempts[-1].trust >= self._settings.synthesis.min_trust:
                break
        best = max(attempts, key=lambda attempt: attempt.trust)
        details = {"view_coverage": f"{best.view.seen.mean():.2f}"}
        if best.view.licence:
            details["view_licence"] = best.view.licence
        for synthesiser, score in scores.items():
            details[f"withheld_psnr_{synthesiser.name}"] = "untested" if score is None else f"{score:.1f}"
        return replace(best, details=details)

    def _lvsm_if_possible(self) -> list[Synthesiser]:
        self._why_not_lvsm, self._is_downloading = "", False
        try:
            if _runs_on_cuda(self._settings.device):
                return [self._load_lvsm()]
            self._why_not_lvsm = "LVSM is too slow without a CUDA GPU."
            _log.info("Using reprojection. %s", self._why_not_lvsm)
        except StillDownloadingError as error:
            self._why_not_lvsm, self._is_downloading = str(error), True
        except ModelError as error:
            self._why_not_lvsm = str(error)
            _log.warning("Using reprojection. %s", error)
        return []

    def _load_lvsm(self) -> Synthesiser:
        # Imported here because torch takes seconds to import, and reprojection needs none of it.
        from camcue_ros.models.lvsm.model import Lvsm
        from camcue_ros.synthesis.lvsm import render_with_lvsm

        model, around = Lvsm(self._settings), self._reprojection
        count = max(model.view_count, around.view_count)
        return Synthesiser("lvsm", count, partial(render_with_lvsm, model, around), model.warm_up)


def _runs_on_cuda(device: str) -> bool:
    """Whether the `device` setting means a GPU. Without NVIDIA's driver, torch need not be asked."""
    if device == "cpu":
        return False
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    from camcue_ros.models.runtime import choose_device

    return choose_device(device).type == "cuda"
