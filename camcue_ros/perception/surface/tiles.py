"""The surface is kept in square tiles, so that a new view costs only the tiles that it shows."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.objects import POINT_SPACING
from camcue_ros.perception.surface.fusion import fuse
from camcue_ros.perception.surface.samples import Samples
from camcue_ros.perception.surface.superpoints import superpoints
from camcue_ros.views.view import View

TILE = 3.6  # metres: a whole number of voxels and of patches
_PATCH = 0.09  # metres
_ALONG_RAYS = np.linspace(0, 1, 9)[1:, None, None]

TileKey = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Tile:
    """It depends on nothing but its views. A patch is the part of a superpoint that lies in one cube."""

    origin: Array
    cloud: Samples  # about `POINT_SPACING` apart, without guesses
    patches: Samples
    superpoints: Array  # of each patch
    points: Array  # (n, 3) offsets of the fused points, patch by patch
    counts: Array  # of each patch's points


def make_tile(key: TileKey, views: Sequence[View]) -> Generator[None, None, Tile | None]:
    """Work in short steps. Return None where the tile holds no surface."""
    origin = np.array([*key, 0]) * TILE
    points = yield from fuse(views, origin, TILE)
    if not len(points):
        return None
    yield
    segments = superpoints(points)
    keys = points.voxels(_PATCH) * len(points) + segments
    _, first, patches, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    ordered = points.offsets.T[np.argsort(patches, kind="stable")]
    cloud = points.where(points.is_sure).pooled(POINT_SPACING)
    return Tile(origin, cloud, points.means(patches), segments[first], ordered, counts)


def tiles_of(view: View) -> frozenset[TileKey]:
    """Return the tiles that hold what the view saw, or that its lines of sight crossed."""
    eye = view.camera_pose[:3, 3]
    ends, rays = Samples.of(view, eye).offsets[:2].T, (_ALONG_RAYS * view.probes[:, :2]).reshape(-1, 2)
    x, y = np.floor((np.concatenate([ends, rays]) + eye[:2]) / TILE).T
    return frozenset((int(key.real), int(key.imag)) for key in np.unique(x + 1j * y))
