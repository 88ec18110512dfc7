"""A body that is stretched out on a bed, in a bath or on a sofa lies along it, and looks toward its feet."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from camcue_ros.grounding.sightlines import Sightlines
from camcue_ros.language.schema import Constraint, Description, Posture, Relation
from camcue_ros.object_map.from_boxes import openness_votes
from camcue_ros.object_map.names import ends_in
from camcue_ros.object_map.objects import MapObject


@dataclass(frozen=True)
class Lying:
    shortest: float = 1.2  # metres: nobody stretches out on less
    sitting_up: float = 0.3  # of those who sit on a bed, the share whose legs are on it too
    # Log odds for each side being where the feet are, beside those for open floor beyond it.
    per_log_aspect: float = 10.0
    at_front: float = 2.0
    middle_width: float = 0.15  # metres about the middle, beyond which only the legs are


LYING = Lying()


def share_lying(constraint: Constraint, description: Description, thing: MapObject) -> float:
    """Return the share of those who say this of the thing that face along it, as if stretched out."""
    is_long = thing.is_solid and thing.size[0] >= LYING.shortest
    is_on_the_whole = constraint.relation is Relation.ON and constraint.thing.part is None
    if not (is_long and is_on_the_whole) or description.body is not None:
        return 0.0
    if description.posture is Posture.LYING or ends_in(thing.name, ["bathtub", "tub", "bath"]):
        return 1.0
    return LYING.sitting_up if description.posture is Posture.SEATED and ends_in(thing.name, ["bed"]) else 0.0


def toward_feet(boxes: Sightlines) -> tuple[Tensor, Tensor]:
    """Return (boxes, 4, 2) directions, and (boxes, 4, places) how well each fits, with the eyes there."""
    directions, chances = [], []
    for box in boxes.boxes:
        sides, votes = openness_votes(box.centre, box.size, box.yaw, boxes.grid.plan)
        votes += LYING.per_log_aspect * np.log(box.size[0] / box.size[1]) * np.array([1, 0, 1, 0])
        directions.append(sides)
        chances.append(softmax(votes + LYING.at_front * sides @ box.front))
    feet = boxes.grid.tensor(directions)
    behind_middle = feet @ boxes.to_centre.transpose(1, 2)
    has_eyes = torch.sigmoid(behind_middle / LYING.middle_width + 1)  # so that the middle itself fits well
    return feet, boxes.grid.tensor(chances)[..., None] * has_eyes
