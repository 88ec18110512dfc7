"""A depth sensor measures what a mirror reflects, and so finds a room behind it that is not there."""

from collections.abc import Iterable, Sequence

import numpy as np

from camcue_ros.object_map.kinds import reflects
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.views.view import View

_THICKEST = 0.3  # metres. A thicker box does not say where the glass is.
_MARGIN = 0.25  # metres around the box, which seldom holds all of the glass
_BEHIND = 0.3  # metres beyond the glass, from which a depth is a reflection's


def mirrors_among(entries: Iterable[MapObject]) -> list[MapObject]:
    listed = (item for item in entries if item.confidence >= LISTED)
    return [item for item in listed if reflects(item.name) and item.size[1] < _THICKEST]


def without_reflections(view: View, mirrors: Sequence[MapObject]) -> View:
    """Return the view with its coarse depth ending at the glass, or the view itself if it shows none."""
    for mirror in mirrors:
        axes = np.eye(3)  # along the mirror, out of it and up
        axes[:2, :2] = mirror.axes
        eye = axes @ (view.camera_pose[:3, 3] - mirror.centre)
        if not view.is_facing(mirror.centre, float(np.linalg.norm(mirror.size)) / 2):
            continue
        rays = view.coarse_intrinsics.directions() @ (axes @ view.camera_pose[:3, :3]).T
        approach = -rays[..., 1] * np.sign(eye[1])
        to_glass = abs(eye[1]) / approach.clip(min=1e-6)
        crossings = (eye + rays * to_glass[..., None])[..., ::2]
        is_reflection = (np.abs(crossings) < mirror.size[::2] / 2 + _MARGIN).all(-1)
        is_reflection &= (view.coarse_depth - to_glass) * approach > _BEHIND
        if is_reflection.any():
            view = view.with_coarse_depth(np.where(is_reflection, to_glass, view.coarse_depth))
    return view
