"""A whole map from named boxes alone: its levels, its floor plans, and the way that things face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.clusters import split_at_gaps
from camcue_ros.object_map import areas
from camcue_ros.object_map.floor_plan import HEAD_HEIGHT, STEP_HEIGHT, STOREY, FloorPlan, Wall
from camcue_ros.object_map.map import Level, ObjectMap
from camcue_ros.object_map.names import ends_in, is_seat, plain_name
from camcue_ros.object_map.objects import FLOOR, Kind, MapObject
from camcue_ros.object_map.support import with_supports


@dataclass(frozen=True)
class Layout:
    """Lengths are in metres."""

    far_apart: float = 30.0  # boxes with this much between them are on separate plans
    storey_gap: float = 1.8  # and so are floors that differ by this in height
    under_floor: float = 0.3  # how far a box's centre may lie below its own floor
    thickest_wall: float = 0.8  # a thicker box is drawn around a bent or slanted wall, and is mostly air
    probe: float = 0.6  # how far to each side of a wall the room is looked for


@dataclass(frozen=True)
class FrontCues:
    """Log odds for each side of a box being its front."""

    per_log_aspect: float = 3.0  # things face across their length,
    most_by_aspect: float = 4.0
    open_ahead: float = 2.5  # with open floor ahead
    open_behind: float = 1.0  # and a wall behind
    probes: tuple[float, ...] = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)  # metres beyond a side
    # A chair's box is about square, so it is what stands around it that tells.
    widest_chair: float = 1.1
    table_ahead: float = 4.0  # for a table that it touches,
    table_reach: float = 0.5  # falling by a factor of e over these metres
    table_pull: float = 0.5  # how far its front turns from its box's side toward the table
    legroom: float = 1.5  # for clear floor ahead of a seat


_TABLES = ("table", "desk", "counter", "piano", "bar", "island")
LAYOUT, FRONT = Layout(), FrontCues()


def map_of_boxes(boxes: Sequence[MapObject], floor_z: float | None = None) -> ObjectMap:
    """Boxes with an id of 0 are given one. Those with no front are given the likeliest."""
    fixed_ids = frozenset(item.id for item in boxes if item.id)
    ids = count(max(item.id for item in boxes) + 1)
    boxes = [item if item.id else replace(item, id=next(ids)) for item in boxes]
    objects: list[MapObject] = []
    levels: list[Level] = []
    for height, members in _levels(boxes, floor_z):
        plan = _plan(members, height)
        if not any(item.kind is Kind.WALL for item in members):
            members += [replace(wall, id=next(ids)) for wall in areas.walls(plan)]
        tables = [item for item in members if ends_in(item.name, _TABLES)]
        objects += [replace(item, level=len(levels), front=_front(item, plan, tables)) for item in members]
        levels.append(Level(plan))
    return ObjectMap(with_supports(objects), tuple(levels), fixed_ids=fixed_ids)


def front_votes(centre: Array, size: Array, yaw: float, plan: FloorPlan) -> tuple[Array, Array]:
    """The (4, 2) outward directions of a box's sides, and the log odds that its shape and place give each."""
    sides, by_place = openness_votes(centre, size, yaw, plan)
    elongation = min(FRONT.most_by_aspect, FRONT.per_log_aspect * np.log(size[0] / size[1]))
    return sides, by_place - elongation * np.array([1, 0, 1, 0])


def openness_votes(centre: Array, size: Array, yaw: float, plan: FloorPlan) -> tuple[Array, Array]:
    """The same directions, and the log odds for each from having the room ahead and a wall behind."""
    angles = yaw + np.arange(4) * np.pi / 2
    sides, reach = np.stack([np.cos(angles), np.sin(angles)], 1), size[[0, 1, 0, 1]] / 2
    beyond = centre[:2] + sides[:, None] * (reach[:, None] + FRONT.probes)[..., None]
    openness = plan.inside[plan.cells(beyond)].mean(1)
    return sides, FRONT.open_ahead * openness - FRONT.open_behind * np.roll(openness, 2)


def _is_floor(item: MapObject) -> bool:
    return plain_name(item.name) == FLOOR


def _levels(boxes: Sequence[MapObject], floor_z: float | None) -> list[tuple[float, list[MapObject]]]:
    """Each floor's height, with its boxes. `floor_z` says where the floor nearest it is."""
    corners = np.concatenate([item.corners for item in boxes])
    site_of = np.zeros(len(corners), int)
    for number, indices in enumerate(split_at_gaps(corners, LAYOUT.far_apart)):
        site_of[indices] = number
    sites = site_of.reshape(-1, 4)
    if (sites != sites[:, :1]).any():  # some box spans the gap
        sites[:] = 0
    levels = []
    for site in np.unique(sites):
        members = [item for item, its in zip(boxes, sites[:, 0], strict=True) if its == site]
        heights = _floor_heights(members, floor_z)
        storeys = np.searchsorted(heights[1:], [item.centre[2] + LAYOUT.under_floor for item in members])
        for storey, height in enumerate(heights):
            levels.append((height, [item for item, n in zip(members, storeys, strict=True) if n == storey]))
    return [level for level in levels if level[1]]


