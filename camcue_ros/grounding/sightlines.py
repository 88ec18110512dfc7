"""Where boxes lie from each place on the grid. Shapes are (boxes, places, ...)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from camcue_ros.geometry.arrays import Array
from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.object_map.kinds import is_door
from camcue_ros.object_map.objects import Kind, MapObject
from camcue_ros.object_map.sight import Horizon

_TINY = 1e-6
_THROUGH_WALL = 0.1  # what is left to a place that a wall parts from the thing


def unit(vectors: Tensor) -> Tensor:
    return vectors / (length(vectors)[..., None] + _TINY)


def length(vectors: Tensor) -> Tensor:
    return torch.hypot(vectors[..., 0], vectors[..., 1])


def dot(first: Tensor, second: Tensor) -> Tensor:
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]


def to_left(vectors: Tensor) -> Tensor:
    return torch.stack([-vectors[..., 1], vectors[..., 0]], -1)


def bell(offset: Tensor, width: float | Tensor) -> Tensor:
    """Like a Gaussian near its peak, with heavier tails (Student's t), as words and boxes are rough."""
    return (1 + (offset / width) ** 2 / 6) ** -3


class Sightlines:
    def __init__(self, boxes: Sequence[MapObject], grid: PoseGrid) -> None:
        self.boxes, self.grid = boxes, grid
        origin = grid.plan.origin  # float32 would not do far from the world's
        self.centre = grid.tensor([box.centre[:2] - origin for box in boxes])[:, None]
        self.half = grid.tensor([box.size[:2] / 2 for box in boxes])[:, None]
        self.axes = grid.tensor([box.axes for box in boxes])
        self.front = grid.tensor([box.front for box in boxes])[:, None]
        self.to_centre = self.centre - grid.tensor(grid.places - origin)
        self.local = -self.to_centre @ self.axes.transpose(1, 2)  # the place, along the box and across it
        self.to_nearest = (self.local.clamp(-self.half, self.half) - self.local) @ self.axes
        self.gap = length(self.to_nearest)

    def flags(self, values: Sequence[bool]) -> Tensor:
        """(boxes, 1)."""
        return self.grid.tensor(np.array(values))[:, None].bool()

    def half_width(self, direction: Tensor) -> Tensor:
        """How far each box reaches from its centre along a unit vector."""
        return dot((direction @ self.axes.transpose(1, 2)).abs(), self.half)

    @cached_property
    def extent(self) -> Tensor:
        """Half the angle that each subtends."""
        return torch.atan2(self.half_width(to_left(unit(self.to_centre))), length(self.to_centre))

    def in_sight(self) -> Tensor:
        """1 where no wall stands between a place and a thing, and little where one does."""
        seen = np.ones(self.gap.shape, np.float32)
        for row, box in zip(seen, self.boxes, strict=True):
            if box.kind is Kind.THING:
                horizons = [Horizon(self.grid.plan, *face) for face in _faces(box)]
                row[~np.any([each.reaches(self.grid.places) for each in horizons], 0)] = _THROUGH_WALL
        return self.grid.tensor(seen)


def _faces(box: MapObject) -> list[tuple[Array, Array]]:
    """Return places on a thing, each with its way out of a wall. A door shows on both sides.

    A deep thing's middle may lie behind a wall from which its front stands out.
    """
    centre = box.centre[:2]
    if is_door(box.name):
        return [(centre + way * box.size[1] / 2, way) for way in (box.axes[1], -box.axes[1])]
    return [(centre, box.front), (box.nearest(centre + box.front * box.size[0]), box.front)]
