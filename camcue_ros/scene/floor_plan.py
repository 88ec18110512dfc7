"""The room from above."""

from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Grids indexed [row, column], with columns along the world's x and rows along its y."""

    origin: Array  # (2,) world position of the centre of cell [0, 0]
    resolution: float
    floor_z: float
    inside: Mask  # within the room, as far as it was seen
    free: Mask  # inside, with nothing standing there
    wall: Mask
    height: Array  # of whatever stands in each cell, above the floor

    def centres(self) -> Array:
        """(rows, columns, 2) world position of every cell."""
        rows, columns = np.indices(self.inside.shape)
        return self.origin + self.resolution * np.stack([columns, rows], -1)