def _floor_heights(boxes: Sequence[MapObject], floor_z: float | None) -> list[float]:
    tops = np.array([item.top for item in boxes if _is_floor(item)])
    if not len(tops):
        return [min(item.bottom for item in boxes) if floor_z is None else floor_z]
    heights = [float(np.median(tops[group])) for group in split_at_gaps(tops[:, None], LAYOUT.storey_gap)]
    return [floor_z if floor_z is not None and abs(z - floor_z) < STOREY / 2 else z for z in heights]


def _plan(boxes: Sequence[MapObject], floor_z: float) -> FloorPlan:
    corners = np.concatenate([item.corners for item in boxes])
    yaw = float(np.angle(sum(item.size[0] ** 2 * np.exp(4j * item.yaw) for item in boxes)) / 4)
    extent = areas.around(corners, yaw, floor_z)
    plan = FloorPlan.blank(extent.corners, floor_z)
    floors = [item for item in boxes if _is_floor(item)] or [extent]
    walls = [item for item in boxes if item.kind is Kind.WALL and item.size[1] <= LAYOUT.thickest_wall]
    standing = [
        item
        for item in boxes
        if item.kind is Kind.THING
        and item.top > floor_z + STEP_HEIGHT
        and item.bottom < floor_z + HEAD_HEIGHT
    ]
    for item in (*floors, *standing):
        window, covered = plan.under(item)
        plan.inside[window] |= covered
    for item in (*standing, *walls):
        window, covered = plan.under(item)
        plan.height[window] = np.maximum(plan.height[window], covered * min(item.top - floor_z, HEAD_HEIGHT))
        plan.wall[window] |= covered & (item.kind is Kind.WALL)
    for item in (item for item in boxes if item.kind is Kind.OPENING):
        window, covered = plan.under(replace(item, size=item.size + np.array([0, LAYOUT.probe, 0])))
        opened = covered & plan.wall[window]
        plan.wall[window][opened], plan.height[window][opened] = False, 0
    plan.inside[:] = ndimage.binary_fill_holes(plan.inside) & ~plan.wall
    plan.free[:] = plan.inside & (plan.height == 0)
    return replace(plan, walls=tuple(_wall(item, plan) for item in walls) or _outline(extent))


def _wall(item: MapObject, plan: FloorPlan) -> Wall:
    """The box's face on the side that has more floor."""
    along, across = item.axes
    line = item.centre[:2] + np.linspace(-0.5, 0.5, 9)[:, None] * item.size[0] * along
    depths = item.size[1] / 2 + LAYOUT.probe * np.arange(1, 4)[:, None, None] / 3
    floor = [plan.inside[plan.cells(line + side * depths * across)].sum() for side in (1, -1)]
    normal = across if floor[0] >= floor[1] else -across
    length, thickness, height = item.size.tolist()
    return Wall(item.centre[:2] + normal * thickness / 2, normal, length, length * height)


def _outline(extent: MapObject) -> tuple[Wall, ...]:
    return tuple(
        Wall(extent.centre[:2] - normal * depth / 2, normal, float(length), float(length * STOREY))
        for axis, depth, length in zip(extent.axes, extent.size[:2], extent.size[1::-1], strict=True)
        for normal in (axis, -axis)
    )


def _front(item: MapObject, plan: FloorPlan, tables: Sequence[MapObject]) -> Array:
    if item.front.any() or item.kind is Kind.AREA:
        return item.front
    if item.kind is Kind.WALL:
        return _wall(item, plan).normal
    if is_seat(item.name):
        return _seat_front(item, plan, tables)
    sides, votes = front_votes(item.centre, item.size, item.yaw, plan)
    return softmax(votes) @ sides


def _seat_front(seat: MapObject, plan: FloorPlan, tables: Sequence[MapObject]) -> Array:
    """A seat faces a table that is close, and otherwise the open floor."""
    centre, is_chair = seat.centre[:2], seat.size[0] < FRONT.widest_chair
    sides, votes = front_votes(seat.centre, seat.size[[0, 0, 2]] if is_chair else seat.size, seat.yaw, plan)
    if plain_name(seat.name) == "toilet":  # which alone is deeper than it is wide
        votes += FRONT.per_log_aspect * 2 * np.log(seat.size[0] / seat.size[1]) * np.array([1, 0, 1, 0])
    ahead = centre + sides[:, None] * (seat.size[[0, 1, 0, 1], None] / 2 + FRONT.probes[:3])[..., None]
    votes += FRONT.legroom * plan.free[plan.cells(ahead)].mean(1)
    pulls = np.zeros((4, 2))
    for table in (table for table in tables if table.size[0] > seat.size[1] and is_chair):
        way = table.nearest(centre) - centre + 0.1 * (table.centre[:2] - centre)
        gap = max(0.0, float(table.distance(centre)) - seat.size[1] / 2)
        pull = np.exp(-gap / FRONT.table_reach) * way / (np.linalg.norm(way) + 1e-9)
        pulls[np.sum(pulls * sides, 1) < sides @ pull] = pull
    facing = sides + FRONT.table_pull * pulls
    chances = softmax(votes + FRONT.table_ahead * np.sum(pulls * sides, 1))
    return chances @ (facing / np.linalg.norm(facing, axis=1, keepdims=True))
