"""The search for one noun that a query names. It works on a copy of the catalogue, so the map stays as it is.

An uncommon noun first competes with the common names for every box. Faint or thin things lose their boxes
to their neighbours, so where that finds nothing, the noun's own best boxes go to the verifier.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from camcue_ros.geometry.boxes import overlap
from camcue_ros.object_map.findings import names_meaning
from camcue_ros.object_map.kinds import classes_of
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.perception.objects.catalogue import Catalogue
from camcue_ros.perception.objects.colour import pixels_of
from camcue_ros.perception.objects.detections import SUPPRESSION, Detection
from camcue_ros.perception.objects.lifting import Lifter
from camcue_ros.perception.objects.naming import lead
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.track import Track
from camcue_ros.perception.objects.tracker import profile_of
from camcue_ros.perception.objects.vocabulary import Vocabulary, by_name


@dataclass(frozen=True)
class Search:
    worth_renaming: float = 0.01  # the score of a new noun for one of a track's boxes
    least_score: float = 0.02
    boxes: int = 20  # each the best of its keyframe
    verified: int = 5  # of those
    same_place: float = 0.5  # of a detection's diagonal, between its middle and another's
    same_size: float = 1.6  # a factor between diagonals


SEARCH = Search()


def search(
    noun: str, catalogue: Catalogue, recogniser: Recogniser, has_time: Callable[[], bool]
) -> Generator[None, None, list[MapObject]]:
    """Search in short steps, and return the entries that came out differently. A new one has the id 0.

    The verifier is used only while `has_time`.
    """
    trial = catalogue.copy()
    if is_common := bool(classes_of(noun)):
        trial.unverified.clear()
    else:
        _compete(noun, trial, recogniser)
        yield from _settle(noun, trial, has_time)
    if has_time() and (is_common or all(_confidence(noun, track) < LISTED for track in trial.tracker)):
        yield from _look_again(noun, trial, recogniser)
        yield from _settle(noun, trial, has_time)
    unchanged = {track.entry for track in catalogue.tracker}
    return [replace(t.entry, id=t.id) for t in trial.tracker if t.entry and t.entry not in unchanged]


def _compete(noun: str, catalogue: Catalogue, recogniser: Recogniser) -> None:
    """Let the noun compete for the objects. The detector's boxes are scored anew, and no frame is."""
    catalogue.vocabulary = catalogue.vocabulary.joined(Vocabulary.of([noun], [recogniser.nearest_name(noun)]))
    text = recogniser.detector_texts[noun][None]
    for seen in list(catalogue.tracker.examined.values()):
        scores = expit(recogniser.candidates(seen.view.keyframe).logits(text))[:, 0]
        if scores.max(initial=0) < SEARCH.worth_renaming:
            continue
        claimed = np.zeros(len(scores), bool)
        for track in seen.tracks:
            rows = next(each.rows for each in track.detections if each.view is seen.view)
            claimed[rows] = True
            if scores[rows].max(initial=0) >= SEARCH.worth_renaming:
                catalogue.tracker.stale[track] = None
        if scores[~claimed].max(initial=0) > SUPPRESSION.least_score:
            catalogue.examine(seen.view)


def _settle(noun: str, catalogue: Catalogue, has_time: Callable[[], bool]) -> Iterator[None]:
    """Bring the stale entries up to date, and verify those that the noun may mean."""
    while True:
        while catalogue.settle():
            yield
        doubtful = [track for track in catalogue.unverified if _confidence(noun, track)]
        if not (doubtful and has_time()):
            return
        catalogue.verify(doubtful[0])
        yield


def _confidence(noun: str, track: Track) -> float:
    return max(names_meaning(noun, track.entry).values(), default=0.0) if track.entry else 0.0


def _look_again(noun: str, catalogue: Catalogue, recogniser: Recogniser) -> Iterator[None]:
    """Show the verifier the noun's best boxes, one at a time. The tracks that this changes are left stale."""
    vocabulary, tracker, texts = catalogue.vocabulary, catalogue.tracker, recogniser.verifier_texts
    if not texts:
        return
    name = vocabulary.names.tolist().index(classes_of(noun)[0].names[0] if classes_of(noun) else noun)
    found = _best_boxes(name, catalogue, recogniser)
    for seen in found[: SEARCH.verified]:
        holder, held = _holder_of(seen, catalogue)
        catalogue.show_verifier(held)
        if holder:
            tracker.stale[holder] = None
        elif lead(by_name(texts.of(vocabulary) @ catalogue.appearance(seen)), name, vocabulary) > 0:
            logits = recogniser.logits(seen.view.keyframe, vocabulary, seen.rows)
            there = [other for other in found if _is_same_place(seen, other)]
            coloured = [replace(other, pixels=pixels_of(other)) for other in there]
            tracker.single_out(coloured, profile_of(logits, seen.quality, vocabulary))
        yield


def _best_boxes(name: int, catalogue: Catalogue, recogniser: Recogniser) -> list[Detection]:
    vocabulary, best = catalogue.vocabulary, []
    for view in (each.view for each in catalogue.tracker.examined.values()):
        logits = recogniser.logits(view.keyframe, vocabulary)
        scores = expit(logits[:, name]) * np.minimum(1, 2 * expit(lead(logits, name, vocabulary)))
        if scores.max(initial=0) > SEARCH.least_score:
            best.append((float(scores.max()), view, scores.argmax(keepdims=True)))
    lifted = (
        Lifter(view, catalogue.layout_at(view.camera_pose[:3, 3])).lift(
            recogniser.candidates(view.keyframe).boxes[rows[0]], score, vocabulary.stances[name], rows
        )
        for score, view, rows in sorted(best, key=lambda each: -each[0])[: SEARCH.boxes]
    )
    return [seen for seen in lifted if seen]


def _holder_of(seen: Detection, catalogue: Catalogue) -> tuple[Track | None, Detection]:
    """The track that has this box and is of its size, with its own detection; or else None and the box."""
    for track in sorted(catalogue.tracker.examined[seen.view.keyframe.id].tracks, key=lambda t: -t.weight):
        held = next(each for each in track.detections if each.view is seen.view)
        sizes = sorted(
            (_diagonal(held), float(np.linalg.norm(track.box.size)) if track.box else _diagonal(held))
        )
        if overlap(held.box, seen.box)[0] > SUPPRESSION.same_box and sizes[1] < SEARCH.same_size * sizes[0]:
            return track, held
    return None, seen


def _is_same_place(seen: Detection, other: Detection) -> bool:
    apart = np.linalg.norm(np.median(seen.points, 0) - np.median(other.points, 0))
    return bool(apart < SEARCH.same_place * _diagonal(seen))


def _diagonal(seen: Detection) -> float:
    return float(np.linalg.norm(np.ptp(seen.points, axis=0)))
