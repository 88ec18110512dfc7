"""The last viewpoint's pose and view, kept for further questions from there."""

import math
from dataclasses import dataclass, replace

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import angle_between, distance_between
from camcue_ros.language.request import Request
from camcue_ros.stages import Grounding, Imagination
from camcue_ros.views.scene import Scene

# Localisation wavers by less under a parked robot.
_STILL_METRES, _STILL_ANGLE = 0.02, math.radians(1)


@dataclass(frozen=True, eq=False)
class LastViewpoint:
    request: Request
    scene: Scene
    grounding: Grounding
    imagination: Imagination | None

    def grounding_for(self, request: Request, scene: Scene) -> Grounding | None:
        """The same one again, if grounding would come out the same."""
        now, then = scene.object_map, self.scene.object_map
        is_same = (
            request.description is not None
            and self.grounding.first_pass is None  # the learned grounder's pass reads the question too
            and (request.description, now.aliases) == (self.request.description, then.aliases)
            and now.objects is then.objects
            and _is_still(now.robot_camera_pose, then.robot_camera_pose)  # words may refer to the robot
        )
        return self.grounding if is_same else None

    def imagination_for(self, camera_pose: Pose, scene: Scene) -> Imagination | None:
        if self.imagination is None or scene.views != self.scene.views:
            return None
        if not np.array_equal(camera_pose, self.grounding.camera_pose):
            return None
        return replace(self.imagination, details={**self.imagination.details, "reused": "pose and view"})


def _is_still(now: Pose | None, then: Pose | None) -> bool:
    if now is None or then is None:
        return now is then
    return distance_between(now, then) < _STILL_METRES and angle_between(now, then) < _STILL_ANGLE
