"""A wheeled robot's tour of a room."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, wrap_angle
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.sim.render import render
from camcue_ros.sim.room import Room
from camcue_ros.sim.solids import planar_pose

_FIRST_STAMP_NS, _PERIOD_NS = 1000 * 10**9, 5 * 10**8
_CAMERA_AHEAD = 0.12  # of the wheels, in metres
_STOPS_PER_AREA = 4
_METRES_PER_RADIAN = 0.9  # how turning counts against driving when frames are spaced


def drive(
    room: Room, intrinsics: Intrinsics, height: float, count: int, depth: bool = True
) -> Iterator[PosedFrame]:
    """`count` frames, half a second apart, spread over one tour by a camera `height` above the floor."""
    mount = camera_mount(height)
    for index, base_pose in enumerate(tour(room, count)):
        camera_pose = base_pose @ mount
        rendering = render(room, camera_pose, intrinsics)
        yield PosedFrame(
            stamp_ns=_FIRST_STAMP_NS + index * _PERIOD_NS,
            image=rendering.image,
            intrinsics=intrinsics,
            camera_pose=camera_pose,
            depth=rendering.depth if depth else None,
            mount=mount,
        )


def camera_mount(height: float) -> Pose:
    """Camera-to-base: facing forward, and tilted down the more the higher it is."""
    return camera_at((_CAMERA_AHEAD, 0, height), 0, min(0, np.arctan2(0.7 - height, 2.5)))


def tour(room: Room, count: int) -> list[Pose]:
    """Base-to-world poses of a robot that drives to a few open places in each area and looks around."""
    grid, drivable = room.grid(), room.drivable()
    places = grid[drivable]
    clearance = room.clearance(places)
    roads = _roads(drivable, clearance)
    stops = _stops(room, places, clearance)

    track: list[Array] = []  # x, y, and a yaw that is never wrapped
    for number, (start, goal) in enumerate(pairwise(stops)):
        leg = _smooth(places[_shortest_path(roads, start, goal)])
        steps = np.diff(leg, axis=0)
        yaws = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
        if not track:
            track.append(np.array([*leg[0], yaws[0] - 2 * np.pi]))
        else:
            turn = float(wrap_angle(yaws[0] - track[-1][2]))
            if number % 2 == 0:
                turn -= np.copysign(2 * np.pi, turn)  # the long way round, to see the rest
            yaws += track[-1][2] + turn - yaws[0]
        track += [*np.column_stack([leg[:-1], yaws]), np.array([*leg[-1], yaws[-1]])]
    track.append(track[-1] + (0, 0, 2 * np.pi))
    return [planar_pose(x, y, yaw, room.floor_z) for x, y, yaw in _space_out(room, np.array(track), count)]


def _space_out(room: Room, track: Array, count: int) -> Array:
    """`count` rows of the track at even effort. The robot turns quickly past a wall just in front of it."""
    fine = ndimage.zoom(track, (30, 1), order=1, mode="nearest")
    places, yaws = fine[:, :2], fine[:, 2]
    ahead = places + 1.4 * np.column_stack([np.cos(yaws), np.sin(yaws)])
    has_view = np.any([room.within(area, places) & room.within(area, ahead) for area in room.areas], axis=0)
    turning = np.abs(np.diff(yaws)) * np.where(has_view[1:], 1, 0.4)
    effort = np.cumsum([0, *np.linalg.norm(np.diff(places, axis=0), axis=1) + _METRES_PER_RADIAN * turning])
    moments = np.linspace(0, effort[-1], count, endpoint=False)
    return np.transpose([np.interp(moments, effort, values) for values in fine.T])


def _stops(room: Room, places: Array, clearance: Array) -> list[int]:
    """Open places that lie far apart, area by area."""
    stops = []
    for area in room.areas:
        openness = np.minimum(clearance, 0.55) * room.within(area, places)
        chosen = [int(np.argmax(clearance * room.within(area, places)))]
        while len(chosen) < _STOPS_PER_AREA:
            spacing = np.linalg.norm(places[:, None] - places[chosen], axis=-1).min(1)
            chosen.append(int(np.argmax(spacing * openness**2)))
        stops += sorted(chosen, key=lambda index: places[index] @ room.pose[:2, 0])
    return stops


def _roads(drivable: Mask, clearance: Array) -> sparse.csr_matrix:
    """A graph of neighbouring cells, in which passing close to things costs more."""
    numbers = np.full(np.add(drivable.shape, 2), -1)
    numbers[1:-1, 1:-1][drivable] = np.arange(len(clearance))
    rows, columns = np.nonzero(numbers >= 0)
    starts, ends, costs = [], [], []
    for down, right in ((0, 1), (1, -1), (1, 0), (1, 1)):
        neighbours = numbers[rows + down, columns + right]
        linked = np.flatnonzero(neighbours >= 0)
        starts.append(linked)
        ends.append(neighbours[linked])
        costs.append(np.hypot(down, right) / np.minimum(clearance[linked], 0.8) ** 2)
    edges = np.concatenate(starts), np.concatenate(ends)
    return sparse.csr_matrix((np.concatenate(costs), edges), shape=(len(clearance),) * 2)


def _shortest_path(roads: sparse.csr_matrix, start: int, goal: int) -> list[int]:
    _, toward_goal = dijkstra(roads, directed=False, indices=goal, return_predecessors=True)
    path = [start]
    while path[-1] != goal:
        path.append(toward_goal[path[-1]])
    return path


def _smooth(path: Array) -> Array:
    smoothed = ndimage.gaussian_filter1d(path, 2.0, axis=0, mode="nearest")
    return np.vstack([path[:1], smoothed[1:-1], path[-1:]])
