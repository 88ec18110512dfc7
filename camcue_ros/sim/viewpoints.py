"""Viewpoints whose words fix them to within about half a metre."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product

import numpy as np
from numpy.random import Generator

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import transform
from camcue_ros.sim.layout import Area
from camcue_ros.sim.naming import Names, apart, pick
from camcue_ros.sim.room import Room
from camcue_ros.sim.solids import Item

_ARMS_LENGTH = 0.45
_DISTANCES = {
    1.0: ("a metre", "1 m", "about one metre"),
    1.5: ("1.5 m", "five feet"),
    2.0: ("two metres", "2 m"),
}
_USES = {
    "sink": ("washing up at {}", "rinsing a cup in {}", "standing at {}, facing it"),
    "stove": ("cooking at {}", "stirring a pot on {}"),
    "refrigerator": ("getting milk out of {}", "about to open {}"),
    "bookshelf": ("choosing a book from {}", "browsing {}"),
    "window": ("standing at {}, looking out", "right up at {}, gazing outside"),
    "wardrobe": ("hanging a coat in {}", "about to open {}"),
    "dresser": ("putting socks away in {}", "opening the top drawer of {}"),
    "door": ("about to leave through {}, facing it", "reaching for the handle of {}"),
}
_FACING = (
    "facing {}",
    "looking at {}",
    "turned toward {}",
    "with {} straight ahead",
    "looking straight at {}",
)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    words: str  # follows "I am" or "the camera is"
    position: Array  # (2,) in the world
    yaw: float
    seat: Item | None = None
    needs_a_person: bool = False


def _heading(direction: Array) -> float:
    return float(np.arctan2(direction[1], direction[0]))


def _before(item: Item, gap: float) -> Array:
    return item.centre[:2] + item.front * (item.size[0] / 2 + gap)


class _Wording:
    """One method per way of giving a viewpoint, each yielding its instances in one area."""

    def __init__(self, room: Room, area: Area, names: Names, rng: Generator) -> None:
        self._room, self._area, self._names, self._rng = room, area, names, rng
        self._items = [
            item for item in names.items if room.area_at(item.centre) is area and item.name != "rug"
        ]
        self._anchors = [item for item in self._items if item.size[2] > 0.45 and not names.rivals(item)]
        self._large = [item for item in self._items if item.has_front and item.size[1] > 0.55]
        self._slim = [item for item in self._items if item.size[:2].max() < 0.7 and item.size[2] > 0.45]

    def _say(self, forms: tuple[str, ...], *items: Item, **values: str) -> str:
        return pick(self._rng, forms).format(*map(self._names, items), **values)

    def _of_kind(self, *kinds: str) -> list[Item]:
        return [item for item in self._items if item.name in kinds]

    def _facing_something(self, place: str, position: Array, seat: Item | None = None) -> Iterator[Viewpoint]:
        targets = [item for item in self._items if item.gap(position) > 1.4 and item.size.max() > 0.45]
        if seat:
            targets = [item for item in targets if (item.centre[:2] - position) @ seat.front > 0.5]
        if targets:
            target = pick(self._rng, targets)
            words = f"{place}, {self._say(_FACING, target)}"
            yield Viewpoint(words, position, _heading(target.centre[:2] - position), seat, seat is not None)

    def on_the_sofa(self) -> Iterator[Viewpoint]:
        for sofa, screen in product(self._of_kind("sofa"), self._of_kind("television")):
            forms = ("sitting in the middle of {}, facing {}", "on the middle seat of {}, watching {}")
            yield Viewpoint(self._say(forms, sofa, screen), sofa.centre[:2], sofa.yaw, sofa, True)
            for end, anchor in self._ends(sofa, inset=0.5):
                forms = ("sitting at the end of {} nearest {}", "seated on {}, at the end closest to {}")
                yield from self._facing_something(self._say(forms, sofa, anchor), end, sofa)

    def in_a_chair(self) -> Iterator[Viewpoint]:
        for seat in self._of_kind("armchair", "chair"):
            place = self._say(("sitting in {}", "seated on {}", "settled into {}"), seat)
            yield Viewpoint(place, seat.centre[:2], seat.yaw, seat, True)
            yield from self._facing_something(place, seat.centre[:2], seat)

    def using(self) -> Iterator[Viewpoint]:
        for item in self._of_kind(*_USES):
            words = self._say(_USES[item.name], item)
            yield Viewpoint(words, _before(item, _ARMS_LENGTH), item.yaw + np.pi, needs_a_person=True)
        for desk in self._of_kind("desk"):
            chair = min(self._room.named("chair"), key=lambda other: apart(other, desk))
            words = self._say(("sitting at {}, working", "seated at {}, typing on the laptop"), desk)
            yield Viewpoint(words, chair.centre[:2], desk.yaw + np.pi, chair, True)

    def at_the_door(self) -> Iterator[Viewpoint]:
        for door in self._of_kind("door"):
            position = _before(door, 0.5)
            forms = ("just inside {}, looking straight into the room", "one step in from {}, back to it")
            yield Viewpoint(self._say(forms, door), position, door.yaw)
            yield from self._facing_something(self._say(("just inside {}", "right at {}"), door), position)

    def backed_onto(self) -> Iterator[Viewpoint]:
        for item in self._large:
            forms = ("right in front of {}, facing away from it", "close to {}, which is directly behind")
            yield Viewpoint(self._say(forms, item), _before(item, _ARMS_LENGTH), item.yaw)

    def in_front(self) -> Iterator[Viewpoint]:
        for item, (metres, amounts) in product(self._large, _DISTANCES.items()):
            position, side = _before(item, metres), pick(self._rng, (-1, 1))
            forms = (
                "{far} in front of {}",
                "{far} straight out from {}",
                "directly in front of {}, {far} away",
            )
            place = self._say(forms, item, far=pick(self._rng, amounts))
            yield Viewpoint(f"{place}, facing it", position, item.yaw + np.pi)
            words = f"{place}, turned so that it is directly to the {'left' if side > 0 else 'right'}"
            yield Viewpoint(words, position, item.yaw + side * np.pi / 2)
            yield from self._facing_something(place, position)

    def between(self) -> Iterator[Viewpoint]:
        for first, second in combinations(self._items, 2):
            middle = (first.centre + second.centre)[:2] / 2
            if 1.5 < apart(first, second) < 4 and abs(first.gap(middle) - second.gap(middle)) < 0.3:
                forms = ("halfway between {} and {}", "midway between {} and {}")
                yield from self._facing_something(self._say(forms, first, second), middle)

    def beside(self) -> Iterator[Viewpoint]:
        for item, target in permutations(self._items, 2):
            if item in self._slim and apart(item, target) > 2.2:
                toward = (target.centre - item.centre)[:2] / apart(item, target)
                position = item.centre[:2] + toward * (item.size[:2].mean() / 2 + 0.3)
                forms = ("right next to {}, facing {}", "close beside {}, looking across at {}")
                yield Viewpoint(self._say(forms, item, target), position, _heading(toward))

    def at_an_end(self) -> Iterator[Viewpoint]:
        for table in self._of_kind("dining table"):
            for end, anchor in self._ends(table, inset=-_ARMS_LENGTH):
                forms = (
                    "at the end of {} nearest {}, looking along it",
                    "at the head of {} closest to {}, facing it",
                )
                yield Viewpoint(self._say(forms, table, anchor), end, _heading(table.centre[:2] - end))
        for bed in self._of_kind("bed"):
            words = self._say(("at the foot of {}, facing it", "at the foot of {}, looking along it"), bed)
            yield Viewpoint(words, _before(bed, _ARMS_LENGTH), bed.yaw + np.pi)

    def in_the_room(self) -> Iterator[Viewpoint]:
        def in_world(place: Array) -> Array:
            return transform(self._room.pose, np.append(place, 0))[:2]

        if len(self._room.areas) == 1:
            forms = ("in the middle of the room", "at the centre of the room")
            yield from self._facing_something(self._say(forms), in_world(self._area.centre))
        for signs, anchor in product(product((-1, 1), repeat=2), self._anchors):
            corner = in_world(self._area.centre + np.array(signs) * (self._area.size / 2 - 0.5))
            if np.linalg.norm(anchor.centre[:2] - corner) < 1.3:
                forms = ("in the corner of the room nearest {}", "in the corner by {}")
                yield from self._facing_something(self._say(forms, anchor), corner)

    def _ends(self, item: Item, inset: float) -> Iterator[tuple[Array, Item]]:
        """Each end of a wide item, with something that clearly lies that way."""
        for direction in (item.pose[:2, 1], -item.pose[:2, 1]):
            offsets = {other: (other.centre - item.centre)[:2] for other in self._anchors}
            anchors = [other for other, at in offsets.items() if at @ direction > max(1, 0.7 * np.hypot(*at))]
            if anchors:
                end = item.centre[:2] + direction * (item.size[1] / 2 - inset)
                yield end, min(anchors, key=lambda other: apart(item, other))


_WAYS = (
    _Wording.on_the_sofa,
    _Wording.at_the_door,
    _Wording.between,
    _Wording.in_a_chair,
    _Wording.in_front,
    _Wording.using,
    _Wording.beside,
    _Wording.at_an_end,
    _Wording.backed_onto,
    _Wording.in_the_room,
)


def viewpoints(room: Room, names: Names, rng: Generator) -> Iterator[Viewpoint]:
    """Seats and places on open floor, taking the ways of wording them in turn."""
    wordings = {area: _Wording(room, area, names, rng) for area in room.areas}
    pools = []
    for way in _WAYS:
        found = [(view, area) for area in room.areas for view in way(wordings[area])]
        is_open = room.clearance(np.reshape([view.position for view, _ in found], (-1, 2))) > 0.2
        pool = [
            view
            for (view, area), clear in zip(found, is_open, strict=True)
            if (view.seat or clear) and room.within(area, view.position)
        ]
        pools.append([pool[index] for index in rng.permutation(len(pool))])
    while any(pools):
        yield from (pool.pop() for pool in pools if pool)
