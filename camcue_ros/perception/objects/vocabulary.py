"""The names that compete for each object: the common ones, and then any that is being searched for."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import softmax

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.object_map.kinds import (
    COMMON_NAMES,
    COMPANIES,
    FREQUENCY,
    PROMPTS,
    SURFACES,
    Stance,
    compatible_with,
    generals_of,
    head_of,
    is_bulky,
    is_door,
    is_openwork,
    stance_of,
)
from camcue_ros.object_map.sizes import size_limits

COMMON = len(COMMON_NAMES)
_PROMPTED = [COMMON_NAMES.index(name) for name in PROMPTS.values()][COMMON:]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A row for each name. The masks have a column for each common name."""

    names: Array
    stances: Array
    is_door: Mask
    is_surface: Mask
    is_bulky: Mask  # known to stand out from a wall
    is_openwork: Mask
    is_furniture: Mask  # or an appliance, of which the detector is seldom unsure
    least_sizes: Array
    least_heights: Array
    most_widths: Array
    most_heights: Array
    frequencies: Array
    companies: Mask  # a column for each of COMPANIES
    generals: Mask  # "chair" for "armchair"
    kin: Mask  # itself, its generals, and their other sorts
    rivals: Mask  # what it cannot be as well, its kin aside

    @classmethod
    def of(cls, names: Sequence[str], akin: Sequence[str | None] = ()) -> "Vocabulary":
        """`akin` gives, for each name, a common one that it may be a sort of, though its words do not say."""
        likes = dict(zip(names, akin, strict=False))

        def sorts_of(name: str) -> Collection[str]:
            like = likes.get(name)
            return generals_of(name) or ({like, *generals_of(like)} if like else ())

        def marked(sets: Iterable[Collection[str]]) -> Mask:
            return np.array([[name in each for name in COMMON_NAMES] for each in sets])

        generals, itself = marked(map(sorts_of, names)), marked([name] for name in names)
        lineage = marked(map(generals_of, COMMON_NAMES)) | np.eye(COMMON, dtype=bool)
        kin = (generals | itself) @ lineage.T
        limits = [size_limits(_sized_as(name)) for name in names]
        return cls(
            np.array(names, object),
            np.array([stance_of(name) for name in names]),
            np.array([is_door(name) for name in names]),
            np.isin(names, SURFACES),
            np.array([is_bulky(name) for name in names]),
            np.array([is_openwork(name) for name in names]),
            np.array([each.least_depth > 0 for each in limits]),
            np.array([each.least_size for each in limits]),
            np.array([each.least_height for each in limits]),
            np.array([each.most_width for each in limits]),
            np.array([each.most_height for each in limits]),
            np.array([FREQUENCY.get(head_of(name) or name, 0.0) for name in names]),
            np.array([[name in company for company in COMPANIES] for name in names]),
            generals,
            kin,
            ~(kin | marked(map(compatible_with, names))),
        )

    @cached_property
    def siblings(self) -> Mask:
        """For a name that is a sort of something, the other sorts."""
        others = self.kin & ~self.generals & ~np.eye(len(self.names), COMMON, dtype=bool)
        return others & self.generals.any(1, keepdims=True)

    def likeliest(self, logits: Array) -> int:
        """Return the index of the best name, walls and floors aside."""
        return int(np.where(self.is_surface, -np.inf, logits).argmax())

    def profiles(self, logits: Array) -> Array:
        """Turn (n, names) logits into unit vectors, whose products say how alike the common names are."""
        kin = self.kin[:COMMON].astype(np.float32)
        profiles = (softmax(logits[:, :COMMON].astype(np.float32), axis=1) / kin.sum(1)) @ kin
        return profiles / np.linalg.norm(profiles, axis=1, keepdims=True)

    def joined(self, other: "Vocabulary") -> "Vocabulary":
        """With the other's names too."""
        return Vocabulary(
            *(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self))
        )


def by_name(logits: Array) -> Array:
    """From a column for each of PROMPTS and of the uncommon names, to one for each name."""
    named = np.delete(logits, np.s_[COMMON : len(PROMPTS)], axis=-1)
    np.maximum.at(named.T, _PROMPTED, logits[..., COMMON : len(PROMPTS)].T)
    return named


def _sized_as(name: str) -> str:
    """A toy car is not the size of a car, but every sort of door or window is about the same."""
    return (head_of(name) if stance_of(name) is Stance.IN_WALL else None) or name
