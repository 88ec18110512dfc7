"""Samples of where the viewer is, and how each object looks from each of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.comparison import PosedDepth
from camcue_ros.geometry.poses import wrap_angle, yaw_of
from camcue_ros.object_map.objects import MapObject
from camcue_ros.object_map.sight import Panorama, is_front
from camcue_ros.query import Alternative
from camcue_ros.stages import Situation


@dataclass(frozen=True)
class Sampling:
    """Errors are one sigma, in metres or degrees."""

    of_worded_pose: int = 300  # samples
    of_given_pose: int = 60
    alternatives: int = 3
    position_error: tuple[float, float, float] = (0.3, 0.3, 0.09)
    yaw_error: float = 11.0
    pitch_error: float = 8.0
    error_scale: tuple[float, float] = (1.5, 0.9)  # at a pose's confidence of 0, and of 1
    object_error: tuple[float, float, float] = (0.06, 0.06, 0.03)
    points: int = 48  # of each object
    point_spacing: float = 0.04
    speck: float = 0.1  # the side of a thing that is supposed at a point


SAMPLING = Sampling()
VIEWER_INDEX = -1


@dataclass(frozen=True, eq=False)
class Looks:
    """How objects look. Every array is (samples, objects, ...), and angles are radians to the left."""

    index: Array  # into `PoseSamples.objects`, or VIEWER_INDEX
    centre: Array  # (..., 3) in the world frame
    size: Array  # (..., 3)
    yaw: Array
    underside: Array  # above the floor
    bearing: Array  # of the part in the picture, or else of its middle
    direction: Array  # between that of its nearest point and of its middle
    half_angle: Array  # of its width
    distance: Array  # between that of its nearest point and of its middle
    gap: Array  # to its nearest point, along the floor
    unobstructed: Array  # the share of it that has a clear line of sight
    in_picture: Array  # the share that is also in the camera's frustum
    off_axis: Array  # how far the eyes must turn to find some of that clear share

    def take(self, columns: Array) -> "Looks":
        """One object from each sample."""
        rows = np.arange(len(columns))
        return Looks(*(getattr(self, field.name)[rows, columns][:, None] for field in fields(self)))


class PoseSamples:
    def __init__(self, situation: Situation, turn_degrees: float = 0.0, count: int | None = None) -> None:
        grounding, imagination = situation.grounding, situation.imagination
        is_exact = situation.request.description is None
        self.count = count or (SAMPLING.of_given_pose if is_exact else SAMPLING.of_worded_pose)
        self.random = np.random.default_rng(0)  # the same query always gets the same answer
        self.objects: list[MapObject] = []
        self._leniency = (self.random.permutation(self.count)[:, None] + 0.5) / self.count
        self._view = imagination.view if imagination else None
        self._scene, self._levels = situation.scene, situation.building.levels

        modes = [Alternative(grounding.camera_pose, grounding.confidence)]
        modes += grounding.alternatives[: SAMPLING.alternatives]
        shares = np.array([mode.confidence + 1e-6 for mode in modes])
        self._mode = np.searchsorted(
            np.cumsum(shares / shares.sum()), (np.arange(self.count) + 0.5) / self.count
        )
        self._poses = np.stack([mode.camera_pose for mode in modes])

        scale = 0.0 if is_exact else np.interp(grounding.confidence, (0, 1), SAMPLING.error_scale)
        errors = scale * self.random.standard_normal((5, self.count, 1))
        turns = np.radians(turn_degrees + SAMPLING.yaw_error * errors[0])
        self.eyes = self._poses[self._mode, :3, 3] + errors[1:4, :, 0].T * SAMPLING.position_error
        self.yaws = np.array([yaw_of(pose) for pose in self._poses])[self._mode, None] + turns
        self._rotations = (
            Rotation.from_rotvec(turns * (0, 0, 1)).as_matrix()
            @ self._poses[self._mode, :3, :3]
            @ Rotation.from_rotvec(np.radians(SAMPLING.pitch_error) * errors[4] * (1, 0, 0)).as_matrix()
        )

    def vague(self, limits: tuple[float, float]) -> Array:
        """(samples, 1) values for a limit that words leave vague. A sample keeps its place in the range."""
        return limits[0] + (limits[1] - limits[0]) * self._leniency

    def viewer(self) -> Looks:
        blank = Looks(*(np.zeros((self.count, 1)) for _ in fields(Looks)))
        height = self.eyes[:, 2:] - self._scene.object_map.floor_plan.floor_z
        size = np.column_stack([np.full((self.count, 2), 0.2), height])[:, None]
        centre = self.eyes[:, None] - size * (0, 0, 0.5)
        return replace(blank, index=np.full((self.count, 1), VIEWER_INDEX), centre=centre, size=size)

    def look_at(self, objects: Sequence[MapObject]) -> Looks:
        shape, camera = (self.count, len(objects)), self._scene.camera
        index = len(self.objects) + np.arange(len(objects))
        self.objects += objects
        points = np.reshape([_spread_sample(item.points) for item in objects], (-1, SAMPLING.points, 3))
        centres = np.reshape([item.centre for item in objects], (-1, 3))
        shifts = self.random.standard_normal((*shape, 3)) * SAMPLING.object_error
        eyes = self.eyes[:, None] - shifts  # moving the eye is moving the object
        offsets, to_centre = (points - eyes[:, :, None]).astype(np.float32), centres - eyes
        to_nearest = np.zeros((*shape, 2))
        for column, item in enumerate(objects):
            to_nearest[:, column] = item.nearest(eyes[:, column, :2]) - eyes[:, column, :2]

        clear = self._lines_of_sight(points)
        shown = clear & camera.contains(offsets @ self._rotations[:, None].astype(np.float32))
        # People place an object by what they see of it.
        weights = (shown + 1e-3) / (shown + 1e-3).sum(-1, keepdims=True)
        bearing = wrap_angle(_azimuth(to_centre) - self.yaws)
        around = wrap_angle(_azimuth(offsets) - _azimuth(to_centre)[..., None])
        off_axis = np.where(clear, np.abs(wrap_angle(bearing[..., None] + around)), np.pi)
        few = SAMPLING.points // 12  # past stray points
        nearest = np.sort(np.linalg.norm(offsets, axis=-1))[..., few]
        return Looks(
            index=np.broadcast_to(index, shape),
            centre=centres + shifts,
            size=np.broadcast_to(np.reshape([item.size for item in objects], (-1, 3)), (*shape, 3)),
            yaw=np.broadcast_to([item.yaw for item in objects], shape),
            underside=np.broadcast_to([self.above_floor(item, item.bottom) for item in objects], shape),
            bearing=wrap_angle(bearing + (around * weights).sum(-1) * shown.any(-1)),
            direction=wrap_angle(
                _azimuth(to_nearest + self.vague((0.05, 1))[..., None] * (to_centre[..., :2] - to_nearest))
                - self.yaws
            ),
            half_angle=np.sqrt(3) * around.std(-1),
            distance=nearest + self.vague((0, 1)) * (np.linalg.norm(to_centre, axis=-1) - nearest),
            gap=np.linalg.norm(to_nearest, axis=-1),
            unobstructed=clear.mean(-1),
            in_picture=shown.mean(-1),
            off_axis=np.sort(off_axis)[..., few],
        )

    def look_at_points(self, points: Array, floor_z: float) -> Looks:
        """How a small thing would look at each of the (n, 3) world points."""
        shape, offsets = (self.count, len(points)), points - self.eyes[:, None]
        bearing, distance = wrap_angle(_azimuth(offsets) - self.yaws), np.linalg.norm(offsets, axis=-1)
        clear = self._lines_of_sight(points[:, None])[..., 0]
        return Looks(
            index=np.zeros(shape, int),
            centre=np.broadcast_to(points, (*shape, 3)),
            size=np.full((*shape, 3), SAMPLING.speck),
            yaw=np.zeros(shape),
            underside=np.broadcast_to(points[:, 2] - floor_z - SAMPLING.speck / 2, shape),
            bearing=bearing,
            direction=bearing,
            half_angle=np.arctan2(SAMPLING.speck / 2, distance),
            distance=distance,
            gap=np.linalg.norm(offsets[..., :2], axis=-1),
            unobstructed=clear.astype(float),
            in_picture=(clear & self._scene.camera.contains(offsets @ self._rotations)).astype(float),
            off_axis=np.where(clear, np.abs(bearing), np.pi),
        )

    def above_floor(self, item: MapObject, z: float) -> float:
        return z - self._levels[item.level].floor_plan.floor_z

    @cached_property
    def _panoramas(self) -> list[Panorama]:
        return [Panorama(self._scene.object_map.surfaces, pose[:3, 3]) for pose in self._poses]

    def _lines_of_sight(self, points: Array) -> Mask:
        """(samples, objects, points). The imagined view decides wherever it shows something really seen."""
        flat, view = points.reshape(-1, 3), self._view
        plan = self._scene.object_map.floor_plan
        is_in_recess = ~plan.inside[plan.cells(points[..., :2].mean(1))].repeat(points.shape[1])
        clear = np.stack([panorama.reaches(flat, is_in_recess) for panorama in self._panoramas])
        if view is not None and view.depth is not None:
            seen = PosedDepth(view.intrinsics, view.depth * view.seen, view.camera_pose).compare(flat)
            clear[0, seen.indices[seen.is_sure]] = is_front(seen.depth, seen.recorded)[seen.is_sure]
        return clear[self._mode].reshape(self.count, *points.shape[:2])


def _azimuth(offsets: Array) -> Array:
    return np.arctan2(offsets[..., 1], offsets[..., 0])


def _spread_sample(points: Array) -> Array:
    """Evenly over the object, however often each part of it was photographed."""
    cells = np.floor((points - points.min(0)) / SAMPLING.point_spacing).astype(np.int64)
    _, first = np.unique(np.ravel_multi_index(tuple(cells.T), cells.max(0) + 1), return_index=True)
    return points[first[np.linspace(0, len(first) - 1, SAMPLING.points).astype(int)]]
