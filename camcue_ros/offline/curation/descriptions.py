"""A camera's pose in words, in the paper's three styles, from the room's geometry."""

from itertools import combinations

import numpy as np
from numpy.random import Generator

from camcue_ros.geometry.poses import pitch_of, wrap_angle
from camcue_ros.offline.curation.layout_words import LayoutWords
from camcue_ros.sim.naming import Names, pick
from camcue_ros.sim.outlook import Outlook
from camcue_ros.sim.solids import Item

STYLES = ("layout", "landmark", "object")
_OPENINGS = ("The camera is", "The camera stands", "You are", "I am", "The viewpoint is", "Stand")
_FACING = ("facing", "looking at", "aimed at", "turned toward")
_LANDMARK_SIZE = 0.35  # metres; nobody steers by anything smaller
_BETWEEN = 135  # degrees that two things must lie apart, for the camera to be between them
_LOW = 0.8  # metres above the floor
_TILTS = ((35, "steeply "), (17, ""), (10, "slightly "))  # degrees from level


class Describer:
    """Each call words it anew. Returns None where too little is known for that style."""

    def __init__(self, outlook: Outlook, names: Names, rng: Generator) -> None:
        self._outlook, self._names, self._rng = outlook, names, rng
        items = [item for item in outlook.in_this_room(names.items) if item.size.max() > _LANDMARK_SIZE]
        self._nearest = sorted((item for item in items if item.size[2] > 0.1), key=self._gap)
        half_view = np.degrees(outlook.intrinsics.horizontal_fov) / 2
        # From -1 at the right edge of the picture to 1 at the left.
        across = {item: outlook.bearing(item) / half_view for item in self._nearest if item in outlook.shown}
        self._across = dict(sorted(across.items(), key=lambda entry: -outlook.share[entry[0]]))
        self._layout = LayoutWords(outlook, self._nearest, names, rng)

    def describe(self, style: str) -> str | None:
        if len(self._nearest) < 2 or not self._across:
            return None
        wordings = {"layout": self._by_layout, "landmark": self._by_landmarks, "object": self._by_object}
        return f"{pick(self._rng, _OPENINGS)} {wordings[style]()}.{self._attitude()}"

    def _by_layout(self) -> str:
        place, heading = self._layout.place(), self._layout.heading()
        return f"{place}, {pick(self._rng, _FACING)} {heading}, with {self._in_view(self._some_in_view(1))}"

    def _by_landmarks(self) -> str:
        nearby = self._nearest[:4]
        flanks = [pair for pair in combinations(nearby, 2) if self._angle_between(*pair) > _BETWEEN]
        if flanks and self._rng.random() < 0.6:
            near, far = pick(self._rng, flanks)
            first, second = self._names(near), self._names(far)
            is_midway = self._gap(far) - self._gap(near) < 0.4
            place = (
                f"{'halfway ' * is_midway}between {first} and {second}{f', nearer {first}' * (not is_midway)}"
            )
        else:
            near, far = nearby[0], pick(self._rng, nearby[1:])
            place = f"{self._spot(near)} and {self._spot(far)}"
        return f"{place}, with {self._in_view(self._some_in_view(2))}"

    def _by_object(self) -> str:
        (subject,) = self._some_in_view(1)
        neighbour = next(item for item in self._nearest if item is not subject)
        bearing = self._outlook.bearing(neighbour)
        side = (
            "ahead" if abs(bearing) < 40 else "behind" if abs(bearing) > 130 else f"to the {_hand(bearing)}"
        )
        return (
            f"{self._spot(subject)}, which is {self._part_of_view(subject)}, "
            f"with {self._names(neighbour)} {self._distance(neighbour)} {side}"
        )

    def _spot(self, item: Item) -> str:
        """Left and right are those of someone who faces the item's front."""
        x, y = self._outlook.position - item.centre[:2]
        around = float(np.degrees(wrap_angle(np.arctan2(y, x) - item.yaw)))
        if not item.has_front:
            side = "from"
        elif abs(around) < 25 or abs(around) > 135:
            side = "in front of" if abs(around) < 90 else "behind"
        else:
            side = f"{'diagonally in front and ' * (abs(around) < 65)}to the {_hand(-around)} of"
        return f"{self._distance(item)} {side} {self._names(item)}"

    def _distance(self, item: Item) -> str:
        metres = round(2 * self._gap(item)) / 2
        if metres <= 0.5:
            return pick(self._rng, ("a step", "half a metre"))
        return pick(self._rng, ("{:g} m", "about {:g} m")).format(metres)

    def _some_in_view(self, count: int) -> list[Item]:
        """Of the most prominent, from left to right."""
        prominent = list(self._across)[: count + 1]
        drawn = [prominent[index] for index in self._rng.permutation(len(prominent))[:count]]
        return sorted(drawn, key=lambda item: -self._across[item])

    def _in_view(self, items: list[Item]) -> str:
        return " and ".join(f"{self._names(item)} {self._part_of_view(item)}" for item in items)

    def _part_of_view(self, item: Item) -> str:
        across = self._across[item]
        if abs(across) < 0.15:
            return pick(self._rng, ("straight ahead", "in the middle of the view"))
        if abs(across) < 0.4:
            return f"just {_hand(across)} of centre"
        return f"{'on the' if abs(across) < 0.75 else 'at the far'} {_hand(across)} of the view"

    def _attitude(self) -> str:
        """Only what is out of the ordinary."""
        pose = self._outlook.camera_pose
        height, pitch = pose[2, 3] - self._outlook.room.floor_z, pitch_of(pose)
        low = f" The lens is {height:.1f} m above the floor." * bool(height < _LOW)
        how = next((words for least, words in _TILTS if np.degrees(abs(pitch)) > least), None)
        return low + f" The view is tilted {how}{'up' if pitch > 0 else 'down'}." * (how is not None)

    def _gap(self, item: Item) -> float:
        return float(item.gap(self._outlook.position))

    def _angle_between(self, first: Item, second: Item) -> float:
        return abs((self._outlook.bearing(first) - self._outlook.bearing(second) + 180) % 360 - 180)


def _hand(leftward: float) -> str:
    return "left" if leftward > 0 else "right"
