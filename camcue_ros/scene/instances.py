"""Sightings of one noun, merged across views into instances."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import overlap
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.scene.landmark import Sighting
from camcue_ros.scene.view import View

_MAX_POINTS = 1200
_MAX_VOTERS = 16


def group(sightings: Sequence[Sighting], yaw: float) -> list[list[Sighting]]:
    """Sightings that fill the same space, best first. `yaw` lines their bounding boxes up with the room."""
    turn = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    groups: list[list[Sighting]] = []
    bounds, weights = np.empty((0, 6)), []
    for sighting in sorted(sightings, key=lambda sighting: -quality(sighting)):
        box, weight = _bounds(sighting, turn), quality(sighting)
        of_union, of_smaller = overlap(box, bounds)
        matches = [index for index in np.argsort(-of_union) if of_smaller[index] > 0.4]
        home = next((index for index in matches if not _seen_apart(sighting, groups[index])), None)
        if home is None:
            groups.append([sighting])
            bounds, weights = np.vstack([bounds, box]), [*weights, weight]
        elif all(member.view is not sighting.view for member in groups[home]):
            groups[home].append(sighting)
            weights[home] += weight
            bounds[home] += (box - bounds[home]) * weight / weights[home]
    return groups


def quality(sighting: Sighting) -> float:
    """Its score, less where the image's edge cuts the object or it is only a few pixels across."""
    box, camera = sighting.box, sighting.view.intrinsics
    cut_sides = int((box[:2] < 0.01).sum() + (box[2:] > 0.99).sum())
    pixels = np.sqrt((box[2] - box[0]) * camera.width * (box[3] - box[1]) * camera.height)
    return float(sighting.score * 0.7**cut_sides * (pixels + 1) / (pixels + 30))


def _bounds(sighting: Sighting, turn: Array) -> Array:
    """Padded by the error that depth has at its range."""
    points = np.sort(sighting.points @ turn, axis=0)
    trim = len(points) // 12
    distance = np.linalg.norm(sighting.points.mean(0) - sighting.view.camera_pose[:3, 3])
    slack = 0.06 + distance * (0.015 if sighting.view.measured else 0.06)
    return np.concatenate([points[trim] - slack, points[-1 - trim] + slack])


def _seen_apart(sighting: Sighting, members: list[Sighting]) -> bool:
    """Two separate boxes of like score in one image are two objects, however close."""
    return any(
        member.view is sighting.view
        and sighting.score > 0.4 * member.score
        and overlap(sighting.box, member.box)[1] < 0.3
        for member in members
    )


def agreed_points(members: Sequence[Sighting]) -> Array:
    """The members' points that lie inside most of their boxes, which background does from one side only."""
    voters = [member for member in members[:_MAX_VOTERS] if member.score > 0.25 * members[0].score]
    points = np.concatenate([voter.points for voter in voters])
    points = points[:: len(points) // _MAX_POINTS + 1]
    inside, shown = np.zeros((2, len(points)))
    for voter in voters:
        camera = voter.view.intrinsics
        local = transform(invert(voter.view.camera_pose), points)
        where = (camera.project(local) + 0.5) / (camera.width, camera.height)
        in_box = ((where > voter.box[:2] - 0.02) & (where < voter.box[2:] + 0.02)).all(1)
        weight = camera.contains(local) * quality(voter)
        inside += weight * in_box
        shown += weight
    agreed = inside > 0.6 * shown
    return points[agreed] if agreed.sum() >= 10 else members[0].points


def count_chances(points: Array, views: Sequence[View]) -> int:
    """How many views had most of these points in plain sight."""
    sample = points[:: len(points) // 12 + 1]
    chances = 0
    for view in views:
        camera = view.coarse_intrinsics
        local = (sample - view.camera_pose[:3, 3]) @ view.camera_pose[:3, :3]
        local = local[camera.contains(local)]
        if 2 * len(local) > len(sample):
            column, row = np.floor(camera.project(local) + 0.5).astype(int).T
            chances += 2 * (view.coarse_depth[row, column] > 0.85 * local[:, 2] - 0.3).sum() > len(sample)
    return int(chances)
