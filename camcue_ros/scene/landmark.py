"""An object in the room."""

from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.query import LandmarkUsed
from camcue_ros.views.view import View


@dataclass(frozen=True, eq=False)
class Sighting:
    """One detection in one view."""

    view: View
    box: Array  # (4,) left, top, right, bottom, as fractions of the image
    score: float
    points: Array  # (n, 3) world points on the object


@dataclass(frozen=True, eq=False)
class Landmark:
    """One instance, merged across views, as an upright box in the world frame."""

    name: str
    confidence: float  # that it is what its name says
    centre: Array  # (3,)
    size: Array  # (3,) along `yaw` (the longer side), across it, and up
    yaw: float
    front: Array  # (2,) the way it faces; its length, at most 1, is how sure that is
    points: Array  # (n, 3) on its surface
    sightings: tuple[Sighting, ...] = ()  # best first

    @property
    def axes(self) -> Array:
        """(2, 2) unit vectors along the box and across it."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def corners(self) -> Array:
        """(4, 2) of its footprint, in order."""
        signs = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
        return self.centre[:2] + (signs * self.size[:2] / 2) @ self.axes

    def nearest(self, places: Array) -> Array:
        """The point of its footprint that is nearest each of the (..., 2) places."""
        local = (places - self.centre[:2]) @ self.axes.T
        return self.centre[:2] + local.clip(-self.size[:2] / 2, self.size[:2] / 2) @ self.axes

    def distance(self, places: Array) -> Array:
        """Over the floor, from its footprint to each of the (..., 2) places."""
        return np.linalg.norm(places - self.nearest(places), axis=-1)

    def summary(self) -> LandmarkUsed:
        centre, size = tuple(self.centre.tolist()), tuple(self.size.tolist())
        return LandmarkUsed(self.name, self.confidence, centre, size, self.yaw)


@dataclass(frozen=True, eq=False)
class Referent:
    """A landmark that a phrase may mean."""

    landmark: Landmark
    weight: float  # that it fits the whole phrase, anchors included, from 0 to 1
