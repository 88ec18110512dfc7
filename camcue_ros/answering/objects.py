"""Which landmarks a question's words mean, and whether they are where it says, in each guess."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from camcue_ros.answering import margins
from camcue_ros.answering.colour import colour_shares, named_colours
from camcue_ros.answering.guesses import GUESSES, Guesses, Looks
from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.language import question_schema as asked
from camcue_ros.language.question_schema import All, Mention, Place
from camcue_ros.language.schema import Thing
from camcue_ros.scene.landmark import Landmark, Referent
from camcue_ros.scene.scene import Scene

PRESENT = 0.25  # below this weight, nothing that the words could mean was seen
_MAX_INSTANCES = 14
_DECISIVENESS = 3.0  # the power of its weight by which a landmark is taken to be the one meant
_MISFIT = 0.03  # what is left to one that is not where the words say, in case we misjudge it


class NoReferentError(LookupError):
    """The answer rests on an object that was not found."""


@dataclass(frozen=True, eq=False)
class Instances:
    looks: Looks
    weights: Array  # (objects,) that each fits the noun phrase
    real: Mask  # (guesses, objects)


class Objects:
    def __init__(self, scene: Scene, guesses: Guesses) -> None:
        self._scene, self.guesses = scene, guesses
        self._instances: dict[Thing, Instances] = {}
        self._meant: dict[Mention, Looks] = {}
        self.plausibility = np.ones(GUESSES)  # of each guess, given what the question takes for granted
        self.preference_for_view = 4.0

    def instances(self, thing: Thing) -> Instances:
        if thing not in self._instances:
            referents = self._scene.resolve(thing)[:_MAX_INSTANCES]
            weights = np.array([referent.weight for referent in referents]) * _colour_fit(referents, thing)
            looks = self.guesses.look_at([referent.landmark for referent in referents])
            real = self.guesses.random.random((GUESSES, len(referents))) < _chances(weights)
            self._instances[thing] = Instances(looks, weights, real)
        return self._instances[thing]

    def presence(self, mention: Mention) -> float:
        return float(self.instances(mention.thing).weights.max(initial=0))

    def meant(self, mention: Mention | None) -> Looks:
        """The one object that is meant in each guess. None is the viewer."""
        if mention is None:
            return self.guesses.viewer()
        if mention not in self._meant:
            self._meant[mention] = self._choose(mention)
        return self._meant[mention]

    def count(self, mention: Mention, place: Place) -> Array:
        """(guesses,) how many such objects are in `place`."""
        found = self.instances(mention.thing)
        if not len(found.weights):
            return np.zeros(GUESSES, int)
        return (found.real & (self.margin(found.looks, All((*mention.places, place))) > 0)).sum(1)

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
                return np.min([np.full(looks.index.shape, 9.0), *(self.margin(looks, p) for p in places)], 0)

    def likeliest(self, looks: Looks) -> Landmark:
        return self.guesses.landmarks[np.bincount(looks.index[:, 0], self.plausibility).argmax()]

    def used(self) -> tuple[Landmark, ...]:
        """The objects that were picked out or, where none was, those that were weighed."""
        sure = [found.looks.index[0, found.real.mean(0) > 0.5] for found in self._instances.values()]
        weighed = [self.guesses.landmarks[index] for indices in sure for index in indices]
        return tuple(dict.fromkeys(map(self.likeliest, self._meant.values()))) or tuple(weighed)

    def _choose(self, mention: Mention) -> Looks:
        found = self.instances(mention.thing)
        if not len(found.weights):
            raise NoReferentError(mention.thing.noun)
        looks, random = found.looks, self.guesses.random
        credible = (found.weights / found.weights.max()) ** _DECISIVENESS + 1e-9
        fit = _MISFIT + expit(6 * self.margin(looks, All(mention.places)))
        self.plausibility *= (credible * fit).max(1)
        # People speak of what is in this room and close by, and most often of what is before their eyes.
        salience = (0.2 + np.minimum(looks.unobstructed, 0.3)) * np.exp(-looks.distance / 6)
        salience *= np.where(looks.visible > 0.1, self.preference_for_view, 1)
        scores = np.log(credible * fit * salience) + random.gumbel(size=fit.shape)
        for other in self._meant.values():  # two names are two objects
            scores -= 4 * _same_object(looks, other)
        if mention.most is not None:
            contender = found.real & (fit > 0.5) & (looks.unobstructed > 0.1)
            if mention.most not in (asked.Order.NEAR, asked.Order.FAR):
                contender &= looks.visible > 0.05
            standing = margins.standing(looks, mention.most, self.guesses.viewer())
            scores = np.where(contender, 1000 + standing, scores)
        return looks.take(scores.argmax(1))


def _chances(weights: Array) -> Array:
    """That each landmark is a real, separate instance. Beside a sure one, a faint one is seldom real."""
    weights = weights.clip(1e-6, 0.999)
    best = logit(weights.max(initial=1e-6))
    return expit(1.5 * (logit(weights) - max(-0.4, 0.45 * best - 0.3)))


def _colour_fit(referents: list[Referent], thing: Thing) -> Array:
    """Detectors are weak at colour words, and pixels are not."""
    colours = named_colours(" ".join(thing.modifiers))
    if not colours or not all(referent.landmark.sightings for referent in referents):
        return np.ones(len(referents))
    shares = np.array([colour_shares(referent.landmark)[colours].sum() for referent in referents])
    return 0.15 + 0.85 * np.minimum(1, shares / 0.2)


def _same_object(looks: Looks, other: Looks) -> Mask:
    apart = np.linalg.norm(looks.centre - other.centre, axis=-1)
    lengths = np.linalg.norm(looks.size, axis=-1), np.linalg.norm(other.size, axis=-1)
    return (apart < 0.3 * np.minimum(*lengths) + 0.05) & (np.maximum(*lengths) < 1.5 * np.minimum(*lengths))
