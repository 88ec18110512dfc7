"""What a set of views says about the surfaces in front of another camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.depth_warp import pixel_grid, pixel_transfer, warp_inverse_depths
from camcue_ros.geometry.device import HOST, Device, Values
from camcue_ros.geometry.poses import invert
from camcue_ros.views.view import View


@dataclass(frozen=True)
class DepthTest:
    # Relative difference in depth within which two views see the same surface.
    measured_tolerance: float = 0.04
    estimated_tolerance: float = 0.1
    same_surface: float = 0.06
    gap: float = 0.1  # of the width, that a guess may close in a measured surface
    peels: int = 3  # how many refuted surfaces may lie in front of the true one
    outline_step: float = 1.1  # ratio of inverse depths at an outline
    outline_angle: float = 0.02  # radians within which views have an equal say on an outline
    refuting_angle: float = 0.1  # and on whether a surface is there


_TEST = DepthTest()

_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Projection:
    """How each view sees each of some points. All arrays are (views, points)."""

    inside: Values  # the point is in the view's frustum
    sensed: Values  # the view's depth there is a sensor's reading, not an estimate or a filled hole
    inverse_depth: Values  # of the point, from the view
    recorded: Values  # the inverse depth that the view has there
    nearest: Values  # the largest that it has around there
    farthest: Values  # and the smallest; 0 where unknown


class SourceViews:
    """Views beside a target camera. Points are the target's pixels, row by row, at given inverse depths.

    All `Values`, given or returned, are on `device`.
    """

    def __init__(
        self,
        views: Sequence[View],
        camera_pose: Pose,
        intrinsics: Intrinsics,
        mesh_width: int,
        device: Device = HOST,
    ) -> None:
        """The views' depth maps are thinned to `mesh_width` columns or fewer."""
        self.intrinsics, self.device, self._xp, put = intrinsics, device, device.xp, device.put
        meshes = [view.mesh(mesh_width) for view in views]
        sizes = np.array([mesh.depth.shape for mesh in meshes])
        self._heights, self._widths = put(sizes.T[..., None].astype(float))
        shape = (len(views), *sizes.max(0).tolist())
        self._inverse_depths, self._nearest, self._farthest = device.zeros((3, *shape))
        sensed = np.zeros(shape, bool)
        for index, mesh in enumerate(meshes):
            place, depth = np.s_[index, : mesh.depth.shape[0], : mesh.depth.shape[1]], put(mesh.depth)
            inverse = (depth > 0) / depth.clip(min=1e-3)
            self._inverse_depths[place], sensed[place] = inverse, mesh.sensed
            self._nearest[place], self._farthest[place] = device.dilate(inverse), device.erode(inverse)
        self._sensed = put(sensed)

        # Relative poses are formed in double precision, so the map's origin may be far away.
        relative_poses = invert(camera_pose) @ np.stack([view.camera_pose for view in views])
        self.centres = put(relative_poses[:, :3, 3])  # (views, 3) in the target's frame
        cameras = np.stack([mesh.camera for mesh in meshes])
        self._to_target = put(pixel_transfer(relative_poses, cameras, intrinsics.matrix))
        self._to_views = put(pixel_transfer(np.linalg.inv(relative_poses), intrinsics.matrix, cameras))
        self._pixels = put(pixel_grid(intrinsics.width, intrinsics.height))
        self._rays = put(np.ascontiguousarray(intrinsics.directions().reshape(-1, 3).T))

        tolerances = [
            [_TEST.measured_tolerance if view.measured else _TEST.estimated_tolerance] for view in views
        ]
        self.tolerances = put(np.array(tolerances))
        ranks = np.argsort(np.argsort([view.keyframe.stamp_ns for view in views], kind="stable"))
        self._recency = put((ranks[:, None] + 1) / len(views))
        self._magnifications = put(np.array([[intrinsics.fx / view.intrinsics.fx] for view in views]))

    def front_surface(self) -> tuple[Values, Values]:
        """The inverse depth that each target pixel would see, and (views, pixels) who cleared the way.

        It is the nearest surface that a sensor measured, unless other views looked through it: then it has
        moved, or was an error, and the next is tried. Guesses fill what is left, and 0 is left after them.
        """
        layers = self._layers()
        cleared = self.device.zeros((len(layers), layers.shape[2]), boolean=True)
        measured = self._first_standing(layers[:, 0], cleared)
        bridged = measured.reshape(self.intrinsics.height, self.intrinsics.width)
        for operation in (self.device.dilate, self.device.erode):
            for _ in range(round(_TEST.gap * self.intrinsics.width / 2)):
                bridged = operation(bridged)
        # A guess that floats before a measured surface is most often wrong; one that closes a gap is not.
        guesses, bridged = layers[:, 1], self._xp.maximum(bridged.ravel(), measured)
        guesses *= (measured == 0) | (guesses < bridged * (1 + _TEST.same_surface))
        guesses *= guesses > measured * (1 + _TEST.same_surface)
        return self._xp.maximum(measured, self._first_standing(guesses, cleared)), cleared

    def _first_standing(self, layers: Values, cleared: Values) -> Values:
        """Of (views, pixels) layers. Those that refute a nearer one are marked in `cleared`."""
        front = self._xp.amax(layers, 0)
        doubtful = self.device.flatnonzero(front)
        for _ in range(_TEST.peels):
            refuters = self._refuters(front[doubtful], doubtful)
            cleared[:, doubtful] |= refuters
            doubtful = doubtful[refuters.any(0)]
            behind = layers[:, doubtful]
            behind *= behind <= front[doubtful] * (1 - self.tolerances / 2)
            layers[:, doubtful], front[doubtful] = behind, self._xp.amax(behind, 0)
            doubtful = doubtful[front[doubtful] > 0]
        # Averaging the views that agree on a surface takes out their noise.
        agreeing = (layers > front * (1 - 2 * self.tolerances)) / self.tolerances**2
        return (layers * agreeing).sum(0) / agreeing.sum(0).clip(min=1e-6)

    def with_outlines(self, surface: Values) -> Values:
        """A (height, width) surface with its objects grown back: a mesh stops short of their outlines."""
        grown = self.device.dilate(surface).ravel()
        ring = self.device.flatnonzero(grown > _TEST.outline_step * surface.ravel())
        projection = self.project(grown[ring], ring)
        on_object = projection.recorded > projection.inverse_depth * (1 - 2 * self.tolerances)
        say = self.confirms(projection) / (_TEST.outline_angle + self.obliquity(grown[ring], ring)[0]) ** 2
        ring = ring[self._xp.where(on_object, say, -say).sum(0) > 0]
        restored = surface.ravel() + 0  # a copy, in either library
        restored[ring] = grown[ring]
        return restored.reshape(surface.shape)

    def project(self, inverse_depth: Values, pixels: Values = _ALL) -> Projection:
        """Look the points up in every view."""
        moved = self._to_views.reshape(-1, 4) @ self._xp.vstack([self._pixels[:, pixels], inverse_depth])
        u, v, scale = moved.reshape(len(self._to_views), 3, len(inverse_depth)).swapaxes(0, 1)
        shrink = 1 / scale.clip(min=1e-6)
        u, v = u * shrink + 0.5, v * shrink + 0.5
        _, height, width = self._sensed.shape
        inside = (scale > 1e-6) & (u >= 0) & (u < self._widths) & (v >= 0) & (v < self._heights)
        index = self.device.whole(v * inside) * width + self.device.whole(u * inside)
        index += self.device.arange(len(index))[:, None] * (width * height)
        recorded = (each.take(index) for each in (self._inverse_depths, self._nearest, self._farthest))
        return Projection(inside, self._sensed.take(index), inverse_depth * shrink, *recorded)

    def confirms(self, projection: Projection, leeway: float = 1) -> Values:
        """Where a view saw a surface at the point, within `leeway` times its tolerance."""
        not_in_front = projection.inverse_depth < projection.nearest * (1 + leeway * self.tolerances)
        not_behind = projection.inverse_depth > projection.farthest * (1 - leeway * self.tolerances)
        return projection.inside & not_in_front & not_behind

    def obliquity(self, inverse_depth: Values, pixels: Values = _ALL) -> tuple[Values, Values]:
        """(views, pixels) angles between each view's ray and the target's, and the views' magnifications."""
        xp, rays = self._xp, self._rays[:, pixels]
        lengths = xp.sqrt((rays * rays).sum(0))
        closeness = inverse_depth / lengths  # so that distances below are in units of the target's
        along = self.centres @ (rays / lengths) * closeness
        squared = (self.centres**2).sum(1)[:, None] * closeness**2
        distances = xp.sqrt((1 - 2 * along + squared).clip(min=1e-6))
        return xp.arccos(((1 - along) / distances).clip(-1, 1)), distances * self._magnifications

    def _layers(self) -> Values:
        """(views, 2, pixels): the inverse depth by each view's readings alone, and by its guesses; or 0."""
        count, height, width = self._sensed.shape
        step = max(1, self.device.batch_pixels // (height * width))
        layers = []
        for start in range(0, count, step):
            part = slice(start, start + step)
            maps, solid, transfers = self._inverse_depths[part], self._sensed[part], self._to_target[part]
            layers.append(warp_inverse_depths(maps, solid, transfers, self.intrinsics, self.device))
        return self._xp.vstack(layers)

    def _refuters(self, inverse_depth: Values, pixels: Values) -> Values:
        """The views that looked through each point, where they prevail over those that saw it.

        Among a sensor's readings the newest prevails. Estimates are often wrong, so they vote, and those
        that look along the target's ray count most.
        """
        xp, projection = self._xp, self.project(inverse_depth, pixels)
        through = projection.inside & (projection.farthest > 0)
        through &= projection.inverse_depth > projection.nearest * (1 + 2 * self.tolerances)
        saw = self.confirms(projection)
        dated = projection.sensed * self._recency
        newest = xp.amax(dated * through, 0) - xp.amax(dated * saw, 0)
        say = (1 + self._recency / 2) / (_TEST.refuting_angle + self.obliquity(inverse_depth, pixels)[0])
        votes = 2 * (say * through).sum(0) - (say * saw).sum(0)  # a false surface spoils more than a lost one
        return through & (xp.where(newest == 0, votes, newest) > 0)
