"""Many guesses at where the camera is, and how each object looks from each of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.poses import wrap_angle, yaw_of
from camcue_ros.geometry.visibility import Panorama, against_depth
from camcue_ros.object_map.objects import POINT_SPACING, MapObject
from camcue_ros.query import Alternative
from camcue_ros.stages import Situation

GUESSES = 300
_POINTS = 48  # of each landmark
_POSITION_ERROR = 0.3  # one sigma of a pose that came from words, in metres
_YAW_ERROR, _PITCH_ERROR = np.radians(11), np.radians(8)
_LANDMARK_ERROR = 0.06
_MAX_ALTERNATIVES = 3
_HORIZON = 1000.0  # metres


@dataclass(frozen=True, eq=False)
class Looks:
    """How objects look. Every array is (guesses, objects, ...)."""

    index: Array  # into `Guesses.landmarks`; -1 is the viewer
    centre: Array  # (..., 3) in the world frame
    size: Array  # (..., 3)
    yaw: Array
    bearing: Array  # radians to the left of straight ahead, of the part in view where there is one
    half_angle: Array  # of its width
    distance: Array  # between that of its nearest point and of its middle
    gap: Array  # to its nearest point, along the floor
    unobstructed: Array  # the share of it that has a clear line of sight
    visible: Array  # the share that is also in the frustum
    picture: Array  # (..., 2) across and down, from -1 to 1 within the view

    def take(self, columns: Array) -> "Looks":
        """One object from each guess."""
        rows = np.arange(len(columns))
        return Looks(*(getattr(self, field.name)[rows, columns][:, None] for field in fields(self)))


class Guesses:
    def __init__(self, situation: Situation, turn: float) -> None:
        """`turn` is in radians, to the left of the grounded heading."""
        self.random = np.random.default_rng(0)  # the same query always gets the same answer
        self._leniency = self.random.random((GUESSES, 1))
        self.landmarks: list[MapObject] = []
        grounding, imagination = situation.grounding, situation.imagination
        self._view, self._camera = imagination.view if imagination else None, situation.scene.camera
        readings = [
            Alternative(grounding.camera_pose, grounding.confidence),
            *grounding.alternatives[:_MAX_ALTERNATIVES],
        ]
        shares = np.array([reading.confidence + 1e-6 for reading in readings])
        self._reading = np.searchsorted(
            np.cumsum(shares / shares.sum()), (np.arange(GUESSES) + 0.5) / GUESSES
        )
        poses = np.stack([reading.camera_pose for reading in readings])
        surfaces = situation.scene.object_map.surfaces
        self._panoramas = [Panorama(pose[:3, 3], surfaces, POINT_SPACING) for pose in poses]

        # A pose that was given is exact. Words leave more room the worse they fit.
        doubt = 0.0 if situation.request.query.camera_pose is not None else 1.5 - 0.6 * grounding.confidence
        errors = doubt * self.random.standard_normal((5, GUESSES, 1))
        turns = turn + _YAW_ERROR * errors[0]
        self.eyes = poses[self._reading, :3, 3] + _POSITION_ERROR * errors[1:4, :, 0].T * (1, 1, 0.3)
        self.yaws = np.array([yaw_of(pose) for pose in poses])[self._reading, None] + turns
        self._rotations = (
            Rotation.from_rotvec(turns * (0, 0, 1)).as_matrix()
            @ poses[self._reading, :3, :3]
            @ Rotation.from_rotvec(_PITCH_ERROR * errors[4] * (1, 0, 0)).as_matrix()
        )

    def vague(self, low: float, high: float) -> Array:
        """(guesses, 1) values for a limit that words leave vague. Each guess keeps its place in the range."""
        return low + (high - low) * self._leniency

    def unexplored(self) -> float:
        """The share of the directions around the viewer in which the robot saw nothing."""
        turns, rises = np.meshgrid(np.radians(np.arange(0, 360, 5)), np.linspace(-0.4, 0.2, 5))
        directions = np.stack([np.cos(turns), np.sin(turns), rises], -1).reshape(-1, 3)
        return float(self._panoramas[0].reaches(self.eyes[0] + _HORIZON * directions).mean())

    def viewer(self) -> Looks:
        blank = Looks(*(np.zeros((GUESSES, 1)) for _ in fields(Looks)))
        size = np.full((GUESSES, 1, 3), 0.2)
        return replace(blank, index=np.full((GUESSES, 1), -1), centre=self.eyes[:, None], size=size)

    def look_at(self, landmarks: Sequence[MapObject]) -> Looks:
        count = len(landmarks)
        index = len(self.landmarks) + np.arange(count)
        self.landmarks += landmarks
        points = np.reshape([_spread_sample(landmark.points) for landmark in landmarks], (count, _POINTS, 3))
        centres = np.reshape([landmark.centre for landmark in landmarks], (count, 3))
        sizes = np.reshape([landmark.size for landmark in landmarks], (count, 3))
        shifts = _LANDMARK_ERROR * self.random.standard_normal((GUESSES, count, 3)) * (1, 1, 0.5)
        offsets = (points + (shifts - self.eyes[:, None])[:, :, None]).astype(np.float32)
        to_centre = centres + shifts - self.eyes[:, None]

        local = offsets @ self._rotations[:, None].astype(np.float32)
        clear = self._lines_of_sight(points)
        shown = clear & self._camera.contains(local)
        # People place an object by what they see of it.
        weights = (shown + 1e-3) / (shown + 1e-3).sum(-1, keepdims=True)
        azimuth = np.arctan2(to_centre[..., 1], to_centre[..., 0])
        around = wrap_angle(np.arctan2(offsets[..., 1], offsets[..., 0]) - azimuth[..., None])
        middle = (local * weights[..., None]).sum(-2)
        half_picture = np.array([self._camera.width, self._camera.height]) / 2
        nearest = np.sort(np.linalg.norm(offsets, axis=-1))[..., _POINTS // 12]
        return Looks(
            index=np.broadcast_to(index, (GUESSES, count)),
            centre=centres + shifts,
            size=np.broadcast_to(sizes, (GUESSES, count, 3)),
            yaw=np.broadcast_to([landmark.yaw for landmark in landmarks], (GUESSES, count)),
            bearing=wrap_angle(azimuth - self.yaws + (around * weights).sum(-1) * shown.any(-1)),
            half_angle=1.7 * around.std(-1),
            distance=nearest + self.vague(0, 1) * (np.linalg.norm(to_centre, axis=-1) - nearest),
            gap=np.sort(np.linalg.norm(offsets[..., :2], axis=-1))[..., 1],
            unobstructed=clear.mean(-1),
            visible=shown.mean(-1),
            picture=(self._camera.project(middle) / half_picture - 1).clip(-3, 3),
        )

    def _lines_of_sight(self, points: Array) -> Mask:
        """(guesses, objects, points). The imagined view decides wherever it shows something really seen."""
        flat, view = points.reshape(-1, 3), self._view
        clear = np.stack([panorama.reaches(flat) for panorama in self._panoramas])
        if view is not None and view.depth is not None:
            known, front = against_depth(flat, view.camera_pose, view.intrinsics, view.depth * view.seen)
            clear[0, known] = front[known]
        return clear[self._reading].reshape(GUESSES, *points.shape[:2])


def _spread_sample(points: Array) -> Array:
    """Evenly over the object, however often each part of it was photographed."""
    _, first = np.unique(np.floor((points - points[0]) / 0.04).astype(int), axis=0, return_index=True)
    return points[first[np.linspace(0, len(first) - 1, _POINTS).astype(int)]]
