"""From an imagined camera pose to a goal for the robot's base."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.poses import make_pose, pitch_of, yaw_of
from camcue_ros.grounding.aims import Aim, turned_to
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.kinds import has_top, synonyms
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import PRESUMED, Kind, MapObject
from camcue_ros.object_map.sight import Horizon

if TYPE_CHECKING:  # it brings in torch, and the node must take in frames before that has loaded
    from camcue_ros.stages import Grounding


@dataclass(frozen=True)
class GoalSearch:
    """Lengths are in metres."""

    candidates: int = 2000  # the nearest cells of the floor plan, where there is no planner's grid
    sight_steps: int = 80  # samples along a line of sight
    reach: float = 3.0  # a goal further than this from the viewpoint is another place
    spacing: float = 0.05  # of candidates in a planner's grid; Nav2's usual cell
    way_out: float = 0.5  # how far a docked or cornered robot may creep before it is clear
    see_over: float = 1.4  # a lower obstacle is furniture, which leaves the view open
    registration: float = 0.2  # by which the camera and a planner's grid may disagree on a place
    highest_eye: float = 2.7  # above its own floor
    same_storey: tuple[float, float] = (-0.5, 2.2)  # heights above a floor of a robot that stands on it
    usual_move: float = 0.5  # beyond the robot's radius, as from a seat to the floor before it
    halving_move: float = 0.75  # beyond what is usual, at which a goal's confidence is halved
    gaze: tuple[float, float] = (0.3, 6.0)  # the least and greatest distance of what a view looks at


_SEARCH = GoalSearch()
# Values of an occupancy grid. A costmap's 99 is where the robot's body would touch an obstacle.
_LIKELY_OCCUPIED, _INSCRIBED, _LETHAL = 50, 99, 100


@dataclass(frozen=True, eq=False)
class PlannerGrid:
    """The robot's own map or costmap, and where the robot stands."""

    values: Array  # [row, column]: from 0 (free) to 100 (occupied), or -1 for unknown
    resolution: float
    origin: Pose  # grid-to-world: the outer corner of cell [0, 0], with columns along x and rows along y
    robot: Array  # (3,) in the world
    is_costmap: bool = False  # its values up to 98 are the cost of being near an obstacle, not a belief

    def allows(self, places: Array, radius: float) -> Mask:
        """Which of the (n, 2) places have known free space all round, and a way there from the robot."""
        free = (self.values >= 0) & ~self._occupied
        passable = free & (self._to_obstacle - self.resolution / 2 >= radius) & (self.values < _INSCRIBED)
        cells, off_centre = self._cells(places)
        to_unfree = _distances(np.pad(free, 1), self.resolution)[1:-1, 1:-1]
        clearance = to_unfree[cells] - off_centre - self.resolution / np.sqrt(2)  # to a cell's corner
        return self._covers(places) & self._reachable(passable, radius)[cells] & (clearance >= radius)

    def blocks(self, places: Array) -> Mask:
        """Which of the (..., 2) places are in or beside an obstacle. A thin, slanted wall leaves no gap."""
        return self._covers(places) & (self._to_obstacle[self._cells(places)[0]] < 1.2 * self.resolution)

    @cached_property
    def _occupied(self) -> Mask:
        return self.values >= (_LETHAL if self.is_costmap else _LIKELY_OCCUPIED)

    @cached_property
    def _to_obstacle(self) -> Array:
        return _distances(~self._occupied, self.resolution)

    def _reachable(self, passable: Mask, radius: float) -> Mask:
        """The region that the robot is in, or else the first that it meets without crossing an obstacle."""
        regions, _ = ndimage.label(passable)
        (row, column), _ = self._cells(self.robot[:2])
        steps = int((radius + _SEARCH.way_out) / self.resolution) + 1
        near = np.s_[max(row - steps, 0) : row + steps + 1, max(column - steps, 0) : column + steps + 1]
        crept = np.zeros_like(passable)
        crept[row, column] = self._covers(self.robot[:2])
        for _ in range(steps + 1):
            if (met := regions[near][crept[near] & passable[near]]).size:
                return regions == met[0]
            crept[near] = ndimage.binary_dilation(crept[near], mask=~self._occupied[near])
        return np.zeros_like(passable)

    def _coordinates(self, places: Array) -> Array:
        """(..., 2) column and row, in cells from the grid's corner."""
        return (places - self.origin[:2, 3]) @ self.origin[:2, :2] / self.resolution

    def _covers(self, places: Array) -> Mask:
        coordinates = self._coordinates(places)
        return np.asarray(((coordinates >= 0) & (coordinates < self.values.shape[::-1])).all(-1))

    def _cells(self, places: Array) -> tuple[tuple[Array, Array], Array]:
        """The row and column nearest each place, and how far the place is from that cell's centre."""
        coordinates = self._coordinates(places)
        index = coordinates.clip(0, np.array(self.values.shape[::-1]) - 1).astype(int)
        off_centre = np.linalg.norm(coordinates - index - 0.5, axis=-1) * self.resolution
        return (index[..., 1], index[..., 0]), off_centre


