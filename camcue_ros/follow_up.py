"""The last viewpoint's pose and view, kept for further questions from there."""

import math
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import angle_between, distance_between
from camcue_ros.query import Query
from camcue_ros.scene.scene import Scene
from camcue_ros.stages import Grounding, Imagination, QueryContext

# Localisation wavers by less under a parked robot.
_STILL_METRES, _STILL_ANGLE = 0.02, math.radians(1)


@dataclass(frozen=True, eq=False)
class LastViewpoint:
    query: Query
    scene: Scene
    robot_camera_pose: Pose
    grounding: Grounding
    imagination: Imagination
    details: dict[str, str]

    @classmethod
    def of(
        cls, context: QueryContext, grounding: Grounding, imagination: Imagination
    ) -> "LastViewpoint | None":
        """None after the learned grounder, whose pass reads the question too and is needed to answer it."""
        if context.first_pass is not None:
            return None
        scene = context.scene
        return cls(
            context.query, scene, scene.robot_camera_pose, grounding, imagination, dict(context.details)
        )

    def serves(self, query: Query, scene: Scene) -> bool:
        """Whether grounding and imagining would come out the same."""
        if scene is not self.scene:
            return False
        given, before = query.camera_pose, self.query.camera_pose
        if given is not None or before is not None:
            return given is not None and before is not None and np.array_equal(given, before)
        now, then = scene.robot_camera_pose, self.robot_camera_pose  # words may refer to the robot
        still = distance_between(now, then) < _STILL_METRES and angle_between(now, then) < _STILL_ANGLE
        return still and query.viewpoint.split() == self.query.viewpoint.split()

    def reuse(self, context: QueryContext) -> tuple[Grounding, Imagination]:
        context.details.update(self.details, reused="pose and view")
        return self.grounding, self.imagination
