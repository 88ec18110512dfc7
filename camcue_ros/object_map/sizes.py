"""How large common things are, as makers' standard sizes go. `sizes.csv` has a row for each."""

import csv
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from camcue_ros.object_map.kinds import classes_of


@dataclass(frozen=True)
class SizeLimits:
    """In metres."""

    least_size: float = 0.0  # its longest side, under which it is more likely a fragment
    least_depth: float = 0.0  # from front to back
    most_width: float = math.inf  # along its longer horizontal side
    most_height: float = math.inf


def size_limits(noun: str) -> SizeLimits:
    """Return limits that hold for every kind that the noun names. An uncommon noun has none."""
    rows = [_table()[kind.names[0]] for kind in classes_of(noun)] or [SizeLimits()]
    return SizeLimits(
        min(row.least_size for row in rows),
        min(row.least_depth for row in rows),
        max(row.most_width for row in rows),
        max(row.most_height for row in rows),
    )


@cache
def _table() -> dict[str, SizeLimits]:
    _, *rows = csv.reader(Path(__file__).with_name("sizes.csv").read_text().splitlines())
    return {name: SizeLimits(*map(float, values)) for name, *values in rows}
