"""What perception holds on to about an object, pixels and all, before it enters the map."""

from dataclasses import dataclass

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.objects import MapObject
from camcue_ros.views.view import View


@dataclass(frozen=True, eq=False)
class Detection:
    """One box in one view."""

    view: View
    box: Array  # (4,) left, top, right, bottom, as fractions of the image
    score: float
    points: Array  # (n, 3) world points on the object


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That some detections are of one object, with one name."""

    item: MapObject
    detections: tuple[Detection, ...]  # best first
