"""Points on a surface, with what is known of each, and their means over cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.views.view import View

_KEY_BITS = 21


@dataclass(frozen=True, eq=False)
class Samples:
    """Each column of `rows` is one point. Positions are offsets from an origin that the holder knows."""

    rows: Array  # (11, n) float32

    @classmethod
    def of(cls, view: View, origin: Array) -> "Samples":
        """Return one for each coarse pixel that has depth."""
        depth, pose = view.coarse_depth, view.camera_pose
        local = view.coarse_intrinsics.unproject(depth).reshape(-1, 3).astype(np.float32)
        points = (pose[:3, :3].astype(np.float32) @ local.T).reshape(3, *depth.shape)
        (a, b, c), (x, y, z) = np.gradient(points, axis=(1, 2))
        normals = unit(np.array([b * z - c * y, c * x - a * z, a * y - b * x]))
        points += (pose[:3, 3] - origin).astype(np.float32)[:, None, None]
        trust = np.array([view.coarse_sure, view.coarse_sure & view.measured], np.float32)
        rows = np.concatenate([points, normals, view.coarse_image.transpose(2, 0, 1), trust])
        return cls(rows.reshape(len(rows), -1).compress(depth.ravel() > 0, 1))

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        return cls(np.concatenate([part.rows for part in parts], 1))

    def __len__(self) -> int:
        return self.rows.shape[1]

    @property
    def offsets(self) -> Array:
        return self.rows[:3]

    @property
    def normals(self) -> Array:
        """They point toward the cameras, and are shorter than 1 where views disagree."""
        return self.rows[3:6]

    @property
    def colours(self) -> Array:
        return self.rows[6:9]

    @property
    def lab(self) -> Array:
        """Its colours in CIELAB, with lightness counting half, since shadows change it."""
        lab = cv2.cvtColor(np.ascontiguousarray(self.colours.T[None]) / 255, cv2.COLOR_RGB2Lab)[0].T
        lab[0] /= 2
        return lab

    @property
    def sureness(self) -> Array:
        """The share of its depths that are more than a guess across a hole in a sensor's."""
        return self.rows[9]

    @property
    def is_sure(self) -> Mask:
        return self.sureness > 0

    @property
    def is_measured(self) -> Mask:
        return self.rows[10] > 0

    def where(self, chosen: Mask) -> "Samples":
        return Samples(self.rows.compress(chosen, 1))

    def at(self, offsets: Array) -> "Samples":
        """Return the same samples at other positions."""
        return Samples(np.concatenate([offsets, self.rows[3:]], dtype=np.float32))

    def means(self, groups: Array) -> "Samples":
        """Return the mean of each group. `groups` numbers them from 0, with none left out."""
        counts = np.bincount(groups)
        return Samples(np.array([np.bincount(groups, row) / counts for row in self.rows], np.float32))

    def voxels(self, size: float) -> Array:
        """Number the cubes that hold the samples, and return each sample's number."""
        x, y, z = np.floor(self.offsets / size).astype(np.int64) + (1 << _KEY_BITS - 1)
        return np.unique((x << 2 * _KEY_BITS) | (y << _KEY_BITS) | z, return_inverse=True)[1]

    def pooled(self, size: float) -> "Samples":
        """Return the mean of those in each cube of that size."""
        return self.means(self.voxels(size))


def unit(vectors: Array) -> Array:
    """Scale (3, ...) vectors to a length of 1."""
    return vectors / (np.sqrt((vectors * vectors).sum(0)) + 1e-9)
