"""A camera driver for the scripts beside this file: it loops over some frames at 30 Hz."""

import array
import random
import struct
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.ros import messages
from camcue_ros.ros.connection import Connection

RATE = 30
RAW_TOPICS = ("image", "depth")
COMPRESSED_TOPICS = ("image/compressed", "depth/compressedDepth")
_JPEG_QUALITY, _PNG_LEVEL = 95, 3


@dataclass(frozen=True)
class Shot:
    camera_pose: np.ndarray
    intrinsics: Intrinsics
    image: Image | CompressedImage
    depth: Image | CompressedImage


def raw_shot(frame: PosedFrame) -> Shot:
    height, width = frame.depth.shape
    data = array.array("B", _millimetres(frame).tobytes())
    depth = Image(height=height, width=width, encoding="16UC1", step=2 * width, data=data)
    image = messages.to_image(messages.to_header("", 0), frame.image)
    return Shot(frame.camera_pose, frame.intrinsics, image, depth)


def compressed_shot(frame: PosedFrame) -> Shot:
    """In the formats of image_transport's plugins."""
    jpeg = cv2.imencode(".jpg", frame.image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
    png = cv2.imencode(".png", _millimetres(frame), [cv2.IMWRITE_PNG_COMPRESSION, _PNG_LEVEL])[1]
    image = CompressedImage(format="rgb8; jpeg compressed bgr8", data=array.array("B", jpeg.tobytes()))
    data = array.array("B", struct.pack("<iff", 0, 0, 0) + png.tobytes())
    depth = CompressedImage(format="16UC1; compressedDepth png", data=data)
    return Shot(frame.camera_pose, frame.intrinsics, image, depth)


def publish(
    shots: Sequence[Shot], repeats: int, stop: threading.Event, sent: Counter, passer_by_chance: float = 0.0
) -> None:
    """As a driver does: on the clock, never waiting for the node. Each shot lasts `repeats` frames."""
    rng, kind = random.Random(0), type(shots[0].image)
    names = RAW_TOPICS if kind is Image else COMPRESSED_TOPICS
    with closing(Connection("simulated_camera", "/camcue")) as connection:
        kinds = {"/tf": TFMessage, "camera_info": CameraInfo, names[1]: kind, names[0]: kind}
        tf, info, depth, colour = (connection.node.create_publisher(k, name, 5) for name, k in kinds.items())
        connection.wait_until(lambda: colour.get_subscription_count() or stop.is_set(), 120)
        due = time.monotonic()
        for number in count():
            due = max(due + 1 / RATE, time.monotonic() - 1)
            if stop.wait(max(0, due - time.monotonic())):
                return
            shot = shots[number // repeats % len(shots)]
            if number % repeats == 0:
                image = _with_passer_by(shot.image) if rng.random() < passer_by_chance else shot.image
            stamp_ns = time.time_ns()
            image.header = shot.depth.header = header = messages.to_header("camera_optical_frame", stamp_ns)
            world = messages.to_header("map", stamp_ns)
            tf.publish(
                TFMessage(transforms=[messages.to_transform(world, header.frame_id, shot.camera_pose)])
            )
            info.publish(messages.to_camera_info(header, shot.intrinsics))
            depth.publish(shot.depth)
            colour.publish(image)
            sent["frames"] += 1


def _millimetres(frame: PosedFrame) -> np.ndarray:
    return np.rint(frame.depth * 1000).astype("<u2")


def _with_passer_by(image: Image) -> Image:
    pixels = np.array(image.data, np.uint8).reshape(image.height, image.width, 3)
    pixels[60:, 220:420] = (30, 40, 90)
    return messages.to_image(image.header, pixels)
