"""Phrases that each mean exactly one item of a room."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from camcue_ros.sim.room import Room
from camcue_ros.sim.solids import Item

_Choice = TypeVar("_Choice")
_SYNONYMS = {
    "sofa": ("couch",),
    "television": ("TV",),
    "tv stand": ("TV cabinet",),
    "bookshelf": ("bookcase",),
    "potted plant": ("plant", "houseplant"),
    "trash can": ("bin", "waste bin"),
    "refrigerator": ("fridge",),
    "picture": ("painting",),
    "dresser": ("chest of drawers",),
    "nightstand": ("bedside table",),
    "stove": ("cooker",),
    "cushion": ("throw cushion",),
    "clock": ("wall clock",),
}
_ALSO_MEANS = {"chair": "armchair", "door": "doorway"}


def pick(rng: Generator, choices: Sequence[_Choice]) -> _Choice:
    return choices[int(rng.integers(len(choices)))]


def apart(first: Item, second: Item) -> float:
    return float(np.linalg.norm((first.centre - second.centre)[:2]))


class Names:
    """Names an item by its kind where that is enough, else by colour, else by what it is near."""

    def __init__(self, room: Room, rng: Generator) -> None:
        self._room, self._rng = room, rng
        self.said: set[Item] = set()  # those that have been named
        self._forms = {item: form for item in room.items if (form := self._form(item))}

    @property
    def items(self) -> list[Item]:
        """Those that can be told from all others."""
        return list(self._forms)

    def __call__(self, item: Item) -> str:
        self.said.add(item)
        return self._forms[item].format(pick(self._rng, (item.name, *_SYNONYMS.get(item.name, ()))))

    def rivals(self, item: Item) -> list[Item]:
        """The other items that its bare name may mean."""
        kinds = (item.name, _ALSO_MEANS.get(item.name))
        return [other for other in self._room.items if other.name in kinds and other is not item]

    def _form(self, item: Item) -> str | None:
        rivals = self.rivals(item)
        if item.name == "doorway":
            return None
        if not rivals:
            return "the {}"
        if item.colour and all(rival.colour != item.colour for rival in rivals):
            return f"the {item.colour} {{}}"
        for anchor in sorted(self._room.items, key=lambda other: apart(item, other)):
            distance = apart(item, anchor)
            clear_winner = all(apart(rival, anchor) > distance + 1.2 for rival in rivals)
            in_sight = self._room.area_at(anchor.centre) is self._room.area_at(item.centre)
            if distance < 2 and clear_winner and in_sight and not self.rivals(anchor):
                return f"the {{}} {'by' if distance < 1.2 else 'nearest'} the {anchor.name}"
        return None
