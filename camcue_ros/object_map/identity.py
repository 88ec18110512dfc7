"""Ids that last while the map is made again."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from camcue_ros.geometry.boxes import overlap
from camcue_ros.object_map.names import name_fit
from camcue_ros.object_map.objects import FrameKey, MapObject


@dataclass(frozen=True)
class Sameness:
    apart: float = 0.3  # between centres, as a share of the smaller box's diagonal
    slack: float = 0.05  # metres more
    size_ratio: float = 2.0  # between the diagonals
    box_overlap: float = 0.6  # of two sightings in one frame, as a share of their union
    sightings: int = 3  # of each object, that are compared
    neighbours: int = 4
    by_frame: float = 1.0  # the weights of the three cues
    by_place: float = 1.0
    by_name: float = 0.5
    favoured: float = 2.0  # a factor


SAME = Sameness()
# Perception counts up from 1. The other two ranges lie apart from it, so that no two programs can clash.
FIRST_ADDED_ID = 1_000_001
FIRST_DERIVED_ID = 100_000_000


def derived_id(item: MapObject, noun: str = "") -> int:
    """Return an id that depends only on the entry's name and place."""
    digest = zlib.crc32(repr((noun, item.name, item.centre.round(2).tolist())).encode())
    return FIRST_DERIVED_ID + digest % (9 * FIRST_DERIVED_ID)


def share_a_sighting(first: MapObject, second: MapObject) -> bool:
    boxes = {seen.frame: seen.box for seen in first.sightings}
    shared = (seen for seen in second.sightings if seen.frame in boxes)
    return any(overlap(seen.box, boxes[seen.frame])[0] > SAME.box_overlap for seen in shared)


def coincidence(first: MapObject, second: MapObject) -> float:
    """From 1 for two boxes of one place and size, to 0 for boxes that hold different things."""
    small, large = sorted(float(np.linalg.norm(item.size)) for item in (first, second))
    if first.kind is not second.kind or large > SAME.size_ratio * small + SAME.slack:
        return 0.0
    apart = float(np.linalg.norm(first.centre - second.centre))
    return max(0.0, 1 - apart / (SAME.apart * small + SAME.slack)) * small / large


def with_ids(
    objects: Sequence[MapObject],
    before: Sequence[MapObject],
    ids: Iterator[int],
    favour: Mapping[int, int] = {},
) -> list[MapObject]:
    """Each object takes the id, and the first sight, of the one that it was `before`; or else a new id.

    Frames tell which that was even after a loop closure, and places even after the frames have gone.
    Where two became one, `favour` tells: by id, 1 if the user kept that object, and -1 if they removed it.
    """
    scores: dict[tuple[int, int], float] = defaultdict(float)
    shown: dict[FrameKey, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for old, item in enumerate(before):
        for seen in item.sightings:
            shown[seen.frame].append((old, seen.box))
    centres = cKDTree(np.reshape([item.centre for item in before], (-1, 3)))
    for new, item in enumerate(objects):
        best = item.sightings[: SAME.sightings]
        for seen in (seen for seen in best if seen.frame in shown):
            olds, boxes = zip(*shown[seen.frame], strict=True)
            for old in np.compress(overlap(seen.box, np.array(boxes))[0] > SAME.box_overlap, olds).tolist():
                scores[new, old] += SAME.by_frame / len(best)
        for old in centres.query(item.centre, SAME.neighbours)[1].tolist():
            if old < len(before) and (fit := coincidence(item, before[old])):
                scores[new, old] += SAME.by_place * fit
    for new, old in scores:
        scores[new, old] += (
            SAME.by_name * name_fit(objects[new].name, before[old].name) * before[old].confidence
        )
        scores[new, old] *= SAME.favoured ** favour.get(before[old].id, 0)

    was: dict[int, MapObject] = {}
    taken: set[int] = set()
    for new, old in sorted(scores, key=lambda pair: -scores[pair]):
        if new not in was and old not in taken:
            was[new] = before[old]
            taken.add(old)
    return [
        _as(item, was[new]) if new in was else replace(item, id=next(ids)) for new, item in enumerate(objects)
    ]


def _as(item: MapObject, earlier: MapObject) -> MapObject:
    stamps = [stamp for stamp in (item.first_seen_ns, earlier.first_seen_ns) if stamp is not None]
    return replace(item, id=earlier.id, first_seen_ns=min(stamps, default=None))
