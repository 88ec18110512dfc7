"""What the object map holds, and what it invents.

A room's objects.json has `present`, loose boxes with a pattern for their name, and `absent`, a pattern for
things that the room does not hold. An entry of such a name is a phantom. A double is an entry with the place
and size of an earlier one, whatever their names.
"""

import re
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.figures import Tally
from benchmarks.product import Product
from benchmarks.records import Record, read_json
from camcue_ros.geometry.arrays import Mask

_MARGIN = 0.3  # metres by which an entry's centre may lie outside the labelled box


def score_objects(product: Product, room: Path) -> Tally:
    return judge(read_json(room / "objects.json"), product.objects(room))


def judge(truth: Record, listed: list[Record]) -> Tally:
    tally, present = Tally(), truth["present"]
    fits = np.array([[_fits(true, entry) for entry in listed] for true in present], bool)
    pairs = one_to_one(fits)
    for row, true in enumerate(present):
        tally.hit("found", row in pairs)
        if row not in pairs:
            tally.notes.append(f"missed: {true['name']} at {true['centre']}")
    for number, entry in enumerate(listed):
        faults = {
            "phantoms": re.search(truth["absent"], entry["name"], re.IGNORECASE),
            "doubles": any(_is_same(entry, other) for other in listed[:number]),
        }
        for name, has_happened in faults.items():
            tally.fault(name, has_happened)
            if has_happened:
                tally.notes.append(f"{name}: {entry['name']} at {entry['centre']}")
    return tally


def one_to_one(fits: Mask) -> dict[int, int]:
    """As many rows as possible, each with a column that fits it and that no other row has."""
    rows, columns = linear_sum_assignment(fits, maximize=True)
    return {int(row): int(column) for row, column in zip(rows, columns, strict=True) if fits[row, column]}


def _fits(true: Record, entry: Record) -> bool:
    offset = np.abs(np.subtract(entry["centre"], true["centre"]))
    is_inside = np.all(offset <= np.divide(true["size"], 2) + _MARGIN)
    return bool(is_inside and re.search(true["name"], entry["name"], re.IGNORECASE))


def _is_same(first: Record, second: Record) -> bool:
    small, large = sorted(float(np.linalg.norm(entry["size"])) for entry in (first, second))
    apart = np.linalg.norm(np.subtract(first["centre"], second["centre"]))
    return bool(apart < 0.15 * small and large < 1.3 * small)
