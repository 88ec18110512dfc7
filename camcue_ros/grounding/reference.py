"""Which instance a phrase means: "the sofa with the green cushion", "the window end of the table"."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import expit, softmax

from camcue_ros.geometry.arrays import Array
from camcue_ros.grounding.parts import parts_of
from camcue_ros.language.schema import ROOM, WALL, Anchor, Link, Part, Thing
from camcue_ros.language.viewpoint.phrases import PLACING
from camcue_ros.object_map.colours import named_colours
from camcue_ros.object_map.kinds import OPENINGS, classes_of, head_of
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, Kind, MapObject
from camcue_ros.views.scene import Wanted

_MISFIT = 0.03  # what is left to an instance that contradicts the phrase, in case we misjudge it
_CREDIBLE = 0.75  # the confidence from which one instance is as likely to be meant as another
_SPECIAL_SORT = 0.5
_COMPARED = 6  # instances whose looks are compared
_MAX_ANCHORS = 3
_ITSELF = 5.0  # metres from a thing to itself, since nothing is next to itself
_CLEAR_LEAD = 0.4  # metres by which an instance trails the best placed one, for its odds to fall by e
_BY_CENTRE = 0.3  # the weight of a centre's distance beside an outline's, which ranks things that touch
_RANKED_POWER = 6  # so that an instance a tenth smaller is about half as likely to be "the largest"
_RELATIVE = {"other", "another", "second", "same", "near", "nearest", "nearer", "closest", "far", "farthest"}
_RELATIVE |= {"opposite", "left", "right", "one", "two", "three", "both"}
_SHAPES = {"round", "circular", "square", "rectangular", "oval"}  # which a box tells only in part
_MEASURES: dict[str, Callable[[Array], float]] = {
    **dict.fromkeys(
        ("big", "bigger", "biggest", "large", "larger", "largest", "huge"), lambda size: size.sum()
    ),
    **dict.fromkeys(("small", "smaller", "smallest", "little"), lambda size: 1 / size.sum()),
    **dict.fromkeys(("long", "longer", "longest", "wide"), lambda size: size[0]),
    **dict.fromkeys(("tall", "taller", "tallest"), lambda size: size[2]),
    **dict.fromkeys(("low", "short", "shorter", "shortest"), lambda size: 1 / size[2]),
    **dict.fromkeys(("round", "circular", "square"), lambda size: (size[1] / size[0]) ** 2),
    **dict.fromkeys(("rectangular", "oval", "narrow"), lambda size: size[0] / size[1]),
}


@dataclass(frozen=True, eq=False)
class Referent:
    """An object that a phrase may mean."""

    landmark: MapObject
    weight: float  # that it fits the whole phrase, anchors included, from 0 to 1


class Resolver:
    def __init__(self, object_map: ObjectMap) -> None:
        self._map = object_map
        self._resolved: dict[Thing, list[Referent]] = {}

    def resolve(self, thing: Thing) -> list[Referent]:
        """Best first. A thing with a part resolves to that part of each instance."""
        if thing not in self._resolved:
            if thing.part is None:
                referents = self._instances(thing)
            else:
                referents = [
                    Referent(piece.landmark, whole.weight * piece.weight)
                    for whole in self.resolve(whole_of(thing))
                    for piece in self.parts(whole.landmark, thing)
                ]
            self._resolved[thing] = sorted(referents, key=lambda referent: -referent.weight)
        return self._resolved[thing]

    def parts(self, whole: MapObject, thing: Thing) -> list[Referent]:
        """The parts of one instance that `thing` may mean, with weights that sum to 1."""
        if thing.part is None:
            return [Referent(whole, 1.0)]
        pieces = parts_of(whole, thing.part)
        anchors = [thing.part_anchor] if thing.part_anchor else []
        weights = self._toward(pieces, anchors + list(thing.anchors if thing.noun == ROOM else ()))
        if thing.part is Part.EDGE and not anchors:
            weights *= [piece.size[0] for piece in pieces]
        return [Referent(piece, float(w)) for piece, w in zip(pieces, weights / weights.sum(), strict=True)]

    def _instances(self, thing: Thing) -> list[Referent]:
        # A named place faces along its heading, so there is an "in front of" it.
        landmarks = [
            replace(item, front=item.axes[0]) if item.is_place else item
            for item in self._map.find(noun_of(thing))
        ]
        if not landmarks:
            return []
        confidence = np.array([landmark.confidence for landmark in landmarks])
        fits = [
            self._looks(landmarks, thing),
            *(self._by_anchor(landmarks, anchor) for anchor in thing.anchors),
        ]
        if colours := named_colours(" ".join(thing.modifiers)):
            shares = [0.2 if item.colours is None else item.colours[colours].mean() for item in landmarks]
            fits = [np.sqrt(fits[0]), *fits[1:], np.minimum(shares, 0.8) + 0.03]  # pixels know colours better
        if "open" in thing.modifiers and thing.noun in OPENINGS:
            fits = [
                np.array([1.0 if landmark.kind is Kind.OPENING else 0.15 for landmark in landmarks]),
                *fits[1:],
            ]
        for word in sorted(_MEASURES.keys() & thing.modifiers):
            power = _RANKED_POWER if word.endswith(("er", "est")) else 2
            fits.append(np.array([_MEASURES[word](landmark.size) for landmark in landmarks]) ** power)
        # Beside a sure instance, a doubtful one is likelier to be a mistake than to be meant.
        credence = np.minimum(1, confidence / min(confidence.max(), _CREDIBLE)) ** 2
        # "The table" is seldom the pool table, where there is a plain one.
        is_plain = np.array([name_fit(item.name, thing.noun) == FIT.same for item in landmarks])
        typical = np.where(is_plain | (confidence[is_plain].max(initial=0) < LISTED), 1, _SPECIAL_SORT)
        weights = confidence.max() * credence * typical
        for fit in fits:
            # A description tells instances apart, so each is judged against the best credible one.
            best = (fit * np.minimum(1, 2 * credence)).max()
            weights *= _MISFIT + (1 - _MISFIT) * np.minimum(1, fit / (best + 1e-12))
        return [Referent(landmark, float(w)) for landmark, w in zip(landmarks, weights, strict=True)]

    def _looks(self, landmarks: list[MapObject], thing: Thing) -> Array:
        """How much better the whole phrase suits each one's picture than the bare noun does."""
        vectors = [self._map.phrases[phrase] for phrase in _phrases(thing) if phrase in self._map.phrases]
        if len(vectors) < 2 or len(landmarks) < 2:
            return np.ones(len(landmarks))
        described, bare = vectors
        return np.array(
            [
                0.15 if item.embedding is None else expit(1.5 * (described - bare) @ item.embedding)
                for item in landmarks
            ]
        )

    def _by_anchor(self, landmarks: list[MapObject], anchor: Anchor) -> Array:
        others = self.resolve(anchor.thing)
        if not others:
            return np.ones(len(landmarks))
        if anchor.link is Link.NOT:
            denied = {other.landmark.id: other.weight / others[0].weight for other in others}
            return np.array([1 + _MISFIT - denied.get(landmark.id, 0.0) for landmark in landmarks])
        gaps = np.array([[_gap(landmark, other.landmark) for other in others] for landmark in landmarks])
        if anchor.link is Link.FAR:
            closeness = (gaps / (gaps.max() + 1e-9)) ** 2
        else:
            closeness = 1 / (1 + (gaps / 0.5) ** 2) ** 1.5
        # An anchor is named to single a thing out, so even "by the door" means the nearest to it.
        leads = np.array(
            [[_lead(each, other.landmark, anchor.link) for other in others] for each in landmarks]
        )
        return (closeness * np.exp((leads - leads.max(0)) / _CLEAR_LEAD)) @ _shares(others)

    def _toward(self, pieces: list[MapObject], anchors: list[Anchor]) -> Array:
        """For each reading of the anchors, the piece nearest them (or farthest) takes most of the vote."""
        centres = np.array([piece.centre[:2] for piece in pieces])
        scale = 0.05 + 0.1 * np.ptp(centres, axis=0).max()
        anchors = [anchor for anchor in anchors if self.resolve(anchor.thing)][:_MAX_ANCHORS]
        votes = np.zeros(len(pieces))
        for reading in product(*(self.resolve(anchor.thing)[:_COMPARED] for anchor in anchors)):
            if len({other.landmark for other in reading}) < len(reading):  # "between the desks" takes two
                continue
            gaps = np.zeros(len(pieces))
            for anchor, other in zip(anchors, reading, strict=True):
                to_centre = np.linalg.norm(centres - other.landmark.centre[:2], axis=1)
                gaps += (other.landmark.distance(centres) + _BY_CENTRE * to_centre) * (
                    -1 if anchor.link is Link.FAR else 1
                )
            votes += np.prod([other.weight for other in reading]) * softmax(-gaps / scale)
        return _MISFIT + votes / (votes.sum() + 1e-30)


