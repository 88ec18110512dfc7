"""Declaring settings, and reaching them by dotted name."""

import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, TypeVar

import yaml

from camcue_ros.errors import SettingError

Value = bool | int | float | str | tuple[str, ...]
_Value = TypeVar("_Value", bound=Value)
_Section = TypeVar("_Section")

_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", tuple: "a list of names"}


def setting(
    default: _Value, doc: str, *, within: tuple[float, float] | None = None, choices: tuple[str, ...] = ()
) -> _Value:
    """A dataclass field with its description and allowed values."""
    return field(default=default, metadata={"doc": doc, "within": within, "choices": choices})


@dataclass(frozen=True)
class Entry:
    """One setting with its current value."""

    name: str
    value: Value
    doc: str
    within: tuple[float, float] | None
    choices: tuple[str, ...]

    def parse(self, given: object) -> Value:
        """`given` as this setting's type, whether it comes typed (YAML, ROS) or as text (`--set`)."""
        kind = type(self.value)
        try:
            value = _convert(given, kind)
        except (ValueError, yaml.YAMLError):
            wanted = _KIND_NAMES.get(kind, "text, in quotes")
            raise SettingError(f"{self.name} is {given!r}. Give {wanted}.") from None
        if self.choices and value not in self.choices:
            raise SettingError(f"{self.name} is {given!r}. Choose from {', '.join(self.choices)}.")
        if self.within and not self.within[0] <= value <= self.within[1]:
            low, high = self.within
            raise SettingError(f"{self.name} is {given!r}. Give a value from {low:g} to {high:g}.")
        return value


def _convert(given: Any, kind: type) -> Any:
    if isinstance(given, str) and kind is not str:
        given = kind(given) if kind in (int, float) else yaml.safe_load(given)
    if kind is tuple:
        names = given.split(",") if isinstance(given, str) else given or ()
        if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
            return tuple(name.strip() for name in names if name.strip())
    elif kind in (int, float):
        if type(given) in (int, float) and math.isfinite(given) and kind(given) == given:
            return kind(given)
    elif type(given) is kind:
        return given
    raise ValueError(given)


def entries(section: Any, prefix: str = "") -> Iterator[Entry]:
    """Every setting in a dataclass and those nested in it."""
    for item in fields(section):
        value = getattr(section, item.name)
        if is_dataclass(value):
            yield from entries(value, f"{prefix}{item.name}.")
        else:
            yield Entry(prefix + item.name, value, **item.metadata)


def override(settings: _Section, values: Mapping[str, object]) -> _Section:
    """A copy with the named settings changed. Raises SettingError for a wrong name or value."""
    known = {entry.name: entry for entry in entries(settings)}
    for name, given in values.items():
        if name not in known:
            nearest = max(known, key=lambda each: _likeness(name.lower(), each))
            raise SettingError(f"There is no setting {name!r}. Did you mean {nearest!r}?")
        settings = _replace_at(settings, name, known[name].parse(given))
    return settings


def _likeness(typed: str, name: str) -> float:
    """The last parts count twice, since a setting is easily indented under the wrong section."""
    pairs = ((typed, name), (typed.rpartition(".")[2], name.rpartition(".")[2]))
    return sum(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)


def _replace_at(section: Any, name: str, value: Value) -> Any:
    head, _, rest = name.partition(".")
    return replace(section, **{head: _replace_at(getattr(section, head), rest, value) if rest else value})
