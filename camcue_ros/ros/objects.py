"""Entries of the object map as messages, and back."""

from typing import Any

import numpy as np
from std_msgs.msg import ColorRGBA

import camcue_ros.msg as msg
from camcue_ros.object_map.objects import Kind, MapObject
from camcue_ros.ros.messages import from_time, to_time
from camcue_ros.ros.replies import from_landmark, to_landmark

NO_ID = -1


def to_object(item: MapObject) -> Any:
    box = to_landmark(item.summary())
    red, green, blue = (channel / 255 for channel in item.rgb or (0, 0, 0))
    return msg.MapObject(
        id=int(item.id),
        kind=item.kind.value,
        name=item.name,
        other_names=sorted(item.other_names, key=lambda name: -item.other_names[name]),
        own_names=list(item.own_names),
        confidence=box.confidence,
        pose=box.pose,
        size=box.size,
        colour=ColorRGBA(r=red, g=green, b=blue, a=float(item.rgb is not None)),
        rests_on=NO_ID if item.rests_on is None else int(item.rests_on),
        first_seen=to_time(item.first_seen_ns or 0),
        last_seen=to_time(item.last_seen_ns or 0),
    )


def from_object(message: Any) -> MapObject:
    """Without its front and its other names: the message does not say how sure they are."""
    box, colour = from_landmark(message), message.colour
    red, green, blue = (round(255 * channel) for channel in (colour.r, colour.g, colour.b))
    first, last = from_time(message.first_seen), from_time(message.last_seen)
    return MapObject(
        name=message.name,
        confidence=message.confidence,
        centre=np.array(box.centre),
        size=np.array(box.size),
        yaw=box.yaw,
        front=np.zeros(2),
        kind=Kind(message.kind),
        id=message.id,
        own_names=tuple(message.own_names),
        rgb=(red, green, blue) if colour.a else None,
        rests_on=None if message.rests_on == NO_ID else message.rests_on,
        first_seen_ns=first if last else None,
        last_seen_ns=last or None,
    )
