"""What the page shows: a level of the room, and one of the questions asked so far."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import viser

from camcue_ros.backend.interface import Overview, Reply
from camcue_ros.geometry.arrays import Pose
from camcue_ros.object_map.objects import MapObject
from camcue_ros.page.panel import CHOOSE, Panel
from camcue_ros.page.room import Room, level_at, shortened
from camcue_ros.page.viewpoint import Viewpoint

_REMEMBERED = 50  # questions
_ENTRY_LENGTH = 80  # characters, in the list of earlier ones


@dataclass(frozen=True, eq=False)
class Exchange:
    """What was in the boxes, and what came of it."""

    viewpoint: str
    question: str = ""
    options: str = ""
    pose: Pose | None = None
    reply: Reply | None = None  # None for a refusal
    card: str = ""

    @property
    def asked(self) -> str:
        return " — ".join(filter(None, [self.viewpoint, self.question]))

    @property
    def is_in_words(self) -> bool:
        return self.pose is None or bool(self.question)


class Display:
    """Any thread may call it."""

    def __init__(self, server: viser.ViserServer, panel: Panel, on_move: Callable[[Pose], None]) -> None:
        self._server, self._panel, self._on_move = server, panel, on_move
        self._lock = threading.RLock()
        self.room: Room | None = None
        self.listed: dict[str, MapObject] = {}  # by their entries in the panel
        self._viewpoint: Viewpoint | None = None
        self._shown: Exchange | None = None
        self._earlier: dict[str, Exchange] = {}
        self._recorded = 0
        server.scene.configure_default_lights(cast_shadow=False)
        server.on_client_connect(self._keep_framed)

    @property
    def pose(self) -> Pose | None:
        """The frustum's."""
        shown = self._shown
        return None if shown is None else shown.reply.camera_pose if shown.reply else shown.pose

    def show_room(self, overview: Overview | None) -> None:
        with self._lock:
            before = self.room
            if overview is None:
                self._replace_room(None)
            elif before is None:
                self._replace_room(overview)
            elif not _looks_same(before.overview, overview):
                self._replace_room(overview, level_at(overview, before.origin + np.array([0, 0, 1])))

    def show_level(self, level: int) -> None:
        with self._lock:
            if self.room is not None and level != self.room.level:
                self._replace_room(self.room.overview, level)

    def show_robot(self, camera_pose: Pose | None) -> None:
        with self._lock:
            if self.room is not None:
                self.room.show_robot(camera_pose)

    def record(self, exchange: Exchange) -> None:
        with self._lock:
            if exchange.asked and exchange.is_in_words:
                self._recorded += 1
                newest = (f"{self._recorded}. {shortened(exchange.asked, _ENTRY_LENGTH)}", exchange)
                self._earlier = dict([newest, *self._earlier.items()][:_REMEMBERED])
            earlier = self._panel.earlier
            earlier.options = (CHOOSE, *self._earlier)
            earlier.value, earlier.visible = CHOOSE, bool(self._earlier)
            self._show(exchange)

    def reopen(self, entry: str) -> None:
        with self._lock:
            if exchange := self._earlier.get(entry):
                panel = self._panel
                panel.viewpoint.value, panel.question.value = exchange.viewpoint, exchange.question
                panel.options.value = exchange.options
                self._show(exchange)

    def _show(self, exchange: Exchange) -> None:
        self._shown, self._panel.reply.content = exchange, exchange.card
        if self.room is not None and exchange.reply is not None:
            self.show_level(level_at(self.room.overview, exchange.reply.camera_pose[:3, 3]))
        with self._server.atomic():
            self._replace_viewpoint()

    def _replace_room(self, overview: Overview | None, level: int = 0) -> None:
        before, panel = self.room, self._panel
        with self._server.atomic():
            if before is not None:
                before.remove()
            self.room = room = Room(self._server.scene, overview, level) if overview else None
            self._replace_viewpoint()
        by_name = sorted(room.objects if room else (), key=lambda item: item.summary().name.lower())
        self.listed = {f"{item.summary().name} ({item.id})": item for item in by_name}
        levels = len(overview.floors) if overview else 1
        panel.objects.options = (CHOOSE, *self.listed)
        panel.level.options = tuple(str(number + 1) for number in range(levels))
        panel.level.value, panel.level.visible = str(level + 1), levels > 1
        if before is None or before.level != level:
            for client in self._server.get_clients().values():
                self._frame_for(client)

    def _replace_viewpoint(self) -> None:
        if self._viewpoint is not None:
            self._viewpoint.remove()
        room, reply, self._viewpoint = self.room, self._shown and self._shown.reply, None
        if room and reply and room.holds(reply.camera_pose):
            self._viewpoint = Viewpoint(self._server.scene, room, reply, self._on_move)

    def _keep_framed(self, client: viser.ClientHandle) -> None:
        """The view's shape changes as the panel docks, and as a tablet is turned."""
        aspect = client.camera.aspect

        @client.camera.on_update
        def reframe(camera: viser.CameraHandle) -> None:
            nonlocal aspect
            if camera.aspect != aspect:
                aspect = camera.aspect
                self._frame_for(client)

        self._frame_for(client)

    def _frame_for(self, client: viser.ClientHandle) -> None:
        if room := self.room:
            room.frame_for(client)


def _looks_same(first: Overview, second: Overview) -> bool:
    def drawn(overview: Overview) -> list[object]:
        objects = [(item.id, item.name, item.own_names, item.summary()) for item in overview.objects]
        return [overview.floors, objects, overview.path.tolist()]

    return drawn(first) == drawn(second) and np.array_equal(first.points, second.points)
