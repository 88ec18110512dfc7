"""Grounding by landmarks: the words' constraints are scored over the objects on the map."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import torch

from camcue_ros.config import Settings
from camcue_ros.errors import NotUnderstoodError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import camera_at, pitch_of, yaw_of
from camcue_ros.grounding import eyes
from camcue_ros.grounding.absence import check_presence, never_seen
from camcue_ros.grounding.aims import find_aims, turned_to
from camcue_ros.grounding.candidates import Group, find_groups
from camcue_ros.grounding.confidence import allowing_for_unused, credit_for
from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.grounding.habits import HEADINGS, Habits, read_habits
from camcue_ros.grounding.modes import Mode, find_modes
from camcue_ros.grounding.named_places import Stay, find_stay
from camcue_ros.grounding.scorer import Scorer
from camcue_ros.language.request import Request
from camcue_ros.language.schema import ROBOT, ROOM, Constraint, Description, Relation, Style
from camcue_ros.language.wording import describe, describe_constraint
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import MapObject
from camcue_ros.query import Alternative
from camcue_ros.stages import Grounding
from camcue_ros.views.scene import Scene

_CPU = torch.device("cpu")
_METHOD = "landmarks"
_BY_LOOSE_NAME = 0.49  # no robot is sent to a place that rests on such names alone


class LandmarkGrounder:
    def __init__(
        self, settings: Settings, device: torch.device = _CPU, habits: Mapping[Style, Habits] | None = None
    ) -> None:
        self._camera, self._habits = settings.camera, habits or read_habits()
        self._grid_over = lru_cache(1)(partial(PoseGrid.over, device=device))

    @torch.no_grad()
    def ground(self, request: Request, scene: Scene) -> Grounding:
        description, object_map = request.description, scene.object_map
        if description is None or all(constraint.count == 0 for constraint in description.constraints):
            raise NotUnderstoodError(
                "The viewpoint names no place or heading. Say where the camera is by objects in the room, "
                "as in 'at the desk, facing the window'."
            )
        stay = find_stay(request, object_map)
        description = stay.description if stay else description
        absent = check_presence(description, object_map)
        if stay and absent:  # the place's own heading would pass for the one that was asked for
            raise never_seen(absent)
        missing = [thing.noun for thing in absent]
        groups, grid = find_groups(description, object_map), self._grid_over(object_map.floor_plan)
        habits = self._habits[description.style]
        if _is_by_a_place(groups):  # whose heading has nothing to do with the walls
            habits = replace(habits, along_walls=0.0, outlook=0.0)
        if stay:
            groups = [group for group in groups if set(group.readings) <= set(stay.rest.constraints)]
            grid = grid.at(stay.place.centre[:2])
            if all(constraint.count == 0 for group in groups for constraint in group.readings):
                return self._as_named(stay, object_map)

        scores = Scorer(description, habits, scene.camera.horizontal_fov / 2).score(groups, grid)
        modes = find_modes(scores, habits)
        meant, fits = scores.landmarks(modes[0].cell), scores.by_constraint(modes[0].cell)
        detected = () if object_map.searched is None else meant.values()
        # At a named place, a thing that is farther off than usual casts no doubt on the pose.
        credit = credit_for(detected, () if stay else fits.values())
        loose = _loosely_named(meant, object_map)
        placing = [each for each in meant if each.relation not in HEADINGS and not stay] or list(meant)
        if loose and all(each in loose for each in placing):
            credit *= _BY_LOOSE_NAME
        best, *others = (
            Alternative(
                self._pose(mode, description, scores.landmarks(mode.cell), object_map),
                allowing_for_unused(description, credit * mode.probability),
            )
            for mode in modes
        )
        used = [item for c, item in meant.items() if c.thing.noun not in (ROOM, ROBOT, *missing)]
        details = {
            "style": description.style.value,
            "scores": "; ".join(f"{describe_constraint(each)}: {fit:+.1f}" for each, fit in fits.items()),
        }
        if loose:
            details["looser_name"] = ", ".join(f"{meant[each].name} for {each.thing.noun}" for each in loose)
        return Grounding(
            best.camera_pose,
            best.confidence,
            _METHOD,
            tuple(others),
            describe(description),
            description.unused_words,
            tuple(dict.fromkeys([stay.place, *used] if stay else used)),
            # This leaves out the doubt from unused words, which spoil an answer less often than a pose.
            astray=max(0.0, 1 - credit * sum(mode.probability for mode in modes)),
            details=details | ({"not_found": ", ".join(missing)} if missing else {}),
            aims=find_aims(description, meant, modes[0].place, modes[0].yaw),
            is_named_place=stay is not None,
        )

    def _as_named(self, stay: Stay, object_map: ObjectMap) -> Grounding:
        """Return the place's own pose, turned and raised as the words say."""
        description, floor_z = stay.description, object_map.floor_plan.floor_z
        eye = np.append(
            stay.place.centre[:2], floor_z + eyes.eye_height(description, {}, floor_z, self._camera)
        )
        yaw = stay.place.yaw + np.radians(description.turn_degrees)
        return Grounding(
            camera_at(eye, yaw, eyes.pitch(description, {}, eye)),
            stay.place.confidence,
            _METHOD,
            understood=describe(description),
            unused_words=description.unused_words,
            landmarks=(stay.place,),
            astray=1 - stay.place.confidence,
            is_named_place=True,
        )

    def _pose(
        self, mode: Mode, description: Description, meant: dict[Constraint, MapObject], object_map: ObjectMap
    ) -> Pose:
        robot, aims = object_map.robot_camera_pose, find_aims(description, meant, mode.place, mode.yaw)
        if robot is not None and _is_the_robots_own(description):
            said = description.pitch_degrees
            is_aimed = any(each.relation in HEADINGS for each in description.constraints)
            yaw = mode.yaw if is_aimed else yaw_of(robot) + np.radians(description.turn_degrees)
            yaw = turned_to(aims, robot[:2, 3], yaw)
            return camera_at(robot[:3, 3], yaw, pitch_of(robot) if said is None else np.radians(said))
        floor_z = object_map.floor_plan.floor_z
        reached = {c: item for c, item in meant.items() if item.distance(mode.place) < eyes.EYES.upon}
        position = np.append(
            mode.place, floor_z + eyes.eye_height(description, reached, floor_z, self._camera)
        )
        yaw = turned_to(aims, mode.place, mode.yaw)
        return camera_at(position, yaw, eyes.pitch(description, meant, position))


def _loosely_named(meant: Mapping[Constraint, MapObject], object_map: ObjectMap) -> list[Constraint]:
    """Return those that rest on a merely related name, such as a washing machine for a coffee machine."""
    if object_map.searched is not None:  # the detector was asked for the very noun
        return []
    return [
        each
        for each, item in meant.items()
        if item.is_solid and not each.implied and not item.own_names
        if 0 < max(name_fit(each.thing.noun, name) for name in (item.name, *item.other_names)) <= FIT.broad
    ]


def _is_by_a_place(groups: Iterable[Group]) -> bool:
    """Return whether a place that the user named says where the viewer is."""
    return any(
        group.referents[0].landmark.is_place and constraint.relation not in HEADINGS
        for group in groups
        for constraint in group.readings
    )


def _is_the_robots_own(description: Description) -> bool:
    """ "From where you are" is the robot's camera itself, at its own height."""
    places = [c for c in description.constraints if c.relation not in HEADINGS]
    own = [
        c.thing.noun == ROBOT and c.relation in (Relation.ON, Relation.AT) and not c.metres for c in places
    ]
    return (
        bool(own)
        and all(own)
        and not (description.height is not None or description.posture or description.body)
    )
