"""The instances of each noun, and how sure each one is.

Evidence adds up as log odds: the detector's scores, whether the size and place suit the noun, the verifier.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import expit, logit

from camcue_ros.object_map.floor_plan import FloorPlan, main_direction
from camcue_ros.object_map.kinds import Stance, classes_of, head_of, is_door, stance_of
from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.objects.detections import Detection, Hypothesis
from camcue_ros.perception.objects.instances import Instance, find_instances
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.shape import fit_box
from camcue_ros.perception.objects.sightings import lift
from camcue_ros.perception.structure.cloud import Cloud
from camcue_ros.views.view import Frusta, View

_MAX_SIGHTINGS = 400
_MAX_VERIFIED = 8
_UNVERIFIED_MARGIN = -3.0  # what the verifier usually says of a weak candidate
_DECISIVE_ODDS = 2.0  # short of this, either way, the verifier looks from another view
_MAX_LOOKS = 3


class Catalogue:
    def __init__(self, views: Sequence[View], cloud: Cloud, plan: FloorPlan, recogniser: Recogniser) -> None:
        self._views, self._cloud, self._plan, self._recogniser = views, cloud, plan, recogniser
        self._frusta = Frusta(views)
        self._fused_depth = cache(cloud.depth_from)
        self._detected: dict[str, list[Hypothesis]] = {}
        self._verified: dict[str, list[Hypothesis]] = {}

    def detected(self, noun: str) -> list[Hypothesis]:
        """By the detector alone, likeliest first."""
        if noun not in self._detected:
            instances = find_instances(self._sightings(noun), self._frusta, main_direction(self._plan.walls))
            self._detected[noun] = _likeliest_first([self._landmark(noun, found) for found in instances])
        return self._detected[noun]

    def verified(self, noun: str) -> list[Hypothesis]:
        """The same, after the verifier has looked at the likeliest."""
        if not self._recogniser.can_verify:
            return self.detected(noun)
        if noun not in self._verified:
            checked = [self._check(landmark, rank) for rank, landmark in enumerate(self.detected(noun))]
            self._verified[noun] = _likeliest_first(checked)
        return self._verified[noun]

    def _sightings(self, noun: str) -> list[Detection]:
        boxes = [
            (float(score), box, view)
            for view in self._views
            for box, score in zip(*self._recogniser.detect(view.keyframe, noun), strict=True)
        ]
        scores = sorted((score for score, _, _ in boxes), reverse=True)[:_MAX_SIGHTINGS]
        least = max(0.03 * scores[0], scores[-1]) if scores else 0.0
        lifted = (
            lift(view, box, score, stance_of(noun), self._plan, self._fused_depth)
            for score, box, view in boxes  # view by view, so that each one's depth is unpacked once
            if score >= least
        )
        return [seen for seen in lifted if seen and self._cloud.is_gone(seen.points).mean() < 0.4]

    def _landmark(self, noun: str, instance: Instance) -> Hypothesis:
        landmark = fit_box(noun, instance.points, instance.sightings, self._plan)
        scores = np.sort([sighting.score for sighting in instance.sightings])[::-1]
        peak = scores[:3].sum() / min(3, len(self._views))
        # A real object is detected in most of the views that show it; a false one from one angle.
        steady = scores.sum() / (max(len(scores), instance.chances) + 1)
        odds = (
            0.8 * np.log(peak / 0.1)
            + 0.6 * np.log(steady / 0.04)
            - self._oddness(landmark, instance.sightings)
        )
        return Hypothesis(replace(landmark, confidence=float(expit(odds))), tuple(instance.sightings))

    def _oddness(self, landmark: MapObject, sightings: Sequence[Detection]) -> float:
        """How badly its size and place suit its name. Often only a part was seen, so there is wide leeway."""
        # A toy car is not the size of a car, but every sort of door or window is about the same.
        head = head_of(landmark.name) if stance_of(landmark.name) is Stance.IN_WALL else None
        sizes = [abs(np.log(landmark.size.max() / kind.size)) for kind in classes_of(head or landmark.name)]
        oddness = 3 * max(0.0, min(sizes, default=0.0) - np.log(2))
        bottom = landmark.centre[2] - landmark.size[2] / 2 - self._plan.floor_z
        if is_door(landmark.name) and any(seen.box[3] < 0.97 for seen in sightings[:5]):
            oddness += 10 * max(0.0, bottom - 0.45)  # its foot was in the picture, and is a window's sill
        if stance_of(landmark.name) is Stance.STANDING:
            on_wall = self._plan.wall[self._plan.cells(landmark.points[:, :2])].mean()
            oddness += 4 * max(0.0, bottom - 0.8) + 1.5 * (on_wall > 0.7 and landmark.size[1] < 0.15)
        return min(float(oddness), 4.0)

    def _check(self, hypothesis: Hypothesis, rank: int) -> Hypothesis:
        landmark, sightings = hypothesis.item, hypothesis.detections
        # The verifier says what a crop shows, not where that is, which takes several views.
        most = 4 * min(1, len(sightings) / min(5, len(self._views)))

        def odds_given(margin: float) -> float:
            return float(logit(landmark.confidence) + 0.7 * np.clip(margin + 1, -8, most))

        odds, margins = odds_given(_UNVERIFIED_MARGIN), []
        if rank < 2 or (rank < _MAX_VERIFIED and landmark.confidence > 0.15):
            for sighting in sightings[:_MAX_LOOKS]:
                margins.append(self._recogniser.verify(sighting, landmark.name))
                odds = odds_given(float(np.mean(margins)))
                if abs(odds) > _DECISIVE_ODDS and (odds > 0 or landmark.confidence < 0.9 or len(margins) > 1):
                    break
        return Hypothesis(replace(landmark, confidence=float(expit(odds))), sightings)


def _likeliest_first(landmarks: list[Hypothesis]) -> list[Hypothesis]:
    return sorted(landmarks, key=lambda landmark: -landmark.item.confidence)
