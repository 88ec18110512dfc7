"""From an imagined camera pose to a goal for the robot's base."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import make_pose, yaw_of
from camcue_ros.perception.structure.floor_plan import FloorPlan

_CANDIDATES = 2000
_SIGHT_STEPS = 80


def base_goal(camera_pose: Pose, mount: Pose | None, plan: FloorPlan, robot_radius: float) -> Pose | None:
    """The level base pose on clear floor that brings the camera nearest `camera_pose`, facing the same way.

    `mount` is camera-to-base; without one, the camera is taken to look forward from above the base.
    None when no floor with `robot_radius` clear around it has been seen.
    """
    yaw = yaw_of(camera_pose) - (0.0 if mount is None else yaw_of(mount))
    rotation = Rotation.from_euler("z", yaw).as_matrix()
    ideal = camera_pose[:2, 3] - (0.0 if mount is None else (rotation @ mount[:3, 3])[:2])

    # Distances are between cell centres, and an obstacle may fill its cell.
    clearance = (ndimage.distance_transform_edt(plan.free) - 0.5) * plan.resolution
    clear = plan.free & (clearance >= robot_radius)
    if not clear.any():
        return None
    places = plan.centres()[clear]
    places = places[np.argsort(np.linalg.norm(places - ideal, axis=1))[:_CANDIDATES]]
    # The nearest floor may be in the next room, from where the camera sees none of the view.
    walled = plan.wall[plan.cells(np.linspace(camera_pose[:2, 3], places, _SIGHT_STEPS))].any(0)
    nearest = places[walled.argmin()]
    offset = float(np.linalg.norm(ideal - nearest))
    exact = offset < plan.resolution and clearance[plan.cells(nearest)] - offset >= robot_radius
    return make_pose(rotation, [*(ideal if exact else nearest), plan.floor_z])
