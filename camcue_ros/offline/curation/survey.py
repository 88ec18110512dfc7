"""A real scene as rooms of boxes, so that it is described and asked about as a simulated one is."""

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.language.schema import ROOM
from camcue_ros.object_map.colours import NAMES
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject
from camcue_ros.sim.layout import Area
from camcue_ros.sim.room import Room
from camcue_ros.sim.solids import Item, box, planar_pose
from camcue_ros.sim.surfaces import COLOURS, finish

_SURE = 0.7
_MOVERS = ("person", "dog", "cat", "robot")  # no landmark, since they may be elsewhere in the next frame
_IN_THE_WALL = 0.6  # metres outside a room's outline that still belong to it
_CLEAR_FRONT = 0.5
_CLEAR_COLOUR = 0.35  # by which a colour must lead the next


def survey(object_map: ObjectMap) -> list[Room]:
    """Each room with the objects that the detector is sure of, and the verifier too."""
    landmarks = [item for item in object_map.things() if item.confidence > _SURE and item.name not in _MOVERS]
    # "The black door" names one only if the colours of all the doors are known.
    colours = [_colour(landmark) for landmark in landmarks]
    vague = {landmark.name for landmark, colour in zip(landmarks, colours, strict=True) if colour is None}
    rooms = []
    for outline in object_map.find(ROOM):
        items = [
            _item(each, None if each.name in vague else colour)
            for each, colour in zip(landmarks, colours, strict=True)
            if outline.distance(each.centre[:2]) < _IN_THE_WALL
        ]
        pose = planar_pose(outline.centre[0], outline.centre[1], outline.yaw, outline.bottom)
        if items:
            rooms.append(
                Room(pose, (Area(ROOM, -outline.size[:2] / 2, outline.size[:2] / 2),), tuple(items), ())
            )
    return rooms


def room_at(rooms: list[Room], position: Array) -> Room:
    """The one that holds a (2,) world position, else the nearest."""
    return min(
        rooms,
        key=lambda room: (
            not any(room.within(area, position) for area in room.areas),
            np.linalg.norm(room.pose[:2, 3] - position),
        ),
    )


def _item(landmark: MapObject, colour: str | None) -> Item:
    yaws = landmark.yaw + np.arange(4) * np.pi / 2
    turns = int((np.column_stack([np.cos(yaws), np.sin(yaws)]) @ landmark.front).argmax())
    depth, width = np.maximum(np.roll(landmark.size[:2], turns), 0.05)
    solid = box((depth, width, max(landmark.size[2], 0.02)), (0, 0, 0), finish("grey"))
    item = Item(landmark.name, colour, [solid], bool(np.hypot(*landmark.front) > _CLEAR_FRONT))
    x, y, z = landmark.centre
    return item.at(x, y, yaws[turns], z - landmark.size[2] / 2)


def _colour(landmark: MapObject) -> str | None:
    if (shares := landmark.colours) is None:
        return None
    second, first = np.argsort(shares)[-2:]
    return (
        NAMES[first] if shares[first] - shares[second] > _CLEAR_COLOUR and NAMES[first] in COLOURS else None
    )
