"""The poses that the solver weighs: places on the floor, by headings."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.device import Device, Values
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.objects import MapObject

HEADINGS = np.radians(np.arange(0, 360, 7.5)).astype(np.float32)
_THROUGH_WALL = 0.1
_MAX_PLACES = 20_000  # a larger floor is searched more coarsely


@dataclass(frozen=True, eq=False)
class PoseGrid:
    """A likelihood over it is (places, headings), or (places, 1) where the heading does not matter.

    Those are on `device`.
    """

    plan: FloorPlan
    places: Array  # (n, 2) in the world frame
    mask: Mask  # which cells of the raster they are
    spacing: float
    standing_room: Array  # (n,) from 0 to 1: how well someone could stand there
    in_room: Array  # (n,) the same for someone who may sit on or lean over the furniture
    outlook: Values  # (n, headings) metres to the edge of the room, up to 3
    device: Device

    @classmethod
    def over(cls, plan: FloorPlan, device: Device) -> "PoseGrid":
        # A little beyond what was seen, since people stand where robots do not look.
        near_room = ndimage.binary_dilation(plan.inside, iterations=3) & ~plan.wall | plan.inside
        stride = int(np.ceil(np.sqrt(near_room.sum() / _MAX_PLACES)))
        mask = near_room[::stride, ::stride]
        places = plan.centres()[::stride, ::stride][mask]
        cells = plan.cells(places)
        in_room = ndimage.gaussian_filter(plan.inside.astype(float), 0.12 / plan.resolution) ** 2
        clear = 1 - ndimage.gaussian_filter((plan.height > 0.3).astype(float), 0.08 / plan.resolution)
        spacing = plan.resolution * stride
        return cls(
            plan,
            places,
            mask,
            spacing,
            (in_room * clear)[cells] + 0.01,
            in_room[cells] + 0.01,
            device.put(_outlook(plan, places)),
            device,
        )

    def in_sight_of(self, landmark: MapObject) -> Array:
        """(n,) 1 where no wall stands between a place and the landmark, and little where one does."""
        targets = (landmark.nearest(self.places) + landmark.centre[:2]) / 2
        walled = ndimage.binary_dilation(self.plan.wall)
        blocked = np.zeros(len(self.places), bool)
        for wall in self.plan.walls:
            here, there = (self.places - wall.centre) @ wall.normal, (targets - wall.centre) @ wall.normal
            # A thing in a wall belongs to the side that it faces.
            there = np.where(np.abs(there) < 0.3, 0.05 * np.sign(landmark.front @ wall.normal + 0.3), there)
            crosses = np.flatnonzero((here * there < 0) & (np.abs(here) > 0.15))
            fraction = (here[crosses] / (here - there)[crosses])[:, None]
            crossing = self.places[crosses] + fraction * (targets - self.places)[crosses]
            blocked[crosses] |= walled[self.plan.cells(crossing)] & (wall.distance(crossing) < 0.05)
        return np.where(blocked, _THROUGH_WALL, 1.0).astype(np.float32)

    def blurred(self, values: Values, metres: float, turns: float) -> Values:
        """By a Gaussian across the floor, outside which lie zeros, and one over `turns` steps of heading."""

        def gaussian(size: int, sigma: float, mode: str) -> Values:
            return self.device.put(ndimage.gaussian_filter1d(np.eye(size), sigma, mode=mode))

        (rows, columns), cells = self.mask.shape, self.device.put(np.flatnonzero(self.mask))
        dense = self.device.zeros((rows * columns, len(HEADINGS)))
        dense[cells] = values @ gaussian(len(HEADINGS), turns, "wrap")
        dense = gaussian(rows, metres / self.spacing, "constant") @ dense.reshape(rows, -1)
        dense = gaussian(columns, metres / self.spacing, "constant") @ dense.reshape(rows, columns, -1)
        return dense.reshape(rows * columns, -1)[cells]


def _outlook(plan: FloorPlan, places: Array) -> Array:
    coarse = HEADINGS[::4]
    directions = np.stack([np.cos(coarse), np.sin(coarse)], 1)
    unblocked = np.ones((len(places), len(coarse)), bool)
    reach = np.zeros(unblocked.shape, np.float32)
    for distance in np.arange(0.2, 3.1, 0.2):
        unblocked &= plan.inside[plan.cells(places[:, None] + distance * directions)]
        reach += 0.2 * unblocked
    return ndimage.uniform_filter1d(np.roll(np.repeat(reach, 4, 1), -2, 1), 5, axis=1, mode="wrap")
