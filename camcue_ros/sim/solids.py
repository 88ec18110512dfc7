"""The shapes that rooms are built from, and the objects that they make."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import make_pose, transform
from camcue_ros.sim.surfaces import Surface

Triple = tuple[float, float, float]
UNIT_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def planar_pose(x: float = 0, y: float = 0, yaw: float = 0, z: float = 0) -> Pose:
    cos, sin = np.cos(yaw), np.sin(yaw)
    return make_pose(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), (x, y, z))


@dataclass(frozen=True, eq=False)
class Solid:
    shape: Literal["box", "cone", "ball"]
    pose: Pose  # of its centre, in its item's frame
    half: Array  # (3,) half of its extent
    surface: Surface
    rounding: float = 0.0  # radius of a box's edges
    radii: tuple[float, float] = (1.0, 1.0)  # of a cone's bottom and top, as fractions of the wider

    def turned(self, yaw: float = 0.0, lean: float = 0.0) -> "Solid":
        """About its own centre; a positive `lean` tips its top forward."""
        rotation = Rotation.from_euler("ZY", [yaw, lean]).as_matrix()
        return replace(self, pose=self.pose @ make_pose(rotation, (0, 0, 0)))

    def corners(self) -> Array:
        return transform(self.pose, UNIT_CORNERS * self.half)


def box(size: Triple, base: Triple, surface: Surface, rounding: float = 0.0) -> Solid:
    """`base` is the centre of its underside, here and for the other shapes."""
    half = np.array(size) / 2
    pose = planar_pose(base[0], base[1], z=base[2] + half[2])
    return Solid("box", pose, half, surface, min(rounding, half.min()))


def cone(bottom: float, top: float, height: float, base: Triple, surface: Surface) -> Solid:
    """Upright and cut off, with these radii."""
    radius = max(bottom, top)
    bounds = box((2 * radius, 2 * radius, height), base, surface)
    return replace(bounds, shape="cone", radii=(bottom / radius, top / radius))


def cylinder(radius: float, height: float, base: Triple, surface: Surface) -> Solid:
    return cone(radius, radius, height, base, surface)


def ball(size: Triple, base: Triple, surface: Surface) -> Solid:
    return replace(box(size, base, surface), shape="ball")


@dataclass(frozen=True, eq=False)
class Item:
    """An object with its truth. In its own frame x is its front and z is up."""

    name: str
    colour: str | None  # None where no one colour describes it
    solids: list[Solid]
    has_front: bool = True
    pose: Pose = field(default_factory=planar_pose)  # item-to-world

    def at(self, x: float = 0, y: float = 0, yaw: float = 0, z: float = 0) -> "Item":
        return replace(self, pose=planar_pose(x, y, yaw, z))

    def carried(self, motion: Pose) -> "Item":
        return replace(self, pose=motion @ self.pose)

    @cached_property
    def _bounds(self) -> Array:
        corners = np.concatenate([solid.corners() for solid in self.solids])
        return np.stack([corners.min(0), corners.max(0)])

    @cached_property
    def centre(self) -> Array:
        """(3,) of its upright box, in the world."""
        return transform(self.pose, self._bounds.mean(0))

    @cached_property
    def size(self) -> Array:
        """(3,) along `yaw`, across it, and up."""
        return self._bounds[1] - self._bounds[0]

    @property
    def yaw(self) -> float:
        return float(np.arctan2(self.pose[1, 0], self.pose[0, 0]))

    @property
    def front(self) -> Array:
        """(2,) the way it faces; zero for a thing with no front."""
        return self.pose[:2, 0] * self.has_front

    def corners(self) -> Array:
        """(8, 3) of its box, in the world."""
        return transform(self.pose, self._bounds.mean(0) + UNIT_CORNERS * self.size / 2)

    def gap(self, places: Array) -> Array:
        """Distance over the floor from (..., 2) world positions to its footprint; 0 within it."""
        local = (places - self.centre[:2]) @ self.pose[:2, :2]
        return np.linalg.norm(np.maximum(np.abs(local) - self.size[:2] / 2, 0), axis=-1)
