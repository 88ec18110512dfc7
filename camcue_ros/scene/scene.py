"""The room as a set of keyframes shows it. Everything is worked out when first asked for."""

import re
import weakref
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Thing
from camcue_ros.perception.backlog import distinct, due
from camcue_ros.perception.objects.catalogue import Catalogue
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.structure.cloud import Cloud
from camcue_ros.perception.structure.floor_plan import FloorPlan, map_floor
from camcue_ros.scene import structure
from camcue_ros.scene.landmark import Landmark, Referent
from camcue_ros.scene.reference import Resolver
from camcue_ros.scene.vocabulary import CORRIDORS, OPENINGS, SURFACES, contents_of, seen_as
from camcue_ros.views.view import View

_INVENTORY_LOGIT = -1.7
_INVENTORY_CONFIDENCE = 0.7
_MAX_SEARCH_WORDS = 30
_MAX_NOUNS = 300
_CROWD = 300  # of more views than this, objects are looked for only in those that differ
_MAX_LEAP = 30.0  # metres between one part of a tour and the rest
_FROM_VIEWS_ALONE = ("_cloud", "floor_plan")


class Scene:
    def __init__(
        self,
        views: Sequence[View],
        recogniser: Recogniser,
        robot_camera_pose: Pose,
        earlier: "Scene | None" = None,
    ) -> None:
        """`views` are oldest first. What an `earlier` scene made of the same ones is not done again."""
        self.views = _without_strays(views)
        self._earlier_cloud: Cloud | None = (
            vars(earlier).get("_cloud", earlier._earlier_cloud) if earlier else None
        )
        if earlier and earlier.views == self.views:
            vars(self).update(
                {name: made for name, made in vars(earlier).items() if name in _FROM_VIEWS_ALONE}
            )
        self._recogniser = recogniser
        self._found: dict[str, list[Landmark]] = {}
        self.move_robot(robot_camera_pose)

    def move_robot(self, camera_pose: Pose) -> None:
        self.robot_camera_pose = camera_pose
        scene = weakref.proxy(self)  # no cycle, so an old scene's images are freed at once
        self._resolver = Resolver(lambda noun: scene.find(noun), self._recogniser)

    @cached_property
    def floor_plan(self) -> FloorPlan:
        return map_floor(self._cloud, self.views)

    def prepare(self) -> bool:
        """Work out now what every search for an object needs. Returns whether that was still to do."""
        return "_catalogue" not in vars(self) and self._catalogue is not None

    def survey_one(self) -> bool:
        """Find one more of the common objects before anyone asks. False when none was left."""
        noun = next((noun for noun in self._common_nouns if noun not in self._found), None)
        return noun is not None and self.find(noun) is not None

    def cloud(self) -> tuple[Array, Array]:
        """(n, 3) world points, thinned to a voxel grid, and their (n, 3) uint8 colours."""
        return self._cloud.points, self._cloud.colours

    def find(self, noun: str) -> list[Landmark]:
        """Every instance that may be a `noun`, likeliest first."""
        if noun == ROBOT:
            return [structure.robot(self.robot_camera_pose)]
        if noun not in self._found:
            if len(self._found) >= _MAX_NOUNS:  # a parked robot may be asked about anything, for ever
                self._found.clear()
                vars(self).pop("_catalogue", None)
            self._found[noun] = sorted(self._search(noun), key=lambda landmark: -landmark.confidence)
        return self._found[noun]

    def resolve(self, thing: Thing) -> list[Referent]:
        """The instances that `thing` may mean, given its modifiers and anchors, best first."""
        return self._resolver.resolve(thing)

    def parts(self, whole: Landmark, thing: Thing) -> list[Referent]:
        """The parts of one instance that `thing` may mean; the instance itself if it names no part."""
        return self._resolver.parts(whole, thing)

    def presence(self, thing: Thing) -> float:
        """How likely it is that the room holds such a thing at all."""
        return max((landmark.confidence for landmark in self.find(thing.noun)), default=0.0)

    def detections(self, view: View, noun: str) -> tuple[Array, Array]:
        """(n, 4) boxes in one view, as fractions of the image, and their scores, best first."""
        return self._recogniser.detect(view.keyframe, noun)

    def inventory(self) -> list[Landmark]:
        """The common objects that the detector is sure of, surest first."""
        found = [item for noun in sorted(self._common_nouns) for item in self._catalogue.detected(noun)]
        sure = [item for item in found if item.confidence > _INVENTORY_CONFIDENCE]
        return sorted(sure, key=lambda item: -item.confidence)

    def best_views(self, text: str, count: int) -> list[View]:
        """The views that best match free text, taken a word at a time."""
        words = list(dict.fromkeys(re.findall(r"\w{3,}", text.lower())))[:_MAX_SEARCH_WORDS]
        scores = [sum(self.detections(view, word)[1][:1].sum() for word in words) for view in self._searched]
        return [self._searched[index] for index in np.argsort(scores)[::-1][:count]]

    @property
    def unsearched(self) -> int:
        """How many of the views objects are not looked for in, since the detector has yet to see them."""
        return len(self.views) - len(self._detected_in) if "_detected_in" in vars(self) else 0

    def _search(self, noun: str) -> list[Landmark]:
        plan, contents = self.floor_plan, contents_of(noun)
        if noun in (ROOM, WALL):
            return structure.rooms(plan) if noun == ROOM else structure.walls(plan)
        if contents == () and noun.split()[-1] in CORRIDORS:
            return structure.corridors(plan, noun)
        if contents is not None:
            return structure.area(noun, [item for name in contents for item in self.find(name)[:3]], plan)
        detected = self._catalogue.verified(seen_as(noun))
        gap_confidence = OPENINGS.get(noun)
        return detected + (structure.openings(plan, noun, gap_confidence) if gap_confidence else [])

    @cached_property
    def _cloud(self) -> Cloud:
        cloud, self._earlier_cloud = Cloud(self.views, self._earlier_cloud), None
        return cloud

    @cached_property
    def _searched(self) -> list[View]:
        """The views that objects are looked for in."""
        if len(self._detected_in) <= _CROWD:
            return self._detected_in
        chosen = distinct([view.keyframe for view in self._detected_in])
        return [view for view in self._detected_in if view.keyframe in chosen]

    @cached_property
    def _common_nouns(self) -> list[str]:
        """Those that the detector clearly saw, the most often seen first."""
        seen = (self._recogniser.common_nouns(view.keyframe, _INVENTORY_LOGIT) for view in self._searched)
        counts = Counter(noun for nouns in seen for noun in sorted(nouns) if noun not in SURFACES)
        return [noun for noun, _ in counts.most_common()]

    @cached_property
    def _detected_in(self) -> list[View]:
        """All of the views, unless the detector is behind."""
        is_done = self._recogniser.has_encoded
        needed = set(due([view.keyframe for view in self.views], is_done))
        return [view for view in self.views if is_done(view.keyframe) or view.keyframe in needed]

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._searched, self._cloud, self.floor_plan, self._recogniser)


def _without_strays(views: Sequence[View]) -> tuple[View, ...]:
    """The largest part of the tour. One wild pose would otherwise stretch the floor plan over kilometres."""
    kept = np.arange(len(views))
    places = np.array([view.camera_pose[:3, 3] for view in views])
    for axis in places.T:
        order = kept[np.argsort(axis[kept])]
        kept = max(np.split(order, np.flatnonzero(np.diff(axis[order]) > _MAX_LEAP) + 1), key=len)
    return tuple(views[index] for index in np.sort(kept))
