"""All of a surface's patches, numbered in one series. They are what detections claim and objects own."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.surface.samples import unit
from camcue_ros.perception.surface.surface import Surface
from camcue_ros.perception.surface.tiles import Tile

_LEVEL = 0.85  # the cosine between a normal and the vertical


class Patches:
    def __init__(self, surface: Surface) -> None:
        tiles = self._tiles = list(surface.tiles.values())
        self._starts = np.cumsum([0, *(len(tile.counts) for tile in tiles)])
        self._start_of = dict(zip(tiles, self._starts.tolist(), strict=False))
        self.centres = np.concatenate([np.empty((0, 3)), *(t.patches.offsets.T + t.origin for t in tiles)])
        self.areas = np.concatenate([np.empty(0, int), *(t.counts for t in tiles)])  # in fused points
        self.colours = np.concatenate([np.empty((0, 3)), *(t.patches.lab.T for t in tiles)])
        self._normals = np.concatenate([np.empty((0, 3)), *(unit(t.patches.normals).T for t in tiles)])
        self._is_sensed = np.concatenate([np.empty(0, bool), *(t.patches.sureness > 0.5 for t in tiles)])
        self._first_points = np.concatenate(
            [np.empty(0, int), *(t.counts.cumsum() - t.counts for t in tiles)]
        )

    def __len__(self) -> int:
        return len(self.areas)

    def numbers(self, tiles: Sequence[Tile]) -> Array:
        """Return the numbers of these tiles' patches, in order."""
        parts = (self._start_of[tile] + np.arange(len(tile.counts)) for tile in tiles)
        return np.concatenate([np.empty(0, int), *parts])

    def matrix(self, rows: Sequence[Array]) -> sparse.csr_array:
        """Return a matrix that has, in each row, a 1 for each of the patches that `rows` gives."""
        columns = np.concatenate([np.empty(0, int), *rows])
        ends = np.cumsum([0, *map(len, rows)])
        return sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), (len(rows), len(self)))

    def weighted(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Return such a matrix with each patch's area in place of its 1."""
        areas = self.areas[matrix.indices].astype(np.float32)
        return sparse.csr_array((areas, matrix.indices, matrix.indptr), matrix.shape)

    def facing_up(self, numbers: Array) -> Array:
        """Return those of these patches that are level, and more than a guess."""
        return numbers[(self._normals[numbers, 2] > _LEVEL) & self._is_sensed[numbers]]

    def points(self, numbers: Array, most: int) -> Array:
        """Return (n, 3) world points, spread evenly over these patches."""
        if not len(numbers):
            return np.empty((0, 3))
        ends = self.areas[numbers].cumsum()
        count = min(most, ends[-1])
        picks = np.arange(count) * ends[-1] // count
        holders = np.searchsorted(ends, picks, side="right")
        patches = numbers[holders]
        rows = self._first_points[patches] + picks - (ends[holders] - self.areas[patches])
        tiles, points = np.searchsorted(self._starts, patches, side="right") - 1, np.empty((count, 3))
        for index in set(tiles.tolist()):
            tile = self._tiles[index]
            points[tiles == index] = tile.points[rows[tiles == index]] + tile.origin
        return points
