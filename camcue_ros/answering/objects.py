"""Which landmarks a question's words mean, and whether they are where it says, in each guess."""

import numpy as np
from scipy.special import expit

from camcue_ros.answering import margins
from camcue_ros.answering.candidates import Candidates, find_candidates
from camcue_ros.answering.samples import GUESSES, Guesses, Looks
from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.grounding.reference import Resolver
from camcue_ros.language.question import schema as asked
from camcue_ros.language.question.schema import All, Mention, Order, Place
from camcue_ros.language.schema import Thing
from camcue_ros.object_map.kinds import contents_of
from camcue_ros.object_map.objects import MapObject

PRESENT = 0.3  # below this presence, nothing that the words could mean was seen
FAINT = 0.08  # a question that takes an object for granted is answered from detections as faint as this
_ONLY_IN_VIEW = 5.0  # a preference for view as strong as this also says something about the pose
_MISFIT = 0.02  # what is left to an object that is not where the words say, in case we misjudge it


class NoReferentError(LookupError):
    """The answer rests on an object that was not found."""


class Objects:
    def __init__(self, resolver: Resolver, guesses: Guesses, preference_for_view: float) -> None:
        """`preference_for_view` is how many times likelier an object is to be meant when it is in view."""
        self._resolver, self.guesses, self._preference_for_view = resolver, guesses, preference_for_view
        self._candidates: dict[Thing, Candidates] = {}
        self._meant: dict[Mention, Looks] = {}
        self._counted: list[MapObject] = []
        self.plausibility = np.ones(GUESSES)  # of each guess, given what the question takes for granted
        self.worst_fit = 1.0  # of any object that was meant, to the place that its phrase gives

    def presence(self, mention: Mention) -> float:
        """How likely it is that the room holds such an object."""
        return float(self._find(mention.thing).weights.max(initial=0))

    def lacks(self, mention: Mention | None) -> bool:
        """Whether even a faint detection is wanting. None is the viewer."""
        if mention is None:
            return False
        return contents_of(mention.thing.noun) == () or self.presence(mention) < FAINT

    def meant(self, mention: Mention | None) -> Looks:
        """The one object that is meant in each guess. None is the viewer."""
        if mention is None:
            return self.guesses.viewer()
        if mention not in self._meant:
            self._meant[mention] = self._choose(mention)
        return self._meant[mention]

    def found(self, mention: Mention | None) -> Looks:
        """`meant`, for a question that has no answer without the object."""
        if mention is not None and self.lacks(mention):
            raise NoReferentError(mention.thing.noun)
        return self.meant(mention)

    def count(self, mention: Mention, place: Place) -> Array:
        """(guesses,) how many such objects are in `place`."""
        found = self._find(mention.thing)
        there = found.real & (self.margin(found.looks, All((*mention.places, place))) > 0)
        self._counted += [self.guesses.landmarks[i] for i in found.looks.index[0, there.mean(0) > 0.3]]
        return there.sum(1)

    def margin(self, looks: Looks, place: Place) -> Array:
        """(guesses, objects), positive where the object is in `place`."""
        guesses, meant = self.guesses, self.meant
        match place:
            case asked.Visible():
                return margins.visible(looks, place, guesses)
            case asked.Toward():
                return margins.toward(looks, place, guesses)
            case asked.InPicture():
                return margins.in_picture(looks, place)
            case asked.Beside(side, other):
                return margins.beside(looks, side, meant(other), guesses)
            case asked.Between(first, second):
                return margins.between(looks, meant(first), meant(second))
            case asked.Away(metres, origin):
                return margins.within(margins.metres(looks, meant(origin)), metres)
            case asked.Outranks(order, other, origin):
                theirs = margins.standing(meant(other), order, meant(origin))
                return margins.standing(looks, order, meant(origin)) - theirs
            case asked.Not(inner):
                return -self.margin(looks, inner)
            case asked.All(places):
                anywhere = np.full(looks.index.shape, np.inf)
                return np.min([anywhere, *(self.margin(looks, part) for part in places)], 0)

    def chances(self, mention: Mention) -> dict[MapObject, float]:
        """That each landmark is the one meant, likeliest first."""
        votes = np.bincount(self.meant(mention).index[:, 0], self.plausibility / self.plausibility.sum())
        return {self.guesses.landmarks[index]: votes[index] for index in np.argsort(-votes) if votes[index]}

    def used(self) -> tuple[MapObject, ...]:
        return tuple(dict.fromkeys([*self._counted, *(next(iter(self.chances(m))) for m in self._meant)]))

    def _find(self, thing: Thing) -> Candidates:
        if contents_of(thing.noun) == ():  # a floor or a corridor is never detected, so it is not "absent"
            raise NoReferentError(thing.noun)
        if thing not in self._candidates:
            self._candidates[thing] = find_candidates(thing, self._resolver, self.guesses)
        return self._candidates[thing]

    def _choose(self, mention: Mention) -> Looks:
        found = self._find(mention.thing)
        if not len(found.weights):
            raise NoReferentError(mention.thing.noun)
        looks = found.looks
        fit = _MISFIT + expit(6 * self.margin(looks, All(mention.places)))
        sense = found.credibility * fit
        # People speak of what is in this room and close by, and most often of what is before their eyes.
        salience = (0.1 + np.minimum(looks.unobstructed, 0.3)) * np.exp(-looks.distance / 6)
        if not any(isinstance(place, asked.Toward | asked.Not) for place in mention.places):
            preference = np.where(looks.visible > 0.1, 1, 1 / self._preference_for_view)
            salience *= preference
            sense *= preference if self._preference_for_view >= _ONLY_IN_VIEW else 1
        self.plausibility *= sense.max(1)
        self.worst_fit = min(self.worst_fit, float((found.credibility * fit).max(1).mean()))
        scores = np.log(found.credibility * fit * salience) + self.guesses.random.gumbel(size=fit.shape)
        for other in self._meant.values():  # two names are two objects
            scores -= 4 * _same_object(looks, other)
        if mention.most is not None:
            in_reckoning = looks.visible if mention.most in (Order.LEFT, Order.RIGHT) else looks.unobstructed
            standing = margins.standing(looks, mention.most, self.guesses.viewer())
            scores = np.where(found.real & (fit > 0.5) & (in_reckoning > 0.1), 1000 + standing, scores)
        return looks.take(scores.argmax(1))


def _same_object(looks: Looks, other: Looks) -> Mask:
    apart = np.linalg.norm(looks.centre - other.centre, axis=-1)
    lengths = np.linalg.norm(looks.size, axis=-1), np.linalg.norm(other.size, axis=-1)
    return (apart < 0.3 * np.minimum(*lengths) + 0.05) & (np.maximum(*lengths) < 1.5 * np.minimum(*lengths))
