"""Where SQA3D's origin lies among a room's boxes. It is the middle of a mesh that we do not have."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from benchmarks.convert.scannet import rounded
from benchmarks.records import Record
from camcue_ros.geometry.arrays import Array

_RELATIONS = {  # the first that matches is taken; {} is an object's head noun
    "on": r"(sitting|seated|lying|laying) (down )?(on|in) (\w+ ){{0,2}}{}",
    "left": r"{}s? (is |are )?(on|to) my left",
    "right": r"{}s? (is |are )?(on|to) my right",
    "behind": r"{}s? (is |are )?behind me",
    "facing": r"facing (\w+ ){{0,2}}{}",
    "first": r"^(i am |i'm )?\w+ing (\w+ ){{0,3}}{}",
}
_SHIFTS = np.stack(np.meshgrid(*[np.linspace(-1.6, 1.6, 41)] * 2), -1).reshape(-1, 2)
_CELL, _MIDDLE_CELL = 0.1, 40  # of the histograms around a person
_EDGES = np.linspace(-4.05, 4.05, 82)


def mesh_centre(boxes: list[Record], rotation: Array, shift: Array) -> Array:
    """Estimate the middle of the unaligned mesh's bounds from the boxes alone.

    An object touches every side of its box, so along a scan axis it reaches between |a - b| and a + b from
    the box's centre, where a and b are the half sides projected on that axis. This takes the mean, max(a, b).
    ScanNet moved each mesh to start at zero before cleaning it, so a lower bound near zero is zero.
    """
    centres = (np.array([box["centre"][:2] for box in boxes]) - shift) @ rotation
    halves = np.array([box["size"][:2] for box in boxes]) / 2
    reach = (halves[:, :, None] * np.abs(rotation)).max(1)
    low, high = (centres - reach).min(0), (centres + reach).max(0)
    return (np.where(low < 0.2, 0, low) + high) / 2


def correct_positions(rooms: list[Record], cases: list[Record], rotations: dict[str, Array]) -> None:
    """Set each `position`, allowing for mesh that moved the origin and is in no box, such as a corridor.

    A case is shifted by what the room's other situations say, never by its own words or pose.
    """
    boxes = {room["scene"]: room["objects"] for room in rooms}
    density = _densities([case for case in cases if case["split"] == "train"], boxes)
    prior = -1.5 * np.log1p((_SHIFTS / 0.1) ** 2).sum(1)  # mostly small, now and then a metre
    for scene, rotation in rotations.items():
        here, shifts = [case for case in cases if case["scene"] == scene], _SHIFTS @ rotation.T
        evidence = np.zeros((len(here), len(shifts)))
        for row, case in zip(evidence, here, strict=True):
            for relation, places in _mentions(case, boxes[scene], shifts):
                cells = np.moveaxis(places, -1, 0) / _CELL + _MIDDLE_CELL
                row += np.log(ndimage.map_coordinates(density[relation], cells, order=1).mean(1) + 2e-5)
        points = np.array([case["position_from_boxes"] for case in here])
        for case, point in zip(here, points, strict=True):
            belief = prior + evidence[np.linalg.norm(points - point, axis=1) > 0.05].sum(0)
            case["position"] = rounded(point + np.average(shifts, 0, np.exp(belief - belief.max())))


def _densities(cases: list[Record], boxes: dict[str, list[Record]]) -> dict[str, Array]:
    """Where things lie around a person, for each relation."""
    seen = defaultdict(list)
    for case in cases:
        for relation, places in _mentions(case, boxes[case["scene"]], np.zeros((1, 2))):
            if relation == "on" or places.shape[1] == 1:
                seen[relation].append(places[0, np.linalg.norm(places[0], axis=1).argmin()])
    densities = {}
    for relation, offsets in seen.items():
        ahead, left = np.transpose(offsets)
        counts = np.histogram2d(ahead, left, [_EDGES, _EDGES])[0]
        if relation not in ("left", "right"):
            counts = counts + counts[:, ::-1]
        smooth = ndimage.gaussian_filter(counts, 0.8 if relation == "on" else 1.5)
        smooth += ndimage.gaussian_filter(counts, 6) / 4
        densities[relation] = smooth / smooth.sum()
    return densities


def _mentions(case: Record, boxes: list[Record], shifts: Array) -> Iterator[tuple[str, Array]]:
    """Each relation that is said, with how far ahead and left its candidates lie: (shifts, candidates, 2)."""
    text, turn = case["viewpoint"].lower(), np.radians(case["heading_deg"])
    to_person = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    nouns = {box["name"].split()[-1] for box in boxes} - {"wall", "floor"}
    for noun in sorted(noun for noun in nouns if noun in text):
        word = rf"\b{re.escape(noun)}"
        if said := [name for name, form in _RELATIONS.items() if re.search(form.format(word), text)]:
            named = np.array(
                [box["centre"] + box["size"] for box in boxes if box["name"].split()[-1] == noun]
            )
            offsets = named[:, :2] - (case["position_from_boxes"] + shifts)[:, None]
            core = (named[:, 3:5] / 2 - 0.25).clip(0)  # so that long and small things read alike
            yield said[0], (offsets - offsets.clip(-core, core)) @ to_person
