"""The objects on one level: each noun's instances, merged so that a thing has one entry."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.identity import coincidence
from camcue_ros.object_map.kinds import SURFACES
from camcue_ros.object_map.names import name_fit
from camcue_ros.object_map.objects import LISTED, MapObject, Sighting
from camcue_ros.perception.backlog import distinct
from camcue_ros.perception.objects.catalogue import Catalogue
from camcue_ros.perception.objects.colour import colours_of
from camcue_ros.perception.objects.detections import Hypothesis
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.structure.cloud import Cloud
from camcue_ros.views.view import View

_COMMON_LOGIT = -1.7
_FAINTEST = 0.03
_CROWD = 300  # of more views than this, objects are looked for only in those that differ


class ObjectFinder:
    def __init__(self, views: Sequence[View], cloud: Cloud, plan: FloorPlan, recogniser: Recogniser) -> None:
        """The detector has seen all of the `views`."""
        if len(views) > _CROWD:
            chosen = distinct([view.keyframe for view in views])
            views = [view for view in views if view.keyframe in chosen]
        self._views, self._recogniser = views, recogniser
        self._catalogue = Catalogue(views, cloud, plan, recogniser)
        self._found: dict[str, list[MapObject]] = {}

    @cached_property
    def common_nouns(self) -> list[str]:
        """Those that the detector clearly saw, the most often seen first."""
        seen = (self._recogniser.common_nouns(view.keyframe, _COMMON_LOGIT) for view in self._views)
        counts = Counter(noun for nouns in seen for noun in sorted(nouns) if noun not in SURFACES)
        return [noun for noun, _ in counts.most_common()]

    @property
    def searched(self) -> set[str]:
        return set(self._found)

    def look_for(self, noun: str) -> None:
        if noun not in self._found:
            likely = (each for each in self._catalogue.verified(noun) if each.item.confidence > _FAINTEST)
            self._found[noun] = list(map(self._entry, likely))

    def objects(self) -> list[MapObject]:
        """Each under its surest name. They have no ids."""
        entries: list[MapObject] = []
        for item in sorted((i for found in self._found.values() for i in found), key=lambda i: -i.confidence):
            fits = [coincidence(item, entry) * (item.name != entry.name) for entry in entries]
            if max(fits, default=0) < 0.2:
                entries.append(item)
                continue
            entry = entries[index := int(np.argmax(fits))]
            is_kin = name_fit(item.name, entry.name) > 0
            confidence = item.confidence * (1 if is_kin else 0.9 * LISTED)
            entries[index] = replace(entry, other_names={item.name: confidence, **entry.other_names})
        return entries

    def _entry(self, hypothesis: Hypothesis) -> MapObject:
        detections = hypothesis.detections
        stamps = [each.view.keyframe.stamp_ns for each in detections]
        rgb, colours = colours_of(detections)
        is_compared = self._recogniser.can_verify and hypothesis.item.confidence > 0.3
        return replace(
            hypothesis.item,
            rgb=rgb,
            colours=colours,
            embedding=self._recogniser.appearance(detections[0]) if is_compared else None,
            first_seen_ns=min(stamps),
            last_seen_ns=max(stamps),
            sightings=tuple(Sighting(each.view.frame_key, each.box, each.score) for each in detections),
        )
