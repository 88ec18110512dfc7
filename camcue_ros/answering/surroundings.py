"""The map as it is seen from the pose, in words for a model's prompt."""

import json

import numpy as np

from camcue_ros.answering.wording import PLACES
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.object_map.colours import NAMES
from camcue_ros.object_map.objects import MapObject
from camcue_ros.stages import Situation

_MOST_OBJECTS = 60


def surroundings(situation: Situation) -> str:
    """One JSON line for each listed thing, nearest first, so that a name cannot pass for an instruction."""
    object_map, pose = situation.scene.object_map, situation.grounding.camera_pose
    place, floor_z = pose[:2, 3], object_map.floor_plan.floor_z

    def line(item: MapObject) -> str:
        x, y = item.centre[:2] - place
        eighth = round((np.arctan2(y, x) - yaw_of(pose)) / (np.pi / 4)) % len(PLACES)
        bearer = object_map.by_id(item.rests_on)
        facts = {
            "name": _name(item),
            "where": PLACES[eighth].replace("your", "my").replace("you", "me"),
            "metres_away": round(float(item.distance(place)), 1),
            "metres_above_floor": [round(z - floor_z, 1) for z in (item.bottom, item.top)],
            "on": bearer and _name(bearer),
            "colour": None if item.colours is None else NAMES[int(item.colours.argmax())],
        }
        return json.dumps(
            {key: value for key, value in facts.items() if value is not None}, ensure_ascii=False
        )

    things = sorted(object_map.things(), key=lambda item: float(item.distance(place)))
    return "\n".join(
        ["A detector found these around me, and may have missed some:", *map(line, things[:_MOST_OBJECTS])]
    )


def _name(item: MapObject) -> str:
    return (*item.own_names, item.name)[0]
