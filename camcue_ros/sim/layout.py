"""Where furniture goes: groups that belong together, set against walls with room left to use them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import transform
from camcue_ros.sim import fittings, furniture
from camcue_ros.sim.solids import UNIT_CORNERS, Item, planar_pose

_CLOTHS = ("red", "green", "blue", "yellow", "orange", "purple", "grey")
_WOODS = ("brown", "brown", "white", "black")
_TRIES = 60


class CrowdedError(Exception):
    """An essential piece found no place; the room must be laid out again."""


@dataclass(frozen=True, eq=False)
class Area:
    """One rectangular room, in the building's frame."""

    kind: str  # living room, bedroom or kitchen
    low: Array  # (2,)
    high: Array

    @property
    def centre(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def size(self) -> Array:
        return self.high - self.low


def _bounds(corners: Array) -> Array:
    return np.stack([corners.min(0), corners.max(0)])


def _overlap(first: Array, second: Array) -> bool:
    return bool((first[0] < second[1] + 0.03).all() and (second[0] < first[1] + 0.03).all())


def _space_before(item: Item, depth: float) -> Array:
    """The corners of the space that a person needs in front of an item."""
    half = np.array([depth, item.size[1], item.size[2]]) / 2
    middle = item.centre + item.pose[:3, 0] * (item.size[0] + depth) / 2
    return middle + (UNIT_CORNERS * half) @ item.pose[:3, :3].T


@dataclass(eq=False)
class _Plan:
    """An area that is being filled. A group's first item is its main one."""

    area: Area
    rng: Generator
    kept_clear: list[Array]
    items: list[Item] = field(default_factory=list)
    _taken: list[Array] = field(default_factory=list)

    def pick(self, choices: tuple[str, ...]) -> str:
        return str(self.rng.choice(choices))

    def against_wall(
        self,
        group: list[Item],
        clear: float = 0.7,
        walls: tuple[int, ...] = (0, 1, 2, 3),
        needed: bool = False,
    ) -> None:
        """`group` has its wall at x = 0. Walls are numbered by the way they face: +x, +y, -x, -y."""
        for _ in range(_TRIES):
            wall = self.rng.choice(walls)
            half_depth, half_length = np.roll(self.area.size / 2, wall)
            along = planar_pose(-half_depth, self.rng.uniform(-half_length, half_length))
            x, y = self.area.centre
            if self._try(group, planar_pose(x, y, wall * np.pi / 2) @ along, clear):
                return
        if needed:
            raise CrowdedError

    def in_the_open(self, group: list[Item]) -> None:
        for _ in range(_TRIES):
            x, y = self.rng.uniform(self.area.low + 1.0, self.area.high - 1.0)
            if self._try(group, planar_pose(x, y, self.rng.integers(2) * np.pi / 2), clear=0):
                return
        raise CrowdedError

    def _try(self, group: list[Item], pose: Pose, clear: float) -> bool:
        boxes = [_bounds(transform(pose, item.corners())) for item in group]
        space = _bounds(transform(pose, _space_before(group[0], clear)))
        inside = all((box[0, :2] > self.area.low - 0.05).all() for box in boxes)
        inside &= all((box[1, :2] < self.area.high + 0.05).all() for box in boxes)
        if not inside or any(
            _overlap(box, other) for box in boxes for other in self._taken + self.kept_clear
        ):
            return False
        if clear:
            if any(_overlap(space, other) for other in self._taken):
                return False
            self.kept_clear.append(space)
        self._taken += boxes
        self.items += [item.carried(pose) for item in group]
        return True


def _backed(item: Item) -> list[Item]:
    return [item.at(item.size[0] / 2 + 0.03)]


def _lounge(plan: _Plan) -> None:
    """A sofa that faces a television across the room."""
    rng, depth, wood = plan.rng, plan.area.size[1], plan.pick(_WOODS)
    sofa, armchair, rug, vase, *cushions = (str(colour) for colour in rng.permutation(_CLOTHS))
    side = rng.choice([-1, 1])
    group = [
        fittings.television(rng).at(depth - 0.25, 0, np.pi, z=0.5),
        furniture.tv_stand(wood).at(depth - 0.25, 0, np.pi),
        furniture.sofa(sofa).at(0.5),
        furniture.rug(rng, rug).at(1.75),
        furniture.coffee_table(wood).at(1.7, z=0.01),
        furniture.vase(vase).at(1.7, rng.uniform(-0.3, 0.3), z=0.43),
        furniture.armchair(armchair).at(1.75, side * 1.6, -side * (np.pi / 2 - rng.uniform(0, 0.4))),
        furniture.floor_lamp(plan.pick(("white", "yellow"))).at(0.32, -side * 1.4),
        fittings.picture(rng).at(0, rng.uniform(-0.3, 0.3)),
    ]
    for colour, y in zip(cushions[: rng.integers(1, 3)], rng.permutation([-0.66, 0.66]), strict=False):
        group.append(furniture.cushion(colour).at(0.5, y, z=0.47))
    plan.against_wall(group, clear=depth - 1.4, walls=(1, 3), needed=True)


def _dining(plan: _Plan) -> None:
    rng, colour = plan.rng, plan.pick(("brown", "white", "black", "red", "blue"))
    group = [furniture.dining_table(plan.pick(("brown", "white")))]
    seats = [(-1, -0.33), (1, 0.33), (-1, 0.33), (1, -0.33)]
    for side, y in seats[: rng.integers(2, 5)]:
        yaw = (side + 1) * np.pi / 2 + rng.uniform(-0.15, 0.15)
        group.append(furniture.chair(colour).at(side * rng.uniform(0.62, 0.72), y, yaw))
    plan.in_the_open(group)


def _study(plan: _Plan) -> None:
    desk, laptop = furniture.desk(plan.pick(_WOODS)).at(0.34), fittings.laptop(plan.rng).at(0.4, z=0.75)
    chair = furniture.chair(plan.pick(_CLOTHS)).at(0.9, 0.1, np.pi + plan.rng.uniform(-0.3, 0.3))
    plan.against_wall([desk, laptop, chair], clear=1.0)


def _living_room(plan: _Plan) -> None:
    _lounge(plan)
    _dining(plan)
    plan.against_wall([fittings.door(plan.pick(("brown", "white", "blue", "green")))], 1.1, needed=True)
    plan.against_wall([fittings.window(plan.rng)], needed=True)
    plan.against_wall(_backed(furniture.bookshelf(plan.rng, plan.pick(_WOODS))), needed=True)
    if plan.rng.random() < 0.5:
        _study(plan)
    else:
        plan.against_wall(_backed(furniture.dresser(plan.pick(_WOODS))))
    plan.against_wall([fittings.clock()])


def _bedroom(plan: _Plan) -> None:
    wood = plan.pick(_WOODS)
    group = [furniture.bed(plan.pick(_CLOTHS), wood).at(1.06), fittings.picture(plan.rng)]
    for y in (-1.08, 1.08):
        group += [furniture.nightstand(wood).at(0.24, y), furniture.table_lamp("white").at(0.22, y, z=0.52)]
    plan.against_wall(group, needed=True)
    plan.against_wall([fittings.window(plan.rng)], needed=True)
    plan.against_wall(_backed(furniture.wardrobe(wood)), needed=True)
    _study(plan)
    plan.against_wall(_backed(furniture.armchair(plan.pick(_CLOTHS))))


def _kitchen(plan: _Plan) -> None:
    group = [
        furniture.counter(plan.pick(("white", "brown", "blue", "green"))).at(0.32),
        fittings.sink().at(0.32, -0.35, z=0.9),
        fittings.microwave(plan.pick(("white", "red"))).at(0.25, 0.55, z=0.9),
        fittings.stove().at(0.32, -1.23),
    ]
    plan.against_wall(group, clear=1.0, needed=True)
    plan.against_wall(_backed(fittings.refrigerator("white")), clear=0.9, needed=True)
    _dining(plan)
    plan.against_wall([fittings.window(plan.rng)], needed=True)
    plan.against_wall([fittings.clock()])


_FURNISHERS = {"living room": _living_room, "bedroom": _bedroom, "kitchen": _kitchen}


def arrange(area: Area, doorways: list[Item], rng: Generator) -> list[Item]:
    """Furniture for one area, leaving the way through `doorways` clear. Raises CrowdedError."""
    margin = np.array([[-0.9, -0.05, 0], [0.9, 0.05, 0]])
    plan = _Plan(area, rng, [_bounds(doorway.corners()) + margin for doorway in doorways])
    _FURNISHERS[area.kind](plan)
    for _ in range(rng.integers(1, 3)):
        plan.against_wall(_backed(furniture.potted_plant(rng)), clear=0.3)
    plan.against_wall(_backed(furniture.trash_can(plan.pick(("grey", "blue", "green", "black")))), clear=0.3)
    return plan.items
