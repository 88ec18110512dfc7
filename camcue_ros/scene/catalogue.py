"""The instances of each noun, and how sure each one is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from camcue_ros.scene.cloud import Cloud
from camcue_ros.scene.floor_plan import FloorPlan
from camcue_ros.scene.instances import agreed_points, count_chances, group, quality
from camcue_ros.scene.landmark import Landmark, Sighting
from camcue_ros.scene.recogniser import Recogniser
from camcue_ros.scene.shape import fit_landmark
from camcue_ros.scene.sightings import lift
from camcue_ros.scene.view import View
from camcue_ros.scene.walls import main_direction

_MAX_SIGHTINGS = 400
_MAX_INSTANCES = 14
_MAX_VERIFIED = 6


class Catalogue:
    def __init__(self, views: Sequence[View], cloud: Cloud, plan: FloorPlan, recogniser: Recogniser) -> None:
        self._views, self._cloud, self._plan, self._recogniser = views, cloud, plan, recogniser
        self._detected: dict[str, list[Landmark]] = {}
        self._verified: dict[str, list[Landmark]] = {}

    def detected(self, noun: str) -> list[Landmark]:
        """By the detector alone, likeliest first."""
        if noun not in self._detected:
            groups = group(self._sightings(noun), main_direction(self._plan.walls))
            groups.sort(key=lambda members: -sum(map(quality, members[:5])))
            landmarks = [self._landmark(noun, members) for members in groups[:_MAX_INSTANCES]]
            self._detected[noun] = _likeliest_first(landmarks)
        return self._detected[noun]

    def verified(self, noun: str) -> list[Landmark]:
        """The same, after the verifier has looked at the likeliest."""
        if not self._recogniser.can_verify:
            return self.detected(noun)
        if noun not in self._verified:
            landmarks = list(self.detected(noun))
            for rank, landmark in enumerate(landmarks):
                worth_a_look = rank < 2 or (rank < _MAX_VERIFIED and landmark.confidence > 0.1)
                margin = self._recogniser.verify(landmark.sightings[0], noun) if worth_a_look else -2.0
                odds = np.log(landmark.confidence / (1 - landmark.confidence)) + 0.6 * np.clip(
                    margin + 1, -6, 4
                )
                landmarks[rank] = replace(landmark, confidence=float(expit(odds)))
            self._verified[noun] = _likeliest_first(landmarks)
        return self._verified[noun]

    def _sightings(self, noun: str) -> list[Sighting]:
        boxes = [
            (float(score), box, view)
            for view in self._views
            for box, score in zip(*self._recogniser.detect(view.keyframe, noun), strict=True)
        ]
        boxes.sort(key=lambda found: -found[0])
        lifted = (
            lift(view, box, score, self._plan)
            for score, box, view in boxes[:_MAX_SIGHTINGS]
            if score > 0.03 * boxes[0][0]
        )
        return [seen for seen in lifted if seen and self._cloud.is_gone(seen.points).mean() < 0.4]

    def _landmark(self, noun: str, members: list[Sighting]) -> Landmark:
        points = agreed_points(members)
        scores = np.sort([member.score for member in members])[::-1]
        peak = scores[:3].sum() / min(3, len(self._views))
        # A real object is detected in most of the views that show it; a false one from one angle.
        steady = scores.sum() / (max(len(members), count_chances(points, self._views)) + 1)
        odds = 1.0 * np.log(peak / 0.08) + 0.7 * np.log(steady / 0.03)
        return replace(fit_landmark(noun, points, members, self._plan), confidence=float(expit(odds)))


def _likeliest_first(landmarks: list[Landmark]) -> list[Landmark]:
    return sorted(landmarks, key=lambda landmark: -landmark.confidence)
