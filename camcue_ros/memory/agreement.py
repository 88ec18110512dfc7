"""Whether some posed frames show the same world as others, in the same place.

Evidence is counted in cells of space, so that many looks at one moved sofa weigh no more than one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.memory.localisation import Features, Landmarks, features_of, match, solve_pose

_Cells = set[tuple[int, ...]]


@dataclass(frozen=True)
class AgreementParameters:
    slack: float = 0.15  # metres by which localisation may err between two visits,
    angle_slack: float = 0.05  # and radians
    depth_slack: float = 4.2  # the same, in errors of depth
    cell: float = 0.4  # metres
    nearby: int = 6  # references that a frame is held against at its own pose
    searched: int = 100  # references in which it is looked for elsewhere
    confirming_cells: int = 10
    displaced_cells: int = 20  # more than a piece of furniture shows
    look_alike: int = 2  # times as many where depth agrees, as rooms may have the same fittings
    conflicting_cells: int = 40  # more than it shows at its old place and its new
    majority: float = 3.0  # times the contrary evidence
    rearranged: float = 0.7  # conflicting cells per agreeing one; moving most furniture gave up to 0.4
    level: float = 0.8  # cosine from z within which a surface is a floor, and would agree after any move
    same_view: float = 0.6  # metres, as `Landmarks.view_gaps` counts them
    textured: int = 100  # features
    unlike: float = 0.08  # share of features that match by chance
    unlike_views: int = 4


_PARAMETERS = AgreementParameters()


@dataclass(frozen=True)
class Agreement:
    """The evidence. Frames of a place that the references never saw neither agree nor contradict."""

    features_in_place: int = 0  # cells whose features are where the poses say
    features_displaced: int = 0  # cells whose features are elsewhere, all by one rigid motion
    surfaces_in_place: int = 0  # cells of upright surface that both measured
    surfaces_in_conflict: int = 0  # cells that one measured as solid and the other saw through
    unlike_views: int = 0  # frames that share nothing with a reference from the same pose

    @property
    def contradicts(self) -> bool:
        p = _PARAMETERS
        least = p.displaced_cells * (p.look_alike if self._surfaces_agree else 1)
        if self.features_displaced >= max(least, p.majority * self.features_in_place):
            return True
        if self.features_in_place >= p.confirming_cells:
            return False
        if self.surfaces_in_conflict >= max(p.conflicting_cells, p.rearranged * self.surfaces_in_place):
            return True
        return self.unlike_views >= p.unlike_views and not (self.features_in_place or self._surfaces_agree)

    @property
    def agrees(self) -> bool:
        in_place = self.features_in_place >= max(_PARAMETERS.confirming_cells, self.features_displaced)
        return in_place or (self._surfaces_agree and not self.features_displaced)

    @property
    def _surfaces_agree(self) -> bool:
        least = max(_PARAMETERS.conflicting_cells, _PARAMETERS.majority * self.surfaces_in_conflict)
        return self.surfaces_in_place >= least


def agreement(frames: Iterable[PosedFrame], references: Sequence[PosedFrame]) -> Agreement:
    """Do the frames agree with the references? Either may lack depth."""
    comparison = Comparison(references)
    for frame in frames:
        comparison.add(frame)
    return comparison.result()


class Comparison:
    """`agreement`, for frames that arrive one by one."""

    def __init__(self, references: Sequence[PosedFrame]) -> None:
        self._landmarks = Landmarks(references)
        self._surface = cache(lambda index: _Surface(references[index]))
        self.reset()

    def reset(self) -> None:
        """Forget the frames, and keep the work done on the references."""
        self._in_place: _Cells = set()
        self._displaced: list[tuple[Pose, _Cells]] = []  # by the motion that would put them right
        self._on_surface: _Cells = set()
        self._seen_through: _Cells = set()
        self._unlike = 0

    def add(self, frame: PosedFrame) -> None:
        gaps = self._landmarks.view_gaps(frame.camera_pose)
        if not len(gaps):
            return
        nearby = [int(index) for index in np.argsort(gaps)[: _PARAMETERS.nearby]]
        self._add_surfaces(_Surface(frame), nearby)
        features = features_of(frame)
        rays, points = self._landmarks.matching(features, nearby)
        fits = _on_rays(points, rays, frame.camera_pose)
        if fits.sum() <= len(fits) / 2 or not solve_pose(rays[fits], points[fits]):
            spread = np.linspace(0, len(gaps) - 1, _PARAMETERS.searched).astype(int)
            rays, points = self._landmarks.matching(features, np.union1d(spread, nearby))
            fits = _on_rays(points, rays, frame.camera_pose)
        here, elsewhere = (solve_pose(rays[chosen], points[chosen]) for chosen in (fits, ~fits))
        if here and _is_near(here[0] @ invert(frame.camera_pose), here[1]):
            self._in_place |= _cells(here[1])
        if elsewhere:
            self._add_displaced(elsewhere[0] @ invert(frame.camera_pose), elsewhere[1])
        if gaps.min() < _PARAMETERS.same_view:
            self._unlike += _is_unlike(features, self._landmarks.features(nearby[0]))

    def result(self) -> Agreement:
        return Agreement(
            len(self._in_place),
            max((len(cells) for _, cells in self._displaced), default=0),
            len(self._on_surface - self._seen_through),
            len(self._seen_through),
            self._unlike,
        )

    def _add_surfaces(self, surface: "_Surface", nearby: list[int]) -> None:
        for reference in map(self._surface, nearby):
            for seer, seen in ((surface, reference), (reference, surface)):
                on_surface, seen_through = seer.judge(seen.points)
                self._on_surface |= _cells(on_surface)
                self._seen_through |= _cells(seen_through)

    def _add_displaced(self, motion: Pose, points: Array) -> None:
        if _is_near(motion, points):
            return
        for known, cells in self._displaced:
            if _is_near(motion @ invert(known), points):
                cells |= _cells(points)
                return
        self._displaced.append((motion, _cells(points)))


class _Surface:
    """A frame's depth, coarsely."""

    def __init__(self, frame: PosedFrame) -> None:
        self._frame = frame.coarse()
        grid = np.where(self._frame.depth[..., None] > 0, self._frame.points(), np.nan)[::3, ::3]
        normals = np.cross(grid[1:, :-1] - grid[:-1, :-1], grid[:-1, 1:] - grid[:-1, :-1])
        upright = np.abs(normals[..., 2]) < _PARAMETERS.level * np.linalg.norm(normals, axis=-1)
        self.points = grid[:-1, :-1][upright]

    def judge(self, points: Array) -> tuple[Array, Array]:
        """The points that lie on its surface, and those that it sees through."""
        seen = self._frame.compare(points)
        # Two visits may be misaligned by this many pixels.
        reach = int(np.ceil(_PARAMETERS.angle_slack * self._frame.camera.fx))
        is_on_surface = np.abs(seen.excess) < _PARAMETERS.depth_slack
        is_seen_through = seen.clearance(reach, ignoring_holes=True) > _PARAMETERS.depth_slack
        return points[seen.indices[is_on_surface]], points[seen.indices[is_seen_through]]


def _on_rays(points: Array, rays: Array, camera_pose: Pose) -> Mask:
    local = transform(invert(camera_pose), points)
    ranges = np.linalg.norm(local, axis=1)
    misses = np.linalg.norm(local - rays * (ranges / np.linalg.norm(rays, axis=1))[:, None], axis=1)
    return misses < _PARAMETERS.slack + _PARAMETERS.angle_slack * ranges


def _is_near(motion: Pose, points: Array) -> bool:
    """Whether the motion leaves the points about where they are."""
    return bool(np.median(np.linalg.norm(transform(motion, points) - points, axis=1)) < _PARAMETERS.cell)


def _is_unlike(first: Features, second: Features) -> bool:
    fewest = min(len(first.rays), len(second.rays))
    return fewest >= _PARAMETERS.textured and len(match(first, second)[0]) < _PARAMETERS.unlike * fewest


def _cells(points: Array) -> _Cells:
    return set(map(tuple, np.floor(points / _PARAMETERS.cell).astype(int).tolist()))