@dataclass(frozen=True, eq=False)
class Goal:
    pose: Pose  # base-to-world
    moved: float  # metres from where the robot was wanted
    match: float  # from 0 to 1: how far it is still the place that was meant


def with_tables(object_map: ObjectMap) -> FloorPlan:
    """Return the level's plan with every table in the way, whether or not its top was seen.

    A low camera sees only the floor under a table, and a plain top gives stereo nothing to match.
    """
    plan = object_map.floor_plan
    height = plan.height.copy()
    for table in (item for item in object_map.objects if item.confidence >= PRESUMED and _is_table(item)):
        window, is_under = plan.under(table)
        height[window] = np.maximum(height[window], is_under * (table.top - plan.floor_z))
    return replace(plan, height=height, free=plan.free & (height == 0))


def _is_table(item: MapObject) -> bool:
    """A counter is left out: no floor shows under it, and the box of one that turns a corner holds much."""
    return item.kind is Kind.THING and any(has_top(name) or name == "bench" for name in synonyms(item.name))


def find_goal(
    grounding: "Grounding",
    mount: Pose | None,
    plan: FloorPlan,
    robot_radius: float,
    grids: Sequence[PlannerGrid] = (),
) -> Goal | None:
    """Return where the base stops, facing its target from there; or None if there is no clear floor."""
    camera_pose, is_named = grounding.camera_pose, grounding.is_named_place
    if is_named and mount is not None:
        # The place and its heading are the base's. What the words say to face is for the camera to see.
        mount = make_pose(mount[:3, :3], (0, 0, 0)) if grounding.aims else None
    pose = base_goal(camera_pose, mount, plan, robot_radius, grids, is_named)
    if pose is None:
        return None
    place = pose[:2, 3]
    moved = float(np.linalg.norm(place - _under(camera_pose, mount)[:2, 3]))
    if moved > 0 and (grounding.aims or not is_named):
        x, y = _target(camera_pose, grounding.aims, plan) - place
        turn = turned_to(grounding.aims, place, float(np.arctan2(y, x))) - yaw_of(camera_pose)
        pose = make_pose(Rotation.from_euler("z", turn).as_matrix() @ pose[:3, :3], pose[:3, 3])
    moved += grounding.short_by
    usual = robot_radius + (0.0 if is_named else _SEARCH.usual_move)
    return Goal(pose, moved, 0.5 ** (max(0.0, moved - usual) / _SEARCH.halving_move) ** 2)


def base_goal(
    camera_pose: Pose,
    mount: Pose | None,
    plan: FloorPlan,
    robot_radius: float,
    grids: Sequence[PlannerGrid] = (),
    is_named: bool = False,
) -> Pose | None:
    """The level base pose on clear floor that brings the camera nearest `camera_pose`, facing the same way.

    `mount` is camera-to-base; without one, the camera is taken to look forward from above the base.
    Clear floor is what every one of `grids` allows or, with none, what the camera saw. None if there is none.
    A place that `is_named` by the user is floor, seen or not, unless furniture stands right on it.
    """
    if not _SEARCH.same_storey[0] < camera_pose[2, 3] - plan.floor_z < _SEARCH.highest_eye:
        return None  # it is on a storey that was never seen
    base, eye = _under(camera_pose, mount), camera_pose[:2, 3]
    ideal = base[:2, 3]
    is_floor = is_named and not _is_in_furniture(ideal, plan)
    if grids:
        place = _in_grids(ideal, eye, plan, robot_radius, grids, is_floor)
    else:
        place = ideal if is_floor else _on_seen_floor(ideal, eye, plan, robot_radius)
    return None if place is None else make_pose(base[:3, :3], [*place, plan.floor_z])


def _under(camera_pose: Pose, mount: Pose | None) -> Pose:
    """Return the level base pose that puts the camera there, whatever its height."""
    yaw = yaw_of(camera_pose) - (0.0 if mount is None else yaw_of(mount))
    rotation = Rotation.from_euler("z", yaw).as_matrix()
    return make_pose(rotation, camera_pose[:3, 3] - (0.0 if mount is None else rotation @ mount[:3, 3]))


def _is_in_furniture(place: Array, plan: FloorPlan) -> bool:
    """Return whether the place is deeper in an obstacle than an error of the map could put it."""
    depth = _distances(plan.height > 0, plan.resolution)[plan.cells(place)] - plan.resolution / 2
    return bool(depth > _SEARCH.registration)


