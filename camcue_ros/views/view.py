"""A keyframe with depth, whether measured or estimated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Depth, Image, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.comparison import PosedDepth
from camcue_ros.memory.keyframe import THUMBNAIL_WIDTH, Keyframe, Pixels
from camcue_ros.memory.packed import Packed, shrunk

SKETCH_WIDTH = 40
_IN_CAMERA_FRAME = ("coarse_intrinsics", "coarse_depth", "coarse_sure", "sketch")
_NEAREST, _CRACK = cv2.INTER_NEAREST_EXACT, np.ones((5, 5), np.uint8)
_PROBE_STRIDE = 8  # coarse pixels
_SENSED_SHARE = 0.3  # of a coarse pixel, that must have readings
_SAY = (0.2, 1.25)  # metres, and a multiple of its farthest depth, up to which a view has a say


@dataclass(frozen=True, eq=False)
class Mesh:
    """Every n-th pixel of a view. Resizing would bend planes, or blend the two sides of an outline."""

    depth: Depth
    sensed: Mask | bool
    camera: Array  # its 3x3 matrix


@dataclass(frozen=True, eq=False)
class View:
    """`image` and `depth` may have to be unpacked, so work on every view keeps to the small summaries."""

    keyframe: Keyframe
    depth: Pixels[Depth] = Pixels()  # noqa: RUF009 (a descriptor); of the image's size
    measured: bool = True  # False: estimated, so less exact
    refuted: Mask | None = None  # coarse pixels whose depth is left out of its meshes

    @property
    def image(self) -> Image:
        return self.keyframe.image

    @property
    def intrinsics(self) -> Intrinsics:
        return self.keyframe.intrinsics

    @property
    def camera_pose(self) -> Pose:
        return self.keyframe.camera_pose

    @property
    def frame_key(self) -> tuple[str, int]:
        return self.keyframe.frame_key

    @property
    def stored_depth(self) -> Depth | Packed:
        return vars(self)["depth"]

    @cached_property
    def has_depth(self) -> bool:
        return bool(self.coarse_sure.any())

    def moved(self, keyframe: Keyframe) -> "View":
        """For the same keyframe at a corrected pose."""
        view = View(keyframe, self.stored_depth, self.measured)
        vars(view).update({name: vars(self)[name] for name in _IN_CAMERA_FRAME if name in vars(self)})
        return view

    def without(self, refuted: Mask) -> "View":
        view = View(self.keyframe, self.stored_depth, self.measured, refuted)
        vars(view).update({n: vars(self)[n] for n in _IN_CAMERA_FRAME if n in vars(self) and n != "sketch"})
        return view

    def with_coarse_depth(self, depth: Depth) -> "View":
        """For the surface alone, since its meshes keep the depth that it had."""
        view = self.moved(self.keyframe)
        vars(view).update(coarse_depth=depth.astype(np.float32), coarse_sure=self.coarse_sure & (depth > 0))
        return view

    def summarised(self) -> "View":
        """Itself, with its summaries made now, while the pixels are at hand."""
        for name in (*_IN_CAMERA_FRAME, "coarse_image"):
            getattr(self, name)
        return self

    @cached_property
    def coarse_intrinsics(self) -> Intrinsics:
        """The camera of the `coarse_` arrays, which serve whatever looks at the whole room."""
        return self.intrinsics.with_width(THUMBNAIL_WIDTH)

    @cached_property
    def coarse_depth(self) -> Depth:
        return shrunk(self.stored_depth, (self.coarse_intrinsics.width, self.coarse_intrinsics.height))

    @cached_property
    def coarse_sure(self) -> Mask:
        """Where there is depth that is more than a guess across a hole in the sensor's."""
        readings = self.keyframe.depth
        if readings is None or readings.min() > 0:
            return self.coarse_depth > 0
        size = self.coarse_depth.shape[::-1]
        sensed = cv2.resize((readings > 0).astype(np.float32), size, interpolation=cv2.INTER_AREA)
        return (sensed > _SENSED_SHARE) & (self.coarse_depth > 0)

    @property
    def coarse(self) -> PosedDepth:
        """What points in the world are compared with."""
        camera = self.coarse_intrinsics
        return PosedDepth(camera, self.coarse_depth, self.camera_pose, self.coarse_sure, self.measured)

    @cached_property
    def coarse_image(self) -> Image:
        return self.keyframe.thumbnails()[0]

    @cached_property
    def sketch(self) -> Mesh:
        return self._thinned(SKETCH_WIDTH)

    def mesh(self, width: int) -> Mesh:
        """With `width` columns or fewer."""
        return self.sketch if width == SKETCH_WIDTH else self._thinned(width)

    @property
    def outline(self) -> Array:
        """(n, 2) polygon of the floor that its lines of sight crossed."""
        return self._extent[0]

    @property
    def probes(self) -> Array:
        """(n, 3) float32 offsets from the camera, along the world's axes, of a few points that it saw."""
        return self._extent[1]

    @cached_property
    def frustum(self) -> Array:
        """(5, 4) world planes, whose normals point into all that it has a say on."""
        c = self.coarse_intrinsics
        left, top, right, bottom = -0.5 - c.cx, -0.5 - c.cy, c.width - 0.5 - c.cx, c.height - 0.5 - c.cy
        normals = np.array(
            [[c.fx, 0, -left], [-c.fx, 0, right], [0, c.fy, -top], [0, -c.fy, bottom], [0, 0, -1]]
        )
        normals = normals / np.linalg.norm(normals, axis=1, keepdims=True) @ self.camera_pose[:3, :3].T
        reach = _SAY[0] + _SAY[1] * float(self.coarse_depth.max())
        return np.column_stack([normals, [0, 0, 0, 0, reach] - normals @ self.camera_pose[:3, 3]])

    def is_facing(self, centre: Array, radius: float) -> bool:
        """Whether it may show any of that sphere."""
        return bool((self.frustum[:, :3] @ centre + self.frustum[:, 3] > -radius).all())

    @cached_property
    def _extent(self) -> tuple[Array, Array]:
        eye, depth = self.camera_pose[:3, 3], self.coarse_depth
        rays = self.coarse_intrinsics.unproject(depth).reshape(-1, 3)
        flat = self.camera_pose[:3, :3].astype(np.float32) @ rays.T
        offsets = flat.reshape(3, *depth.shape)
        reach = np.hypot(offsets[0], offsets[1]) * self.coarse_sure
        rows = np.argsort(reach, axis=0)[-max(1, len(reach) // 20)]  # nearly the farthest in each column
        columns = np.flatnonzero(reach[rows, np.arange(len(rows))] > 0)
        outline = eye[:2] + np.vstack([[0, 0], offsets[:2, rows[columns], columns].T])
        sparse = np.s_[_PROBE_STRIDE // 2 :: _PROBE_STRIDE]
        return outline, offsets[:, sparse, sparse][:, depth[sparse, sparse] > 0].T

    def _thinned(self, width: int) -> Mesh:
        stride = -(-self.intrinsics.width // width)
        first = min(stride // 2, self.intrinsics.height - 1)
        kept = np.s_[first::stride, first::stride]
        camera = self.intrinsics.matrix
        camera[:2] = (camera[:2] - [0, 0, first]) / stride
        depth = self.depth[kept].copy()
        if self.refuted is not None:
            depth[
                cv2.resize(self.refuted.astype(np.uint8), depth.shape[::-1], interpolation=_NEAREST) > 0
            ] = 0
        if not self.measured or (readings := self.keyframe.depth) is None:
            return Mesh(depth, False, camera)
        # Registering depth to the colour image leaves cracks.
        sensed = cv2.morphologyEx((readings > 0).view(np.uint8), cv2.MORPH_CLOSE, _CRACK)
        return Mesh(depth, (sensed[kept] > 0) & (depth > 0), camera)


class Frusta:
    """Finds the few views that face a place, without looking into any."""

    def __init__(self, views: Sequence[View]) -> None:
        self._views = views
        self._planes = np.reshape([view.frustum for view in views], (-1, 4))

    def facing(self, points: Array) -> list[View]:
        """Every view that shows any of the (n, 3) world points, and some that do not, in order."""
        low, high = points.min(0), points.max(0)
        normals, offsets = self._planes[:, :3], self._planes[:, 3]
        deepest = normals @ ((low + high) / 2) + np.abs(normals) @ ((high - low) / 2) + offsets
        return list(compress(self._views, deepest.reshape(-1, 5).min(1) > -1e-3))
