"""Progress bars on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")
_FORMAT = "{desc:<20} {bar:24} {n_fmt}/{total_fmt}  {elapsed}, {remaining} left"


def progress_bar(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    """A `Progress`. A log file gets an update every ten seconds."""
    interval = 0.1 if sys.stderr.isatty() else 10
    return tqdm(items, label, total, leave=False, file=sys.stderr, mininterval=interval, bar_format=_FORMAT)
