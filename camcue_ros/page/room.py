"""One level of the remembered place in 3D, seen from above with its ceiling off."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from camcue_ros.backend.interface import Overview
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.object_map.floor_plan import STOREY
from camcue_ros.object_map.objects import FLOOR, Kind, MapObject
from camcue_ros.page.picking import beyond, is_over, label_position, labelled
from camcue_ros.query import LandmarkUsed
from camcue_ros.report.style import MUTED, PANEL, RULE, UNSURE


@dataclass(frozen=True)
class Look:
    """Chosen by eye, in a laptop's and a tablet's window. Lengths are in metres."""

    point_size: float = 0.06  # the cloud's spacing
    ceiling_cut: float = 2.0  # higher points would hide the room
    below_floor: float = 0.3  # estimated depth scatters this far
    beside_floor: float = 0.5  # walls and windows stand this far out
    wall_stub: float = 0.4  # the height at which a map file's walls are drawn
    elevation: float = math.radians(58)
    field_of_view: float = math.radians(40)
    label_length: int = 32  # characters


LOOK = Look()
_SQUARE = ((0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5))
_CUBE = np.array([[x, y, z] for z in (-0.5, 0.5) for x, y in _SQUARE])
_EDGES = [pair for i in range(4) for pair in ((i, (i + 1) % 4), (i + 4, (i + 1) % 4 + 4), (i, i + 4))]
_SIDES = [(i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4) for i in range(4)]
_FACES = np.array([face for a, b, c, d in [*_SIDES, (4, 5, 6, 7)] for face in ((a, b, c), (a, c, d))])


class Room:
    """Everything is drawn about the middle of the floor, as WebGL's numbers are too short for a UTM frame."""

    def __init__(self, scene: viser.SceneApi, overview: Overview, level: int) -> None:
        self._scene, self.overview, self.level = scene, overview, level
        self.floor = overview.floors[level]
        self.origin = np.array(self.floor.centre)
        here = [item for item in overview.objects if level_at(overview, item.centre) == level]
        self.objects = [item for item in here if item.own_names or not _is_structure(item)]
        self._root = scene.add_frame("/room", show_axes=False)
        self._robot = self.add_frustum("/room/robot", 0.2, 2, color=UNSURE, visible=False)
        self._draw_floor()
        if len(overview.points):
            self._draw_cloud()
        else:
            self._draw_solids([item for item in here if item.kind in (Kind.THING, Kind.WALL)])
        self._draw_path()
        self._draw_objects()

    def remove(self) -> None:
        self._root.remove()

    def holds(self, pose: Pose) -> bool:
        return level_at(self.overview, pose[:3, 3]) == self.level

    def placed(self, pose: Pose) -> dict[str, Any]:
        """A world pose as viser's arguments."""
        return {"wxyz": wxyz_of(Rotation.from_matrix(pose[:3, :3])), "position": pose[:3, 3] - self.origin}

    def show_robot(self, camera_pose: Pose | None) -> None:
        self._robot.visible = camera_pose is not None and self.holds(camera_pose)
        if camera_pose is not None:
            self._robot.wxyz, self._robot.position = self.placed(camera_pose).values()

    def add_frustum(
        self, name: str, scale: float, pixels: float, **options: Any
    ) -> viser.CameraFrustumHandle:
        camera = self.overview.camera
        shape = (camera.vertical_fov, camera.width / camera.height)
        return self._scene.add_camera_frustum(
            name, *shape, scale=scale, thickness=pixels, thickness_units="screen", **options
        )

    def frame_for(self, client: viser.ClientHandle) -> None:
        """Point that browser's camera so that the floor fills its window."""
        (width, depth, _), aspect = self.floor.size, client.camera.aspect
        from_side = (depth > width) == (aspect > 1)
        across, along = (depth, width) if from_side else (width, depth)
        rise, run = math.sin(LOOK.elevation), math.cos(LOOK.elevation)
        extent = max(across / aspect, along * rise + LOOK.ceiling_cut * run)
        distance = extent / 2 / math.tan(LOOK.field_of_view / 2) + along / 2 * run + LOOK.ceiling_cut * rise
        position = distance * np.array([run, 0, rise] if from_side else [0, -run, rise])
        position = Rotation.from_rotvec([0, 0, self.floor.yaw]).apply(position)
        with client.atomic():
            client.camera.fov = LOOK.field_of_view
            client.camera.position, client.camera.look_at = position, np.array([0, 0, LOOK.wall_stub])

    def _draw_floor(self) -> None:
        size, under = (*self.floor.size[:2], 0.01), (0, 0, -0.05)
        turn = wxyz_of(Rotation.from_rotvec([0, 0, self.floor.yaw]))
        self._scene.add_box(
            "/room/floor", PANEL, size, wxyz=turn, position=under, cast_shadow=False, receive_shadow=False
        )

    def _draw_cloud(self) -> None:
        points = self.overview.points
        height = points[:, 2] - self.origin[2]
        shown = is_over(self.floor, points, LOOK.beside_floor)
        shown &= (height > -LOOK.below_floor) & (height < LOOK.ceiling_cut)
        self._scene.add_point_cloud(
            "/room/cloud",
            points[shown] - self.origin,
            self.overview.colours[shown],
            point_size=LOOK.point_size,
            point_shape="rounded",
            point_shading="flat",
            precision="float32",
        )

    def _draw_solids(self, objects: list[MapObject]) -> None:
        if not objects:
            return
        centres = np.array([item.centre for item in objects]) - self.origin
        sizes, walls = np.array([item.size for item in objects]), [item.kind is Kind.WALL for item in objects]
        sizes[walls, 2], centres[walls, 2] = LOOK.wall_stub, LOOK.wall_stub / 2
        self._scene.add_batched_meshes_simple(
            "/room/solids",
            _CUBE,
            _FACES,
            wxyz_of(Rotation.from_rotvec([(0, 0, item.yaw) for item in objects])),
            centres,
            batched_scales=sizes,
            batched_colors=np.array([item.rgb or RULE for item in objects], np.uint8),
            flat_shading=True,
            lod="off",
        )

    def _draw_path(self) -> None:
        here = np.array([level_at(self.overview, place) == self.level for place in self.overview.path], bool)
        path = self.overview.path - self.origin
        path[:, 2] = LOOK.point_size  # just clear of the floor's points
        steps = np.stack([path[:-1], path[1:]], 1)[here[:-1] & here[1:]]
        self._scene.add_line_segments("/room/path", steps, UNSURE, thickness=2, thickness_units="screen")

    def _draw_objects(self) -> None:
        edges = np.reshape([box_edges(item.summary()) for item in self.objects], (-1, 2, 3)) - self.origin
        self._scene.add_line_segments("/room/boxes", edges, MUTED, thickness=1, thickness_units="screen")
        for item in labelled(self.objects):
            self._scene.add_label(
                f"/room/label-{item.id}",
                shortened(item.summary().name, LOOK.label_length),
                position=label_position(item) - self.origin,
                font_screen_scale=0.8,
                anchor="center-center",
            )


def level_at(overview: Overview, position: Array) -> int:
    """The level that a world position is in, or is nearest."""

    def distance(floor: LandmarkUsed) -> float:
        above = abs(position[2] - floor.centre[2] - STOREY / 2) - STOREY / 2
        return float(np.linalg.norm(np.maximum([*beyond(floor, position), above], 0)))

    return min(range(len(overview.floors)), key=lambda index: distance(overview.floors[index]))


def box_edges(box: LandmarkUsed) -> Array:
    """(12, 2, 3) in the world frame."""
    return (Rotation.from_rotvec([0, 0, box.yaw]).apply(_CUBE * box.size) + box.centre)[np.array(_EDGES)]


def wxyz_of(rotation: Rotation) -> Array:
    return np.roll(rotation.as_quat(), 1, -1)


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


def _is_structure(item: MapObject) -> bool:
    return item.kind is Kind.WALL or item.name == FLOOR
