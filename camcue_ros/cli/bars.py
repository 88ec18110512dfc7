"""Progress bars on standard error."""

import sys
from collections.abc import Iterable, Sized
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")
_FORMAT = "{desc:<20} {bar:24} {n_fmt}/{total_fmt}  {elapsed}, {remaining} left"
_OPEN_ENDED = "{desc:<20} {elapsed}"


def progress_bar(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    """A `Progress`. A log file gets an update every ten seconds."""
    logged = not sys.stderr.isatty()
    interval = 10 if logged else 0.1
    layout = _FORMAT if total is not None or isinstance(items, Sized) else _OPEN_ENDED
    return tqdm(items, label, total, leave=logged, file=sys.stderr, mininterval=interval, bar_format=layout)
