"""A running node's object map, with the methods of `Pipeline.objects`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Vector3
from scipy.spatial.transform import Rotation

from camcue_ros.errors import InvalidQueryError
from camcue_ros.geometry.poses import make_pose
from camcue_ros.object_map.objects import MapObject
from camcue_ros.ros.messages import to_header, to_pose_stamped
from camcue_ros.ros.objects import from_object
from camcue_ros.srv import EditObject, Objects

_EDIT = EditObject.Request


class MapClient:
    """Positions are in the frame of the node's map, unless a `frame_id` is given.

    Each edit returns the object as it then is.
    """

    def __init__(self, call: Callable[[type, str, Any], Any], map_frame: Callable[[], str]) -> None:
        """`call` takes a service's type, its name and a request, and raises a refusal."""
        self._call, self._map_frame = call, map_frame

    def find(self, phrase: str = "") -> list[MapObject]:
        """What the phrase names, likeliest first, or else NotFoundError. With none, every listed entry."""
        return list(map(from_object, self._call(Objects, "objects", Objects.Request(phrase=phrase)).objects))

    def add(
        self,
        name: str,
        centre: Sequence[float],
        size: Sequence[float],
        yaw: float = 0.0,
        *,
        frame_id: str = "",
    ) -> MapObject:
        """An object that was missed, as an upright box."""
        x, y, z = _three("size", size)
        pose = _pose(frame_id or self._map_frame(), _three("centre", centre), yaw)
        return self._edit(action=_EDIT.ADD, name=name, pose=pose, size=Vector3(x=x, y=y, z=z))

    def rename(self, identity: int, name: str) -> MapObject:
        """Say what an object really is."""
        return self._edit(action=_EDIT.RENAME, id=int(identity), name=name)

    def remove(self, identity: int) -> MapObject:
        return self._edit(action=_EDIT.REMOVE, id=int(identity))

    def name(self, identity: int, name: str) -> MapObject:
        """Give an object a name of the user's own, such as "my work desk"."""
        return self._edit(action=_EDIT.NAME, id=int(identity), name=name)

    def name_place(
        self, name: str, position: Sequence[float], yaw: float = 0.0, *, frame_id: str = ""
    ) -> MapObject:
        """Name the floor under a position (x, y, z)."""
        pose = _pose(frame_id or self._map_frame(), _three("position", position), yaw)
        return self._edit(action=_EDIT.NAME, name=name, pose=pose)

    def undo(self) -> MapObject:
        """Take back the latest edit. Returns its object as it now is, or as it was if it had been added."""
        return self._edit(action=_EDIT.UNDO)

    def _edit(self, **fields: Any) -> MapObject:
        return from_object(self._call(EditObject, "edit_object", _EDIT(**fields)).object)


def _three(name: str, values: Sequence[float]) -> list[float]:
    if len(values) != 3 or not np.isfinite(values).all():
        raise InvalidQueryError(f"The {name} is not three finite numbers. Give x, y and z in metres.")
    return [float(value) for value in values]


def _pose(frame_id: str, position: list[float], yaw: float) -> PoseStamped:
    if not np.isfinite(yaw):
        raise InvalidQueryError("The yaw is not finite. Give it in radians.")
    pose = make_pose(Rotation.from_euler("z", yaw).as_matrix(), position)
    return to_pose_stamped(to_header(frame_id, 0), pose)
