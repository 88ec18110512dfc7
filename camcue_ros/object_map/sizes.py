"""How large common things are. `sizes.csv` has generous limits for each, which are estimates."""

import csv
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from camcue_ros.object_map.kinds import FREQUENCY, classes_of, head_of

_LARGE = 0.65  # metres


@dataclass(frozen=True)
class SizeLimits:
    """In metres."""

    least_size: float = 0.0  # its longest side, under which it is more likely a fragment
    least_depth: float = 0.0  # from front to back
    least_height: float = 0.0  # of its top above the floor, if it stands there
    most_width: float = math.inf  # along its longer horizontal side
    most_height: float = math.inf

    @property
    def usual_size(self) -> float | None:
        """Its longest side, midway between the limits as a ratio. None where there are none."""
        most = max(self.most_width, self.most_height)
        return math.sqrt(self.least_size * most) if math.isfinite(most) else None


def size_limits(noun: str) -> SizeLimits:
    """Return limits that hold for every kind that the noun names. An uncommon noun has none."""
    rows = [_table()[kind.names[0]] for kind in classes_of(noun)] or [SizeLimits()]
    return SizeLimits(
        min(row.least_size for row in rows),
        min(row.least_depth for row in rows),
        min(row.least_height for row in rows),
        max(row.most_width for row in rows),
        max(row.most_height for row in rows),
    )


def is_conspicuous(noun: str) -> bool:
    """Whether it is both rare and large, as a piano is."""
    names = [kind.names[0] for kind in classes_of(head_of(noun) or noun)]
    return bool(names) and all(FREQUENCY.get(n, 0) < 0 and _table()[n].least_size > _LARGE for n in names)


@cache
def _table() -> dict[str, SizeLimits]:
    _, *rows = csv.reader(Path(__file__).with_name("sizes.csv").read_text().splitlines())
    return {name: SizeLimits(*map(float, values)) for name, *values in rows}
