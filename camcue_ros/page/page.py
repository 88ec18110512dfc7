"""What the page does: it follows the backend, and passes on questions, clicks and edits."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import viser

from camcue_ros.backend.interface import Backend, Status
from camcue_ros.backend.overview import MAX_FRAMES
from camcue_ros.backend.thread import Activity, BackendThread, explain
from camcue_ros.errors import CamCueError, InvalidQueryError
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import camera_at, pitch_of, yaw_of
from camcue_ros.object_map.objects import MapObject
from camcue_ros.page import cards
from camcue_ros.page.display import Display, Exchange
from camcue_ros.page.object_dialog import Edit, ObjectDialog
from camcue_ros.page.panel import CHILD, CHOOSE, SEATED, STANDING, Panel
from camcue_ros.page.picking import Ray, floor_under, object_under
from camcue_ros.page.room import Room
from camcue_ros.query import Query

AT_FRUSTUM = "(at the frustum)"  # in the viewpoint's box, it stands for the pose that was clicked or dragged
_CHILD_HEIGHT = 1.1  # metres to the eyes, as for "a child" in a viewpoint
_LOOKING_DOWN = math.radians(-10)  # from a click, so that the furniture is in view
_POLL_SECONDS = 1.0
_REST = 5  # times as long as an overview took, before the next: a node has frames to index


class Page:
    """Every browser shows the same page. Call `tick` several times a second."""

    def __init__(self, server: viser.ViserServer, backend: BackendThread, title: str) -> None:
        self._backend, self._panel = backend, Panel(server.gui, title)
        self.display = Display(server, self._panel, self._look_from)
        self._status: Status | None = None
        self._problems: dict[str, str] = {}  # by the work that met them
        self._saved = ""
        self._numbers, self._newest = itertools.count(), 0
        self._request: Future[None] | None = None  # the user's latest
        self._revision: str | None = None  # of the overview that is drawn
        self._poll_at = self._redraw_at = 0.0

        self._panel.form.on_submit(self._on_ask)
        self._panel.earlier.on_update(_by_user(lambda _, entry: self.display.reopen(entry)))
        self._panel.level.on_update(_by_user(lambda _, number: self.display.show_level(int(number) - 1)))
        self._panel.height.on_update(_by_user(self._on_height))
        self._panel.objects.on_update(_by_user(self._on_object))
        self._panel.undo.on_click(lambda _: self._submit(self._undo))
        server.scene.on_click()(self._on_click)
        self._following = backend.submit(self._prepare)

    def tick(self) -> None:
        if self._following.done() and time.monotonic() >= self._poll_at:
            self._following = self._backend.submit(self._follow)
        problems = [*self._problems.values(), *(self._status.problems if self._status else ())]
        self._panel.show_status(self._activity(), self._summary(), list(dict.fromkeys(problems)))

    def _activity(self) -> Activity | None:
        status = self._status
        if activity := self._backend.activity:
            return activity
        if self._request and not self._request.done():
            return Activity("Working")
        if self._problems:
            return None
        if status is None or self.display.room is None:
            return Activity("Opening")
        is_indexing = status.indexed < status.keyframes
        return Activity("Indexing keyframes", status.indexed, status.keyframes) if is_indexing else None

    def _summary(self) -> str:
        status, room = self._status, self.display.room
        if status is None or room is None:
            return ""
        source = f"{status.keyframes} keyframes" if status.keyframes else "a map with no frames"
        return f"{len(room.objects)} objects, from {source}. {self._saved}"

    # On the backend's thread.

    @contextmanager
    def _reporting(self, work: str) -> Iterator[None]:
        """A failure stays on the page until the same work succeeds."""
        try:
            yield
        except Exception as error:
            self._problems = self._problems | {work: explain(error)}
            if not isinstance(error, CamCueError):
                raise
        else:
            self._problems = {name: text for name, text in self._problems.items() if name != work}

    def _prepare(self, backend: Backend) -> None:
        self._follow(backend)  # the room can be looked at while its objects are being found
        with self._reporting("prepare"):
            backend.prepare(self._backend.progress)
        self._follow(backend, at_once=True)

    def _follow(self, backend: Backend, at_once: bool = False) -> None:
        with self._reporting("follow"):
            self._status = status = backend.status()
            if not status.can_answer:
                self.display.show_room(None)
            start = time.monotonic()
            is_due = status.revision != self._revision and start >= self._redraw_at
            if at_once or is_due or self.display.room is None:
                self.display.show_room(backend.overview(self._backend.progress))
                self._revision = status.revision
                self._redraw_at = time.monotonic() + _REST * max(time.monotonic() - start, _POLL_SECONDS)
            self.display.show_robot(status.robot_camera_pose)
        self._poll_at = time.monotonic() + _POLL_SECONDS

    def _answer(self, backend: Backend, number: int, exchange: Exchange) -> None:
        if number < self._newest and not exchange.is_in_words:
            return  # the frustum has been moved again
        try:
            reply = backend.ask(_query(exchange))
            stamps = reply.evidence.context_stamps_ns[:MAX_FRAMES]
            card = cards.reply(exchange.asked, reply, backend.frames(stamps) if stamps else [])
            self.display.record(replace(exchange, reply=reply, card=card))
        except Exception as error:
            self.display.record(replace(exchange, card=cards.refusal(exchange.asked, error)))
            if not isinstance(error, CamCueError):
                raise
        if exchange.is_in_words:
            self._follow(backend, at_once=True)  # they may have found new objects

    def _edit(self, backend: Backend, edit: Edit, on_outcome: Callable[[str], None]) -> None:
        try:
            edit(backend.objects)
        except CamCueError as error:
            on_outcome(str(error))
            return
        on_outcome("")
        self._saved = backend.keep_edits()
        self._follow(backend, at_once=True)

    def _undo(self, backend: Backend) -> None:
        try:
            self._saved = f"The last edit to {backend.objects.undo().summary().name!r} is undone."
        except CamCueError as error:
            self._saved = str(error)
        self._follow(backend, at_once=True)

    def _open(self, backend: Backend, client: viser.ClientHandle, item: MapObject) -> None:
        def apply(edit: Edit, on_outcome: Callable[[str], None]) -> None:
            self._submit(lambda backend: self._edit(backend, edit, on_outcome))

        with self._reporting("open"):
            ObjectDialog(client.gui, item, backend.best_frame(item.id), apply)

    # On viser's threads.

    def _submit(self, work: Callable[[Backend], None]) -> None:
        self._request = self._backend.submit(work)

    def _ask(self, exchange: Exchange) -> None:
        self._newest = number = next(self._numbers)
        self._submit(lambda backend: self._answer(backend, number, exchange))

    def _look_from(self, pose: Pose) -> None:
        self._panel.viewpoint.value = AT_FRUSTUM
        self._ask(Exchange(AT_FRUSTUM, pose=pose))

    def _look_over(self, room: Room, place: Array, yaw: float, pitch: float) -> None:
        known = room.overview
        heights = {STANDING: known.standing_height, SEATED: known.seated_height, CHILD: _CHILD_HEIGHT}
        self._look_from(
            camera_at([*place[:2], room.origin[2] + heights[self._panel.height.value]], yaw, pitch)
        )

    def _on_ask(self, _: object) -> None:
        panel = self._panel
        viewpoint = panel.viewpoint.value.strip()
        pose = self.display.pose if viewpoint == AT_FRUSTUM else None
        self._ask(Exchange(viewpoint, panel.question.value.strip(), panel.options.value, pose))

    def _on_height(self, *_: object) -> None:
        room, pose = self.display.room, self.display.pose
        if room is not None and pose is not None and room.holds(pose):
            self._look_over(room, pose[:3, 3], yaw_of(pose), pitch_of(pose))

    def _on_object(self, client: viser.ClientHandle, entry: str) -> None:
        self._panel.objects.value = CHOOSE
        if item := self.display.listed.get(entry):
            self._submit(lambda backend: self._open(backend, client, item))

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        if (room := self.display.room) is None:
            return
        ray = Ray(room.origin + event.ray_origin, np.array(event.ray_direction))
        if item := object_under(ray, room.objects, room.origin[2]):
            self._submit(lambda backend: self._open(backend, event.client, item))
        elif (place := floor_under(ray, room.floor)) is not None:
            x, y, _ = room.origin - place
            self._look_over(room, place, math.atan2(y, x), _LOOKING_DOWN)


def _query(exchange: Exchange) -> Query:
    if exchange.viewpoint == AT_FRUSTUM and exchange.pose is None:
        raise InvalidQueryError("There is no frustum. Click the floor, or say where in words.")
    options = tuple(filter(None, map(str.strip, exchange.options.split("/"))))
    return Query(
        exchange.viewpoint if exchange.pose is None else "", exchange.question, options, exchange.pose
    )


def _by_user(handle: Callable[[viser.ClientHandle, str], None]) -> Callable[[viser.GuiEvent], None]:
    """viser also reports the changes that the page makes itself."""

    def on_update(event: viser.GuiEvent) -> None:
        if event.client is not None:
            handle(event.client, event.target.value)

    return on_update
