"""A rug is seldom in one picture whole, so it is traced across the floor by its colour."""

from dataclasses import replace

import numpy as np

from camcue_ros.object_map.floor_plan import STEP_HEIGHT
from camcue_ros.perception.objects.instances import Instance, components
from camcue_ros.perception.surface.patches import Patches

_LIKE_COLOURS = 8.0  # in CIELAB
_CELL = 0.12  # metres, within which two patches touch
_REACH = 8.0  # metres from its middle


def traced(rug: Instance, patches: Patches, floor_z: float) -> Instance:
    """Return it with all the floor that has its colour and is joined to it."""
    offsets = patches.centres - np.median(patches.centres[rug.patches], 0)
    is_alike = np.linalg.norm(patches.colours - np.median(patches.colours[rug.patches], 0), axis=1) < _LIKE_COLOURS
    is_alike &= (patches.centres[:, 2] < floor_z + STEP_HEIGHT / 2) & (np.abs(offsets).max(1) < _REACH)
    alike = np.union1d(np.flatnonzero(is_alike), rug.patches)
    labels = components(offsets[alike] * (1, 1, 0), _CELL)
    whole = alike[np.isin(labels, labels[np.isin(alike, rug.patches)])]
    return replace(rug, patches=whole, agreement=np.full(len(whole), rug.agreement.mean()))
