"""The tracks of a whole memory, kept up to date a keyframe at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import overlap
from camcue_ros.geometry.poses import invert
from camcue_ros.object_map.edits import moved
from camcue_ros.object_map.floor_plan import main_direction
from camcue_ros.object_map.objects import LISTED
from camcue_ros.perception.objects.association import associate
from camcue_ros.perception.objects.colour import pixels_of
from camcue_ros.perception.objects.detections import SUPPRESSION, Detection, suppress
from camcue_ros.perception.objects.lifting import Lifter
from camcue_ros.perception.objects.track import Track
from camcue_ros.perception.objects.vocabulary import COMMON, Vocabulary
from camcue_ros.perception.structure.layout import LevelLayout
from camcue_ros.views.view import View

_CELL = 2.0  # metres, of the spatial index
_PROFILE_NAMES = 3


@dataclass(eq=False)
class Examined:
    """A keyframe whose detections are in the tracks."""

    view: View
    tracks: dict[Track, None] = field(default_factory=dict)  # a set's order would differ from run to run
    verified: set[bytes] = field(default_factory=set)  # the boxes that the verifier was shown


class Tracker:
    def __init__(self) -> None:
        self.examined: dict[int, Examined] = {}  # by keyframe id
        self.stale: dict[Track, None] = {}  # whose entries are out of date
        self.favour: Mapping[int, int] = {}  # by id: 1 if the user kept the object, and -1 if they removed it
        self._cells_of: dict[Track, list[tuple[int, int]]] = {}
        self._cells: dict[tuple[int, int], dict[Track, None]] = {}

    def __iter__(self) -> Iterator[Track]:
        return iter(self._cells_of)

    def __contains__(self, track: Track) -> bool:
        return track in self._cells_of

    def copy(self) -> tuple["Tracker", dict[Track, Track]]:
        """Return an independent tracker, and each track's twin in it. The detections are shared."""
        twins = {t: replace(t, detections=list(t.detections), profile=t.profile.copy()) for t in self}

        def twins_of(tracks: dict[Track, None]) -> dict[Track, None]:
            return {twins[track]: None for track in tracks}

        tracker = Tracker()
        tracker.examined = {
            number: Examined(seen.view, twins_of(seen.tracks), set(seen.verified))
            for number, seen in self.examined.items()
        }
        tracker.stale = twins_of(self.stale)
        tracker._cells_of = {twins[track]: cells for track, cells in self._cells_of.items()}
        tracker._cells = {cell: twins_of(tracks) for cell, tracks in self._cells.items()}
        return tracker, twins

    def near(self, points: Array) -> list[Track]:
        """All that reach into the box around the (n, 3) points, and some that do not."""
        return list({track: None for cell in _cells(points) for track in self._cells.get(cell, ())})

    def examine(
        self, view: View, boxes: Array, logits: Array, vocabulary: Vocabulary, layout: LevelLayout
    ) -> list[Track]:
        """Add the keyframe's boxes that no track has yet. Returns the tracks that they went to."""
        seen = self.examined.setdefault(view.keyframe.id, Examined(view))
        names = np.where(vocabulary.is_surface, -np.inf, logits).argmax(1)
        best = logits[np.arange(len(names)), names]
        surface = logits[:, vocabulary.is_surface].max(1)
        scores = expit(best) * np.minimum(1, 2 * expit(best - surface))
        known = np.reshape(
            [d.box for track in seen.tracks for d in track.detections if d.view is view], (-1, 4)
        )
        lifter, detections = Lifter(view, layout), []
        for rows in suppress(boxes, scores, logits[:, :COMMON].argmax(1), vocabulary.kin):
            box = boxes[rows[0]]
            if (overlap(box, known)[0] > SUPPRESSION.same_box).any():
                continue
            if found := lifter.lift(box, float(scores[rows[0]]), vocabulary.stances[names[rows[0]]], rows):
                detections.append(replace(found, pixels=pixels_of(found)))
        if not detections:
            return []
        profiles = np.array([profile_of(logits[each.rows], each.quality, vocabulary) for each in detections])
        points = np.concatenate([each.points for each in detections])
        nearby = [track for track in self.near(points) if not track.is_gone and track not in seen.tracks]
        homes = associate(detections, profiles, nearby, main_direction(layout.level.floor_plan.walls))
        tracks = []
        for detection, profile, home in zip(detections, profiles, homes, strict=True):
            track = home or Track([], np.zeros_like(profile))
            track.add(detection)
            track.profile += profile
            seen.tracks[track] = None
            self.place(track)
            tracks.append(track)
        return tracks

    def single_out(self, detections: Sequence[Detection], profile: Array) -> None:
        """Give these a track of their own, whatever tracks have the same boxes."""
        track = Track([], profile, is_sought=True)
        for detection in detections:
            track.add(detection)
            self.examined[detection.view.keyframe.id].tracks[track] = None
        self.place(track)

    def forget(self, keyframe_id: int) -> None:
        seen = self.examined.pop(keyframe_id)
        for track in seen.tracks:
            track.detections = [each for each in track.detections if each.view is not seen.view]
            self.place(track)

    def follow(self, views: Sequence[View]) -> None:
        """Take up other views of examined keyframes. Each entry moves with its best detection at once."""
        after = {self.examined[view.keyframe.id].view: view for view in views}
        tracks = {track: None for view in views for track in self.examined[view.keyframe.id].tracks}
        for view in views:
            self.examined[view.keyframe.id].view = view
        for track in tracks:
            if (best := track.detections[0].view) in after and track.entry:
                track.entry = moved(track.entry, after[best].camera_pose @ invert(best.camera_pose))
            track.detections = [d.moved(after[d.view]) if d.view in after else d for d in track.detections]
            track.box, track.is_gone = None, False
            self.place(track)

    def merge(self, lesser: Track, greater: Track) -> None:
        """The id that stays is the one that a user is likelier to have seen."""
        for detection in lesser.detections:
            greater.add(detection)
            self.examined[detection.view.keyframe.id].tracks[greater] = None
        greater.profile += lesser.profile
        senior = min(greater, lesser, key=self._seniority)
        stamps = [track.first_seen_ns for track in (lesser, greater) if track.first_seen_ns is not None]
        greater.id, greater.first_seen_ns = senior.id, min(stamps, default=None)
        self.drop(lesser)
        self.place(greater)

    def _seniority(self, track: Track) -> tuple[int, ...]:
        is_listed = track.entry is not None and track.entry.confidence >= LISTED
        return not is_listed, not track.id, -self.favour.get(track.id, 0), track.id

    def drop(self, track: Track) -> None:
        for detection in track.detections:
            self.examined[detection.view.keyframe.id].tracks.pop(track, None)
        track.detections = []
        self.place(track)

    def place(self, track: Track) -> None:
        """Note that its detections have changed."""
        for cell in self._cells_of.pop(track, ()):
            del self._cells[cell][track]
        self.stale.pop(track, None)
        if track.detections:
            self._cells_of[track], self.stale[track] = _cells(track.sample), None
            for cell in self._cells_of[track]:
                self._cells.setdefault(cell, {})[track] = None


def profile_of(logits: Array, quality: float, vocabulary: Vocabulary) -> Array:
    """A detection's weight, shared among the families of common names as its (rows, names) logits say."""
    shares = np.exp(2 * (logits[:, :COMMON].max(0) - logits[:, :COMMON].max()))
    return quality * (shares / shares.sum() / vocabulary.kin[:COMMON].sum(1)) @ vocabulary.kin[:COMMON]


def _cells(points: Array) -> list[tuple[int, int]]:
    (left, near), (right, far) = (
        np.floor(end[:2] / _CELL).astype(int).tolist() for end in (points.min(0), points.max(0))
    )
    return [(x, y) for x in range(left, right + 1) for y in range(near, far + 1)]
