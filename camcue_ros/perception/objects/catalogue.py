"""From tracks to the map's entries: their shapes, the evidence against them, and their names."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.object_map.kinds import Stance, is_see_through
from camcue_ros.object_map.objects import LISTED, MapObject, Sighting
from camcue_ros.perception.objects.association import MERGING, is_echo, is_same, share_inside, times_apart
from camcue_ros.perception.objects.change import has_gone
from camcue_ros.perception.objects.colour import colours_of
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.naming import Opinions, names_for
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.shape import completed, fit_box
from camcue_ros.perception.objects.surface import carve, observe, thinned
from camcue_ros.perception.objects.track import SAMPLE, Track
from camcue_ros.perception.objects.tracker import Tracker
from camcue_ros.perception.objects.vocabulary import Vocabulary, by_name
from camcue_ros.perception.structure.layout import LevelLayout
from camcue_ros.views.view import Frusta, View


@dataclass(frozen=True)
class Upkeep:
    least_weight: float = 0.03  # of a track that is worth a shape
    newest_observers: int = 10  # of the views that face a place,
    spread_observers: int = 20  # and of the older ones
    shifted: float = 0.15  # of its diagonal, after which a box is observed anew
    emptying: float = 2.0  # views since its last detection that see its place empty
    faint: float = 0.3  # of its best score; a fainter box may be of the bare place where a thing was
    tracks_per_step: int = 16
    most_sightings: int = 24
    worth_verifying: float = 0.25  # confidence
    around: float = 1.0  # metres, within which things keep each other company,
    landmark_weight: float = 0.2  # if they are this well seen
    whole: float = 1.4  # how many times as large a whole is as its part, at least
    most_crops: int = 2  # where the first leaves the two models at odds
    well_seen: int = 5  # detections, from which that is worth settling
    better_crop: float = 2.0  # times the quality of the best one so far


UPKEEP = Upkeep()


class Catalogue:
    def __init__(
        self, recogniser: Recogniser, vocabulary: Vocabulary, layout_at: Callable[[Array], LevelLayout]
    ) -> None:
        self.tracker, self.vocabulary = Tracker(), vocabulary
        self.unverified: dict[Track, None] = {}
        self._recogniser, self.layout_at = recogniser, layout_at
        self._views: Mapping[int, View] = {}
        self._frusta = Frusta(())

    def follow(self, views: Mapping[int, View]) -> None:
        """Take up the memory's views, by keyframe id. A new one may show that something has gone."""
        tracker = self.tracker
        for number in [number for number in tracker.examined if number not in views]:
            tracker.forget(number)
        tracker.follow(
            [views[number] for number, seen in tracker.examined.items() if seen.view is not views[number]]
        )
        for view in (
            view for number, view in views.items() if number not in self._views and tracker.examined
        ):
            tracker.stale.update(
                (t, None) for t in tracker.near(view.bounds) if t.entry and _is_in(t.entry, view)
            )
        self._views, self._frusta = views, Frusta(list(views.values()))

    def examine(self, view: View) -> None:
        """Of a keyframe that the detector has seen."""
        boxes = self._recogniser.candidates(view.keyframe).boxes
        logits = self._recogniser.logits(view.keyframe, self.vocabulary)
        self.tracker.examine(view, boxes, logits, self.vocabulary, self.layout_at(view.camera_pose[:3, 3]))

    def copy(self) -> "Catalogue":
        """Return one that can be changed while this stays as it is."""
        twin = copy(self)
        twin.tracker, twins = self.tracker.copy()
        twin.unverified = {twins[track]: None for track in self.unverified if track in twins}
        return twin

    def settle(self) -> bool:
        """Bring a few entries up to date. False when none needed it."""
        stale = self.tracker.stale
        # The heaviest first, so that the lesser tracks have something to merge with.
        batch = sorted(stale, key=lambda track: -track.weight)[: UPKEEP.tracks_per_step]
        for track in batch:
            if track in stale:
                self.update(track)
        return bool(batch)

    def update(self, track: Track) -> None:
        """Bring a stale track's entry up to date, and merge it with any that is the same thing."""
        tracker = self.tracker
        del tracker.stale[track]
        if track.weight < UPKEEP.least_weight and not track.is_sought:
            track.entry = None
            return
        is_reshaped, name = self._fit(track), _listed_name(track)
        self._observe(track)
        self._name(track)
        if not track.is_gone and (is_reshaped or name != _listed_name(track)):
            self._merge_neighbour(track)

    def verify(self, track: Track) -> None:
        del self.unverified[track]
        if track.detections and (crop := self._next_crop(track)):
            self.show_verifier(crop)
            self.tracker.stale[track] = None

    def show_verifier(self, seen: Detection) -> None:
        self._recogniser.verify(seen)
        self.tracker.examined[seen.view.keyframe.id].verified.add(seen.box.tobytes())

    def appearance(self, seen: Detection) -> Array | None:
        """Return the verifier's embedding of the crop, if this catalogue asked for it.

        The keyframe also keeps those that searches asked for, and they must not sway the map.
        """
        is_verified = seen.box.tobytes() in self.tracker.examined[seen.view.keyframe.id].verified
        return self._recogniser.appearance(seen) if is_verified else None

    def is_gone(self, item: MapObject, since_ns: int) -> bool:
        """Whether its place has been seen empty since then."""
        points = thinned(item.points, SAMPLE)
        later = [view for view in self._observers(points) if view.keyframe.stamp_ns > since_ns]
        if sum(observe(points, view).emptiness for view in later) >= UPKEEP.emptying:
            return True
        views = {view.frame_key: view for view in self._frusta.facing(points)}
        sightings = [(views[seen.frame], seen.box) for seen in item.sightings if seen.frame in views]
        return not is_see_through(item.name) and has_gone(sightings, later)

    def _merge_neighbour(self, track: Track) -> None:
        tracker = self.tracker
        assert track.box
        for other in tracker.near(track.box.points):
            if other is track or not other.box or other.is_gone:
                continue
            lesser, greater = sorted((track, other), key=lambda each: each.weight)
            if (track.is_sought or other.is_sought) and _listed_name(track) != (_listed_name(other) or None):
                continue  # it was taken out of the other once
            if _are_close(track.box, other.box) and is_same(lesser, greater):
                return tracker.merge(lesser, greater)
            if is_echo(lesser, greater):
                tracker.drop(lesser)
                if lesser is track:
                    return

    def _fit(self, track: Track) -> bool:
        """Whether its shape has changed."""
        voters, before = track.voters, track.box
        if before and voters == track.fitted_to:
            return False
        points = carve(voters)
        box, (rgb, colours) = (
            fit_box(points, voters, self.layout_at(points[0]).level.floor_plan),
            colours_of(voters),
        )
        track.box, track.fitted_to = replace(box, rgb=rgb, colours=colours), voters
        if not before or np.linalg.norm(box.centre - before.centre) > UPKEEP.shifted * np.linalg.norm(
            box.size
        ):
            track.observations = {}
        return True

    def _observe(self, track: Track) -> None:
        assert track.box
        points, known = thinned(track.box.points, SAMPLE), track.observations
        hits, last = {seen.view for seen in track.detections}, track.last_keyframe
        observers = self._observers(points)
        track.observations = {v: known.get(v) or observe(points, v) for v in observers if v not in hits}
        found = len(observers) - len(track.observations)
        missed = sum(
            each.is_shown and v.keyframe.id in self.tracker.examined for v, each in track.observations.items()
        )
        found = max(found, 1) if len(observers) > UPKEEP.newest_observers else len(hits)
        track.hit_rate = found / (found + missed + 1)
        emptied = sum(each.emptiness for view, each in track.observations.items() if view.keyframe.id > last)
        is_glazed = self.vocabulary.stances[track.profile.argmax()] is Stance.IN_WALL
        track.is_gone = (emptied >= UPKEEP.emptying and not is_glazed) or self._looks_gone(track, points)

    def _looks_gone(self, track: Track, points: Array) -> bool:
        """Depth cannot tell that a small or a flat thing has gone, but the pictures can."""
        if is_see_through(self.vocabulary.names[track.profile.argmax()]):
            return False
        least = UPKEEP.faint * track.best_score
        last = max(seen.view.keyframe.id for seen in track.detections if seen.score > least)
        later = [view for view in self._frusta.facing(points) if view.keyframe.id > last]
        return has_gone([(seen.view, seen.box) for seen in track.detections], later)

    def _observers(self, points: Array) -> list[View]:
        views = self._frusta.facing(points)
        older = views[: -UPKEEP.newest_observers]
        stride = 1 << (len(older) // UPKEEP.spread_observers).bit_length()  # the same ones, as more arrive
        return [*older[::stride], *views[-UPKEEP.newest_observers :]]

    def _name(self, track: Track) -> None:
        box, vocabulary, examined = track.box, self.vocabulary, self.tracker.examined
        assert box
        track.entry = None
        if track.is_gone:
            return
        crops = [vector for seen in track.detections if (vector := self.appearance(seen)) is not None]
        embedding = np.mean(crops, 0) if crops else None
        texts = self._recogniser.verifier_texts
        verifier = None if embedding is None or not texts else by_name(texts.of(vocabulary) @ embedding)
        detector = np.array(
            [
                self._recogniser.logits(seen.view.keyframe, vocabulary, seen.rows).max(0)
                for seen in track.voters
            ]
        )
        opinions = Opinions(detector, verifier, self._of_wholes(track), self._neighbours(track))
        plan = self.layout_at(box.centre).level.floor_plan
        names = names_for(track, opinions, vocabulary, plan, len(examined))
        if names:
            track.entry = self._entry(track, names, embedding)
        if self._next_crop(track):
            self.unverified[track] = None

    def _entry(self, track: Track, names: dict[str, float], embedding: Array | None) -> MapObject:
        assert track.box
        name, stamps = next(iter(names)), [seen.view.keyframe.stamp_ns for seen in track.detections]
        track.first_seen_ns = min(stamps if track.first_seen_ns is None else [track.first_seen_ns, *stamps])
        plan = self.layout_at(track.box.centre).level.floor_plan
        return replace(
            completed(track.box, name, track.voters, plan),
            id=track.id,
            name=name,
            confidence=names.pop(name),
            other_names=names,
            embedding=embedding,
            first_seen_ns=track.first_seen_ns,
            last_seen_ns=max(stamps),
            sightings=tuple(
                Sighting(s.view.frame_key, s.box, s.score) for s in track.detections[: UPKEEP.most_sightings]
            ),
        )

    def _neighbours(self, track: Track) -> Array:
        assert track.box
        place = track.box.centre
        names = {
            int(other.profile.argmax())
            for other in self.tracker.near(place + np.outer([-1, 1], [UPKEEP.around] * 3))
            if other is not track
            and other.box
            and other.weight > UPKEEP.landmark_weight
            and other.box.distance(place[:2]) < UPKEEP.around
        }
        return np.array(sorted(names), int)

    def _of_wholes(self, track: Track) -> Mask:
        """The names of the larger, better seen things that it lies within, as an armrest does in a sofa."""
        assert track.box
        box, points = track.box, thinned(track.box.points, SAMPLE)
        wholes = [
            other.profile.argmax()
            for other in self.tracker.near(points)
            if other.box
            and other.best_score > track.best_score
            and other.box.size.sum() > UPKEEP.whole * box.size.sum()
            and share_inside(points, other.box) > MERGING.inside
            and not times_apart(track, other)
        ]
        return self.vocabulary.kin[:, wholes].sum(1) > 0

    def _next_crop(self, track: Track) -> Detection | None:
        """The one that the verifier should look at, if that could change anything."""
        texts, voters = self._recogniser.verifier_texts, track.voters
        if not texts:
            return None
        done = [seen for seen in voters if self.appearance(seen) is not None]
        is_well_seen = len(track.detections) >= UPKEEP.well_seen
        if not done:
            return voters[0] if track.entry and track.entry.confidence > UPKEEP.worth_verifying else None
        verdict = by_name(texts.common @ self.appearance(done[0])).argmax()
        is_disputed = is_well_seen and not self.vocabulary.kin[verdict, track.profile.argmax()]
        if (is_disputed and len(done) < UPKEEP.most_crops) or voters[0].quality > UPKEEP.better_crop * done[
            0
        ].quality:
            return next((seen for seen in voters if seen not in done), None)
        return None


def _listed_name(track: Track) -> str:
    return track.entry.name if track.entry and track.entry.confidence >= LISTED else ""


def _is_in(item: MapObject, view: View) -> bool:
    return bool((view.frustum @ np.append(item.centre, 1)).min() > 0)


def _are_close(first: MapObject, second: MapObject) -> bool:
    return bool(
        np.linalg.norm(first.centre - second.centre)
        < 0.3 + (np.linalg.norm(first.size) + np.linalg.norm(second.size)) / 2
    )
