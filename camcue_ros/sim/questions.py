"""Questions of the CamCue paper's five types, with answers that a small error of pose would not change."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from camcue_ros.geometry.arrays import Array
from camcue_ros.sim.naming import Names, pick
from camcue_ros.sim.outlook import Outlook
from camcue_ros.sim.solids import Item
from camcue_ros.sim.surfaces import COLOURS

_HARD_TO_COLOUR = ("television", "potted plant", "doorway", "bed")
_COUNTED = ("chair", "cushion", "potted plant", "window", "picture", "table lamp", "armchair", "floor lamp")


@dataclass(frozen=True)
class Question:
    type: str  # attribute, count, distance_order, relative_relation or visibility
    question: str
    options: tuple[str, ...]
    answer: str


class Examiner:
    """Sets questions about one view. `ask` returns None where the view has no clear one of that type."""

    TYPES = ("relative_relation", "visibility", "attribute", "distance_order", "count")

    def __init__(self, outlook: Outlook, names: Names, rng: Generator, given_away: Collection[Item] = ()):
        """No question is about where the items in `given_away` are."""
        self._names, self._rng = names, rng
        self._position, self._bearing = outlook.position, outlook.bearing
        self._shown, self._hidden = outlook.shown, outlook.hidden
        self._around = [
            item
            for item in outlook.in_this_room(names.items)
            if item.gap(self._position) > 0.8 and item not in given_away
        ]
        # What lies dead ahead, behind or beside is likely to be given away by the viewpoint's words.
        self._oblique = [item for item in self._around if 4 < self._bearing(item) % 90 < 86]

    def ask(self, kind: str) -> Question | None:
        setters = {
            "relative_relation": self._relations,
            "visibility": self._visibilities,
            "attribute": self._attributes,
            "distance_order": self._distance_orders,
            "count": self._counts,
        }
        candidates = setters[kind]()
        if not candidates:
            return None
        text, answer, wrong = pick(self._rng, candidates)
        options = tuple(str(option) for option in self._rng.permutation([answer, *wrong]))
        return Question(kind, text, options, answer)

    def _say(self, forms: tuple[str, ...], *items: Item) -> str:
        return pick(self._rng, forms).format(*map(self._names, items))

    def _relations(self) -> list[tuple[str, str, list[str]]]:
        sides, depths, pairs = [], [], []
        for item in self._oblique:
            bearing = self._bearing(item)
            left, right = ("Left", "Right") if bearing > 0 else ("Right", "Left")
            if 30 < abs(bearing) < 150:
                forms = ("Is {} on my left or my right?", "Which side of me is {} on?")
                sides.append((self._say(forms, item), left, [right]))
            if abs(abs(bearing) - 90) > 35:
                near, far = ("In front", "Behind") if abs(bearing) < 90 else ("Behind", "In front")
                depths.append((self._say(("Is {} in front of me or behind me?",), item), near, [far]))
        for first, second in combinations([item for item in self._around if item in self._shown], 2):
            lead = self._bearing(first) - self._bearing(second)
            if abs(lead) > 15:
                left, right = ("Left", "Right") if lead > 0 else ("Right", "Left")
                forms = ("Is {} to the left or to the right of {}?", "From here, is {} left or right of {}?")
                pairs.append((self._say(forms, first, second), left, [right]))
        return pick(self._rng, [group for group in (sides, sides, depths, pairs) if group] or [[]])

    def _visibilities(self) -> list[tuple[str, str, list[str]]]:
        forms = (
            "Can I see {}?",
            "Is {} visible from here?",
            "Is {} in view?",
            "Does {} appear in this view?",
        )
        group, answer, wrong = pick(self._rng, ((self._shown, "Yes", "No"), (self._hidden, "No", "Yes")))
        return [(self._say(forms, item), answer, [wrong]) for item in self._oblique if item in group]

    def _attributes(self) -> list[tuple[str, str, list[str]]]:
        found = []
        for item in self._shown:
            alone = all(rival in self._hidden for rival in self._names.rivals(item))
            if item.colour and alone and item.name not in _HARD_TO_COLOUR:
                forms = ("What colour is the {} that I can see?", "What color is the {} in view?")
                others = self._rng.permutation([name for name in COLOURS if name != item.colour])[:3]
                text = pick(self._rng, forms).format(item.name)
                found.append((text, item.colour.title(), [name.title() for name in others]))
        return found

    def _distance_orders(self) -> list[tuple[str, str, list[str]]]:
        def distances(item: Item) -> Array:
            return np.array([item.gap(self._position), np.linalg.norm(item.centre[:2] - self._position)])

        found = []
        for pair in combinations(self._around, 2):
            near, far = sorted(pair, key=lambda item: distances(item)[0])
            if (distances(far) - distances(near)).min() > 0.9:
                word, answer = pick(
                    self._rng, (("closer to", near), ("nearer to", near), ("farther from", far))
                )
                phrases = {item: self._names(item) for item in pair}
                text = f"Which is {word} me, {' or '.join(phrases.values())}?"
                options = {item: "T" + phrase[1:] for item, phrase in phrases.items()}
                found.append((text, options.pop(answer), list(options.values())))
        return found

    def _counts(self) -> list[tuple[str, str, list[str]]]:
        found = []
        for item in {item.name: item for item in self._shown if item.name in _COUNTED}.values():
            doubtful = [rival for rival in self._names.rivals(item) if rival not in self._hidden]
            if all(rival in self._shown and rival.name == item.name for rival in doubtful):
                count = 1 + len(doubtful)
                lowest = max(0, count - int(self._rng.integers(4)))
                forms = ("How many {}s can I see?", "How many {}s are in view?")
                wrong = [str(number) for number in range(lowest, lowest + 4) if number != count]
                found += [(pick(self._rng, forms).format(item.name), str(count), wrong)] * count**2
        return found
