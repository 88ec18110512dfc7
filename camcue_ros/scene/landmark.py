"""An object in the room."""

from dataclasses import dataclass

from camcue_ros.geometry.arrays import Array
from camcue_ros.query import LandmarkUsed
from camcue_ros.scene.view import View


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

    def summary(self) -> LandmarkUsed:
        centre, size = tuple(self.centre.tolist()), tuple(self.size.tolist())
        return LandmarkUsed(self.name, self.confidence, centre, size, self.yaw)


@dataclass(frozen=True, eq=False)
class Referent:
    """A landmark that a phrase may mean."""

    landmark: Landmark
    weight: float  # that it fits the whole phrase, anchors included, from 0 to 1
