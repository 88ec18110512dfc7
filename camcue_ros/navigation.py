"""From an imagined camera pose to a goal for the robot's base."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.poses import make_pose, yaw_of
from camcue_ros.object_map.floor_plan import FloorPlan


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


def base_goal(
    camera_pose: Pose,
    mount: Pose | None,
    plan: FloorPlan,
    robot_radius: float,
    grids: Sequence[PlannerGrid] = (),
) -> Pose | None:
    """The level base pose on clear floor that brings the camera nearest `camera_pose`, facing the same way.

    `mount` is camera-to-base; without one, the camera is taken to look forward from above the base.
    Clear floor is what every one of `grids` allows or, with none, what the camera saw. None if there is none.
    """
    if not _SEARCH.same_storey[0] < camera_pose[2, 3] - plan.floor_z < _SEARCH.highest_eye:
        return None  # it is on a storey that was never seen
    yaw = yaw_of(camera_pose) - (0.0 if mount is None else yaw_of(mount))
    rotation = Rotation.from_euler("z", yaw).as_matrix()
    ideal = camera_pose[:2, 3] - (0.0 if mount is None else (rotation @ mount[:3, 3])[:2])
    if grids:
        place = _in_grids(ideal, camera_pose[:2, 3], plan, robot_radius, grids)
    else:
        place = _on_seen_floor(ideal, camera_pose[:2, 3], plan, robot_radius)
    return None if place is None else make_pose(rotation, [*place, plan.floor_z])


def _on_seen_floor(ideal: Array, eye: Array, plan: FloorPlan, robot_radius: float) -> Array | None:
    # Distances are between cell centres, and an obstacle may fill its cell.
    clearance = (ndimage.distance_transform_edt(plan.free) - 0.5) * plan.resolution
    clear = plan.free & (clearance >= robot_radius)
    if not clear.any():
        return None
    places = plan.centres()[clear]
    places = places[np.argsort(np.linalg.norm(places - ideal, axis=1))[: _SEARCH.candidates]]
    # The nearest floor may be in the next room, from where the camera sees none of the view.
    walled = plan.wall[plan.cells(np.linspace(eye, places, _SEARCH.sight_steps))].any(0)
    nearest = places[walled.argmin()]
    offset = float(np.linalg.norm(ideal - nearest))
    if offset > _SEARCH.reach:
        return None
    exact = offset < plan.resolution and clearance[plan.cells(nearest)] - offset >= robot_radius
    return ideal if exact else nearest


def _in_grids(
    ideal: Array, eye: Array, plan: FloorPlan, robot_radius: float, grids: Sequence[PlannerGrid]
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
    places = places[to_seen >= robot_radius]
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
