"""One level's structure, as it was when it was last worked out."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Depth
from camcue_ros.object_map import areas
from camcue_ros.object_map.map import Level
from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.structure.cloud import Cloud
from camcue_ros.perception.structure.floor_plan import map_floor
from camcue_ros.perception.structure.voxels import Voxels, in_frame
from camcue_ros.views.view import View


@dataclass(frozen=True, eq=False)
class LevelLayout:
    level: Level
    fixtures: tuple[MapObject, ...]  # its walls, floors and openings
    views: frozenset[View]  # that it was made from
    voxels: Voxels | None = None  # a saved map has none

    def depth_from(self, view: View) -> Depth:
        """The nearest surface in each of the view's coarse pixels; infinite where there is none."""
        _, depths, pixels = in_frame(*self._offsets, view)
        depth = np.full(view.coarse_depth.shape, np.inf, np.float32)
        np.minimum.at(depth.reshape(-1), pixels, depths)
        return ndimage.grey_opening(depth, 3)  # the far side must not show between near points

    @cached_property
    def _offsets(self) -> tuple[Array, Array]:
        plan, points = self.level.floor_plan, self.level.points
        assert points is not None
        origin = np.append(plan.origin, plan.floor_z)
        return np.ascontiguousarray((points - origin).T, np.float32), origin


def lay_out(views: Sequence[View], earlier: LevelLayout | None) -> Generator[None, None, LevelLayout]:
    """In short steps. With an `earlier` layout of much the same views, only the difference is fused."""
    voxels = earlier.voxels if earlier else None
    if voxels is None or 2 * len(voxels.views.intersection(views)) <= len(voxels.views):
        voxels = Voxels(views[0].camera_pose[:3, 3])
    voxels = yield from voxels.following(views)
    cloud = Cloud.of(voxels)
    yield
    plan = map_floor(cloud, views)
    yield
    fixtures = (*areas.walls(plan), *areas.floors(plan), *areas.openings(plan))
    return LevelLayout(Level(plan, cloud.points, cloud.colours), fixtures, voxels.views, voxels)
