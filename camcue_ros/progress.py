"""How long loops report progress, without knowing who is watching."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

_Item = TypeVar("_Item")


class Progress(Protocol):
    """Wraps a loop's items, as `tqdm` does."""

    def __call__(self, items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]: ...


def silent(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    return items
