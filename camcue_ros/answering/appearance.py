"""Questions about how one object looks: its colour from its pixels, or pictures for a model to judge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.object_map.colours import NAMES, named_colours
from camcue_ros.object_map.objects import MapObject
from camcue_ros.views.scene import Scene


@dataclass(frozen=True)
class Appearance:
    crops: int = 4
    margin: float = 0.2  # of a crop, in the object's sizes
    wide_margin: float = 0.7  # to show what is around it
    likely: float = 0.4  # a less likely referent would mislead more often than help
    enough_pixels: float = 0.15
    unnamed: float = 0.25  # the fit of a reply that names no colour
    stray: float = 0.003  # support for any reply


APPEARANCE = Appearance()
# How much more often than the rest people call furniture by these names.
_USAGE = {"brown": 2.5, "black": 2.0, "white": 1.5, "grey": 0.6, "beige": 0.7, "orange": 0.5, "pink": 0.5}


def crops_of(scene: Scene, chances: dict[MapObject, float], surroundings: bool) -> tuple[Image, ...]:
    """The likeliest landmark in its best real frames; none when it is unclear which is meant."""
    landmark, chance = next(iter(chances.items()))
    margin = APPEARANCE.wide_margin if surroundings else APPEARANCE.margin
    return scene.crops(landmark, APPEARANCE.crops, margin) if chance >= APPEARANCE.likely else ()


def judge_colour(chances: dict[MapObject, float], options: Sequence[str]) -> tuple[str, float] | None:
    """The reply and its probability. None where pixels cannot tell the best option from another."""
    replies = options or [name.capitalize() for name in NAMES]
    meanings = [named_colours(reply) for reply in replies]
    seen = {landmark: chance for landmark, chance in chances.items() if landmark.colours is not None}
    if not seen or sum(map(bool, meanings)) < min(2, len(replies)):
        return None
    shares = np.array([landmark.colours for landmark in seen])
    # A reply of several colours needs them all. A false landmark fits no reply, and so has little say.
    fits = np.stack([_fit(shares, names) for names in meanings], 1)
    weights = np.array(list(seen.values()))
    if (weights @ fits).max() < APPEARANCE.enough_pixels:
        return None
    support = weights @ fits**2 + APPEARANCE.stray
    support *= 1 if options else np.array([_USAGE.get(name, 1.0) for name in NAMES])
    best = int(support.argmax())
    if not meanings[best] or meanings.count(meanings[best]) > 1:
        return None
    return replies[best], float(support[best] / support.sum())


def _fit(shares: Array, names: list[int]) -> Array:
    """A reply that names no colour, such as "pine", stays in the running."""
    if not names:
        return np.full(len(shares), APPEARANCE.unnamed)
    return np.sqrt(shares[:, names].min(1) * shares[:, names].sum(1))
