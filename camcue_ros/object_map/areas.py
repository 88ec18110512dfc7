"""Walls, rooms and the robot as boxes, so that words relate to them as they do to furniture."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.object_map.floor_plan import STOREY, FloorPlan, Wall, main_direction
from camcue_ros.object_map.kinds import OPENINGS
from camcue_ros.object_map.objects import FLOOR, ROBOT, ROOM, WALL, Kind, MapObject, box


@dataclass(frozen=True)
class Building:
    """The sizes of the parts of ordinary buildings, in metres and square metres."""

    wall_thickness: float = 0.05
    thickest_layer: float = 0.65  # a fitted cupboard's depth
    parallel: float = 0.98  # a cosine
    sure_wall_area: float = 3.0
    narrowest_door: float = 0.6
    doorway: float = 1.4  # a gap narrower than this divides two rooms
    double_door: float = 1.9
    door_height: float = 2.0
    threshold: float = 0.3  # floor on each side of a gap in a wall
    jamb_height: float = 1.2
    doors_apart: float = 0.5
    door_front: float = 0.7  # how sure it is that a doorway faces as its wall does
    widest_corridor: float = 2.6
    shortest_corridor: float = 3.0
    least_corridor: float = 1.5
    least_room: float = 1.0  # clear of every wall
    least_floor: float = 0.3  # of a rectangle that is worth an entry
    most_floors: int = 40


@dataclass(frozen=True)
class Marking:
    """How things mark out an area, as a sink and a stove do a kitchen."""

    reach: float = 3.0  # metres
    largest_room: float = 25.0  # square metres, of one that has a single use
    standing_room: float = 1.2  # in front of each
    margin: float = 0.6
    least_confidence: float = 0.3
    sure_share: float = 0.7  # of the surest one's confidence
    false_alone: float = 0.4  # the chance that one such thing does not make such an area


BUILDING, MARKING = Building(), Marking()
_ROOM_NAMES = ("room", "kitchen", "lounge", "office", "study")


def walls(plan: FloorPlan) -> list[MapObject]:
    return [
        box(
            WALL,
            _sureness(wall),
            np.append(wall.centre, plan.floor_z + STOREY / 2),
            np.array([wall.length, BUILDING.wall_thickness, STOREY]),
            float(np.arctan2(wall.along[1], wall.along[0])),
            wall.normal,
            Kind.WALL,
        )
        for wall in plan.walls
        if not any(_is_layer_of(wall, other) for other in plan.walls)
    ]


def _is_layer_of(wall: Wall, other: Wall) -> bool:
    """Piers, recesses and fitted cupboards run along a larger wall, and people call them all one."""
    is_along = wall.normal @ other.normal > BUILDING.parallel and other.area > wall.area
    is_most_of = wall.length > other.length / 2
    return bool(is_along and is_most_of and other.distance(wall.centre) < BUILDING.thickest_layer)


def _sureness(wall: Wall) -> float:
    return float(min(1.0, wall.area / BUILDING.sure_wall_area))


@lru_cache(8)
def rooms(plan: FloorPlan) -> list[MapObject]:
    """Largest first."""
    clearance = ndimage.distance_transform_edt(plan.inside) * plan.resolution
    cores, count = ndimage.label(clearance > BUILDING.doorway / 2)
    masks = [cores == label for label in range(1, count + 1)]
    masks = [mask for mask in masks if mask.sum() * plan.resolution**2 > BUILDING.least_room]
    margin = BUILDING.doorway if masks else 0.0
    masks = sorted(masks, key=lambda mask: -mask.sum()) or [plan.inside]
    yaw = main_direction(plan.walls)
    shares = [float(mask.sum() / masks[0].sum()) for mask in masks]
    return [
        _around(plan.centres()[mask], margin + plan.resolution, ROOM, share**0.2, yaw, plan)
        for mask, share in zip(masks, shares, strict=True)
    ]


@lru_cache(8)
def corridors(plan: FloorPlan, name: str) -> list[MapObject]:
    """Stretches of floor that are narrow across, and run on for twice as far."""
    yaw, centres = main_direction(plan.walls), plan.centres()
    spans = [_span(plan, yaw + turn) for turn in (0, np.pi / 2)]
    found = []
    for along, across in (spans, spans[::-1]):
        labels, count = ndimage.label(
            (across <= BUILDING.widest_corridor)
            & (along > np.maximum(2 * across, BUILDING.shortest_corridor))
        )
        for label in range(1, count + 1):
            places = centres[labels == label]
            area = len(places) * plan.resolution**2
            if area >= BUILDING.least_corridor:
                found.append(_around(places, plan.resolution, name, area / (area + 1), yaw, plan))
    return found


def _span(plan: FloorPlan, yaw: float) -> Array:
    """For each cell, how far the floor runs through it along `yaw`, up to a few metres each way."""
    places, span = plan.centres()[plan.inside], np.zeros(plan.inside.shape)
    for direction in np.outer((1, -1), (np.cos(yaw), np.sin(yaw))):
        unblocked = np.ones(len(places), bool)
        for distance in np.arange(plan.resolution, 2 * BUILDING.widest_corridor, plan.resolution):
            unblocked &= plan.inside[plan.cells(places + distance * direction)]
            span[plan.inside] += plan.resolution * unblocked
    return span


def openings(plan: FloorPlan) -> list[MapObject]:
    """Gaps of a door's width where the floor runs through the line of a wall. No detector sees a gap."""
    found: list[MapObject] = []
    for wall in plan.walls:
        steps = np.arange(
            -wall.length / 2 - 2 * BUILDING.doorway, wall.length / 2 + 2 * BUILDING.doorway, plan.resolution
        )
        line = wall.centre + steps[:, None] * wall.along
        across = line + BUILDING.threshold * np.array([-1, 0, 1])[:, None, None] * wall.normal
        passable = plan.inside[plan.cells(across)].all(0) & (plan.height[plan.cells(line)] == 0)
        for (run,) in ndimage.find_objects(ndimage.label(passable)[0]):
            width, middle = (run.stop - run.start + 1) * plan.resolution, line[run].mean(0)
            jambs = line[[max(run.start - 2, 0), min(run.stop + 1, len(line) - 1)]]
            walled = ~plan.inside[plan.cells(jambs)] | (plan.height[plan.cells(jambs)] > BUILDING.jamb_height)
            is_new = all(known.distance(middle) > BUILDING.doors_apart for known in found)
            if (
                BUILDING.narrowest_door <= width <= BUILDING.double_door
                and walled.any()
                and wall.distance(middle) < BUILDING.doorway
                and is_new
            ):
                centre = np.append(middle, plan.floor_z + BUILDING.door_height / 2)
                size = np.array([width, 2 * BUILDING.wall_thickness, BUILDING.door_height])
                yaw = float(np.arctan2(wall.along[1], wall.along[0]))
                front, sureness = BUILDING.door_front * wall.normal, _sureness(wall)
                gap = box("doorway", sureness, centre, size, yaw, front, Kind.OPENING)
                found.append(
                    replace(gap, other_names={name: sureness * fit for name, fit in OPENINGS.items()})
                )
    return found


