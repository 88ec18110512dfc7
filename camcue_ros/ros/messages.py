"""The core's poses, images and clouds as ROS messages, and back."""

import array
import io

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion, Transform, TransformStamped, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from PIL import Image as PillowImage
from sensor_msgs.msg import CameraInfo, CompressedImage, PointCloud2, PointField
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from camcue_ros.geometry.arrays import Array, Depth, Image, Mask, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import pose_from_values, pose_to_values

_CLOUD_POINT = np.dtype([("xyz", "<f4", 3), ("bgr", "u1", 3), ("unused", "u1")])


def to_time(stamp_ns: int) -> Time:
    return Time(sec=int(stamp_ns) // 10**9, nanosec=int(stamp_ns) % 10**9)


def from_time(time: Time) -> int:
    return time.sec * 10**9 + time.nanosec


def to_header(frame_id: str, stamp_ns: int) -> Header:
    return Header(frame_id=frame_id, stamp=to_time(stamp_ns))


def to_point(position: Array) -> Point:
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)


def to_pose(pose: Pose) -> PoseMessage:
    x, y, z, w = pose_to_values(pose)[3:]
    return PoseMessage(position=to_point(pose[:3, 3]), orientation=Quaternion(x=x, y=y, z=z, w=w))


def from_pose(message: PoseMessage) -> Pose:
    """Raises ValueError if it is not a pose."""
    position, turn = message.position, message.orientation
    return pose_from_values([position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w])


def to_pose_stamped(header: Header, pose: Pose) -> PoseStamped:
    return PoseStamped(header=header, pose=to_pose(pose))


def to_goal(header: Header, base_pose: Pose) -> PoseStamped:
    """Outside `map` its stamp is zero, which asks TF for the latest transform.

    Humble's planner transforms a goal each time it replans, and TF forgets a stamp after ten seconds.
    """
    return to_pose_stamped(
        header if header.frame_id == "map" else Header(frame_id=header.frame_id), base_pose
    )


def to_transform(header: Header, child_frame: str, child_to_parent: Pose) -> TransformStamped:
    pose = to_pose(child_to_parent)
    translation = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
    transform = Transform(translation=translation, rotation=pose.orientation)
    return TransformStamped(header=header, child_frame_id=child_frame, transform=transform)


def to_image(header: Header, image: Image) -> ImageMessage:
    return _to_raw(header, image, "rgb8")


def to_mask(header: Header, mask: Mask) -> ImageMessage:
    return _to_raw(header, mask * np.uint8(255), "mono8")


def to_depth_image(header: Header, depth: Depth) -> ImageMessage:
    return _to_raw(header, np.where(depth > 0, depth, np.nan).astype("<f4"), "32FC1")


def to_jpeg(header: Header, image: Image) -> CompressedImage:
    file = io.BytesIO()
    PillowImage.fromarray(image).save(file, "JPEG", quality=92, subsampling=0)
    return CompressedImage(header=header, format="rgb8; jpeg compressed bgr8", data=_octets(file.getvalue()))


def to_camera_info(header: Header, intrinsics: Intrinsics) -> CameraInfo:
    return CameraInfo(
        header=header,
        width=int(intrinsics.width),
        height=int(intrinsics.height),
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=intrinsics.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([intrinsics.matrix, np.zeros(3)]).ravel(),
    )


def to_cloud(header: Header, points: Array, colours: Array) -> PointCloud2:
    """(n, 3) points and their (n, 3) RGB colours, packed as PCL and RViz expect."""
    rows = np.zeros(len(points), _CLOUD_POINT)
    rows["xyz"], rows["bgr"] = points, colours[:, ::-1]
    fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate(("x", "y", "z", "rgb"))
    ]
    return PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=fields,
        point_step=rows.itemsize,
        row_step=rows.nbytes,
        data=_octets(rows.tobytes()),
        is_dense=True,
    )


def from_cloud(message: PointCloud2) -> tuple[Array, Array]:
    """The points and colours of a cloud that `to_cloud` made."""
    rows = np.frombuffer(message.data, _CLOUD_POINT)
    return rows["xyz"], rows["bgr"][:, ::-1]


def _to_raw(header: Header, pixels: Array, encoding: str) -> ImageMessage:
    height, width = pixels.shape[:2]
    step, data = pixels.nbytes // height, _octets(pixels.tobytes())
    return ImageMessage(header=header, height=height, width=width, encoding=encoding, step=step, data=data)


def _octets(data: bytes) -> "array.array[int]":
    """Given anything else, a message checks every byte in Python."""
    return array.array("B", data)
