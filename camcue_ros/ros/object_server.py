"""The services that list the object map and correct it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from camcue_ros.errors import InvalidQueryError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.object_map.objects import MapObject
from camcue_ros.ros.dispatcher import Dispatcher
from camcue_ros.ros.objects import NO_ID, to_object
from camcue_ros.ros.qos import BURST
from camcue_ros.srv import EditObject, Objects

if TYPE_CHECKING:
    from camcue_ros.map_editor import MapEditor

_EDIT = EditObject.Request
_NEEDS = {
    _EDIT.ADD: "a name, a pose and a size, and no id",
    _EDIT.RENAME: "an id and a name, and no pose",
    _EDIT.REMOVE: "an id, and no pose",
    _EDIT.NAME: "a name, and either an object's id or a place's pose",
    _EDIT.UNDO: "no id and no pose",
}


class ObjectServer:
    """`~/objects` and `~/edit_object`. They take their turn with the queries."""

    def __init__(self, node: Node, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        options: dict[str, Any] = {"qos_profile": BURST, "callback_group": ReentrantCallbackGroup()}
        node.create_service(Objects, "~/objects", self._on_objects, **options)
        node.create_service(EditObject, "~/edit_object", self._on_edit, **options)

    async def _on_objects(self, request: Any, _: Any) -> Any:
        try:
            session = self._dispatcher.session(active=True)
            header, found = await self._dispatcher.run(
                lambda: session.with_map(lambda editor: editor.find(request.phrase))
            )
            return Objects.Response(header=header, objects=list(map(to_object, found)))
        except Exception as error:
            return Objects.Response(**self._dispatcher.refusal(error))

    async def _on_edit(self, request: Any, _: Any) -> Any:
        try:
            session = self._dispatcher.session(active=True)
            edit = _edit(request, session.in_world(request.pose))
            header, item = await self._dispatcher.run(lambda: session.with_map(edit))
            return EditObject.Response(header=header, object=to_object(item))
        except Exception as error:
            return EditObject.Response(**self._dispatcher.refusal(error))


def _edit(request: Any, pose: Pose | None) -> Callable[["MapEditor"], MapObject]:
    """What the request asks for. Raises InvalidQueryError if its fields do not say."""
    action, name, size = request.action.strip().lower(), request.name, request.size
    if action not in _NEEDS:
        raise InvalidQueryError(f"{action[:40]!r} is not an action. Give one of: {', '.join(_NEEDS)}.")
    if action == _EDIT.UNDO and request.id == NO_ID and pose is None:
        return lambda editor: editor.undo()
    if request.id != NO_ID and pose is None:
        if action == _EDIT.REMOVE:
            return lambda editor: editor.remove(request.id)
        if action == _EDIT.RENAME:
            return lambda editor: editor.rename(request.id, name)
        if action == _EDIT.NAME:
            return lambda editor: editor.name(request.id, name)
    elif request.id == NO_ID and pose is not None:

        def placed(editor: "MapEditor") -> tuple[list[float], float]:
            upright = editor.upright(pose)
            return upright[:3, 3].tolist(), math.atan2(upright[1, 0], upright[0, 0])

        if action == _EDIT.ADD:
            return lambda editor: editor.add(
                name, placed(editor)[0], (size.x, size.y, size.z), placed(editor)[1]
            )
        if action == _EDIT.NAME:
            return lambda editor: editor.name_place(name, *placed(editor))
    raise InvalidQueryError(f"The fields do not fit the action {action!r}. Give {_NEEDS[action]}.")
