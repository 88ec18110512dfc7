"""Grounding with no training: the words become constraints, solved over the landmarks."""

from functools import lru_cache, partial

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.errors import NotUnderstoodError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.device import HOST, Device
from camcue_ros.geometry.poses import camera_at, pitch_of
from camcue_ros.grounding import heading
from camcue_ros.grounding.absence import check_presence
from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.grounding.modes import Mode, find_modes
from camcue_ros.grounding.reference import whole_of
from camcue_ros.grounding.solver import Solver
from camcue_ros.language.request import Request
from camcue_ros.language.schema import (
    ROBOT,
    ROOM,
    WALL,
    Description,
    Posture,
    Relation,
    Thing,
)
from camcue_ros.language.wording import describe
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject
from camcue_ros.query import Alternative
from camcue_ros.stages import Grounding
from camcue_ros.views.scene import Scene

_MAX_MODES = 4
_RESTING_PITCH = np.radians(-8)  # people look a little below the horizon
_STEEPEST = np.radians(40)


class LandmarkGrounder:
    def __init__(self, settings: Settings, device: Device = HOST) -> None:
        self._camera = settings.camera
        self._grid_over = lru_cache(1)(partial(PoseGrid.over, device=device))

    def ground(self, request: Request, scene: Scene) -> Grounding:
        description, object_map = request.description, scene.object_map
        if description is None or not description.constraints:
            raise NotUnderstoodError(
                "The viewpoint names no place or heading. Say where the camera is by objects in the room, "
                "as in 'at the desk, facing the window'."
            )
        missing = check_presence(description, object_map)

        grid = self._grid_over(object_map.floor_plan)
        solution = Solver(description, object_map, grid, scene.camera.horizontal_fov / 2).solve()
        modes = find_modes(solution.posterior, grid, _MAX_MODES)
        readings = [solution.meant(*mode.cell) for mode in modes]
        best, *others = (
            Alternative(self._pose(mode, description, meant, object_map), mode.probability)
            for mode, meant in zip(modes, readings, strict=True)
        )
        unfound = {ROOM, ROBOT, *(thing.noun for thing in missing)}
        return Grounding(
            best.camera_pose,
            best.confidence,
            "landmarks",
            tuple(others),
            describe(description),
            description.unused_words,
            tuple(dict.fromkeys(item for thing, item in readings[0].items() if thing.noun not in unfound)),
            details={"not_found": ", ".join(thing.noun for thing in missing)} if missing else {},
        )

    def _pose(
        self, mode: Mode, description: Description, meant: dict[Thing, MapObject], object_map: ObjectMap
    ) -> Pose:
        robot = object_map.robot_camera_pose
        if robot is not None and _is_the_robots_own(description):
            said = description.pitch_degrees
            return camera_at(robot[:3, 3], mode.yaw, pitch_of(robot) if said is None else np.radians(said))
        position = np.append(mode.place, object_map.floor_plan.floor_z + self._height(description))
        aims = [
            np.arctan2(item.centre[2] - position[2], np.linalg.norm(item.centre[:2] - mode.place))
            for item in _looked_at(description, meant)
        ]
        # The eyes do the rest of the tilt.
        pitch = 0.75 * np.mean(aims) if aims else _RESTING_PITCH
        pitch = np.clip(pitch, -_STEEPEST, _STEEPEST)
        if description.pitch_degrees is not None:
            said = np.radians(description.pitch_degrees)
            pitch = (pitch + said) / 2 if aims and pitch * said > 0 else said
        return camera_at(position, mode.yaw, float(pitch))

    def _height(self, description: Description) -> float:
        if description.height is not None:
            return description.height
        standing, seated = self._camera.standing_height, self._camera.seated_height
        by_posture = {Posture.SEATED: seated, Posture.CROUCHING: 0.55 * standing, Posture.LYING: 0.6 * seated}
        return by_posture.get(description.posture or Posture.STANDING, standing)


def _is_the_robots_own(description: Description) -> bool:
    """ "From where you are" is the robot's camera itself, at its own height."""
    places = [c for c in description.constraints if c.relation not in heading.RELATIONS]
    own = [
        c.thing.noun == ROBOT and c.relation in (Relation.ON, Relation.AT) and not c.metres for c in places
    ]
    return bool(own) and all(own) and description.height is None and description.posture is None


def _looked_at(description: Description, meant: dict[Thing, MapObject]) -> list[MapObject]:
    for relations in ((Relation.FACING, Relation.SQUARE_ON), (Relation.IN_VIEW, Relation.AT)):
        things = [whole_of(c.thing) for c in description.constraints if c.relation in relations]
        targets = [
            meant[thing] for thing in things if thing in meant and thing.noun not in (ROOM, WALL, ROBOT)
        ]
        if targets:
            return targets
    return []
