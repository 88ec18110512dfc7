"""What the views have seen in each voxel, kept as sums, so that a view can be added or taken back."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.views.view import Frusta, View

VOXEL = 0.06
_KEY_BITS = 21
_BATCH = 50  # views in one step


@dataclass(frozen=True)
class Fusion:
    """Each pair is a tolerance of depth: metres, and more for each metre of range."""

    measured_margin: tuple[float, float] = (0.1, 0.04)  # beyond which a view looks through a point
    estimated_margin: tuple[float, float] = (0.2, 0.2)
    estimated_vote: float = 0.5
    emptying: float = 2.0  # votes that clear a voxel
    agreement: tuple[float, float] = (0.04, 0.03)  # between estimates
    denial: float = 2.0  # times that
    least_agreeing: int = 2
    most_denying: float = 0.5  # for each that agrees


FUSION = Fusion()


@dataclass(frozen=True, eq=False)
class Voxels:
    """The last axis of every array runs over the voxels, in the order of their keys."""

    origin: Array
    views: frozenset[View] = frozenset()
    keys: Array = field(default_factory=lambda: np.empty(0, np.int64))
    # Of position (from `origin`), normal, colour, samples, and measured samples.
    sums: Array = field(default_factory=lambda: np.empty((11, 0)))
    last_seen: Array = field(default_factory=lambda: np.empty(0, np.int64))  # a keyframe's id
    # That later views found it empty, that views agree on it, and that they deny it.
    votes: Array = field(default_factory=lambda: np.empty((3, 0), np.float32))

    @property
    def means(self) -> Array:
        """(9, n) position, normal and colour."""
        return self.sums[:9] / self.sums[9]

    @property
    def estimated(self) -> Array:
        return self.sums[10] == 0

    def following(self, views: Sequence[View]) -> Generator[None, None, "Voxels"]:
        """Those of `views`, in short steps, at the cost of the views that differ from its own."""
        added, removed = [view for view in views if view not in self.views], list(self.views - set(views))
        keys, sums, last_seen = self.keys, self.sums, self.last_seen
        touched = []
        for sign, changed in ((1, added), (-1, removed)):
            for start in range(0, len(changed), _BATCH):
                theirs, their_sums, ids = _sampled(changed[start : start + _BATCH], self.origin)
                new = theirs[~np.isin(theirs, keys, assume_unique=True)]
                before = np.searchsorted(keys, new)
                keys, last_seen = np.insert(keys, before, new), np.insert(last_seen, before, 0)
                sums, at = np.insert(sums, before, 0, axis=1), np.searchsorted(keys, theirs)
                sums[:, at] += sign * their_sums
                last_seen[at] = np.maximum(last_seen[at], ids)
                touched.append(theirs)
                yield

        filled = sums[9] > 0
        votes = np.zeros((3, filled.sum()), np.float32)
        after = Voxels(self.origin, frozenset(views), keys[filled], sums[:, filled], last_seen[filled], votes)
        # A voxel that gained or lost samples has moved, so it is voted on anew. The rest keep their votes.
        anew = np.isin(after.keys, np.concatenate([self.keys[:0], *touched]))
        same, moved = np.flatnonzero(~anew), np.flatnonzero(anew)
        votes[:, same] = self.votes[:, np.searchsorted(self.keys, after.keys[same])]
        votes[:, same] += yield from after._poll(same, added)
        votes[:, same] -= yield from after._poll(same, removed)
        votes[:, moved] = yield from after._poll(moved, views)
        return after

    def _poll(self, chosen: Array, views: Sequence[View]) -> Generator[None, None, Array]:
        """The views' votes on the voxels with these ascending indices."""
        votes = np.zeros((3, len(chosen)), np.float32)
        if not len(chosen):
            return votes
        points = (self.sums[:3, chosen] / self.sums[9, chosen]).astype(np.float32)
        last_seen, estimated = self.last_seen[chosen], self.estimated[chosen]
        # Views that are older than a measured voxel have no say on it.
        polled_after = np.where(estimated, np.iinfo(np.int64).min, last_seen)
        voters = [view for view in views if view.keyframe.id > polled_after.min()]
        along_x = np.floor(points[0] / VOXEL)
        for number, view in enumerate(Frusta(voters).facing(points.T + self.origin), start=1):
            if number % _BATCH == 0:
                yield
            low, high = view.bounds - self.origin
            start, stop = np.searchsorted(along_x, [low[0] / VOXEL - 2, high[0] / VOXEL + 1])  # as keys sort
            y = points[1, start:stop]
            near = (polled_after[start:stop] < view.keyframe.id) & (y > low[1]) & (y < high[1])
            near = start + np.flatnonzero(near)
            shown, depth, pixels = in_frame(points.take(near, 1), self.origin, view)
            shown, recorded = near[shown], view.coarse_depth.take(pixels)
            votes[0, shown] += (last_seen[shown] < view.keyframe.id) * seen_through(view, depth, pixels)
            if estimated.any():
                excess = (recorded - depth) / (FUSION.agreement[0] + FUSION.agreement[1] * depth)
                votes[1:, shown] += np.array([np.abs(excess) < 1, excess > FUSION.denial])
        return votes


