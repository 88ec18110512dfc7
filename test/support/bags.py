"""One drive through one room, recorded as different robots would."""

from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support.messages import CAMERA, MOUNT, SECOND, START, camera_info, look, planar, raw, tf, typestore

COUNT = 12
PERIOD = SECOND // 5
ODOM = planar(0.4, -0.3, 0.5)  # in the map


def base_at(stamp_ns):
    """Linear in time, so that interpolation is exact."""
    seconds = (stamp_ns - START) / SECOND
    return planar(-1 + 0.6 * seconds, 0.2 * seconds, 0.7 * seconds)


def camera_pose_at(stamp_ns):
    return ODOM @ base_at(stamp_ns) @ MOUNT


def millimetres(depth):
    return np.rint(depth * 1000).astype(np.uint16)


@dataclass
class Robot:
    """The defaults are the clean dialect. Delays and offsets are in seconds."""

    image: object = lambda pose, stamp, frame: raw(look(pose)[0], "rgb8", stamp, frame)
    depth: object = lambda pose, stamp, frame: raw(millimetres(look(pose)[1]), "16UC1", stamp, frame)
    info: object = lambda stamp, frame: camera_info(CAMERA, stamp, frame)
    depth_info: object = None
    frame: str = "eye"
    links: tuple = (("base_link", "eye", MOUNT),)
    image_topic: str = "/camera/color/image_raw"
    depth_topic: str = "/camera/depth/image_raw"
    tf_topic: str = "/tf"
    tf_delay: float = 0.0
    tf_clock: float = 0.0
    depth_delay: float = 0.0
    depth_offset: float = 0.0
    odom_stamps: tuple = tuple(range(START - PERIOD, START + COUNT * PERIOD + 1, PERIOD))
    tf_stamps: tuple = tuple(range(START - PERIOD // 3, START + COUNT * PERIOD, PERIOD // 2))
    odom_ahead: float = 0.0
    extra: list = field(default_factory=list)

    def events(self):
        """(time of arrival, topic, message), in order."""
        events = [(START - SECOND, f"{self.tf_topic}_static", tf(*link)) for link in self.links]
        delay, clock = _ns(self.tf_delay), _ns(self.tf_clock)
        for stamp in self.odom_stamps:
            message = tf("map", "odom", ODOM, stamp + clock + _ns(self.odom_ahead))
            events.append((stamp + delay, self.tf_topic, message))
        for stamp in self.tf_stamps:
            events.append(
                (stamp + delay, self.tf_topic, tf("odom", "base_link", base_at(stamp), stamp + clock))
            )
        for stamp in range(START, START + COUNT * PERIOD, PERIOD):
            events.append((stamp + 1, self.image_topic, self.image(camera_pose_at(stamp), stamp, self.frame)))
            if self.info:
                events.append((stamp + 2, _info_topic(self.image_topic), self.info(stamp, self.frame)))
            taken = stamp + _ns(self.depth_offset)
            arrival = taken + _ns(self.depth_delay) + 3
            if self.depth:
                events.append(
                    (arrival, self.depth_topic, self.depth(camera_pose_at(taken), taken, self.frame))
                )
            if self.depth_info:
                events.append(
                    (arrival + 1, _info_topic(self.depth_topic), self.depth_info(taken, self.frame))
                )
        return sorted(events + self.extra, key=lambda event: event[0])


def write_bag(path, events, storage="mcap", compression=None):
    if storage == "ros1":
        writer, types = rosbag1.Writer(path), _ros1_types()
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        types = typestore()
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for arrival, topic, message in events:
            if isinstance(message, bytes):
                writer.write(connections[topic], arrival, message)
                continue
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            if storage == "ros1":
                writer.write(connections[topic], arrival, types.serialize_ros1(_to_ros1(message), kind))
            else:
                writer.write(connections[topic], arrival, types.serialize_cdr(message, kind))
    return path


def _ns(seconds):
    return round(seconds * SECOND)


def _info_topic(image_topic):
    return image_topic.split("/compressed")[0].rpartition("/")[0] + "/camera_info"


@cache
def _ros1_types():
    types = get_typestore(Stores.ROS1_NOETIC)
    types.register(
        get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
    )
    return types


def _to_ros1(value):
    if isinstance(value, list):
        return [_to_ros1(item) for item in value]
    if not is_dataclass(value):
        return value
    kind = _ros1_types().types[value.__msgtype__]
    names = [item.name for item in fields(kind) if item.name != "__msgtype__"]
    return kind(**{name: _to_ros1(getattr(value, name.lower(), 0)) for name in names})
