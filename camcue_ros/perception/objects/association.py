"""Which track a detection belongs to, and which tracks are one thing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import overlap
from camcue_ros.object_map.identity import coincidence
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.surface import thinned
from camcue_ros.perception.objects.track import SAMPLE, Track
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Association:
    """Overlaps are intersections over unions, and containments are over the smaller box."""

    trim: int = SAMPLE // 12  # points at each end of each axis
    alike: float = 0.3  # the likeness of names from which boxes that line up are one thing,
    same_name: float = 0.6  # and from which a part is taken for the whole
    in_image: float = 0.5  # the overlaps from which names do not matter
    in_space: float = 0.35
    by_name: float = 0.35  # the weight, beside overlap, of the names' likeness,
    by_weight: float = 0.03  # and of the log of the track's weight
    containment: float = 0.4
    least_overlap: float = 0.06
    in_depth: float = 0.15  # the containment in space from which overlap in the image counts
    separate: float = 0.3  # two boxes in one image with less containment are two things,
    like_scores: float = 2.5  # unless their scores differ by more than this factor


@dataclass(frozen=True)
class Merging:
    coincident: float = 0.35  # of two boxes, whatever their names
    reach: float = 1.3  # times the error of depth
    shared: float = 0.5  # of one's surface
    inside: float = 0.75  # of one's points, in the other's box
    inside_slack: float = 0.08  # metres
    per_separation: float = 0.15
    touching: float = 0.2  # of a truncated piece's surface, within
    touching_gap: float = 0.1  # metres more
    echo_overlap: float = 0.45  # the mean of overlap and containment
    echo_share: float = 0.6  # of its detections' scores


ASSOCIATION, MERGING = Association(), Merging()


def likeness(profiles: Array, others: Array) -> Array:
    """The cosine between each pair of weights over names."""
    first, second = (each / np.linalg.norm(each, axis=-1, keepdims=True) for each in (profiles, others))
    return first @ second.T


def associate(
    detections: Sequence[Detection], profiles: Array, tracks: Sequence[Track], yaw: float
) -> list[Track | None]:
    """For the detections of one view, no two to a track. `yaw` is the direction of the room's walls."""
    homes: list[Track | None] = [None] * len(detections)
    if not tracks:
        return homes
    samples = np.array([track.sample for track in tracks])
    own = _bounds(np.array([thinned(seen.points, SAMPLE) for seen in detections]), detections, yaw)
    of_union, of_smaller = overlap(own[:, None], _bounds(samples, [t.detections[0] for t in tracks], yaw))
    boxes = np.array([seen.box for seen in detections])
    in_image = overlap(boxes[:, None], _projected(samples, detections[0].view))[0]
    alike = likeness(profiles, np.array([track.profile for track in tracks]))
    coincides = (in_image > ASSOCIATION.in_image) & (of_union > ASSOCIATION.in_space)
    is_part = (of_smaller > ASSOCIATION.containment) & (of_union > ASSOCIATION.least_overlap)
    is_part &= alike > ASSOCIATION.same_name
    is_aligned = (in_image > ASSOCIATION.in_image) & (of_smaller > ASSOCIATION.in_depth)
    allowed = coincides | ((alike > ASSOCIATION.alike) & (is_part | is_aligned))
    weights = np.log([track.weight for track in tracks])
    affinity = (of_union + in_image) / 2 + ASSOCIATION.by_name * alike + ASSOCIATION.by_weight * weights
    rows, columns = np.nonzero(allowed)
    for pair in np.argsort(-affinity[rows, columns]):
        if homes[rows[pair]] is None and tracks[columns[pair]] not in homes:
            homes[rows[pair]] = tracks[columns[pair]]
    return homes


def is_same(lesser: Track, greater: Track) -> bool:
    """Whether it is the other under another name, or a part of it, or it from another side."""
    assert lesser.box and greater.box
    apart = times_apart(lesser, greater)
    if not apart and coincidence(lesser.box, greater.box) > MERGING.coincident:
        return True
    if not _are_namesakes(lesser, greater):
        return False
    reach = MERGING.reach * max(lesser.detections[0].tolerance, greater.detections[0].tolerance)
    first, second = lesser.box.points, greater.box.points
    if not apart and max(share_inside(first, greater.box), share_inside(second, lesser.box)) > MERGING.inside:
        return True
    if (
        max(_shared(first, second, reach), _shared(second, first, reach))
        > MERGING.shared + MERGING.per_separation * apart
    ):
        return True
    # What the image's edge cut off goes on beyond it, so for such a piece touching is enough.
    is_piece = not apart and all(seen.truncations for seen in lesser.detections[:3])
    return is_piece and _shared(first, second, reach + MERGING.touching_gap) > MERGING.touching


def share_inside(points: Array, box: MapObject) -> float:
    offsets = points - box.centre
    local = np.column_stack([offsets[:, :2] @ box.axes.T, offsets[:, 2]])
    return float((np.abs(local) < box.size / 2 + MERGING.inside_slack).all(1).mean())


def is_echo(lesser: Track, greater: Track) -> bool:
    """Whether its boxes are really the other's, at the depth of something in front or behind."""
    assert greater.box
    if not _are_namesakes(lesser, greater):
        return False
    taken, sample = {seen.view for seen in greater.detections}, thinned(greater.box.points, SAMPLE)[None]
    echoes = sum(
        seen.score
        for seen in lesser.voters
        if seen.view not in taken
        and np.mean(overlap(seen.box, _projected(sample, seen.view))) > MERGING.echo_overlap
    )
    return echoes > MERGING.echo_share * sum(seen.score for seen in lesser.voters)


def _are_namesakes(first: Track, second: Track) -> bool:
    """To the detector, or in the end."""
    names = {
        track.entry.name if track.entry and track.entry.confidence >= LISTED else track
        for track in (first, second)
    }
    return len(names) == 1 or bool(likeness(first.profile, second.profile) >= ASSOCIATION.same_name)


def _bounds(samples: Array, detections: Sequence[Detection], yaw: float) -> Array:
    turn = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    ranked, slack = np.sort(samples @ turn, axis=1), np.array([[seen.tolerance] for seen in detections])
    return np.hstack([ranked[:, ASSOCIATION.trim] - slack, ranked[:, -1 - ASSOCIATION.trim] + slack])


def _projected(samples: Array, view: View) -> Array:
    """The box around those of each row's points that fall within the image; empty where none do."""
    where = view.locate(samples.reshape(-1, 3))[0].reshape(len(samples), -1, 2)
    inside = ((where > 0) & (where < 1)).all(-1, keepdims=True)
    return np.hstack([where.min(1, where=inside, initial=1), where.max(1, where=inside, initial=0)])


def times_apart(first: Track, second: Track) -> int:
    """Two separate boxes of like score in one image are two objects, however close."""
    theirs = {seen.view: seen for seen in second.detections}
    pairs = [(seen, theirs[seen.view]) for seen in first.voters if seen.view in theirs]
    return sum(
        abs(np.log(one.score / other.score)) < np.log(ASSOCIATION.like_scores)
        and float(overlap(one.box, other.box)[1]) < ASSOCIATION.separate
        for one, other in pairs
    )


def _shared(points: Array, others: Array, reach: float) -> float:
    return float(
        np.isfinite(cKDTree(others).query(thinned(points, SAMPLE), distance_upper_bound=reach)[0]).mean()
    )