def wanted_for(things: Iterable[Thing]) -> Wanted:
    """What must be looked up before these can be resolved."""
    things = list(things)
    nouns = (noun for thing in things for noun in (thing.noun, noun_of(thing)))
    phrases = (phrase for thing in things for phrase in _phrases(thing))
    return Wanted(tuple(dict.fromkeys(nouns)), tuple(dict.fromkeys(phrases)))


def noun_of(thing: Thing) -> str:
    """ "Glass" is a modifier to a parser, but a glass door is a class of its own."""
    return next(filter(classes_of, (f"{word} {thing.noun}" for word in thing.modifiers)), thing.noun)


def _phrases(thing: Thing) -> tuple[str, ...]:
    """The thing as it is described, and its bare noun; neither where nothing is said of its looks."""
    words = [
        word
        for word in thing.modifiers
        if word not in _RELATIVE and (word not in _MEASURES or word in _SHAPES)
    ]
    described, head = " ".join([*words, thing.noun]), head_of(thing.noun) or thing.noun
    return () if described == head else (described, head)


def whole_of(thing: Thing) -> Thing:
    placing = PLACING if thing.part else ()
    modifiers = tuple(word for word in thing.modifiers if word not in placing)
    return replace(thing, modifiers=modifiers, part=None, part_anchor=None)


def _shares(referents: list[Referent]) -> Array:
    weights = np.array([referent.weight for referent in referents])
    return weights / weights.sum()


def _lead(thing: MapObject, other: MapObject, link: Link) -> float:
    """Return how well a thing's place suits the link, in metres. Only differences between things count."""
    if _is_same(thing, other):
        return -_ITSELF
    if link is Link.FAR:
        return _gap(thing, other)
    if not thing.is_solid:  # the middle of a wall or an area means little
        return -_gap(thing, other)
    above = thing.centre[2] - np.clip(thing.centre[2], other.bottom, other.top)
    return -_gap(thing, other) - _BY_CENTRE * float(np.hypot(other.distance(thing.centre[:2]), above))


def _is_same(first: MapObject, second: MapObject) -> bool:
    return first is second or first.id == second.id != 0


def _gap(first: MapObject, second: MapObject) -> float:
    """Between two footprints, 0 where they touch."""
    if _is_same(first, second):
        return _ITSELF
    if first.name == WALL:
        # A wall that only ends near a thing is not the wall with that thing.
        return float(first.distance(np.vstack([second.corners, second.centre[:2]])).mean())
    near = second.nearest(first.nearest(second.nearest(first.centre[:2])))
    return float(first.distance(near))
