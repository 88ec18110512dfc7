"""Sightings of one noun, merged across views into instances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import overlap
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.views.view import Frusta

_MAX_GROUPS = 20
_MAX_POINTS = 1200
_MAX_VOTERS = 16


@dataclass(frozen=True, eq=False)
class Instance:
    sightings: list[Detection]  # best first, one to a view
    points: Array  # (n, 3) that the views agree are on it
    chances: int  # views that had it in plain sight


def find_instances(sightings: Sequence[Detection], views: Frusta, yaw: float) -> list[Instance]:
    """Strongest first. `yaw` is the direction of the room's walls."""
    groups = sorted(_group(sightings, yaw), key=lambda members: -sum(map(quality, members[:5])))
    instances: list[Instance] = []
    for members in groups[:_MAX_GROUPS]:
        new = _carve(members, views)
        for index, known in enumerate(instances):
            if _is_same(new, known):
                best = {seen.view: seen for seen in sorted(known.sightings + members, key=quality)}
                instances[index] = _carve(sorted(best.values(), key=quality, reverse=True), views)
                break
        else:
            instances.append(new)
    return [
        new for rank, new in enumerate(instances) if not any(_is_echo(new, old) for old in instances[:rank])
    ]


def quality(sighting: Detection) -> float:
    """Its score, less where the image's edge cuts the object or it is only a few pixels across."""
    box, camera = sighting.box, sighting.view.intrinsics
    pixels = np.sqrt((box[2] - box[0]) * camera.width * (box[3] - box[1]) * camera.height)
    return float(sighting.score * 0.7 ** _cut_sides(sighting) * (pixels + 1) / (pixels + 30))


def _cut_sides(sighting: Detection) -> int:
    return int((sighting.box[:2] < 0.01).sum() + (sighting.box[2:] > 0.99).sum())


def _group(sightings: Sequence[Detection], yaw: float) -> list[list[Detection]]:
    """Sightings that fill the same space, best first."""
    turn = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    groups: list[list[Detection]] = []
    bounds, weights = np.empty((0, 6)), np.empty(0)
    for sighting in sorted(sightings, key=quality, reverse=True):
        points, weight = np.sort(sighting.points @ turn, axis=0), quality(sighting)
        trim, slack = len(points) // 12, _slack(sighting)
        box = np.concatenate([points[trim] - slack, points[-1 - trim] + slack])
        of_union, of_smaller = overlap(box, bounds)
        matches = [i for i in np.argsort(-of_union) if of_smaller[i] > 0.4 and of_union[i] > 0.06]
        home = next((i for i in matches if not _times_apart([sighting], groups[i])), None)
        if home is None:
            groups.append([sighting])
            bounds, weights = np.vstack([bounds, box]), np.append(weights, weight)
        elif all(member.view is not sighting.view for member in groups[home]):
            groups[home].append(sighting)
            weights[home] += weight
            bounds[home] += (box - bounds[home]) * weight / weights[home]
    return groups


def _slack(sighting: Detection) -> float:
    """The error that depth has at its range."""
    distance = np.linalg.norm(sighting.points.mean(0) - sighting.view.camera_pose[:3, 3])
    return float(0.06 + distance * (0.015 if sighting.view.measured else 0.06))


def _times_apart(first: Sequence[Detection], second: Sequence[Detection]) -> int:
    """Two separate boxes of like score in one image are two objects, however close."""
    return sum(
        one.view is other.view
        and 0.4 < one.score / other.score < 2.5
        and float(overlap(one.box, other.box)[1]) < 0.3
        for one in first
        for other in second
    )


def _is_same(first: Instance, second: Instance) -> bool:
    """Whether most of one's surface is also the other's: a part of it, or it from another side."""
    reach = 1.3 * max(_slack(first.sightings[0]), _slack(second.sightings[0]))

    def shared(one: Array, other: Array, reach: float = reach) -> float:
        return float(np.isfinite(cKDTree(other).query(one[::4], distance_upper_bound=reach)[0]).mean())

    apart = _times_apart(first.sightings, second.sightings)
    if max(shared(first.points, second.points), shared(second.points, first.points)) > 0.5 + 0.15 * apart:
        return True
    # What the image's edge cut off goes on beyond it, so for such a piece touching is enough.
    piece = not apart and all(_cut_sides(sighting) for sighting in first.sightings[:3])
    boxed = np.vstack([seen.points for seen in second.sightings[:6]])
    return piece and shared(first.points, boxed, reach + 0.1) > 0.2


def _is_echo(new: Instance, known: Instance) -> bool:
    """Whether its boxes are really the known one's, at the depth of something in front or behind."""
    taken = {sighting.view for sighting in known.sightings}
    echoes = 0.0
    for sighting in (sighting for sighting in new.sightings if sighting.view not in taken):
        where = sighting.view.locate(known.points[::8])[0]
        where = where[((where > 0) & (where < 1)).all(1)]
        if len(where):
            of_union, of_smaller = overlap(sighting.box, np.append(where.min(0), where.max(0)))
            echoes += sighting.score * bool(of_union > 0.35 or (of_union > 0.15 and of_smaller > 0.65))
    return echoes > 0.6 * sum(sighting.score for sighting in new.sightings)


def _carve(members: list[Detection], views: Frusta) -> Instance:
    """Keep the points that are in its box in most views that show them, as background is not."""
    voters = [member for member in members[:_MAX_VOTERS] if member.score > 0.2 * members[0].score]
    points = _even_out(np.concatenate([voter.points for voter in voters]))
    boxed = {member.view: member for member in members}
    doubt = 0.2 * np.mean([voter.score for voter in voters])  # what a view with no box counts for
    support, shown, looks = np.zeros(len(points)), np.zeros(len(points)), []
    for view in views.facing(points):
        where, visible = view.locate(points)
        if not visible.any():
            continue
        looks.append(visible)
        member = boxed.get(view)
        shown += visible * (max(member.score, doubt) if member else doubt)
        if member:
            inside = ((where > member.box[:2] - 0.02) & (where < member.box[2:] + 0.02)).all(1)
            support += visible * inside * member.score
    agreement = support / (shown + doubt)
    agreed = agreement >= 0.65 * np.percentile(agreement, 80)
    agreed[agreed] = _main_body(points[agreed], support[agreed], _slack(members[0]))
    chances = sum(visible[agreed].mean() > 0.5 for visible in looks)
    return Instance(members, points[agreed], int(chances))


def _even_out(points: Array) -> Array:
    """One point to a cell, so that the part nearest the cameras does not outweigh the rest."""
    cell = max(0.01, np.ptp(points, axis=0).max() / 40)
    kept = np.unique(((points - points.min(0)) / cell).astype(int) @ (1, 64, 4096), return_index=True)[1]
    return points[kept[:: len(kept) // _MAX_POINTS + 1]]


def _main_body(points: Array, weights: Array, slack: float) -> Array:
    """Which points are connected to the heaviest lump, or form one nearly as heavy."""
    cell = max(slack, np.ptp(points, axis=0).max() / 24)
    index = tuple(((points - points.min(0)) / cell).astype(int).T)
    filled = np.zeros(np.max(index, axis=1) + 1, bool)
    filled[index] = True
    lumps = ndimage.label(filled, np.ones((3, 3, 3)))[0][index]
    mass = np.bincount(lumps, weights + 1e-9)
    return mass[lumps] >= 0.6 * mass.max()
