"""The poses that the scorer weighs: places on the floor, by headings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.floor_plan import FloorPlan, main_direction


@dataclass(frozen=True)
class Sampling:
    """Lengths are in metres."""

    headings: int = 36  # a multiple of four, so that some follow each wall
    most_places: int = 20_000  # a larger floor is searched more coarsely
    margin: float = 0.3  # beyond what was seen, since people stand where robots do not look
    room_blur: float = 0.12
    furniture_blur: float = 0.1
    knee_height: float = 0.3  # anything lower can be stood among
    outside: float = 0.01  # how likely a place beyond the room is
    outlook: float = 3.0  # how far ahead the room is looked into
    outlook_step: float = 0.2


SAMPLING = Sampling()


@dataclass(frozen=True, eq=False)
class PoseGrid:
    plan: FloorPlan
    places: Array  # (n, 2) in the world frame
    yaws: Array  # (headings,) the first follows the walls
    squareness: float  # from 0 to 1: how well the walls keep to two directions
    cell_area: float
    in_room: Tensor  # (n,) from 0 to 1
    clear: Tensor  # (n,) from 0 to 1: how free of furniture

    @classmethod
    def over(cls, plan: FloorPlan, device: torch.device) -> "PoseGrid":
        widened = ndimage.binary_dilation(
            plan.inside, iterations=max(1, round(SAMPLING.margin / plan.resolution))
        )
        near_room = widened & ~plan.wall | plan.inside
        stride = int(np.ceil(np.sqrt(near_room.sum() / SAMPLING.most_places)))
        places = plan.centres()[::stride, ::stride][near_room[::stride, ::stride]]

        def blurred(mask: Array, metres: float) -> Tensor:
            values = ndimage.gaussian_filter(mask.astype(np.float32), metres / plan.resolution)
            return torch.as_tensor(values[plan.cells(places)], device=device)

        yaw, area = main_direction(plan.walls), sum(wall.area for wall in plan.walls)
        square = sum(wall.area * complex(*wall.normal) ** 4 for wall in plan.walls)
        return cls(
            plan,
            places,
            yaw + np.linspace(0, 2 * np.pi, SAMPLING.headings, endpoint=False),
            abs(square) / area if area else 0.0,
            (plan.resolution * stride) ** 2,
            blurred(plan.inside, SAMPLING.room_blur) ** 2 + SAMPLING.outside,
            1 - blurred(plan.height > SAMPLING.knee_height, SAMPLING.furniture_blur),
        )

    def tensor(self, values: Array | Sequence[Array] | Sequence[float]) -> Tensor:
        return torch.as_tensor(np.asarray(values, np.float32), device=self.in_room.device)

    def only(self, indices: Tensor) -> "PoseGrid":
        places = self.places[indices.cpu().numpy()]
        return replace(self, places=places, in_room=self.in_room[indices], clear=self.clear[indices])

    def at(self, place: Array) -> "PoseGrid":
        """Return the grid of one (2,) place, which is known to be where the viewer stands."""
        return replace(self, places=place[None], in_room=self.tensor([1.0]), clear=self.tensor([1.0]))

    @property
    def forward(self) -> Tensor:
        """(2, headings) unit vectors."""
        return self.tensor([np.cos(self.yaws), np.sin(self.yaws)])

    def outlook(self) -> Tensor:
        """(n, headings) metres to the edge of the room, or as far as is looked."""
        every = 3  # headings that share a ray
        directions = np.stack([np.cos(self.yaws[::every]), np.sin(self.yaws[::every])], 1)
        steps = np.arange(1, round(SAMPLING.outlook / SAMPLING.outlook_step) + 1) * SAMPLING.outlook_step
        rays = self.places[:, None] + steps[:, None, None, None] * directions
        reach = (
            np.logical_and.accumulate(self.plan.inside[self.plan.cells(rays)]).sum(0) * SAMPLING.outlook_step
        )
        return self.tensor(
            ndimage.uniform_filter1d(np.roll(np.repeat(reach, every, 1), -1, 1), every, mode="wrap")
        )