def area(name: str, contents: list[MapObject], plan: FloorPlan) -> list[MapObject]:
    """A box around each cluster of the things that mark out such an area, with room to stand."""
    yaw, found = main_direction(plan.walls), []
    remaining = sorted(contents, key=lambda item: -item.confidence)
    while remaining and remaining[0].confidence > MARKING.least_confidence:
        seed = remaining[0]
        cluster = [item for item in remaining if seed.distance(item.centre[:2]) < MARKING.reach]
        remaining = [item for item in remaining if item not in cluster]
        sure = [item for item in cluster if item.confidence > MARKING.sure_share * seed.confidence]
        outline = np.vstack(
            [item.corners + step * item.front for item in sure for step in (0, MARKING.standing_room)]
        )
        # Different things bear each other out; two of one thing may be the same mistake.
        best = {item.name: item.confidence for item in reversed(cluster)}
        confidence = seed.confidence * (1 - MARKING.false_alone ** (sum(best.values()) / seed.confidence))
        marked = _around(outline, MARKING.margin, name, confidence, yaw, plan)
        found.append(_whole_room(marked, plan) if name.endswith(_ROOM_NAMES) else marked)
    return sorted(found, key=lambda item: -item.confidence)


def _whole_room(marked: MapObject, plan: FloorPlan) -> MapObject:
    """A kitchen with walls of its own reaches to them. One in a large or open room does not."""
    holding = [room for room in rooms(plan) if room.distance(marked.centre[:2]) == 0]
    if len(rooms(plan)) < 2 or not holding or np.prod(holding[-1].size[:2]) > MARKING.largest_room:
        return marked
    return replace(holding[-1], name=marked.name, confidence=marked.confidence)


