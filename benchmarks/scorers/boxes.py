"""The map against exact boxes: is each piece of furniture there, once, in a box that fits it?

A room's boxes.json lists every object of the kinds below, so an entry of such a kind that fits no box is
false. Fitted cupboards and shelves are left out, since labellers divide them as they please.
"""

import re
from pathlib import Path

import cv2
import numpy as np

from benchmarks.figures import Tally
from benchmarks.product import Product
from benchmarks.records import Record, read_json
from benchmarks.scorers.objects import one_to_one

_KINDS = (  # each is the names that count as one
    "chair|stool|ottoman",
    "sofa|couch",
    "table|desk|nightstand",
    "bed",
    "fridge|refrigerator",
    "stove|oven|cooktop|hob|microwave",
    "sink|basin",
    "dishwasher",
    "washer|washing machine|dryer",
    "toilet",
    "bathtub",
    "tv|television|monitor|tv_monitor",
    "fireplace",
)
_THINNEST = 0.2  # metres, to which thin things are thickened
_LOOSE, _TIGHT = 0.25, 0.5  # intersection over union


def score_boxes(product: Product, room: Path) -> Tally:
    return judge(read_json(room / "boxes.json"), product.objects(room))


def judge(boxes: list[Record], entries: list[Record]) -> Tally:
    true, listed = ([box for box in side if _kind_of(box)] for side in (boxes, entries))
    overlaps, tally = np.zeros((len(true), len(listed))), Tally()
    for row, column in np.ndindex(overlaps.shape):
        if _kind_of(true[row]) == _kind_of(listed[column]):
            overlaps[row, column] = overlap(true[row], listed[column])
    for least in (_LOOSE, _TIGHT):
        pairs = one_to_one(overlaps >= least)
        sides = ("recall", "missed", true, set(pairs)), ("precision", "false", listed, set(pairs.values()))
        for figure, fault, side, paired in sides:
            for number, box in enumerate(side):
                tally.hit(f"{figure}@{least}", number in paired)
                tally.hit(f"f1@{least}", number in paired)
                if least == _LOOSE and number not in paired:
                    tally.notes.append(f"{fault}: {box['name']} at {box['centre']}")
    return tally


def overlap(first: Record, second: Record) -> float:
    """The intersection over union of two upright boxes."""
    plans, lows, highs, volumes = [], [], [], []
    for box in (first, second):
        size = np.maximum(box["size"], _THINNEST)
        plans.append((box["centre"][:2], size[:2], np.degrees(box.get("yaw", 0))))
        lows.append(box["centre"][2] - size[2] / 2)
        highs.append(box["centre"][2] + size[2] / 2)
        volumes.append(size.prod())
    corners = cv2.rotatedRectangleIntersection(*plans)[1]
    if corners is None:
        return 0.0
    shared = cv2.contourArea(cv2.convexHull(corners)) * max(0, min(highs) - max(lows))
    return float(shared / (sum(volumes) - shared))


def _kind_of(box: Record) -> str | None:
    name = box["name"].lower()
    return next((kind for kind in _KINDS if re.fullmatch(rf"(.* )?(arm)?({kind})s?", name)), None)
