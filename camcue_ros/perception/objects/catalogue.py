"""The detections of a whole memory, and the objects that they make on each level."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from camcue_ros.object_map.kinds import COMMON_NAMES
from camcue_ros.perception.backlog import Backlog, worth_detecting
from camcue_ros.perception.objects.claims import ViewClaims
from camcue_ros.perception.objects.detections import Detection, detections_in
from camcue_ros.perception.objects.level_objects import LevelObjects, proposals_on
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.vocabulary import Vocabulary
from camcue_ros.perception.structure.layout import LevelLayout
from camcue_ros.views.view import View


class Catalogue:
    def __init__(self, recogniser: Recogniser) -> None:
        self.recogniser, self.vocabulary = recogniser, Vocabulary.of(COMMON_NAMES)
        self.levels: list[LevelObjects] = []
        self._wanted: dict[int, View] = {}  # those worth detecting in, by keyframe id
        self._detections: dict[int, list[Detection]] = {}
        self._claims: dict[View, ViewClaims] = {}
        self._backlog = Backlog((), ())

    def follow(self, views: Sequence[View]) -> None:
        """Take up the memory's views. Detections are in the image, so they hold for a corrected pose too."""
        by_id = {view.keyframe.id: view for view in views}
        self._wanted = {each.id: by_id[each.id] for each in worth_detecting([v.keyframe for v in views])}
        self._detections = {n: found for n, found in self._detections.items() if n in self._wanted}
        self._claims = {view: self._claims[view] for view in self._wanted.values() if view in self._claims}
        self._queue()

    @property
    def unexamined(self) -> int:
        return len(self._backlog)

    def examine(self) -> None:
        """Run the detector on the keyframes that are least like those that it has seen."""
        recogniser, keyframes = self.recogniser, self._backlog.take(self.recogniser.batch_size)
        try:
            recogniser.detect(keyframes)
            for keyframe in keyframes:
                boxes, logits = (
                    recogniser.candidates(keyframe).boxes,
                    recogniser.logits(keyframe, self.vocabulary),
                )
                found = detections_in(self._wanted[keyframe.id], boxes, logits, self.vocabulary)
                self._detections[keyframe.id] = found
        except BaseException:
            self._queue()
            raise

    def is_placed_on(self, layouts: Sequence[LevelLayout]) -> bool:
        """Whether the objects follow from just these layouts, and from every detection so far."""
        return len(layouts) == len(self.levels) and all(map(self._is_current, self.levels, layouts))

    def place(self, layouts: Sequence[LevelLayout]) -> Iterator[None]:
        """Find the objects anew on each level that has changed, in short steps."""
        levels = []
        for layout in layouts:
            level = next((each for each in self.levels if self._is_current(each, layout)), None)
            if level is None:
                detections = {view: self._in(view) for view in self._examined(layout)}
                proposals = yield from proposals_on(layout, detections, self.vocabulary, self._claims)
                level = LevelObjects(layout, list(detections), proposals, self.recogniser, self.vocabulary)
            levels.append(level)
        self.levels = levels

    @property
    def unverified(self) -> int:
        return sum(len(level.unverified) for level in self.levels)

    def verify(self) -> None:
        """Have the verifier look at a few objects."""
        next(level for level in self.levels if level.unverified).verify_some()

    def _queue(self) -> None:
        self._backlog = Backlog([view.keyframe for view in self._wanted.values()], self._detections)

    def _examined(self, layout: LevelLayout) -> list[View]:
        return [view for view in layout.views if view.keyframe.id in self._detections]

    def _is_current(self, level: LevelObjects, layout: LevelLayout) -> bool:
        return level.layout is layout and level.examined == self._examined(layout)

    def _in(self, view: View) -> list[Detection]:
        found = self._detections[view.keyframe.id]
        if found and found[0].view is not view:
            found = self._detections[view.keyframe.id] = [replace(seen, view=view) for seen in found]
        return found
