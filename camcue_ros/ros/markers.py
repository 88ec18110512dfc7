"""A result, and the object map, as RViz markers."""

import textwrap
from collections.abc import Iterable, Sequence

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import transform
from camcue_ros.object_map.objects import FLOOR, Kind, MapObject
from camcue_ros.query import Result
from camcue_ros.ros.messages import to_point
from camcue_ros.ros.replies import to_landmark
from camcue_ros.views.view import View

_ORANGE = ColorRGBA(r=1.0, g=0.45, b=0.1, a=1.0)
_FAINT_ORANGE = ColorRGBA(r=1.0, g=0.45, b=0.1, a=0.35)
_BLUE = ColorRGBA(r=0.25, g=0.55, b=1.0, a=1.0)
_GREY = ColorRGBA(r=0.7, g=0.7, b=0.7, a=0.6)
_FAINT_GREEN = ColorRGBA(r=0.2, g=0.8, b=0.4, a=0.2)
_FAINT_BLUE = ColorRGBA(r=0.25, g=0.55, b=1.0, a=0.1)
_FAINT_GREY = ColorRGBA(r=0.7, g=0.7, b=0.7, a=0.1)
_WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
_FRUSTUM_EDGES = [0, 1, 0, 2, 0, 3, 0, 4, 1, 2, 2, 3, 3, 4, 4, 1]
# A V that opens along the view. Hundreds of whole frusta would hide the room, and slow each reply.
_WEDGE = np.array([[-0.05, 0, 0.1], [0, 0, 0], [0, 0, 0], [0.05, 0, 0.1]])


def no_markers() -> MarkerArray:
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL)])


def to_markers(header: Header, result: Result, views: Sequence[View]) -> MarkerArray:
    """They replace the last result's. Each kind has a namespace, which RViz can hide."""
    assert result.view is not None  # a node answers from frames, never from a map file
    evidence, camera = result.evidence, result.view.intrinsics
    context = [view for view in views if view.keyframe.stamp_ns in evidence.context_stamps_ns]
    landmarks = [to_landmark(landmark) for landmark in evidence.landmarks]
    above_camera = result.camera_pose[:3, 3] + (0, 0, 1.1)
    groups = {
        "imagined camera": [_frustum(result.view.camera_pose, camera, 0.5, _ORANGE)],
        "alternatives": [_frustum(a.camera_pose, camera, 0.3, _FAINT_ORANGE) for a in evidence.alternatives],
        "context frames": [_frustum(view.camera_pose, view.intrinsics, 0.25, _BLUE) for view in context],
        "remembered frames": [_wedges(views)],
        "landmarks": [
            Marker(type=Marker.CUBE, pose=m.pose, scale=m.size, color=_FAINT_GREEN) for m in landmarks
        ],
        "landmark names": [
            _text(_wrapped(item.name), np.add(item.centre, (0, 0, item.size[2] / 2 + 0.25)), 0.2)
            for item in evidence.landmarks
        ],
        "answer": [_text(_caption(result), above_camera, 0.25)],
    }
    return MarkerArray(markers=[*no_markers().markers, *_labelled(header, groups)])


def to_object_markers(header: Header, objects: Sequence[MapObject]) -> MarkerArray:
    """A box for each object, in its kind's namespace, and a label with the id that edits need."""
    groups: dict[str, list[Marker]] = {}
    for item in (item for item in objects if item.name != FLOOR):
        box, colour = to_landmark(item.summary()), _FAINT_GREY if item.kind is Kind.WALL else _FAINT_BLUE
        cube = Marker(type=Marker.CUBE, pose=box.pose, scale=box.size, color=colour)
        label = _text(_wrapped(f"{item.id} {box.name}"), np.append(item.centre[:2], item.top + 0.05), 0.15)
        groups.setdefault(f"{item.kind.value}s", []).append(cube)
        if item.kind is not Kind.WALL:
            groups.setdefault("names", []).append(label)
    return MarkerArray(markers=[*no_markers().markers, *_labelled(header, groups)])


def _labelled(header: Header, groups: dict[str, list[Marker]]) -> Iterable[Marker]:
    for namespace, markers in groups.items():
        for index, marker in enumerate(markers):
            marker.header, marker.ns, marker.id = header, namespace, index
            yield marker


def _frustum(camera_pose: Pose, camera: Intrinsics, length: float, colour: ColorRGBA) -> Marker:
    left, right = (np.array([0, camera.width - 1]) - camera.cx) / camera.fx
    top, bottom = (np.array([0, camera.height - 1]) - camera.cy) / camera.fy
    corners = np.array([[0, 0, 0], [left, top, 1], [right, top, 1], [right, bottom, 1], [left, bottom, 1]])
    points = [to_point(point) for point in transform(camera_pose, corners[_FRUSTUM_EDGES] * length)]
    return Marker(type=Marker.LINE_LIST, points=points, scale=Vector3(x=length / 30), color=colour)


def _wedges(views: Sequence[View]) -> Marker:
    points = [to_point(point) for view in views for point in transform(view.camera_pose, _WEDGE)]
    return Marker(type=Marker.LINE_LIST, points=points, scale=Vector3(x=0.006), color=_GREY)


def _caption(result: Result) -> str:
    """What was asked, then the answer and its confidence."""
    asked = [_wrapped(text) for text in (result.query.viewpoint, result.query.question) if text.strip()]
    return "\n".join([*asked, f"{_wrapped(result.answer) or 'pose'} ({result.confidence:.0%})"])


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 40, max_lines=3)


def _text(text: str, position: Array, height: float) -> Marker:
    marker = Marker(type=Marker.TEXT_VIEW_FACING, text=text, color=_WHITE)
    marker.scale = Vector3(x=height / 3, z=height)  # x is the width of a space
    marker.pose.position = to_point(position)
    return marker
