"""A depth sensor measures what a mirror reflects, and so finds a room behind it that is not there."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.kinds import reflects
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.perception.structure.layout import LevelLayout, lay_out
from camcue_ros.views.view import View

BEHIND_GLASS = 0.3  # metres, from which what is seen there is a reflection
_THICKEST = 0.3  # metres. A thicker box does not say where the glass is.
_MARGIN = 0.25  # metres around the box, which may be glass too, or may be a doorway
_LONGEST_LEG = 1.5  # metres between two keyframes, within which the camera went straight


@dataclass(frozen=True)
class Mirror:
    centre: tuple[float, ...]
    size: tuple[float, ...]
    yaw: float

    @property
    def axes(self) -> Array:
        """Its rows run along it, out of it and up."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

    def was_crossed(self, views: Sequence[View]) -> bool:
        """Whether the camera went through it, as through a doorway that passed for a mirror."""
        path = (np.array([view.camera_pose[:3, 3] for view in views]) - self.centre) @ self.axes.T
        before, after = path[:-1], path[1:]
        is_through = (before[:, 1] * after[:, 1] < 0) & (np.abs(before + after)[:, 0] < self.size[0])
        return bool((is_through & (np.linalg.norm(after - before, axis=1) < _LONGEST_LEG)).any())

    def taken_from(self, view: View) -> View:
        """Return the view with its coarse depth ending at the glass, or the view itself if it shows none."""
        if not view.is_facing(np.array(self.centre), float(np.linalg.norm(self.size)) / 2):
            return view
        eye = self.axes @ (view.camera_pose[:3, 3] - self.centre)
        rays = view.coarse_intrinsics.directions() @ (self.axes @ view.camera_pose[:3, :3]).T
        approach = -rays[..., 1] * np.sign(eye[1])
        to_glass = abs(eye[1]) / approach.clip(min=1e-6)
        crossings = (eye + rays * to_glass[..., None])[..., ::2]
        outside = (np.abs(crossings) - np.array(self.size[::2]) / 2).max(-1)
        is_reflection = (outside < _MARGIN) & ((view.coarse_depth - to_glass) * approach > BEHIND_GLASS)
        if not is_reflection.any():
            return view
        return view.with_coarse_depth(np.where(is_reflection, to_glass * (outside < 0), view.coarse_depth))


def mirrors_among(entries: Iterable[MapObject]) -> tuple[Mirror, ...]:
    seen = (item for item in entries if item.confidence >= LISTED and item.sightings)
    flat = (item for item in seen if reflects(item.name) and item.size[1] < _THICKEST)
    return tuple(dict.fromkeys(Mirror(tuple(item.centre), tuple(item.size), item.yaw) for item in flat))


def without_reflections(layout: LevelLayout, mirrors: Sequence[Mirror]) -> Generator[None, None, LevelLayout]:
    """Work in short steps. Only the tiles of the views that show a reflection are fused again."""
    views = layout.views
    for mirror in (each for each in mirrors if not each.was_crossed(layout.views)):
        views = tuple(map(mirror.taken_from, views))
    return layout if views == layout.views else (yield from lay_out(views, layout))