def floors(plan: FloorPlan) -> list[MapObject]:
    """Rectangles along the walls that cover the floor and little else, largest first."""
    yaw, step = main_direction(plan.walls), 2 * plan.resolution
    frame = around(plan.centres()[plan.inside], yaw, plan.floor_z)
    offsets = np.stack(np.meshgrid(*(np.arange(-side / 2, side / 2, step) for side in frame.size[:2])), -1)
    places = frame.centre[:2] + (offsets + step / 2) @ frame.axes
    left = plan.inside[plan.cells(places)]
    found: list[MapObject] = []
    while len(found) < BUILDING.most_floors and left[window := _largest_rectangle(left)].size:
        if found and left[window].size * step**2 < BUILDING.least_floor:
            break
        centre = np.append(places[window].mean((0, 1)), plan.floor_z - BUILDING.wall_thickness / 2)
        size = np.append(step * np.array(left[window].shape[::-1]), BUILDING.wall_thickness)
        found.append(box(FLOOR, 1.0, centre, size, frame.yaw, np.zeros(2), Kind.AREA))
        left[window] = False
    return found


def _largest_rectangle(mask: Mask) -> tuple[slice, slice]:
    most, window = 0, np.s_[0:0, 0:0]
    tall, columns = mask, np.arange(mask.shape[1])  # where this many rows in a row are set
    for rows in range(1, len(mask) + 1):
        if not tall.any():
            break
        runs = columns - np.maximum.accumulate(np.where(tall, -1, columns), axis=1)
        row, last = divmod(int(runs.argmax()), len(columns))
        if rows * runs[row, last] > most:
            most, window = (
                rows * runs[row, last],
                np.s_[row : row + rows, last + 1 - runs[row, last] : last + 1],
            )
        tall = tall[:-1] & mask[rows:]
    return window


def around(places: Array, yaw: float, floor_z: float, trim: float = 0) -> MapObject:
    """The room-high box along `yaw` that holds the (n, 2) places, but for `trim` percent on each side."""
    axes = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    low, high = np.percentile(places @ axes.T, [trim, 100 - trim], axis=0)
    centre = np.append((low + high) / 2 @ axes, floor_z + STOREY / 2)
    return box(ROOM, 1.0, centre, np.append(high - low, STOREY), yaw, np.zeros(2), Kind.AREA)


def _around(
    places: Array, margin: float, name: str, confidence: float, yaw: float, plan: FloorPlan
) -> MapObject:
    tight = around(places, yaw, plan.floor_z, trim=2)
    return replace(tight, name=name, confidence=confidence, size=tight.size + np.array([margin, margin, 0]))


def robot(camera_pose: Pose) -> MapObject:
    yaw = yaw_of(camera_pose)
    return box(
        ROBOT, 1.0, camera_pose[:3, 3], np.full(3, 0.1), yaw, np.array([np.cos(yaw), np.sin(yaw)]), Kind.AREA
    )
