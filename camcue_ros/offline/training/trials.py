"""The pose scorer run on cases whose true pose is known."""

import numpy as np
import torch

from camcue_ros.errors import CamCueError
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.grounding.absence import check_presence
from camcue_ros.grounding.candidates import find_groups
from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.grounding.habits import Habits
from camcue_ros.grounding.modes import CLOSE_DEGREES, CLOSE_METRES, Mode
from camcue_ros.grounding.scorer import Scorer, Scores
from camcue_ros.offline.training.usage import Case


def is_accepted(case: Case) -> bool:
    try:
        check_presence(case.description, case.object_map)
    except CamCueError:
        return False
    return len(case.object_map.levels) == 1


def score(case: Case, habits: Habits) -> Scores:
    """While gradients are on, the true place is scored however badly it fits."""
    grid = PoseGrid.over(case.object_map.floor_plan, torch.device("cpu"))
    truth = (
        int(np.linalg.norm(grid.places - case.place, axis=1).argmin()) if torch.is_grad_enabled() else None
    )
    groups = find_groups(case.description, case.object_map)
    return Scorer(case.description, habits, case.half_fov).score(groups, grid, truth)


def is_close(mode: Mode, case: Case) -> bool:
    is_near = np.linalg.norm(mode.place - case.place) <= CLOSE_METRES
    return bool(is_near and abs(np.degrees(wrap_angle(mode.yaw - case.yaw))) <= CLOSE_DEGREES)
