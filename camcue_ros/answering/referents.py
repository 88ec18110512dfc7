"""Which of the map's objects a question's words mean, in each sample."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from camcue_ros.answering import relations
from camcue_ros.answering.relations import Case, Viewer
from camcue_ros.answering.samples import Looks, PoseSamples
from camcue_ros.errors import NotFoundError
from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.grounding.reference import Resolver, noun_of
from camcue_ros.language.question.decoding import lacks_other
from camcue_ros.language.question.program import VIEWER, Filter, Mention, Order, Relation
from camcue_ros.language.schema import ROOM, Thing
from camcue_ros.language.viewpoint.bodies import ADULT
from camcue_ros.object_map.colours import named_colours
from camcue_ros.object_map.map import ObjectMap, is_called
from camcue_ros.object_map.objects import FLOOR, LISTED, PRESUMED, MapObject
from camcue_ros.stages import Situation

FLOORS = (FLOOR, "ground")
EVERYWHERE = (ROOM, "house", "home", "flat", "apartment", "building", "place")
_UNNAMED = ("object", "furniture", "doorframe")  # some maps' words for what has no name of its own


@dataclass(frozen=True)
class Reference:
    """How people pick out one object among several."""

    misfit: float = 0.02  # what is left to an object that is not where the words say, in case we misjudge it
    sharpness: float = 6.0  # of a margin, in log odds
    nearness: float = 2.5  # metres over which an object becomes e times less likely to be meant
    hidden: float = 0.25  # as likely as one in plain sight
    plain_sight: float = 0.3  # the share of it that is then unobstructed
    sliver: float = 0.1
    named_twice: float = 4.0  # log odds against two names meaning one object
    own_name: float = 100.0  # how many times likelier "the desk" is to mean the one that the user called so
    colour_share: float = 0.35  # of an object, for it to be plainly of that colour
    off_colour: float = 0.04
    described: tuple[float, float] = (0.05, 0.4)  # how well an object must fit its modifiers to be counted


REFERENCE = Reference()


class UndecidedError(LookupError):
    """The answer rests on something that the map does not hold, such as a colour."""


@dataclass(frozen=True, eq=False)
class Candidates:
    items: list[MapObject]
    looks: Looks
    fit: Array  # (objects,) to the modifiers or the purpose, from 0 to 1
    listed: Mask  # (objects,)


def entries_for(mention: Mention, object_map: ObjectMap) -> list[tuple[MapObject, float]]:
    """All that may be of its kind, likeliest first, each with how well it serves the purpose."""
    if mention.thing:
        noun = noun_of(mention.thing)
        return [(item, 1.0) for item in object_map.find(FLOOR if noun in FLOORS else noun)]
    if not mention.purpose:
        return [(item, 1.0) for item in object_map.things() if item.name not in _UNNAMED]
    found: dict[int, tuple[MapObject, float]] = {}
    for thing, weight in mention.serving:
        for item in object_map.find(thing.noun):
            if item.confidence >= LISTED:
                found.setdefault(item.id, (object_map.by_id(item.id) or item, weight))
    return list(found.values())


class Referents:
    def __init__(self, situation: Situation, samples: PoseSamples, preference_for_view: float) -> None:
        """`preference_for_view` is how many times likelier an object is to be meant when it is in view."""
        request = situation.request
        self.map = situation.scene.object_map if request.needs_viewer else situation.building
        self.samples, self._preference_for_view = samples, preference_for_view
        self._viewer = Viewer(
            samples, request.viewer.body or ADULT, request.is_person, situation.scene.object_map.floor_plan
        )
        self.has_viewer = request.has_viewpoint
        self._resolver = Resolver(self.map)
        self._candidates: dict[tuple[Thing | None, str, bool], Candidates] = {}
        self._meant: dict[tuple[Mention, int], Looks] = {}
        self._is_sought = request.faces_subject
        self._counted: list[MapObject] = []
        self.plausibility = np.ones(
            samples.count
        )  # of each sample, given what the question takes for granted
        self.worst_fit = 1.0  # of any object that was meant, to what its phrase says of it
        if request.faces_subject and request.question and situation.grounding.landmarks:
            self._meant[request.question.subject, 0] = samples.look_at(situation.grounding.landmarks[:1])

    def candidates(self, mention: Mention) -> Candidates:
        key = mention.thing, mention.purpose, mention.definite
        if key not in self._candidates:
            entries = entries_for(mention, self.map)
            items = [item for item, _ in entries]
            fit = np.array([weight for _, weight in entries]) * self._described(mention.thing, items)
            confidences = np.array([item.confidence for item in items])
            is_presumed = mention.definite and confidences.max(initial=0) < LISTED
            listed = confidences >= (PRESUMED if is_presumed else LISTED)
            self._candidates[key] = Candidates(items, self.samples.look_at(items), fit, listed)
        return self._candidates[key]

    def exists(self, mention: Mention) -> bool:
        return mention == VIEWER or bool(self.candidates(mention).listed.any())

    def meant(self, mention: Mention | None, nth: int = 0) -> Looks:
        """The one object that is meant in each sample. None is the viewer, and `nth` 1 is a second such."""
        if mention is None or mention == VIEWER:
            return self.samples.viewer()
        if (mention, nth) not in self._meant:
            self._meant[mention, nth] = self._choose(mention)
        return self._meant[mention, nth]

    def members(self, mention: Mention, filters: Iterable[Filter] = ()) -> Mask:
        """(samples, candidates) which listed objects are such, and pass the filters too."""
        found = self.candidates(mention)
        is_such = found.listed & (found.fit > self.samples.vague(REFERENCE.described))
        members = is_such & (self.margin(found.looks, (*_own_filters(mention), *filters), any_other=True) > 0)
        counted = [item for item, share in zip(found.items, members.mean(0), strict=True) if share > 0.3]
        if _is_coloured(mention) and not mention.definite and any(item.colours is None for item in counted):
            raise UndecidedError
        self._counted += counted
        return members

    def margin(self, looks: Looks, filters: Iterable[Filter], any_other: bool = False) -> Array:
        """(samples, objects), positive where the object passes all the filters.

        With `any_other`, "on the wall" and "at a table" hold of any one, where nothing tells them apart.
        """
        margins = [self._margin(looks, each, any_other) * (-1 if each.negated else 1) for each in filters]
        return np.min([np.full(looks.index.shape, np.inf), *margins], 0)

    def chances(self, mention: Mention) -> dict[MapObject, float]:
        """That each object is the one meant, likeliest first."""
        return self.tally(self.meant(mention).index[:, 0])

    def rivals(self, mention: Mention) -> dict[MapObject, float]:
        """The share of each object that fits the words, where one was picked to go to and they mean one."""
        if not self._is_sought or not mention.definite or mention.order:
            return {}
        sense = self._sense(mention)[0].mean(0)
        shares = zip(self.candidates(mention).items, sense / sense.sum(), strict=True)
        return {item: float(share) for item, share in shares if share > REFERENCE.misfit}

    def tally(self, indices: Array) -> dict[MapObject, float]:
        votes = np.bincount(indices, self.plausibility / self.plausibility.sum())
        return {
            self.samples.objects[index]: float(votes[index]) for index in np.argsort(-votes) if votes[index]
        }

    def used(self) -> tuple[MapObject, ...]:
        meant = (next(iter(self.tally(looks.index[:, 0]))) for looks in self._meant.values())
        return tuple(dict.fromkeys([*self._counted, *meant]))

    def _margin(self, looks: Looks, each: Filter, any_other: bool) -> Array:
        nouns = [other.thing.noun if other.thing else "" for other in each.others]
        case = Case(looks, each, (), self.meant(each.origin), self._viewer)
        if nouns and nouns[0] in FLOORS:
            on_floor = relations.on_floor(case) * (-1 if each.relation is Relation.ABOVE else 1)
            return np.minimum(on_floor, self.margin(looks, each.others[0].filters))
        if nouns and nouns[0] in EVERYWHERE:
            return np.minimum(1.0, self.margin(looks, each.others[0].filters))
        if not each.others and each.relation in (Relation.SAME_COLOUR, Relation.SAME_SIZE):
            raise UndecidedError
        if lacks_other(each):  # it was only partly read, so it rules nothing out
            return np.full(looks.index.shape, -1.0 if each.negated else 1.0)
        if not all(map(self.exists, each.others)):
            return np.full(looks.index.shape, -1.0)
        if len(each.others) == 1 and each.others[0] != VIEWER and _is_any(each, any_other):
            return self._with_any(case, each.others[0])
        others = [self.meant(other, each.others[:at].count(other)) for at, other in enumerate(each.others)]
        return self._evaluate(replace(case, others=tuple(others)))

    def _with_any(self, case: Case, other: Mention) -> Array:
        found = self.candidates(other)
        is_such = found.listed & (found.fit > self.samples.vague(REFERENCE.described))
        if other.definite:  # there is one, so the best will do
            is_such |= found.listed & (found.fit == found.fit[found.listed].max())
        margins = [np.full(case.looks.index.shape, -1.0)]
        for column in np.flatnonzero(is_such.any(0)):
            one = found.looks.take(np.full(self.samples.count, column))
            margin = np.minimum(self._evaluate(replace(case, others=(one,))), self.margin(one, other.filters))
            margins.append(np.where(is_such[:, column, None], margin, -1.0))
        return np.max(margins, 0)

    def _evaluate(self, case: Case) -> Array:
        margin = relations.MARGINS[case.filter.relation](case)
        if np.isnan(margin).any():
            if np.isnan(margin).all():
                raise UndecidedError
            margin = np.nan_to_num(margin, nan=-1.0)
        if case.filter.relation not in (Relation.SAME_COLOUR, Relation.SAME_SIZE):
            for other in case.others:  # nothing is beside itself
                margin = np.where(same_object(case.looks, other), -1.0, margin)
        return np.broadcast_to(margin, case.looks.index.shape)

    def _described(self, thing: Thing | None, items: list[MapObject]) -> Array:
        if thing is None or not thing.modifiers or not items:
            return np.ones(len(items))
        # Detectors are weak at colour words, and pixels are not.
        colourless = tuple(word for word in thing.modifiers if not named_colours(word))
        described, plain = (
            {each.landmark.id: each.weight for each in self._resolver.resolve(which)}
            for which in (Thing(thing.noun, colourless), Thing(noun_of(thing)))
        )
        fit = np.array([described.get(item.id, 1) / (plain.get(item.id, 1) + 1e-12) for item in items]).clip(
            max=1
        )
        if colours := named_colours(" ".join(thing.modifiers)):
            shares = np.array(
                [1.0 if item.colours is None else item.colours[colours].sum() for item in items]
            )
            fit *= np.maximum(REFERENCE.off_colour, np.minimum(1, shares / REFERENCE.colour_share) ** 2)
        return fit

    def _sense(self, mention: Mention) -> tuple[Array, Array]:
        """(samples, candidates) how likely each is to be meant wherever the viewer is, and its fit alone."""
        found = self.candidates(mention)
        looks, filters = found.looks, _own_filters(mention)
        # A phrase tells its object from others, and what a thing holds is often too small to be seen.
        filters = tuple(
            f for f in filters if f.relation is not Relation.WITH or all(map(self.exists, f.others))
        )
        placed = REFERENCE.misfit + expit(REFERENCE.sharpness * self.margin(looks, filters, any_other=True))
        confidence = np.array([item.confidence for item in found.items])
        fit = placed * found.fit * found.listed
        sense = fit * found.fit * (confidence / confidence.max()) ** 3 + 1e-12
        if mention.thing:
            sense *= [
                REFERENCE.own_name if is_called(item, mention.thing.noun) else 1 for item in found.items
            ]
        return sense, fit

    def _choose(self, mention: Mention) -> Looks:
        found = self.candidates(mention)
        if not found.listed.any():
            noun = mention.thing.noun if mention.thing else "such thing"
            raise NotFoundError(
                f"No {noun} was seen on this level. Ask from where it is, or with no viewpoint."
            )
        looks, filters = found.looks, _own_filters(mention)
        sense, fit = self._sense(mention)
        self.worst_fit = min(self.worst_fit, float(fit.max(1).mean()))
        # People speak of what is in this room and close by, and most often of what is before their eyes.
        sight = np.interp(looks.unobstructed, (0, REFERENCE.plain_sight), (REFERENCE.hidden, 1))
        salience = sight * np.exp(-looks.gap / REFERENCE.nearness)
        if not any(each.relation in (Relation.TOWARD, Relation.AT_HAND) or each.negated for each in filters):
            preference = np.where(looks.in_picture > REFERENCE.sliver, 1, 1 / self._preference_for_view)
            sense *= preference
        self.plausibility *= sense.max(1) / sense.max()
        scores = np.log(sense * salience + 1e-300) + self.samples.random.gumbel(size=sense.shape) / 2
        if mention.order is not None:
            is_sideways = mention.order in (Order.LEFTMOST, Order.RIGHTMOST)
            in_reckoning = (looks.in_picture if is_sideways else looks.unobstructed) > REFERENCE.sliver
            standing = relations.standing(looks, mention.order, self.meant(mention.origin))
            scores = np.where(fit > 0.3, 1000 * (1 + in_reckoning) + standing, scores)
        for other in self._meant.values():
            scores = scores - REFERENCE.named_twice * same_object(looks, other)
        return looks.take(scores.argmax(1))


def _is_coloured(mention: Mention) -> bool:
    return mention.thing is not None and bool(named_colours(" ".join(mention.thing.modifiers)))


def _own_filters(mention: Mention) -> tuple[Filter, ...]:
    return (*mention.filters, *[Filter(Relation.AT_HAND, negated=True)] * mention.other)


def _is_any(each: Filter, any_other: bool) -> bool:
    other = each.others[0]
    is_contact = each.relation in (
        Relation.ON,
        Relation.IN,
        Relation.WITH,
        Relation.NEAR,
        Relation.ABOVE,
        Relation.BELOW,
    )
    return (
        is_contact
        and not other.order
        and (not other.definite or any_other)
        and not (other.definite and other.filters)
    )


def same_object(looks: Looks, other: Looks) -> Mask:
    apart = np.linalg.norm(looks.centre - other.centre, axis=-1)
    lengths = np.linalg.norm(looks.size, axis=-1), np.linalg.norm(other.size, axis=-1)
    return (looks.size == other.size).all(-1) & (apart < 0.4) | (
        (apart < 0.15 * np.minimum(*lengths)) & (np.maximum(*lengths) < 1.3 * np.minimum(*lengths))
    )
