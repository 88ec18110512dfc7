"""A reply in the 3D view: its frustum, which can be dragged, the alternatives, the goal and the landmarks."""

import math
from collections.abc import Callable

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from camcue_ros.backend.interface import Reply
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import camera_at, pitch_of, yaw_of
from camcue_ros.page.picking import Ray
from camcue_ros.page.room import Room, box_edges, wxyz_of
from camcue_ros.report.style import GOAL, LANDMARK, POSE

_FRUSTUM, _ALTERNATIVE, _HANDLES = 0.55, 0.35, 0.9  # metres
_PALE = (238, 150, 166)
_GOAL_ARROW = np.array([[0, 0, 0.1], [0.5, 0, 0.1]])
_ARC_BEHIND = 0.75 * math.pi  # viser's arc spans the first quadrant, where the frustum would cover it


class Viewpoint:
    def __init__(
        self, scene: viser.SceneApi, room: Room, reply: Reply, on_move: Callable[[Pose], None]
    ) -> None:
        """`on_move` hears the camera pose at the end of each drag."""
        self._scene, self._room, self._on_move = scene, room, on_move
        self._pitch, self._grip = pitch_of(reply.camera_pose), np.zeros(3)
        self._root = scene.add_frame("/reply", show_axes=False)
        self._draw_camera(reply.camera_pose)
        for number, other in enumerate(reply.evidence.alternatives):
            name = f"/reply/alternative-{number}"
            room.add_frustum(name, _ALTERNATIVE, 2, color=_PALE, **room.placed(other.camera_pose))
            scene.add_label(f"{name}/label", f"or here, {other.confidence:.0%}", font_screen_scale=0.7)
        if reply.nav_goal is not None:
            self._draw_goal(reply.nav_goal)
        edges = np.reshape(list(map(box_edges, reply.evidence.landmarks)), (-1, 2, 3)) - room.origin
        scene.add_line_segments("/reply/landmarks", edges, LANDMARK, thickness=3, thickness_units="screen")

    def remove(self) -> None:
        self._root.remove()

    def _draw_camera(self, pose: Pose) -> None:
        self._handles = self._scene.add_transform_controls(
            "/reply/camera",
            _HANDLES,
            active_axes=(True, True, False),
            disable_axes=True,
            disable_sliders=True,
            line_width=5,
            depth_test=False,
            wxyz=wxyz_of(Rotation.from_rotvec([0, 0, yaw_of(pose) + _ARC_BEHIND])),
            position=pose[:3, 3] - self._room.origin,
        )
        tilt = wxyz_of(Rotation.from_matrix(camera_at((0, 0, 0), -_ARC_BEHIND, self._pitch)[:3, :3]))
        frustum = self._room.add_frustum(
            "/reply/camera/frustum", _FRUSTUM, 3, color=POSE, variant="filled", wxyz=tilt
        )
        self._handles.on_update(self._on_turn)
        frustum.on_drag(self._on_drag)

    def _draw_goal(self, goal: Pose) -> None:
        self._scene.add_frame("/reply/goal", show_axes=False, **self._room.placed(goal))
        self._scene.add_arrows(
            "/reply/goal/arrow", _GOAL_ARROW[None], GOAL, shaft_radius=0.04, head_radius=0.11, head_length=0.2
        )
        self._scene.add_label("/reply/goal/label", "goal", font_screen_scale=0.7, anchor="top-center")

    # These are coroutines so that viser runs them in order.

    async def _on_turn(self, event: viser.TransformControlsEvent) -> None:
        if event.phase == "end":
            self._finish()

    async def _on_drag(self, event: viser.SceneNodeDragEvent) -> None:
        """The pointer moves in the screen's plane, and the frustum follows it at its own height."""
        eye: Array = event.client.camera.position
        toward = np.subtract(event.start_position if event.phase == "start" else event.end_position, eye)
        place = Ray(eye, toward / np.linalg.norm(toward)).at_height(self._handles.position[2])
        if place is not None:
            if event.phase == "start":
                self._grip = self._handles.position - place
            self._handles.position = place + self._grip
        if event.phase == "end":
            self._finish()

    def _finish(self) -> None:
        w, _, _, z = self._handles.wxyz
        yaw = 2 * math.atan2(z, w) - _ARC_BEHIND
        self._on_move(camera_at(self._handles.position + self._room.origin, yaw, self._pitch))
