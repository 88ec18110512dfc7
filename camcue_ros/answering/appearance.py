"""Questions about how one object looks: its colour from its pixels, or pictures for a model to judge."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.object_map.colours import NAMES, named_colours
from camcue_ros.object_map.objects import MapObject
from camcue_ros.views.scene import Scene

_CROPS = 4
_LIKELY = 0.4  # a less likely referent would mislead more often than help
_ENOUGH_PIXELS = 0.15
_UNNAMED = 0.25


def crops_of(scene: Scene, chances: dict[MapObject, float], surroundings: bool) -> tuple[Image, ...]:
    """The likeliest landmark in its best real frames; none when it is unclear which is meant."""
    landmark, chance = next(iter(chances.items()))
    return scene.crops(landmark, _CROPS, 0.7 if surroundings else 0.2) if chance >= _LIKELY else ()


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
    if (weights @ fits).max() < _ENOUGH_PIXELS:
        return None
    support = weights @ fits**2 + 0.003
    best = int(support.argmax())
    if not meanings[best] or meanings.count(meanings[best]) > 1:
        return None
    return replies[best], float(support[best] / support.sum())


def _fit(shares: Array, names: list[int]) -> Array:
    """A reply that names no colour, such as "pine", stays in the running."""
    if not names:
        return np.full(len(shares), _UNNAMED)
    return np.sqrt(shares[:, names].min(1) * shares[:, names].sum(1))
