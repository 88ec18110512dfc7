"""ROS messages built without ROS, and a small room to fill them with."""

import struct
from functools import cache

import cv2
import numpy as np
from rosbags.typesys import Stores, get_typestore

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, make_pose, pose_to_values, transform
from camcue_ros.memory.keyframe import PosedFrame

SECOND = 10**9
START = 100 * SECOND
CAMERA = Intrinsics.from_field_of_view(96, 72, np.radians(70))
MOUNT = camera_at((0.1, 0.0, 1.0), 0.0, -0.2)
_ROOM = np.array([[-3.0, -2.5, 0.0], [3.0, 2.5, 2.6]])


@cache
def typestore():
    return get_typestore(Stores.ROS2_HUMBLE)


def _make(kind, *fields):
    return typestore().types[kind.replace("/", "/msg/")](*fields)


def header(stamp_ns, frame):
    return _make("std_msgs/Header", _make("builtin_interfaces/Time", *divmod(stamp_ns, SECOND)), frame)


def raw(pixels, encoding, stamp_ns=START, frame="eye", padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"), order="C")
    rows = np.pad(rows.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=77)
    height = len(pixels) * 2 // 3 if encoding.startswith("nv") else len(pixels)
    layout = (height, pixels.shape[1], encoding, int(big_endian), rows.shape[1])
    return _make("sensor_msgs/Image", header(stamp_ns, frame), *layout, rows.ravel())


def compressed(pixels, format, stamp_ns=START, frame="eye", prefix=b""):
    """As image_transport does it; colour `pixels` are in OpenCV's order."""
    suffix, options = (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 97]) if "jp" in format else (".png", [])
    data = np.frombuffer(prefix + cv2.imencode(suffix, pixels, options)[1].tobytes(), np.uint8)
    return _make("sensor_msgs/CompressedImage", header(stamp_ns, frame), format, data)


def compressed_depth(depth, stamp_ns=START, frame="eye", farthest=10.0):
    """32FC1 as compressed_depth_image_transport quantises it."""
    a = 100.0 * 101.0
    b = 1 - a / farthest
    inverse = np.where(depth > 0, np.rint(a / np.maximum(depth, 0.2) + b), 0).astype(np.uint16)
    return compressed(inverse, "32FC1; compressedDepth png", stamp_ns, frame, struct.pack("<iff", 0, a, b))


def camera_info(camera=CAMERA, stamp_ns=START, frame="eye", model="plumb_bob", d=(0,) * 5, rectified=None):
    k, p = camera.matrix.ravel(), ((rectified or camera).matrix @ np.eye(3, 4)).ravel()
    roi = _make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    fields = (camera.height, camera.width, model, np.array(d, float), k, np.eye(3).ravel(), p, 0, 0, roi)
    return _make("sensor_msgs/CameraInfo", header(stamp_ns, frame), *fields)


def link(parent, child, pose, stamp_ns=0):
    values = pose_to_values(pose) if np.ndim(pose) == 2 else pose
    parts = _make("geometry_msgs/Vector3", *values[:3]), _make("geometry_msgs/Quaternion", *values[3:])
    motion = _make("geometry_msgs/Transform", *parts)
    return _make("geometry_msgs/TransformStamped", header(stamp_ns, parent), child, motion)


def tf(parent, child, pose, stamp_ns=0):
    return _make("tf2_msgs/TFMessage", [link(parent, child, pose, stamp_ns)])


def planar(x, y, yaw):
    c, s = np.cos(yaw), np.sin(yaw)
    return make_pose(np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]), (x, y, 0))


def look(camera_pose, rays=None):
    """The image and depth of an empty room with patterned walls, along (height, width, 3) rays with z 1."""
    rays = CAMERA.directions() if rays is None else rays
    directions = rays @ camera_pose[:3, :3].T + 1e-12
    depth = ((np.where(directions > 0, _ROOM[1], _ROOM[0]) - camera_pose[:3, 3]) / directions).min(-1)
    points = transform(camera_pose, rays * depth[..., None])
    waves = np.sin(points @ np.array([[3.0, 1.0, -2.0], [1.5, -3.0, 2.0], [2.0, 2.5, 3.0]]))
    return (np.array([150, 120, 90]) + 80 * waves).astype(np.uint8), depth.astype(np.float32)


def frame_at(camera_pose, stamp_ns=START, camera=CAMERA, **changes):
    image, depth = look(camera_pose, camera.directions())
    fields = {"image": image, "depth": depth, "intrinsics": camera, **changes}
    return PosedFrame(stamp_ns=stamp_ns, camera_pose=camera_pose, **fields)


def bayer(image, pattern):
    mosaic = np.empty(image.shape[:2], image.dtype)
    for index, colour in enumerate(pattern):
        row, column = divmod(index, 2)
        mosaic[row::2, column::2] = image[row::2, column::2, "rgb".index(colour)]
    return mosaic


def yuv(image, layout):
    """BT.601 with the studio range, in the byte order that `layout` names."""
    weights = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112.0], [112.0, -93.786, -18.214]])
    y, u, v = np.moveaxis(image / 255 @ weights.T + [16, 128, 128], -1, 0)
    height, width = y.shape
    if layout.startswith("nv"):
        u, v = (plane.reshape(height // 2, 2, width // 2, 2).mean((1, 3)) for plane in (u, v))
        chroma = np.stack([u, v] if layout == "nv12" else [v, u], -1).reshape(height // 2, width)
        return np.vstack([y, chroma]).round().astype(np.uint8)
    chroma = np.stack([plane.reshape(height, -1, 2).mean(-1) for plane in (u, v)], -1).reshape(height, width)
    return np.stack([chroma, y] if layout == "uyvy" else [y, chroma], -1).round().astype(np.uint8)


def distorted_rays(camera, model, d):
    """The ray of each pixel of a raw image, by inverting the lens model's formula step by step."""
    wanted = camera.directions()[..., :2].astype(np.float64)
    guess = wanted.copy()
    for _ in range(60):
        x, y = guess[..., :1], guess[..., 1:]
        r2 = x * x + y * y
        if model == "equidistant":
            angle = np.arctan(np.sqrt(r2))
            bent = guess / np.sqrt(r2) * angle * np.polyval([*d[::-1], 1], angle**2)
        else:
            k1, k2, p1, p2, k3, k4, k5, k6 = np.pad(d, (0, 8 - len(d)))
            radial = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
            skew = [2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y]
            bent = guess * radial + np.concatenate(skew, -1)
        guess += wanted - bent
    return np.dstack([guess, np.ones(guess.shape[:2])])