def _keys_of(offsets: Array) -> Array:
    """Of the voxels that hold (3, n) offsets from the origin."""
    x, y, z = (np.floor(offsets / VOXEL).astype(np.int64) + (1 << _KEY_BITS - 1)) & ((1 << _KEY_BITS) - 1)
    return (x << 2 * _KEY_BITS) | (y << _KEY_BITS) | z


def in_frame(offsets: Array, origin: Array, view: View) -> tuple[Array, Array, Array]:
    """Which (3, n) offsets from `origin` are in the view's frustum, their depths, and flat coarse pixels."""
    camera, pose = view.coarse_intrinsics, view.camera_pose
    projection = camera.matrix @ pose[:3, :3].T
    projection[:2] += projection[2] / 2  # so that pixels begin at whole numbers
    moved = projection.astype(np.float32) @ offsets
    u, v, z = moved + (projection @ (origin - pose[:3, 3])).astype(np.float32)[:, None]
    shown = np.flatnonzero((u > 0) & (u < camera.width * z) & (v > 0) & (v < camera.height * z))
    z = z[shown]
    columns = np.minimum((u[shown] / z).astype(int), camera.width - 1)
    return shown, z, np.minimum((v[shown] / z).astype(int), camera.height - 1) * camera.width + columns


def seen_through(view: View, depth: Array, pixels: Array) -> Array:
    """Positive where the view looks through the points, and negative where it finds a surface there."""
    # The nearest depth around each pixel, so that an edge or a small pose error empties nothing.
    nearest = cv2.erode(view.coarse_depth * view.coarse_sure, None).take(pixels)
    least, per_metre = FUSION.measured_margin if view.measured else FUSION.estimated_margin
    margin, weight = least + per_metre * depth, 1.0 if view.measured else FUSION.estimated_vote
    found = np.abs(view.coarse_depth.take(pixels) - depth) < margin / 2
    return weight * ((nearest > depth + margin).astype(np.float32) - found)


def _sampled(views: Sequence[View], origin: Array) -> tuple[Array, Array, Array]:
    """The keys of the voxels that the views saw a surface in, their sums, and who saw each last."""
    views = sorted(views, key=lambda view: view.keyframe.id)
    samples = [_surface_samples(view, origin) for view in views]
    rows = np.concatenate(samples, 1)
    keys, voxel = np.unique(_keys_of(rows[:3]), return_inverse=True)
    last_seen = np.zeros(len(keys), np.int64)
    ids = np.repeat([view.keyframe.id for view in views], [part.shape[1] for part in samples])
    last_seen[voxel] = ids  # the last write wins
    return keys, np.array([np.bincount(voxel, row, len(keys)) for row in rows]), last_seen


def _surface_samples(view: View, origin: Array) -> Array:
    """(11, n), as `Voxels.sums`."""
    depth, pose = view.coarse_depth, view.camera_pose
    local = view.coarse_intrinsics.unproject(depth).reshape(-1, 3).astype(np.float32)
    points = (pose[:3, :3].astype(np.float32) @ local.T).reshape(3, *depth.shape)
    (a, b, c), (x, y, z) = np.gradient(points, axis=(1, 2))
    normals = np.array([b * z - c * y, c * x - a * z, a * y - b * x])
    normals /= np.sqrt((normals * normals).sum(0)) + 1e-12
    points += (pose[:3, 3] - origin).astype(np.float32)[:, None, None]
    counts = np.ones((2, *depth.shape), np.float32)
    counts[1] = view.measured
    rows = np.concatenate([points, normals, view.coarse_image.transpose(2, 0, 1), counts])
    return rows.reshape(len(rows), -1).compress(view.coarse_sure.ravel(), 1)