def _target(camera_pose: Pose, aims: Sequence[Aim], plan: FloorPlan) -> Array:
    """Return the (2,) point to face: well within the thing gone to or faced, or else where the view ends."""
    eye, yaw = camera_pose[:2, 3], yaw_of(camera_pose)
    ahead = np.array([np.cos(yaw), np.sin(yaw)])
    for thing in (aim.thing for aim in aims if aim.direction.bearing == 0):
        if thing.kind in (Kind.THING, Kind.OPENING):
            abreast = eye + ahead * (ahead @ (thing.centre[:2] - eye))
            return (thing.nearest(abreast) + thing.centre[:2]) / 2
    distances = np.linspace(*_SEARCH.gaze, _SEARCH.sight_steps)
    line = eye + distances[:, None] * ahead
    heights = camera_pose[2, 3] - plan.floor_z + distances * np.tan(pitch_of(camera_pose))
    cells = plan.cells(line)
    is_stopped = plan.wall[cells] | (heights <= plan.height[cells])
    # What was never seen stops the view only where it leaves the room.
    is_stopped |= ~plan.inside[cells] & np.logical_or.accumulate(plan.inside[cells])
    return line[is_stopped.argmax() if is_stopped.any() else -1]


def _on_seen_floor(ideal: Array, eye: Array, plan: FloorPlan, robot_radius: float) -> Array | None:
    # Distances are between cell centres, and an obstacle may fill its cell.
    clearance = (ndimage.distance_transform_edt(plan.free) - 0.5) * plan.resolution
    clear = plan.free & (clearance >= robot_radius)
    if not clear.any():
        return None
    places = plan.centres()[clear]
    places = places[np.argsort(np.linalg.norm(places - ideal, axis=1))[: _SEARCH.candidates]]
    # The nearest floor may be in the next room, from where the camera sees none of the view.
    nearest = places[Horizon(plan, eye, slack=0).reaches(places).argmax()]
    offset = float(np.linalg.norm(ideal - nearest))
    if offset > _SEARCH.reach:
        return None
    exact = offset < plan.resolution and clearance[plan.cells(nearest)] - offset >= robot_radius
    return ideal if exact else nearest


def _in_grids(
    ideal: Array,
    eye: Array,
    plan: FloorPlan,
    robot_radius: float,
    grids: Sequence[PlannerGrid],
    is_floor: bool,
) -> Array | None:
    lowest, highest = _SEARCH.same_storey
    if not all(lowest < grid.robot[2] - plan.floor_z < highest for grid in grids):
        return None  # a grid shows only the storey that the robot is on
    offsets = _disc()
    places = ideal + offsets
    # A laser passes under table tops and seats, which the camera saw.
    cells = plan.cells(places)
    off_centre = np.linalg.norm(places - plan.centres()[cells], axis=1).clip(max=plan.resolution)
    to_seen = _distances(plan.height == 0, plan.resolution)[cells] - off_centre - plan.resolution / 2
    is_vouched_for = is_floor & (np.linalg.norm(offsets, axis=1) <= robot_radius)
    places = places[(to_seen >= robot_radius) | is_vouched_for]
    for grid in grids:
        places = places[grid.allows(places, robot_radius)]

    low = (plan.height > 0) & (plan.height < _SEARCH.see_over)
    furniture = _distances(~low, plan.resolution) <= _SEARCH.registration

    def opaque(points: Array) -> Mask:
        cells = plan.cells(points)
        return plan.wall[cells] | (np.any([grid.blocks(points) for grid in grids], 0) & ~furniture[cells])

    # The nearest floor may be in the next room, from where the camera sees none of the view.
    eye = eye + offsets[opaque(eye + offsets).argmin()]  # out of any wall that it touches
    for batch in np.array_split(places, len(places) // _SEARCH.candidates + 1):
        in_sight = batch[~opaque(np.linspace(eye, batch, _SEARCH.sight_steps)).any(0)]
        if len(in_sight):
            return in_sight[0]
    return None


def _disc() -> Array:
    """(n, 2) offsets within reach, nearest first."""
    steps = round(_SEARCH.reach / _SEARCH.spacing)
    offsets = (np.indices((2 * steps + 1,) * 2).reshape(2, -1).T - steps) * _SEARCH.spacing
    lengths = np.linalg.norm(offsets, axis=1)
    return offsets[np.argsort(lengths, kind="stable")][: np.count_nonzero(lengths <= _SEARCH.reach)]


def _distances(mask: Mask, resolution: float) -> Array:
    """From each cell's centre to that of the nearest False one; vast if there is none."""
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * resolution
