"""The search for one noun that a query names. It changes nothing, so the map stays as it is.

An uncommon noun first competes with the common names for every proposal. Small and faint things lose their
boxes to their neighbours, so where that finds nothing, the verifier has a second look at the noun's own
best places. Furniture is too plain to be lost, so it gets none.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
from scipy.special import expit, logit

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.findings import names_meaning
from camcue_ros.object_map.identity import coincidence
from camcue_ros.object_map.kinds import COMMON_NAMES, classes_of, head_of
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.object_map.sizes import is_conspicuous, size_limits
from camcue_ros.perception.objects.crops import crops_of, one_to_a_crop
from camcue_ros.perception.objects.depiction import is_depicted, pictures_among
from camcue_ros.perception.objects.detections import Detection, detection, suppress
from camcue_ros.perception.objects.entries import duplicates, entry_for, is_neighbour
from camcue_ros.perception.objects.evidence import evidence_of
from camcue_ros.perception.objects.level_objects import VERIFYING, LevelObjects, proposals_on
from camcue_ros.perception.objects.namer import Namer
from camcue_ros.perception.objects.naming import Chances, names_for
from camcue_ros.perception.objects.proposals import Proposal
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.vocabulary import COMMON, Vocabulary
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Search:
    worth_verifying: float = 0.01  # the noun's chance, from which a proposal gets a crop
    most_verified: int = 8  # proposals
    boxes_per_view: int = 2
    views: int = 40  # those with the noun's best boxes
    places: int = 4
    crops: int = 3  # of each place
    hopeless: float = 0.003  # the noun's chance after one crop, under which a place gets no more
    asked: float = 0.5  # log odds for the likeliest place, since someone asks for the thing
    plain_lead: float = 1.5  # of the noun over its rivals, in the verifier's logits. The rest is added too,
    most_gain: float = 3.0  # up to this,
    most_common_gain: float = 0.7  # or this for a sort of a common thing,
    least_gain: float = -1.5  # and down to this for a common thing, which the map has been searched for


SEARCH = Search()


class NounSearch:
    """The search on one level. The verifier is used only while `has_time`."""

    def __init__(
        self,
        noun: str,
        level: LevelObjects,
        common: Vocabulary,
        recogniser: Recogniser,
        has_time: Callable[[], bool],
    ) -> None:
        self._noun, self._level, self._recogniser = noun, level, recogniser
        self._may_verify = lambda: bool(recogniser.verifier_texts) and has_time()
        kinds = classes_of(noun)
        if noun in common.names:
            self._vocabulary = common
        else:
            akin = kinds[0].names[0] if kinds else recogniser.nearest_name(noun)
            self._vocabulary = common.joined(Vocabulary.of([noun], [akin]))
        self._name = self._vocabulary.names.tolist().index(noun)
        self._pictures = pictures_among(level.entries.values())
        self._logits = {view: recogniser.logits(view.keyframe, self._vocabulary) for view in level.examined}

    def run(self) -> Generator[None, None, list[tuple[Proposal | None, MapObject]]]:
        """Return the entries that the noun may mean, each with the level's proposal that it is, if any."""
        found: dict[Proposal, MapObject] = {} if self._name < COMMON else (yield from self._compete())
        new = []
        is_furniture = size_limits(self._noun).least_depth > 0 or is_conspicuous(self._noun)
        if (
            not is_furniture
            and self._may_verify()
            and all(self._confidence(item) < LISTED for item in found.values())
        ):
            for item in (yield from self._look_again()):
                same = self._proposal_of(item)
                if same is None or is_neighbour(item, self._level.entries[same]):
                    new.append((None, item))
                elif self._confidence(item) > self._confidence(found.get(same) or self._level.entries[same]):
                    found[same] = item
        return [*found.items(), *new]

    def _compete(self) -> Generator[None, None, dict[Proposal, MapObject]]:
        """The detector's boxes are scored anew, and no frame is."""
        level, proposals = self._level, self._level.proposals
        namer = self._namer(proposals)
        embeddings = list(map(level.embedding, proposals))
        rows = range(len(proposals))
        chances = namer.chances(rows, embeddings).loose[:, self._name]
        likely = [row for row in np.argsort(-chances, kind="stable") if chances[row] > SEARCH.worth_verifying]
        likely = [
            row for row in likely if not level.is_spare(proposals[row]) and self._is_real(proposals[row])
        ]
        for row in [row for row in likely if embeddings[row] is None][: SEARCH.most_verified]:
            if self._may_verify():
                embeddings[row] = self._verified(proposals[row].crops[0])
                yield
        likely.sort()
        entries = self._entries(namer, proposals, likely, [embeddings[row] for row in likely])
        spare = duplicates(list(entries.values()))
        return {each: item for each, item in entries.items() if item not in spare}

    def _look_again(self) -> Generator[None, None, list[MapObject]]:
        best = sorted(self._logits, key=lambda view: -self._scores(view).max(initial=0))[: SEARCH.views]
        detections = {view: self._own_boxes(view) for view in self._logits if view in best}
        proposals = yield from proposals_on(self._level.layout, detections, self._vocabulary, {})
        places = list(islice(filter(self._is_real, proposals), SEARCH.places))
        everything = [*self._level.proposals, *places]  # the rest show the detector's habits, and the company
        rows = range(len(everything) - len(places), len(everything))
        namer, embeddings = self._namer(everything), []
        for row in rows:
            crops = islice(crops_of(everything[row], places, chain(*detections.values())), SEARCH.crops)
            embeddings.append((yield from self._clearest(namer, row, crops)))
        entries = self._entries(namer, everything, rows, embeddings).values()
        return one_to_a_crop(sorted(entries, key=self._confidence, reverse=True))

    def _is_real(self, proposal: Proposal) -> bool:
        return not is_depicted(proposal, self._pictures, self._level.entries.get(proposal))

    def _namer(self, proposals: Sequence[Proposal]) -> Namer:
        evidence = evidence_of(proposals, self._vocabulary, self._logits_of)
        return Namer(evidence, self._vocabulary, self._recogniser)

    def _clearest(
        self, namer: Namer, row: int, crops: Iterable[Detection]
    ) -> Generator[None, None, Array | None]:
        """Return the verifier's embedding of the crop that shows the noun best.

        In the others, a thin or half-hidden thing is lost among what is around it.
        """
        best, clearest = -1.0, None
        for seen in crops:
            embedding = self._verified(seen)
            yield
            chance = namer.chances([row], [embedding]).loose[0, self._name]
            if chance > best:
                best, clearest = chance, embedding
            if not SEARCH.hopeless < best < VERIFYING.sure:
                break
        return clearest

    def _entries(
        self,
        namer: Namer,
        proposals: Sequence[Proposal],
        rows: Sequence[int],
        embeddings: Sequence[Array | None],
    ) -> dict[Proposal, MapObject]:
        result, entries = namer.chances(rows, embeddings), {}
        result = self._as_asked_for(result, [proposals[row] for row in rows], embeddings)
        for index, (row, embedding) in enumerate(zip(rows, embeddings, strict=True)):
            names = names_for(result, index, self._vocabulary)
            entry = entry_for(proposals[row], names, embedding, self._level.frusta)
            if entry and self._confidence(entry):
                entries[proposals[row]] = entry
        return entries

    def _as_asked_for(
        self, result: Chances, proposals: Sequence[Proposal], embeddings: Sequence[Array | None]
    ) -> Chances:
        """People mostly ask for what they have, so a place gains if the verifier plainly sees it there."""
        family, names = result.family.copy(), self._vocabulary.names
        meant = [index for index, name in enumerate(names) if name_fit(self._noun, name) >= FIT.general]
        for index, (proposal, embedding) in enumerate(zip(proposals, embeddings, strict=True)):
            if embedding is not None and self._vocabulary.frequencies[self._name] >= 0:
                gain = self._gain(self._recogniser.verifier_logits(embedding, self._vocabulary))
                gain += SEARCH.asked if index == result.loose[:, self._name].argmax() else 0
                family[index, meant] = expit(logit(family[index, meant]) + gain)
            family[index, meant] *= 1 - self._rival_confidence(proposal)
        return replace(result, family=family)

    def _gain(self, logits: Array) -> float:
        """Return the log odds that the verifier's lead for the noun adds."""
        lead = logits[self._name] - logits[:COMMON][self._vocabulary.rivals[self._name]].max()
        least = SEARCH.least_gain if classes_of(self._noun) else 0
        most = SEARCH.most_common_gain if classes_of(head_of(self._noun) or self._noun) else SEARCH.most_gain
        return float(np.clip(lead - SEARCH.plain_lead, least, most))

    def _rival_confidence(self, place: Proposal) -> float:
        """A common noun has lost once to whatever is listed there, on all the boxes and not on its best."""
        same = self._proposal_of(place.box) if classes_of(self._noun) else None
        entry = self._level.entries[same] if same else None
        if entry is None or entry.confidence < LISTED:
            return 0.0
        return entry.confidence * self._vocabulary.rivals[self._name, COMMON_NAMES.index(entry.name)]

    def _logits_of(self, seen: Detection) -> Array:
        return self._logits[seen.view][seen.rows].max(0)

    def _scores(self, view: View) -> Array:
        """A box that suits a rival much better counts for less."""
        logits, rivals = self._logits[view], np.flatnonzero(self._vocabulary.rivals[self._name])
        lead = logits[:, self._name] - logits[:, rivals].max(1)
        return expit(logits[:, self._name]) * np.minimum(1, 2 * expit(lead))

    def _own_boxes(self, view: View) -> list[Detection]:
        boxes, scores = self._recogniser.candidates(view.keyframe).boxes, self._scores(view)
        groups = suppress(boxes, scores, np.zeros(len(boxes), int), np.ones((1, 1), bool))
        return [
            detection(view, boxes, self._logits[view], rows, float(scores[rows[0]]), self._name)
            for rows in groups[: SEARCH.boxes_per_view]
        ]

    def _verified(self, seen: Detection) -> Array | None:
        self._recogniser.verify(seen)
        return self._recogniser.appearance(seen)

    def _proposal_of(self, item: MapObject) -> Proposal | None:
        """Return the proposal whose entry has the same place and size."""
        fits = {each: coincidence(item, entry) for each, entry in self._level.entries.items()}
        best = max(fits, key=fits.__getitem__, default=None)
        return best if best and fits[best] > 0 else None

    def _confidence(self, item: MapObject) -> float:
        return max(names_meaning(self._noun, item).values(), default=0.0)
