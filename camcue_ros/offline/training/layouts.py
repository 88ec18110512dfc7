"""Cases for the pose scorer from simulated rooms, whose maps have the faults that perception gives."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import Generator

from camcue_ros.geometry.arrays import Array
from camcue_ros.language.schema import Constraint, Description, Posture, Relation, Style, Thing
from camcue_ros.language.viewpoint.rules import RuleParser
from camcue_ros.object_map.file import parse_map
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import is_seat
from camcue_ros.offline.training.usage import Case
from camcue_ros.sim.naming import Names, pick
from camcue_ros.sim.room import KINDS, Room, furnish
from camcue_ros.sim.solids import Item
from camcue_ros.sim.viewpoints import viewpoints


@dataclass(frozen=True)
class Faults:
    """The share of a room's objects that get each."""

    missing: float = 0.06
    doubled: float = 0.06
    misnamed: float = 0.05
    double_offset: float = 0.5  # metres, one sigma
    jitter: float = 0.06


@dataclass(frozen=True)
class Speakers:
    """Where people place themselves, and how much they say. Lengths are in metres."""

    seated: float = 0.3
    gap: tuple[float, float] = (0.2, 0.6)  # to the nearest thing, when they stand
    heading_error: float = 0.1  # radians off the walls' directions
    lane: float = 0.25  # how near a line of sight passes to a thing that lies that way
    reach: float = 2.5
    most_named: int = 3


FAULTS, SPEAKERS = Faults(), Speakers()
_PER_ROOM = 10


def simulated_cases(style: Style, seed: int = 0) -> Iterator[Case]:
    """Without end, each room in turn."""
    rng = np.random.default_rng(seed)
    while True:
        room = furnish(int(rng.integers(1, 2**31)), int(rng.integers(1, 3)), pick(rng, KINDS))
        object_map = faulty_map(room, rng)
        told = _photos(room, rng) if style is Style.PHOTO else _situations(room, rng)
        for description, place, yaw in islice(told, _PER_ROOM):
            yield Case(replace(description, style=style), object_map, place, yaw)


def faulty_map(room: Room, rng: Generator, faults: Faults = FAULTS) -> ObjectMap:
    def entry(item: Item, name: str, offset: float) -> dict[str, Any]:
        centre = item.centre + rng.normal(0, offset, 3) * (1, 1, 0)
        return {"name": name, "centre": centre.tolist(), "size": item.size.tolist(), "yaw": item.yaw}

    entries = [entry(part, part.name, 0) for part in room.structure if part.name in ("wall", "floor")]
    for item in room.items:
        is_missing, is_doubled, is_misnamed = rng.random(3) < (
            faults.missing,
            faults.doubled,
            faults.misnamed,
        )
        name = pick(rng, room.items).name if is_misnamed else item.name
        entries += [entry(item, name, faults.jitter)] * (not is_missing)
        entries += [entry(item, name, faults.double_offset)] * bool(is_doubled)
    return parse_map(json.dumps({"floor_z": room.floor_z, "objects": entries}))


def _photos(room: Room, rng: Generator) -> Iterator[tuple[Description, Array, float]]:
    for view in viewpoints(room, Names(room, rng), rng):
        yield RuleParser().parse(view.words), view.position, view.yaw


def _situations(room: Room, rng: Generator) -> Iterator[tuple[Description, Array, float]]:
    """Someone on a seat or close to something names the first thing in a few of the four directions."""
    grid = room.grid().reshape(-1, 2)
    gaps = room.clearance(grid)
    places = grid[(gaps > SPEAKERS.gap[0]) & (gaps < SPEAKERS.gap[1])]
    seats = [item for item in room.items if is_seat(item.name)]
    walls = float(np.arctan2(room.pose[1, 0], room.pose[0, 0]))
    while True:
        seat = pick(rng, seats) if seats and rng.random() < SPEAKERS.seated else None
        place = seat.centre[:2] if seat else rng.choice(places)
        yaw = (seat.yaw if seat else walls + rng.integers(4) * np.pi / 2) + rng.normal(
            0, SPEAKERS.heading_error
        )
        around = [
            Constraint(Relation.BEARING, Thing(item.name), degrees=degrees)
            if degrees
            else Constraint(Relation.FACING, Thing(item.name))
            for degrees in rng.permutation([0.0, 90.0, -90.0, 180.0]).tolist()
            if (item := _first_toward(room, place, yaw + np.radians(degrees), seat))
        ][: rng.integers(1, SPEAKERS.most_named + 1)]
        if around:
            upon = [Constraint(Relation.ON, Thing(seat.name))] if seat else []
            yield Description((*upon, *around), Posture.SEATED if seat else None), place, yaw


def _first_toward(room: Room, place: Array, yaw: float, seat: Item | None) -> Item | None:
    line = place + np.arange(SPEAKERS.lane, SPEAKERS.reach, 0.1)[:, None] * (np.cos(yaw), np.sin(yaw))
    met = {
        item: item.gap(line) < SPEAKERS.lane for item in room.items if item is not seat and item.name != "rug"
    }
    return min((item for item in met if met[item].any()), key=lambda item: met[item].argmax(), default=None)
