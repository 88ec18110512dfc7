"""The true names of proposals: from a simulated room's items, or from boxes that a model labelled.

A label of None is unknown. An empty one marks a part, a group, a duplicate or nothing at all.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from camcue_ros.geometry.boxes import overlap
from camcue_ros.object_map.kinds import classes_of, generals_of
from camcue_ros.object_map.objects import MapObject
from camcue_ros.object_map.sizes import size_limits
from camcue_ros.perception.objects.proposals import Proposal
from camcue_ros.perception.objects.shape import share_inside
from camcue_ros.sim.room import Room

LABELS = Path(__file__).with_name("labels.jsonl")
_SAME_BOX = 0.8  # intersection over union, with a labelled box
_BEST = 4  # of a proposal's detections, that may give it a label
_INSIDE = 0.5  # the share of a proposal's points that lie in a thing's box
_FAINT = 0.2  # the weight under which a proposal with no label is taken to be nothing, as nearly all such are
_LEAST_SIZE = 0.6  # of its kind's least size, below which a proposal is a fragment
_LEAST_SPAN = 0.5  # of a thing's diagonal, below which a proposal is a part of it

Label = frozenset[str] | None


def labelled_rooms() -> list[str]:
    return sorted({json.loads(line)["room"] for line in LABELS.read_text().splitlines()})


def from_boxes(room: str, proposals: Sequence[Proposal]) -> list[Label]:
    """Each proposal takes the label of its best labelled detection, unless it repeats a heavier one."""
    by_stamp = defaultdict(list)
    for record in map(json.loads, LABELS.read_text().splitlines()):
        if record["room"] == room:
            by_stamp[record["stamp_ns"]].append(record)
    labels: list[Label] = []
    for proposal in proposals:
        matches = [
            frozenset(record["names"])
            for seen in proposal.detections[:_BEST]
            for record in by_stamp[seen.view.keyframe.stamp_ns]
            if overlap(seen.box, np.array(record["box"]))[0] > _SAME_BOX
        ]
        label = next(iter(matches), frozenset() if proposal.instance.weight < _FAINT else None)
        if label and 2 * matches.count(frozenset()) >= len(matches):  # a stray box of a real thing joined it
            label = frozenset()
        sizes = [size_limits(name).least_size for name in label or ()]
        if sizes and proposal.box.size.max() < _LEAST_SIZE * min(sizes):
            label = frozenset()
        namesakes = [other for other, its in zip(proposals, labels, strict=False) if label and its == label]
        is_duplicate = any(share_inside(proposal.box.points, other.box) > _INSIDE for other in namesakes)
        labels.append(None if is_duplicate else label)
    return labels


def from_room(room: Room, proposals: Sequence[Proposal]) -> list[Label]:
    """Each item, the smallest first, gives its names to the heaviest free proposal that fills its box."""
    labels: list[Label] = [frozenset()] * len(proposals)
    for item in sorted(room.items, key=lambda each: float(np.linalg.norm(each.size))):
        usual = [kind.names[0] for kind in classes_of(item.name)]
        box = MapObject(item.name, 1.0, item.centre, item.size, item.yaw, np.zeros(2))
        for index, proposal in enumerate(proposals):
            is_whole = np.linalg.norm(proposal.box.size) > _LEAST_SPAN * np.linalg.norm(item.size)
            if labels[index] == frozenset() and is_whole and share_inside(proposal.box.points, box) > _INSIDE:
                labels[index] = frozenset(usual).union(*map(generals_of, usual)) or None
                break
    return labels
